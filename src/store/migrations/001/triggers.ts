export const TRIGGERS = `
  create table triggers (
    name text primary key,
    state text not null,
    definition text not null,
    author text not null,
    secretSetAt integer,
    overlapUntil integer
  ) strict;

  create table deliveries (
    number integer primary key autoincrement,
    id text,
    trigger text not null,
    time integer not null,
    event text,
    subject text,
    outcome text not null,
    reason text not null,
    run text,
    bytes integer not null,
    isReplay integer not null
  ) strict;
  create index deliveries_by_outcome on deliveries (outcome, trigger, time);

  create table delivery_bodies (number integer primary key, headers text not null, body blob not null) strict;

  create table delivery_keys (
    trigger text not null,
    key text not null,
    time integer not null,
    primary key (trigger, key)
  ) strict, without rowid
`;
