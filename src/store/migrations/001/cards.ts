export const CARDS = `
  create table cards (
    id text primary key,
    kind text not null,
    asker text not null,
    state text not null,
    mergeKey text not null,
    deadline integer not null,
    card text not null
  ) strict;
  create index cards_by_state on cards (state, asker);

  alter table outbox add column delivery text not null default 'null';

  create table disclosures (
    peer text not null,
    sentence text not null,
    document integer not null,
    version text not null,
    characters integer not null,
    primary key (peer, sentence, document)
  ) strict, without rowid;
  create index disclosures_by_document on disclosures (document, peer);
  create index disclosures_by_version on disclosures (peer, version);

  create table assertions (id text primary key, peer text not null, path text not null) strict;

  create table allowances (
    peer text not null,
    document integer not null,
    forgiven integer not null,
    primary key (peer, document)
  ) strict
`;
