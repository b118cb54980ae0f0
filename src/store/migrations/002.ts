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
    marks blob,
    earlier blob not null default x'',
    released blob not null default x''
  ) strict;
  create index sketches_by_path on sketches (path);
  create table comparisons (id integer primary key, compared text) strict;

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

/**
 * Format 1 did not mark the allows that came from cards, so all that may have are `unexamined` until the node opens.
 * Its waiting cards offer rules that are too wide, and can now be approved once.
 */
const GRANTS = `
  alter table rules add column workspace text;
  alter table rules add column reach text;
  alter table rules add column standing text not null default 'in-force';

  update rules set standing = 'unexamined'
    where effect = 'allow' and kind != 'question'
      and (subject = 'agent' or kind in ('command', 'path', 'read-path', 'tool'));

  update cards set card = json_set(card, '$.always', json('[]'))
    where state = 'pending' and (kind = 'tool-call' or (kind = 'request' and asker like '%:%'))
`;

/** An upgrade must not let more leave than the owner knew of. A new store has no id yet, and takes the default. */
const BUDGET = `
  insert into settings select 'limits.disclosureCharacters', '400' from facts where key = 'id'
`;

/** A tag tells apart documents whose names are shown alike. It is random, so it says nothing of the name. */
const NAMES = `
  alter table documents add column tag text not null default '';
  update documents set tag = lower(hex(randomblob(5)))
`;

const SCANS = 'alter table documents add column unscanned text';

/** An upgraded node downloads nothing before its owner agrees. A new store has no id yet. */
const MODELS = `
  insert into settings select 'search.by', '"keywords"' from facts where key = 'id';
  insert into facts select 'modelsOffer', '"due"' from facts where key = 'id'
`;

const OPENING = `
  alter table labels add column openInode text;
  alter table documents add column isOpened integer;
  update documents set isOpened = 0
`;

/** Format 1's program gave up a request that it kept, if the peer upgraded first. Its card may still be waiting. */
const OUTBOX = `
  update outbox set state = 'pending', reply = null, nextAttempt = 0
    where state = 'done' and attempts > 1 and reply ->> 'code' = 'unsupported-version'
`;

/** A model's answers from format 1 were never checked. Each is drafted anew, or withdrawn as if its note had changed. */
const WRITTEN = `
  update requests set draft = null where draft ->> 'type' = 'written';
  update cards set card = json_set(card, '$.held.draft.uses[0].version', '')
    where card ->> '$.held.draft.type' = 'written'
`;

const GUESTS = `
  alter table peers add column guestKey text;
  create index peers_by_guest_key on peers (guestKey) where guestKey is not null;
  alter table invites add column guest text;
  alter table invites add column peer text
`;

/**
 * A damaged record is for "audit verify" to report, and must not keep the store from opening. A setback is a record
 * that is dated before the one ahead of it. The running node fills in the subjects, again where a cut tail is written over.
 */
const AUDIT = `
  create index audit_by_intent on audit (record ->> 'kind', record ->> 'intent') where json_valid(record);

  create virtual table audit_subjects using fts5 (words, content = '', columnsize = 0, detail = none, tokenize = ascii);
  create table audit_indexed (after integer not null, through integer not null) strict;
  insert into audit_indexed values (0, 0);

  create view audit_times as select sequence, record ->> 'time' as time from audit where json_valid(record);
  create table audit_setbacks (sequence integer primary key) strict;
  create trigger audit_appended after insert on audit begin
    insert or ignore into audit_setbacks select sequence from audit_times
      where sequence = new.sequence and time < (select time from audit_times where sequence = new.sequence - 1);
    update audit_indexed set through = new.sequence - 1 where through >= new.sequence;
  end;
  insert into audit_setbacks select sequence
    from (select sequence, time < lag(time) over (order by sequence) as isSetBack from audit_times) where isSetBack
`;

/** A large body goes on in parts, under its hash. */
const DELIVERIES = `
  alter table delivery_bodies add column rest text;
  create table delivery_parts (hash text, at integer, bytes blob not null, primary key (hash, at)) strict;
`;

export const FORMAT_2 = [
  RESTRICTIONS,
  GRANTS,
  BUDGET,
  NAMES,
  SCANS,
  MODELS,
  OPENING,
  OUTBOX,
  WRITTEN,
  GUESTS,
  AUDIT,
  DELIVERIES,
].join(';');
