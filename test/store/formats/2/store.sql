BEGIN TRANSACTION;
CREATE TABLE allowances (
    peer text not null,
    document integer not null,
    forgiven integer not null,
    primary key (peer, document)
  ) strict
;
CREATE TABLE applied_changes (device text primary key, number integer not null) strict;
CREATE TABLE archives (sequence integer primary key, hash text not null, signature text not null) strict;
CREATE TABLE assertions (id text primary key, peer text not null, path text not null) strict;
INSERT INTO "assertions" VALUES('5e59b416','f6aic6cpgkcnu4u6kyxskldjzumgp4dd','trusted');
CREATE TABLE audit (sequence integer primary key, record text not null, hash text not null) strict;
INSERT INTO "audit" VALUES(1,'{"sequence":1,"time":"2026-12-31T22:28:51.221Z","peer":null,"publicKey":null,"rule":null,"resources":[],"sensitivity":null,"responseType":null,"kind":"act","actor":"owner","intent":"init","decision":"allow","asked":{"name":"alice","vault":"/srv/nuncio/shared_vault"}}','d709e3792cf889b31f2debe54b32fafba39bfa3a4acb24c11cc09808104425c0');
INSERT INTO "audit" VALUES(2,'{"sequence":2,"time":"2026-12-31T22:28:55.455Z","peer":null,"publicKey":null,"rule":null,"resources":[],"sensitivity":null,"responseType":null,"kind":"act","actor":"owner","intent":"invite","asked":{"level":"friend"},"decision":"allow"}','ffcbf4e29ca3243f93fcc040574fe4a698b88323aae665a666b260393b0229da');
INSERT INTO "audit" VALUES(3,'{"sequence":3,"time":"2026-12-31T22:28:55.589Z","peer":"f6aic6cpgkcnu4u6kyxskldjzumgp4dd","publicKey":"OExd-AxNQ6St_K1rCSzmYDJxxDdDEAD2j6xrozqE0-A","rule":"invite:proved","resources":[],"sensitivity":null,"responseType":"bonded","kind":"served","actor":"peer","intent":"bond.join","decision":"allow","asked":{"name":"bob","addresses":["/ip4/127.0.0.1/tcp/36771"]},"left":{"outcome":"bonded","profile":{"name":"alice","keys":[{"key":"yXEhEKOuXrOIpeo81nNq3mGSUFm0FLCbE65i6aK2Q0w","next":"D1ztMbXqmFw8DasAhOSwlAlEOc7QV8R6w7CdJiwUXTE"}],"transportKey":"3RYlMzKV_EBPoWzcugBgIy_XMfFJs1Qc78bpttbeGm4","nextTransportKey":"FzzqgiXz_RPyJfYxc9ljQ_Si_KiruVSftCGwEVffvD0","addresses":["/ip4/127.0.0.1/tcp/37107"]}}}','a4e0de724b2dd6918834225cca84e44c0840f39ad001588c2dc64fb31898ea8c');
INSERT INTO "audit" VALUES(4,'{"sequence":4,"time":"2026-12-31T22:28:55.663Z","peer":"f6aic6cpgkcnu4u6kyxskldjzumgp4dd","publicKey":"OExd-AxNQ6St_K1rCSzmYDJxxDdDEAD2j6xrozqE0-A","rule":"default:friend","resources":["friends/figs.md"],"sensitivity":"friends","responseType":"summary","kind":"served","actor":"peer","intent":"summary.read","decision":"allow","asked":{"request":"2dbea13ee5e45e82","question":"When are the figs ripe?"},"left":{"outcome":"answered","content":{"type":"summary","answer":"The figs are ripe in September.","sources":[{"path":"friends/figs.md","line":1}]}},"states":["deciding","allow","retrieving","answering","disclosing","answered"]}','8485af30ad9133f583c3a3d28a9e4adde07fdd480753308866ef0e663aea4e68');
INSERT INTO "audit" VALUES(5,'{"sequence":5,"time":"2026-12-31T22:28:55.679Z","peer":"f6aic6cpgkcnu4u6kyxskldjzumgp4dd","publicKey":null,"rule":null,"resources":[],"sensitivity":null,"responseType":null,"kind":"sent","actor":"owner","intent":"summary.read","decision":"allow","left":{"request":"29833ee58c1334aa","question":"Any plums?"}}','e799367de732b7720069fd338c99503b6009c7a0a051b0c2091c0e500d7080e7');
INSERT INTO "audit" VALUES(6,'{"sequence":6,"time":"2026-12-31T22:28:55.716Z","peer":"f6aic6cpgkcnu4u6kyxskldjzumgp4dd","publicKey":"OExd-AxNQ6St_K1rCSzmYDJxxDdDEAD2j6xrozqE0-A","rule":null,"resources":[],"sensitivity":null,"responseType":"not-found","kind":"received","actor":"owner","intent":"summary.read","decision":"allow"}','1fd710f8aaf93087d68cdf306d27d3a6854b5f76c19a70d4ff9fea284e6875d4');
INSERT INTO "audit" VALUES(7,'{"sequence":7,"time":"2026-12-31T22:28:55.933Z","peer":"f6aic6cpgkcnu4u6kyxskldjzumgp4dd","publicKey":"OExd-AxNQ6St_K1rCSzmYDJxxDdDEAD2j6xrozqE0-A","rule":"default:friend","resources":[],"sensitivity":null,"responseType":"pending","kind":"served","actor":"peer","intent":"file.read","decision":"approval-required","asked":{"request":"f4916d9a5d1ecd68","path":"friends/figs.md"},"left":{"outcome":"pending","until":1799360935931},"states":["deciding","approval-required","pending"]}','9c385113b635b8d7285c69762b75574b782993775bb3c612be896643c4fd5243');
INSERT INTO "audit" VALUES(8,'{"sequence":8,"time":"2026-12-31T22:28:55.939Z","peer":null,"publicKey":null,"rule":null,"resources":[],"sensitivity":null,"responseType":null,"kind":"act","actor":"owner","intent":"rules.add","asked":{"effect":"deny","kind":"command","pattern":"git push"},"decision":"allow"}','caa7cf99eb64e57b913ddd8de760ca299aeb74396e31c9ae0b537aec80799fa0');
INSERT INTO "audit" VALUES(9,'{"sequence":9,"time":"2026-12-31T22:28:55.941Z","peer":"f6aic6cpgkcnu4u6kyxskldjzumgp4dd","publicKey":null,"rule":null,"resources":["trusted"],"sensitivity":null,"responseType":null,"kind":"act","actor":"owner","intent":"assertions.add","asked":{"peer":"bob","path":"trusted"},"decision":"allow"}','9f71dbdadcb075c4d56d5749f29d13c6bf55565fc9ac15febf4a217b0856b4f3');
INSERT INTO "audit" VALUES(10,'{"sequence":10,"time":"2026-12-31T22:28:55.998Z","peer":null,"publicKey":null,"rule":null,"resources":[],"sensitivity":null,"responseType":null,"kind":"act","actor":"owner","intent":"triggers.add","asked":{"name":"reviews","source":"github","note":"New: {{pull_request.title}}","perSubject":5,"perDay":50},"decision":"allow"}','c43db563b1477cd0d92254c5738d358b13085bf4a22a4b0a6493a46dc91df199');
INSERT INTO "audit" VALUES(11,'{"sequence":11,"time":"2026-12-31T22:28:56.534Z","peer":null,"publicKey":null,"rule":null,"resources":[],"sensitivity":null,"responseType":null,"kind":"act","actor":"owner","intent":"tools.add","asked":{"manifest":{"name":"split-bill","description":"Works out who pays whom, so that everyone has paid an equal share.","input":{"type":"object","properties":{"paid":{"description":"What each person has paid; 0 for one who has paid nothing.","type":"object","minProperties":1,"maxProperties":50,"additionalProperties":{"type":"number","minimum":0,"maximum":1000000}}},"required":["paid"],"additionalProperties":false},"output":{"type":"object","properties":{"transfers":{"type":"array","items":{"type":"object","required":["from","to","amount"]}}},"required":["transfers"]},"capabilities":{"vault":[]}},"code":"export default function splitBill({ paid }) {\n  const people = Object.entries(paid).map(([name, amount]) => ({ name, cents: Math.round(amount * 100) }));\n  const total = people.reduce((sum, { cents }) => sum + cents, 0);\n  // The first people named bear the cents that do not divide.\n  for (const [index, person] of people.entries())\n    person.cents -= Math.floor(total / people.length) + (index < total % people.length ? 1 : 0);\n\n  const transfers = [];\n  for (const debtor of people) {\n    for (const creditor of people) {\n      const cents = Math.min(-debtor.cents, creditor.cents);\n      if (cents <= 0) continue;\n      debtor.cents += cents;\n      creditor.cents -= cents;\n      transfers.push({ from: debtor.name, to: creditor.name, amount: cents / 100 });\n    }\n  }\n  return { transfers };\n}\n"},"decision":"allow"}','90ddaad4261c433221a130823ee9d46315d4784800f179df038e3cafa5c4d494');
INSERT INTO "audit" VALUES(12,'{"sequence":12,"time":"2026-12-31T22:28:56.555Z","peer":null,"publicKey":null,"rule":null,"resources":[],"sensitivity":null,"responseType":null,"kind":"act","actor":"owner","intent":"key.rotate","asked":{},"decision":"allow"}','29651cde58395912f7e1c17bbcb9525f9aa49be25104ba9007b8ed36d514f6f1');
INSERT INTO "audit" VALUES(13,'{"sequence":13,"time":"2026-12-31T22:28:56.593Z","peer":"f6aic6cpgkcnu4u6kyxskldjzumgp4dd","publicKey":null,"rule":null,"resources":[],"sensitivity":null,"responseType":null,"kind":"sent","actor":"node","intent":"peer.hello","decision":"allow","left":{"profile":{"name":"alice","keys":[{"key":"yXEhEKOuXrOIpeo81nNq3mGSUFm0FLCbE65i6aK2Q0w","next":"D1ztMbXqmFw8DasAhOSwlAlEOc7QV8R6w7CdJiwUXTE"},{"key":"UBQgK0N63mrV1sDumvRH7_7wVnKsNPdw10_P2Hp4a9I","next":"oYfjigEzBRSQV1yBD3yV8j0PNRFcy9l_3CZOeb1Qw9o","signature":"MeFBfYsyOAdpXczFCinfPOe1XIl8p13WTSEMDRgmckdvdFVA2VSV1mNPP89zrAfH3N2lrutIW03FlWgZ3VZAAA"}],"transportKey":"FzzqgiXz_RPyJfYxc9ljQ_Si_KiruVSftCGwEVffvD0","nextTransportKey":"EQtLcrQsmB-CZUdGArrN8THVJonMQ_cV55mUXe5FpfY","addresses":["/ip4/127.0.0.1/tcp/37107"]}}}','abfc7c4e9b68b86ec1785b7d893114ad49d3b41fde495ee6e81432f0d7a81473');
INSERT INTO "audit" VALUES(14,'{"sequence":14,"time":"2026-12-31T22:28:56.616Z","peer":"f6aic6cpgkcnu4u6kyxskldjzumgp4dd","publicKey":null,"rule":null,"resources":[],"sensitivity":null,"responseType":null,"kind":"received","actor":"node","intent":"peer.hello","decision":"deny","error":"unreachable"}','ca505535476f7179c463b59473b43d8f1e124d5d6f111964ea3a4dfbf528676e');
INSERT INTO "audit" VALUES(15,'{"sequence":15,"time":"2026-12-31T22:28:56.617Z","peer":"f6aic6cpgkcnu4u6kyxskldjzumgp4dd","publicKey":null,"rule":null,"resources":[],"sensitivity":null,"responseType":null,"kind":"sent","actor":"node","intent":"peer.hello","decision":"allow","left":{"profile":{"name":"alice","keys":[{"key":"yXEhEKOuXrOIpeo81nNq3mGSUFm0FLCbE65i6aK2Q0w","next":"D1ztMbXqmFw8DasAhOSwlAlEOc7QV8R6w7CdJiwUXTE"},{"key":"UBQgK0N63mrV1sDumvRH7_7wVnKsNPdw10_P2Hp4a9I","next":"oYfjigEzBRSQV1yBD3yV8j0PNRFcy9l_3CZOeb1Qw9o","signature":"MeFBfYsyOAdpXczFCinfPOe1XIl8p13WTSEMDRgmckdvdFVA2VSV1mNPP89zrAfH3N2lrutIW03FlWgZ3VZAAA"}],"transportKey":"FzzqgiXz_RPyJfYxc9ljQ_Si_KiruVSftCGwEVffvD0","nextTransportKey":"EQtLcrQsmB-CZUdGArrN8THVJonMQ_cV55mUXe5FpfY","addresses":["/ip4/127.0.0.1/tcp/37107"]}}}','7b4715a788422faf8b151c32158c90c1c108600b3846ced36fe2e1451ec9c843');
INSERT INTO "audit" VALUES(16,'{"sequence":16,"time":"2026-12-31T22:28:56.627Z","peer":"f6aic6cpgkcnu4u6kyxskldjzumgp4dd","publicKey":null,"rule":null,"resources":[],"sensitivity":null,"responseType":null,"kind":"received","actor":"node","intent":"peer.hello","decision":"deny","error":"unreachable"}','69055d8faa57f0e4ff70e1eceeb78f7a269406bb61f0409ef00b1a031d550c7f');
CREATE TABLE barred_nodes (id text primary key, since integer not null) strict
;
CREATE TABLE browser_sessions (
    id text primary key,
    tokenHash text not null unique,
    origin text not null,
    name text not null,
    openedWith text not null,
    salt text not null,
    created integer not null,
    expires integer not null
  ) strict;
CREATE TABLE cards (
    id text primary key,
    kind text not null,
    asker text not null,
    state text not null,
    mergeKey text not null,
    deadline integer not null,
    card text not null
  ) strict;
INSERT INTO "cards" VALUES('7049eb19','request','f6aic6cpgkcnu4u6kyxskldjzumgp4dd','pending','20fcf9588c33d62a031d9c5c05b7d66233d6550511db48fe732a9032814c1712',1799360935931,'{"shows":[{"title":"File","text":"friends/figs.md\n32 bytes, unredacted\nSHA-256 7f0bdbe5a998d939c63d819cf25e7ee571d45a09035f4b29b5a12efba8ea71e7"},{"title":"Examined","text":"Redaction would have removed nothing."}],"always":[],"offersAllowance":false,"needs":[],"held":{"operation":"file.read","draft":{"type":"file","uses":[{"document":1,"version":"1466967:32:1798756131223394351:1798756131223394351","isRaw":true}],"size":32,"sha256":"7f0bdbe5a998d939c63d819cf25e7ee571d45a09035f4b29b5a12efba8ea71e7","chunkHashes":["7f0bdbe5a998d939c63d819cf25e7ee571d45a09035f4b29b5a12efba8ea71e7"],"findings":{"isExamined":true,"sensitive":[],"hasHiddenComments":false,"hasFrontMatter":false}}},"deadline":1799360935931,"kind":"request","asker":"f6aic6cpgkcnu4u6kyxskldjzumgp4dd","summary":"bob asks for the file friends/figs.md","call":{"method":"file.read","input":{"path":"friends/figs.md"}},"reason":"By default this needs your word (default:friend).","fingerprint":"b48ac8f2cdd3f25a8b474e12adb33c5877faf5fe575cced69ebb9e9da01232c1","id":"7049eb19","state":"pending","askerName":"bob","mergeKey":"20fcf9588c33d62a031d9c5c05b7d66233d6550511db48fe732a9032814c1712","created":1798756135931,"repeats":0}');
CREATE TABLE checkpoints (sequence integer primary key, hash text not null, signature text not null) strict
;
INSERT INTO "checkpoints" VALUES(1,'d709e3792cf889b31f2debe54b32fafba39bfa3a4acb24c11cc09808104425c0','vOXbUwtoBILW1LgXBID2foUKk9MaTBqguGa3yLdVfKoATgNh_OXmGyXaXCEd3k2OvnOXCMFUyRpjqJBIdCdAAw');
INSERT INTO "checkpoints" VALUES(16,'69055d8faa57f0e4ff70e1eceeb78f7a269406bb61f0409ef00b1a031d550c7f','R2zCipo9DKdm5xbsgIcVyOv6pyRK-6XEm_YoRZW67eDaOqcHKPcx7UfLlAitPuSISKuNbiw9s5pWiuJMnc8gAw');
CREATE TABLE deliveries (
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
CREATE TABLE delivery_bodies (number integer primary key, headers text not null, body blob not null, rest text) strict;
CREATE TABLE delivery_parts (hash text, at integer, bytes blob not null, primary key (hash, at)) strict;
CREATE TABLE delivery_keys (
    trigger text not null,
    key text not null,
    time integer not null,
    primary key (trigger, key)
  ) strict, without rowid
;
CREATE TABLE disclosures (
    peer text not null,
    sentence text not null,
    document integer not null,
    version text not null,
    characters integer not null,
    primary key (peer, sentence, document)
  ) strict, without rowid;
INSERT INTO "disclosures" VALUES('f6aic6cpgkcnu4u6kyxskldjzumgp4dd','A7vrkOICtEuyxzcT19RPtF',1,'7f0bdbe5a998d939c63d819cf25e7ee571d45a09035f4b29b5a12efba8ea71e7',31);
CREATE TABLE documents (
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
  , since integer not null default 0, sheets text, tag text not null default '', unscanned text, isOpened integer) strict;
INSERT INTO "documents" VALUES(1,'friends/figs.md','friends/figs.md','waiting',NULL,'1466967:1798756131223394351','1466967:32:1798756131223394351:1798756131223394351','7f0bdbe5a998d939c63d819cf25e7ee571d45a09035f4b29b5a12efba8ea71e7',NULL,31,NULL,0,NULL,'a0ca2a305d',NULL,0);
CREATE TABLE facts (key text primary key, value text not null) strict;
INSERT INTO "facts" VALUES('id','"6n7fpqndwokztsjck55tdb7cyr5rbmyg"');
INSERT INTO "facts" VALUES('listening','["/ip4/127.0.0.1/tcp/37107"]');
INSERT INTO "facts" VALUES('addresses','["/ip4/127.0.0.1/tcp/37107"]');
INSERT INTO "facts" VALUES('profileChangedAt','1798756136558');
INSERT INTO "facts" VALUES('consolePort','44803');
INSERT INTO "facts" VALUES('modelsOffer','"due"');
CREATE TABLE folders (path text primary key, inode text not null) strict;
INSERT INTO "folders" VALUES('.','1452177:1798756130897527910');
INSERT INTO "folders" VALUES('friends','1466930:1798756131219394351');
INSERT INTO "folders" VALUES('public','1466923:1798756131219394351');
INSERT INTO "folders" VALUES('trusted','1483261:1798756131219394351');
CREATE TABLE followed (
    path text not null,
    what text not null,
    origin text not null,
    evidence text not null,
    rule text,
    primary key (path, what)
  ) strict;
CREATE TABLE invites (
    publicKey text primary key,
    level text not null,
    created integer not null,
    expires integer not null,
    usedBy text
  , guest text, peer text) strict;
INSERT INTO "invites" VALUES('pU3CVYDiURoVoyjlbN36R4Grk6YpHakbkorpz66UIZM','friend',1798756135456,1799360935456,'f6aic6cpgkcnu4u6kyxskldjzumgp4dd',NULL,NULL);
CREATE TABLE knocks (
    id text primary key,
    peer text not null unique,
    transport text not null,
    address text not null,
    level text not null,
    state text not null,
    created integer not null,
    until integer not null
  ) strict;
CREATE TABLE labels (
    path text not null,
    author text not null,
    sensitivity text not null, openInode text,
    primary key (path, author)
  ) strict;
INSERT INTO "labels" VALUES('public','owner','public',NULL);
INSERT INTO "labels" VALUES('friends','owner','friends',NULL);
INSERT INTO "labels" VALUES('trusted','owner','trusted',NULL);
CREATE TABLE outbox (
    id text primary key,
    peer text not null,
    author text not null,
    message text not null,
    state text not null,
    reply text,
    created integer not null,
    attempts integer not null,
    nextAttempt integer
  , delivery text not null default 'null') strict;
INSERT INTO "outbox" VALUES('29833ee58c1334aa','f6aic6cpgkcnu4u6kyxskldjzumgp4dd','owner','{"intent":"summary.read","body":{"request":"29833ee58c1334aa","question":"Any plums?"}}','done','{"outcome":"not-found"}',1798756135679,1,NULL,'null');
CREATE TABLE passkeys (
    id text primary key,
    credential text not null unique,
    host text not null,
    name text not null,
    publicKey blob not null,
    counter integer not null,
    session text not null,
    created integer not null
  ) strict
;
CREATE TABLE peers (
    id text primary key,
    name text not null unique collate nocase,
    state text not null,
    level text not null,
    ceiling text,
    profile text not null,
    transport text not null,
    since integer not null,
    lastSeen integer
  , guestKey text) strict;
INSERT INTO "peers" VALUES('f6aic6cpgkcnu4u6kyxskldjzumgp4dd','bob','bonded','friend',NULL,'{"name":"bob","keys":[{"key":"OExd-AxNQ6St_K1rCSzmYDJxxDdDEAD2j6xrozqE0-A","next":"xQTVWLhpMiwOL15SzmC4STFlGBVXUwxB_rdqPn6oT_U"}],"transportKey":"W4nqMO3MJzetze17Z96s0A749ibYK9Q5TSjfq5L1Vfw","nextTransportKey":"VRUg_Ie-dOVFTFYPqQ4mJDO45lR4Dml5ToPHCwbpm2Y","addresses":["/ip4/127.0.0.1/tcp/36771"]}','12D3KooWFyhEyt1wkPk8DSbxHkXUQg6hw4N8vqn3wvySak5ezxB5',1798756135584,1798756135000,NULL);
CREATE TABLE requests (
    asker text not null,
    id text not null,
    digest text not null,
    draft text,
    card text,
    created integer not null,
    unique (asker, id)
  ) strict;
INSERT INTO "requests" VALUES('f6aic6cpgkcnu4u6kyxskldjzumgp4dd','2dbea13ee5e45e82','3rlpu5GLVM3QbYcLmJRBTKCwqlHbO3sQPCAHQoTA3RU','{"type":"summary","uses":[{"document":1,"version":"7f0bdbe5a998d939c63d819cf25e7ee571d45a09035f4b29b5a12efba8ea71e7","text":"The figs are ripe in September.","line":1}]}',NULL,1798756135630);
INSERT INTO "requests" VALUES('f6aic6cpgkcnu4u6kyxskldjzumgp4dd','f4916d9a5d1ecd68','cKCyccY_YpYKnUHSnc4HnS6Rp-xIR6l74jOXxoQTUW4',NULL,'7049eb19',1798756135730);
CREATE TABLE rules (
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
  , workspace text, reach text, standing text not null default 'in-force') strict;
INSERT INTO "rules" VALUES('202cf09d','deny','command','git push','agent',NULL,'[]','owner',1798756135940,0,NULL,NULL,'in-force');
CREATE TABLE run_entries (
    run text not null,
    sequence integer not null,
    kind text not null,
    text text not null,
    primary key (run, sequence)
  ) strict
;
CREATE TABLE runs (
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
;
CREATE TABLE seen_envelopes (time integer not null, id text not null, primary key (time, id)) strict, without rowid;
INSERT INTO "seen_envelopes" VALUES(1798756135474,'827e365349d848ada78f6e6051f0bb9d');
INSERT INTO "seen_envelopes" VALUES(1798756135623,'8ba65058b524952e08b2cc76947cb729');
INSERT INTO "seen_envelopes" VALUES(1798756135724,'f91b400ee62db61b24c2eec7b577a52d');
CREATE TABLE settings (key text primary key, value text not null) strict;
INSERT INTO "settings" VALUES('name','"alice"');
INSERT INTO "settings" VALUES('vault','"shared_vault"');
INSERT INTO "settings" VALUES('network.listen','["/ip4/127.0.0.1/tcp/0"]');
INSERT INTO "settings" VALUES('notify.desktop','false');
INSERT INTO "settings" VALUES('limits.disclosureCharacters','400');
INSERT INTO "settings" VALUES('search.by','"keywords"');
CREATE TABLE comparisons (id integer primary key, compared text) strict;
CREATE TABLE sketches (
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
INSERT INTO "sketches" VALUES(1,'friends/figs.md','7f0bdbe5a998d939c63d819cf25e7ee571d45a09035f4b29b5a12efba8ea71e7',NULL,0,NULL,NULL,NULL,X'',X'');
CREATE TABLE tickets (hash text primary key, purpose text not null, subject text not null, expires integer not null) strict;
CREATE TABLE tools (
    name text primary key,
    manifest text not null,
    code text not null,
    hash text not null,
    isEnabled integer not null,
    author text not null
  ) strict
;
INSERT INTO "tools" VALUES('split-bill','{"name":"split-bill","description":"Works out who pays whom, so that everyone has paid an equal share.","input":{"type":"object","properties":{"paid":{"description":"What each person has paid; 0 for one who has paid nothing.","type":"object","minProperties":1,"maxProperties":50,"additionalProperties":{"type":"number","minimum":0,"maximum":1000000}}},"required":["paid"],"additionalProperties":false},"output":{"type":"object","properties":{"transfers":{"type":"array","items":{"type":"object","required":["from","to","amount"]}}},"required":["transfers"]},"capabilities":{"vault":[]}}','export default function splitBill({ paid }) {
  const people = Object.entries(paid).map(([name, amount]) => ({ name, cents: Math.round(amount * 100) }));
  const total = people.reduce((sum, { cents }) => sum + cents, 0);
  // The first people named bear the cents that do not divide.
  for (const [index, person] of people.entries())
    person.cents -= Math.floor(total / people.length) + (index < total % people.length ? 1 : 0);

  const transfers = [];
  for (const debtor of people) {
    for (const creditor of people) {
      const cents = Math.min(-debtor.cents, creditor.cents);
      if (cents <= 0) continue;
      debtor.cents += cents;
      creditor.cents -= cents;
      transfers.push({ from: debtor.name, to: creditor.name, amount: cents / 100 });
    }
  }
  return { transfers };
}
','bf94ae703fce543d50bf724a011efee23deba485b11b9bcd94d24800e02f9e9a',0,'owner');
CREATE TABLE triggers (
    name text primary key,
    state text not null,
    definition text not null,
    author text not null,
    secretSetAt integer,
    overlapUntil integer
  ) strict;
INSERT INTO "triggers" VALUES('reviews','draft','{"source":"github","note":"New: {{pull_request.title}}","perSubject":5,"perDay":50}','owner',NULL,NULL);
CREATE TABLE unsent_changes (number integer primary key autoincrement, device text not null, change text not null) strict;
CREATE TABLE workspaces (path text primary key, created integer not null) strict;
CREATE INDEX peers_by_transport on peers (transport);
CREATE INDEX documents_by_hash on documents (hash);
CREATE INDEX requests_by_card on requests (card) where card is not null;
CREATE INDEX outbox_by_due on outbox (nextAttempt) where nextAttempt is not null;
CREATE INDEX cards_by_state on cards (state, asker);
CREATE INDEX disclosures_by_document on disclosures (document, peer);
CREATE INDEX disclosures_by_version on disclosures (peer, version);
CREATE INDEX peers_by_state on peers (state)
;
CREATE INDEX deliveries_by_outcome on deliveries (outcome, trigger, time);
CREATE INDEX sketches_by_path on sketches (path);
CREATE INDEX audit_by_intent on audit (record ->> 'kind', record ->> 'intent') where json_valid(record);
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
CREATE INDEX peers_by_guest_key on peers (guestKey) where guestKey is not null;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('documents',1);
COMMIT;
PRAGMA user_version = 2;
