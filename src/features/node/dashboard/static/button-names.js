/** Bull Board leaves these icon buttons without a name for a screen reader. */
const NAMES = {
  'button[class*="copyBtn"]': 'Copy',
  'button[aria-haspopup]': 'Menu',
  'header li:nth-child(1) > button': 'Full screen',
  'header li:nth-child(2) > button': 'Settings',
};

new MutationObserver(() => {
  for (const [selector, name] of Object.entries(NAMES)) {
    for (const button of document.querySelectorAll(selector)) {
      if (!button.textContent) button.ariaLabel ??= name;
    }
  }
  // That role hides the list from its items.
  document.querySelector('ul[role="navigation"]')?.removeAttribute('role');
}).observe(document.body, { childList: true, subtree: true });
