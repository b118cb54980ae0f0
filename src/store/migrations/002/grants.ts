/**
 * Format 1 did not mark the allows that came from cards, so all that may have are `unexamined` until the node opens.
 * Its waiting cards offer rules that are too wide, and can now be approved once.
 */
export const GRANTS = `
  alter table rules add column workspace text;
  alter table rules add column reach text;
  alter table rules add column standing text not null default 'in-force';

  update rules set standing = 'unexamined'
    where effect = 'allow' and kind != 'question'
      and (subject = 'agent' or kind in ('command', 'path', 'read-path', 'tool'));

  update cards set card = json_set(card, '$.always', json('[]'))
    where state = 'pending' and (kind = 'tool-call' or (kind = 'request' and asker like '%:%'))
`;
