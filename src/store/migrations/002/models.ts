/** An upgraded node downloads nothing before its owner agrees. A new store has no id yet. */
export const MODELS = `
  insert into settings select 'search.by', '"keywords"' from facts where key = 'id';
  insert into facts select 'modelsOffer', '"due"' from facts where key = 'id'
`;
