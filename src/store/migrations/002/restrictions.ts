/** Every file is read again for its sketch. Until then, its hash is what it is known by. */
export const RESTRICTIONS = `
  create table sketches (
    id integer primary key,
    path text not null,
    hash text,
    declared text,
    since integer not null,
    until integer,
    kept text,
    compared text,
    marks blob,
    earlier blob not null default x'',
    released blob not null default x''
  ) strict;
  create index sketches_by_path on sketches (path);

  create table followed (
    path text not null,
    what text not null,
    origin text not null,
    evidence text not null,
    rule text,
    primary key (path, what)
  ) strict;

  alter table documents add column since integer not null default 0;
  alter table documents add column sheets text;

  insert into sketches (path, hash, declared, since, until)
    select path, hash, declared, 0, goneSince from documents where hash is not null;
  update documents set state = 'waiting' where state != 'gone'
`;
