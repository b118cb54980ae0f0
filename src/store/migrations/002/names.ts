/** A tag tells apart documents whose names are shown alike. It is random, so it says nothing of the name. */
export const NAMES = `
  alter table documents add column tag text not null default '';
  update documents set tag = lower(hex(randomblob(5)))
`;
