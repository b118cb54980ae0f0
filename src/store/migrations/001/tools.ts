export const TOOLS = `
  create table tools (
    name text primary key,
    manifest text not null,
    code text not null,
    hash text not null,
    isEnabled integer not null,
    author text not null
  ) strict
`;
