export const AGENTS = `
  create table workspaces (path text primary key, created integer not null) strict;

  create table runs (
    id text primary key,
    agent text not null,
    workspace text not null,
    author text not null,
    triggerName text,
    parent text,
    state text not null,
    created integer not null,
    details text not null
  ) strict
`;
