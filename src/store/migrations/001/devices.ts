export const DEVICES = `
  create table unsent_changes (number integer primary key autoincrement, device text not null, change text not null) strict;
  create table applied_changes (device text primary key, number integer not null) strict;
  create table barred_nodes (id text primary key, since integer not null) strict
`;
