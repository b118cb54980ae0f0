import { useEffect, useRef } from 'preact/hooks';

/** Shortcuts, by the key's character or as `Ctrl+Enter`. A plain key counts only outside fields and dialogs. */
export function useKeys(shortcuts: Record<string, () => void>): void {
  const latest = useRef(shortcuts);
  latest.current = shortcuts;
  useEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      const isChord = event.ctrlKey || event.metaKey;
      const isTyping = (event.target as Element).matches('textarea, select, input:not([type=checkbox])');
      if (event.altKey || event.repeat || (!isChord && (isTyping || document.querySelector('dialog[open]'))))
        return;
      const act = latest.current[isChord ? `Ctrl+${event.key}` : event.key];
      if (!act) return;
      event.preventDefault();
      act();
    };
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, []);
}
