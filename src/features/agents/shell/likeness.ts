import type { Run } from '../parts.ts';
import { FAMILIES, type Family, LAUNCHER, PROJECT_PROGRAMS } from './families.ts';

const LONGEST_HEAD = 3;
const ABOUT_ITSELF = /^(--help|--version)$/;
const ADDRESS = /^\S*(:\/\/|@[\w.-]+:)\S*$/;

/** The words that a call shares with all calls of the same effect, and whether those may have other operands. */
interface Likeness {
  words: string[];
  reach: 'like' | 'options';
}

const listed = (options = ''): Set<string> => new Set(options.split(/\s+/));

/** The modes and operands that a grant must name. Nothing, if any word is not known to be harmless. */
function tellingWords(given: string[], family: Family): string[] | undefined {
  if (family.options === undefined) return [];
  const [options, modes] = [listed(family.options), listed(family.modes)];
  const [chosen, named] = [new Set<string>(), [] as string[]];
  const ahead = given.toReversed();
  for (let word = ahead.pop(); word !== undefined; word = ahead.pop()) {
    const [, option = word, attached] = /^(-[\w-]+)=(.*)$/s.exec(word) ?? [];
    if (!/^-./.test(word)) {
      if (!family.operands?.test(word)) named.push(word);
    } else if (modes.has(word)) chosen.add(word);
    else if (options.has(word)) continue;
    else if (options.has(`${option}=`)) {
      // Should this program's option take no value, the next word would be an option of its own.
      if (attached === undefined && /^-\S+$/.test(ahead.pop() ?? '')) return undefined;
    } else if (/^-[^-]./s.test(word)) {
      const [letter, rest] = [word.slice(0, 2), word.slice(2)];
      if (options.has(`${letter}=`) || (options.has(letter) && /^\d+$/.test(rest))) continue;
      if (rest.startsWith('-') || !(options.has(letter) || modes.has(letter))) return undefined;
      ahead.push(`-${rest}`, letter);
    } else return undefined;
  }
  return [...[...chosen].toSorted(), ...named];
}

function inFamily([program = '', ...rest]: string[]): Likeness | undefined {
  const words = [program.replace(PROJECT_PROGRAMS, ''), ...rest];
  for (let length = Math.min(LONGEST_HEAD, words.length); length > 0; length -= 1) {
    const head = words.slice(0, length);
    if (head.some((word) => word.includes(' '))) continue;
    for (const family of FAMILIES.filter((each) => each.head.test(head.join(' ')))) {
      const telling = tellingWords(words.slice(length), family);
      if (telling)
        return {
          words: [program, ...head.slice(1), ...telling],
          reach: family.operands ? 'like' : 'options',
        };
    }
  }
  return undefined;
}

/** Nothing, where the call's effect is not known. */
export function likenessOf({ words, hazards }: Run): Likeness | undefined {
  if (words.some((word) => ABOUT_ITSELF.test(word) || ADDRESS.test(word))) return undefined;
  const start = [4, 3, 2, 1].find((length) => LAUNCHER.test(words.slice(0, length).join(' '))) ?? 0;
  const launched = start > 0 ? inFamily(words.slice(start)) : undefined;
  const likeness =
    inFamily(words) ?? (launched && { ...launched, words: [...words.slice(0, start), ...launched.words] });
  return hazards.every((hazard) => likeness?.words.includes(hazard)) ? likeness : undefined;
}
