import { fold } from './words.ts';

/** A question that is answered by a list or by steps, rather than by a sentence. */
export interface Whole {
  /** How people ask for it. An answer seldom repeats these words. */
  question: RegExp;
  /** What notes call the section that holds it. */
  heading: RegExp;
  isOrdered?: true;
}

/** All patterns are for folded text. The first whose question fits counts. */
const WHOLES: Whole[] = [
  {
    question:
      /\bingredient\w*|\bwhat(?:'?s| is| goes| go) in(?:to)?\b|\bwhat (?:\w+ ){0,3}needs?(?! to\b)\b|\bzutaten\b|\bwas (?:brauch|benotig|kommt in)\w*|\bque (?:faut.il|necesit\w+|lleva)\b|\bcosa serve\b|(?:需要|准备|要?用到?|放)?(?:哪些|什么|啥)?(?:[材原配]料|食材)|(?:需要|准备|要用)(?:哪些|什么|哪几种)/,
    heading:
      /ingredient|you.{0,6} need|material|supplies|equipment|requirements|zutaten|materiel|occorrente|[材原配用]料|食材/,
  },
  {
    question:
      /\bhow (?:(?:do|can|should|would|does) (?:i|we|you|one)|to)\b(?: (?:make|do|cook|prepare))?|\b(?:steps|instructions|procedure|method|directions|recipe for)\b|\bwhat (?:do|should|must) (?:i|we|you) (?:need to |have to )?do\b|\bwie (?!viel|lang|oft|alt|weit|hoch)\w+ (?:ich|man|wir)\b|\bwie geht\b|\b(?:schritte|anleitung)\b|\bcomment (?:\w+(?:er|ir|re)|\w+.(?:je|on)|on|je)\b|\betapes\b|\bcomo (?:se \w+|\w+[oa]r?)\b|\bpasos\b|\bcome (?:si \w+|faccio|posso|\w+[aei]re)\b|(?:怎么|怎样|如何)(?:做|弄|操作|制作)?(?!样)|步骤|做法|流程/,
    heading:
      /\bsteps?\b|method|direction|instruction|procedure|preparation|how to|zubereitung|anleitung|schritte|etapes|preparacion|pasos|procedimento|preparazione|操作|步骤|做法|流程/,
    isOrdered: true,
  },
  {
    question:
      /\blist (?:of|all|the)\b|\b(?:which|what) (?:[\w-]+ ){0,5}(?:are|were|do we have)\b|\bwho (?:are|all)\b|\bwelche (?:[\w-]+ ){1,3}(?:gibt es|sind|haben)\b|\bquel(?:le)?s\b|\bcuales\b|\bquali\b|哪些|哪[几两二三四五六七八九][种个样]/,
    heading: /(?!)/,
  },
];

const LATEST =
  /\b(?:last|latest|(?:most )?recent(?:ly)?|newest|zuletzt|letzte[mnrs]?|neueste[mnrs]?|derniere?s?|ultim[oa]s?)\b|最[近后新]|上一?次/;
const EARLIEST = /\b(?:first|earliest|zuerst|erste[mnrs]?|premiere?|primer[oa]?|prim[oa])\b|最早|第一次/;

export function wholeAsked(question: string): Whole | undefined {
  const folded = fold(question).replaceAll('’', "'");
  return WHOLES.find((whole) => whole.question.test(folded));
}

/** Which of several dated notes a question wants: the one whose date, times `sign`, is greatest. */
export function endAsked(question: string): { sign: 1 | -1; word: string } | undefined {
  const folded = fold(question);
  const [latest, earliest] = [LATEST.exec(folded)?.[0], EARLIEST.exec(folded)?.[0]];
  return latest ? { sign: 1, word: latest } : earliest ? { sign: -1, word: earliest } : undefined;
}
