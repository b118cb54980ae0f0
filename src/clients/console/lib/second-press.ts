/** The longest gap in a double click, as most systems have it. */
const SETTLE_MS = 500;
/** How far a second click or tap may land from the first. */
const REACH_PX = { mouse: 12, finger: 40 };

const TICKED = '[type=checkbox], [type=radio]';
const CONTROL = `button, a, summary, ${TICKED}`;
const FIELD = `textarea, select, input:not(${TICKED})`;

const root = document.documentElement;
const isIn = ({ target }: Event, selector: string): boolean =>
  target instanceof Element && target.closest(selector) !== null;

function swallow(event: Event): void {
  event.preventDefault();
  event.stopImmediatePropagation();
}

let lowering: ReturnType<typeof setTimeout> | undefined;
const isShielded = (event: Event): boolean =>
  root.classList.contains('pressed') &&
  event.target instanceof Element &&
  event.target.matches('body, dialog');

/** base.css covers the spot with an unseen shield, so whatever comes to lie there cannot be hit. */
function shield({ clientX, clientY }: MouseEvent, reach: number): void {
  for (const [name, pixels] of Object.entries({ x: clientX, y: clientY, reach }))
    root.style.setProperty(`--press-${name}`, `${pixels}px`);
  root.classList.add('pressed');
  clearTimeout(lowering);
  lowering = setTimeout(() => root.classList.remove('pressed'), SETTLE_MS);
}

function guardPointer(): void {
  let reach = REACH_PX.mouse;
  addEventListener(
    'pointerdown',
    ({ pointerType }) => (reach = pointerType === 'mouse' ? REACH_PX.mouse : REACH_PX.finger),
    true,
  );
  // The focus stays where the first click put it.
  addEventListener('mousedown', (event) => isShielded(event) && event.preventDefault(), true);
  addEventListener(
    'click',
    (event) => {
      // A key's click is at no spot, and a double click in a field or on text selects a word.
      if (event.detail === 0 || isIn(event, FIELD)) return;
      const isOnControl = isIn(event, CONTROL);
      // The system may allow a slower double click than the shield lasts for.
      if (isOnControl && reach === REACH_PX.mouse && event.detail > 1) swallow(event);
      if (isOnControl || isShielded(event) || reach === REACH_PX.finger) shield(event, reach);
    },
    true,
  );
}

function guardKeys(): void {
  /** When Enter or Space last pressed something, if the owner has done nothing else since. */
  let pressedAt: number | undefined;
  const forget = (): void => (pressedAt = undefined);
  addEventListener('pointerdown', forget, true);
  addEventListener('input', (event) => isIn(event, FIELD) && forget(), true);
  addEventListener(
    'keydown',
    (event) => {
      const { key, repeat, timeStamp } = event;
      if (key !== 'Enter' && key !== ' ') return forget();
      const presses = isIn(event, key === 'Enter' ? `${CONTROL}, input, select` : CONTROL);
      const isEcho =
        pressedAt === undefined ? presses && repeat : repeat || timeStamp - pressedAt < SETTLE_MS;
      if (isEcho) swallow(event);
      pressedAt = presses || isEcho ? timeStamp : undefined;
    },
    true,
  );
}

/**
 * A press often puts another control where it was: a dialog, Resume for Pause, the next row's Revoke.
 * So a second press at the same spot, or of the same key, counts only after a pause.
 */
export function ignoreSecondPresses(): void {
  guardPointer();
  guardKeys();
}

/** A new page knows nothing of the press that led to it, so it loads only once a second one cannot come. */
export function reloadOnceSettled(): void {
  setTimeout(() => location.reload(), root.classList.contains('pressed') ? SETTLE_MS : 0);
}
