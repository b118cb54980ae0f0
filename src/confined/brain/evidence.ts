export interface Signs {
  /** The share of the question that stands in or near the sentence. */
  nearby: number;
  /** The share of the question that is names which the passage lacks. */
  missingNames: number;
  /** These two are measured in words that only one passage holds. */
  searchScore: number;
  questionWeight: number;
  passages: number;
}

const FOR = { base: 0.61, nearby: 1.2, searchScore: 0.42 };
/** A longer question and a larger vault both make a high score likelier by chance. */
const AGAINST = { missingNames: 0.6, questionWeight: 0.4, vaultSize: 0.06 };
const SMALL_VAULT_PASSAGES = 200;

/** How sure it is that a place speaks of the question at all; 1 is just enough. */
export function evidenceOf({ nearby, missingNames, searchScore, questionWeight, passages }: Signs): number {
  return (
    FOR.base +
    FOR.nearby * nearby +
    FOR.searchScore * searchScore -
    AGAINST.missingNames * missingNames -
    AGAINST.questionWeight * Math.log(questionWeight) -
    AGAINST.vaultSize * Math.log(Math.max(1, passages / SMALL_VAULT_PASSAGES))
  );
}
