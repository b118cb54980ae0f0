/** An upgrade must not let more leave than the owner knew of. A new store has no id yet, and takes the default. */
export const BUDGET = `
  insert into settings select 'limits.disclosureCharacters', '400' from facts where key = 'id'
`;
