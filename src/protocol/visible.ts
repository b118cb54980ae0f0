/** Control codes, line and paragraph separators, direction marks, and characters that take no room. */
const ACTIVE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}\u200B\u2060-\u2064\uFEFF\u{E0000}-\u{E007F}]/gu;

/** Shows characters that would act on a screen, or hide from it, as their JSON escapes. */
export function visible(text: string): string {
  return text.replaceAll(ACTIVE, (character) =>
    character === '\n'
      ? '\\n'
      : character
          .split('')
          .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
          .join(''),
  );
}
