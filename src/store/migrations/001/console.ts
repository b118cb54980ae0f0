export const CONSOLE = `
  create table browser_sessions (
    id text primary key,
    tokenHash text not null unique,
    origin text not null,
    name text not null,
    openedWith text not null,
    salt text not null,
    created integer not null,
    expires integer not null
  ) strict;
  create table tickets (hash text primary key, purpose text not null, subject text not null, expires integer not null) strict;
  create table passkeys (
    id text primary key,
    credential text not null unique,
    host text not null,
    name text not null,
    publicKey blob not null,
    counter integer not null,
    session text not null,
    created integer not null
  ) strict
`;
