function words(list: string): Set<string> {
  return new Set(list.trim().split(/\s+/));
}

const FUNCTION_WORDS = words(`
  a an the this that these those my your our his her their its it you we they i me us them one each every any
  in on at to of for from with without by as under behind inside via per than when if what where which while
  is are was be been being has have had will can must should not no never only also too very so and or but
  nicht im auf der die das dem den ein eine zu bei mit für wie und
  le la les un une dans sur pas trop pour el en del muy no na não para
`);

/** What is said about a password, rather than as one. */
const DESCRIPTIONS = words(`
  required optional needed necessary mandatory missing empty blank unknown none n/a tbd todo unchanged same
  correct incorrect wrong right invalid valid expired weak strong long short enough case sensitive case-sensitive
  important different easy hard good bad secure insecure safe unique private compromised forgotten lost known
  stored saved kept hashed encrypted protected shown hidden sent written printed changed set reset used shared
  see ask check use enter choose type keep store write here there below above available usual usually often again
  manager managers policy protection authentication hint recovery field prompt login sharing
  yes true false null string
  erforderlich falsch geheim abgelaufen notwendig requis obligatoire obligatoria incorrecta necesaria obrigatória
`);

function wordsOf(clause: string): string[] {
  const all = clause.toLowerCase().split(/\s+/).filter(Boolean);
  return all.map((word) => word.replace(/^[(*_]{1,3}|[.,;:!?)*_]{1,4}$/g, ''));
}

function isKnown(word: string): boolean {
  return FUNCTION_WORDS.has(word) || DESCRIPTIONS.has(word);
}

/** Whether a field holds a remark ("required", "on the fridge") and not a value ("sunshine"). */
export function isRemark(field: string): boolean {
  const all = wordsOf(field);
  return all.every(isKnown) || /^(?:in|on|at|for|with|see|ask|not|im|auf|dans|sur|en)$/.test(all[0] ?? '');
}

/** The same for the rest of a sentence, which is more often about a password than the password itself. */
export function isProse(clause: string): boolean {
  const [first = '', ...rest] = wordsOf(clause);
  if (isRemark(clause) || /^[\u4e00-\u9fff]{5}|^(?:必|什么|多少)/.test(first)) return true;
  if (/^an?$/.test(first) && rest.length <= 2) return true;
  if (/^(?:i|my|we|our)$/.test(first)) return false;
  const opensRemark = isKnown(first) || /^[a-z]{3,20}(?:ed|ing|ly)$/.test(first);
  return opensRemark && rest.some((word) => FUNCTION_WORDS.has(word));
}
