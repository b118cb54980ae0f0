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
  yes true false null string
  erforderlich falsch geheim abgelaufen notwendig requis obligatoire obligatoria incorrecta necesaria obrigatória
`);

/** Whether a clause reads as a remark ("required", "on the fridge") and not as a value ("sunshine"). */
export function isProse(clause: string): boolean {
  const all = clause.toLowerCase().split(/\s+/).filter(Boolean);
  const [first, ...rest] = all.map((word) => word.replace(/^[(*_]{1,3}|[.,;:!?)*_]{1,4}$/g, ''));
  if (first === undefined) return true;
  if (/^[\u4e00-\u9fff]{5}|^(?:必|什么|多少)/.test(first)) return true;
  const known = (word: string): boolean => FUNCTION_WORDS.has(word) || DESCRIPTIONS.has(word);
  if (known(first) && rest.every(known)) return true;
  if (/^an?$/.test(first) && rest.length <= 2) return true;
  if (/^(?:in|on|at|for|with|see|ask|not|im|auf|dans|sur|en)$/.test(first)) return true;
  const opensRemark = known(first) || /^[a-z]{3,20}(?:ed|ing|ly)$/.test(first);
  return opensRemark && rest.some((word) => FUNCTION_WORDS.has(word));
}
