export const TRANSCRIPTS = `
  create table run_entries (
    run text not null,
    sequence integer not null,
    kind text not null,
    text text not null,
    primary key (run, sequence)
  ) strict
`;
