/** Nothing, where `work` throws. For when the reason makes no difference. */
export function unlessFailing<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
