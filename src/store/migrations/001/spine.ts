export const SPINE = `
  create table settings (key text primary key, value text not null) strict;
  create table facts (key text primary key, value text not null) strict;

  create table peers (
    id text primary key,
    name text not null unique collate nocase,
    state text not null,
    level text not null,
    ceiling text,
    profile text not null,
    transport text not null,
    since integer not null,
    lastSeen integer
  ) strict;
  create index peers_by_transport on peers (transport);

  create table invites (
    publicKey text primary key,
    level text not null,
    created integer not null,
    expires integer not null,
    usedBy text
  ) strict;

  create table seen_envelopes (time integer not null, id text not null, primary key (time, id)) strict, without rowid;

  create table labels (
    path text not null,
    author text not null,
    sensitivity text not null,
    primary key (path, author)
  ) strict;

  create table rules (
    id text primary key,
    effect text not null,
    kind text not null,
    pattern text not null,
    subject text,
    expires integer,
    overrides text not null,
    author text not null,
    created integer not null,
    hits integer not null default 0
  ) strict;

  create table documents (
    id integer primary key autoincrement,
    path text not null unique,
    diskPath text not null,
    state text not null,
    reason text,
    inode text not null,
    stamp text not null,
    hash text,
    declared text,
    characters integer not null default 0,
    goneSince integer
  ) strict;
  create index documents_by_hash on documents (hash);

  create table folders (path text primary key, inode text not null) strict;

  create table requests (
    asker text not null,
    id text not null,
    digest text not null,
    draft text,
    card text,
    created integer not null,
    unique (asker, id)
  ) strict;

  create index requests_by_card on requests (card) where card is not null;

  create table outbox (
    id text primary key,
    peer text not null,
    author text not null,
    message text not null,
    state text not null,
    reply text,
    created integer not null,
    attempts integer not null,
    nextAttempt integer
  ) strict;
  create index outbox_by_due on outbox (nextAttempt) where nextAttempt is not null;

  create table audit (sequence integer primary key, record text not null, hash text not null) strict;
  create table archives (sequence integer primary key, hash text not null, signature text not null) strict;
  create table checkpoints (sequence integer primary key, hash text not null, signature text not null) strict
`;
