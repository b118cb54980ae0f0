export const KNOCKS = `
  create table knocks (
    id text primary key,
    peer text not null unique,
    transport text not null,
    address text not null,
    level text not null,
    state text not null,
    created integer not null,
    until integer not null
  ) strict;
  create index peers_by_state on peers (state)
`;
