export const OPENING = `
  alter table labels add column openInode text;
  alter table documents add column isOpened integer;
  update documents set isOpened = 0
`;
