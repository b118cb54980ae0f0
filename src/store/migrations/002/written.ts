/** A model's answers from format 1 were never checked. Each is drafted anew, or withdrawn as if its note had changed. */
export const WRITTEN = `
  update requests set draft = null where draft ->> 'type' = 'written';
  update cards set card = json_set(card, '$.held.draft.uses[0].version', '')
    where card ->> '$.held.draft.type' = 'written'
`;
