/**
 * One language's words, with commas between them. Case is ignored, a plural `s` may follow, and a space
 * also stands for a hyphen or for nothing. A `~` marks where a word may be part of a compound.
 * The longest phrase wins, so `key safe` is no `safe`, and `zip code` no `code`.
 */
export interface WordList {
  /** Names any text as a secret. */
  password: string;
  /** Does so only as a field's name, since it has other meanings. */
  field: string;
  /** Names several words or codes, often as a list. */
  recovery: string;
  /** Names the answer to a security question. */
  answer: string;
  /** A usual security question, which is also an ordinary thing to write about. */
  question: string;
  /** Names a number as a secret. */
  pin: string;
  /** Names a number that may be one. */
  code: string;
  /** Names an account or identity number. */
  identity: string;
  /** Has a code, which a guest may be told. */
  lock: string;
  /** May have such a code. */
  door: string;
  wifi: string;
  /** Has a code that no guest is told. */
  safe: string;
  /** May have a code or password that no guest is told. */
  personal: string;
  /** Comes before a user name and a password. */
  login: string;
  /** Comes before the name of a user or a network. */
  name: string;
  /** What is done with a code. */
  opener: string;
  /** Those of them that are done with little else. */
  typing: string;
  /** Holds or resembles one of the words above, and names no secret. */
  harmless: string;
  /** Has a phone number that is meant for everyone. */
  publicLine: string;

  /** "Is" and its kin: what stands between a label and its value in a sentence. */
  copula: string;
  /** Starts what says whose secret it is, as in "password for the router". */
  qualifier: string;
  /** Comes before what something is done with. */
  instrument: string;
  /** Other words that say nothing by themselves. */
  filler: string;
  /** What is said about a password, rather than as one. */
  description: string;
  /** Comes before a time, a year or a thing's number. */
  counter: string;
  /** Comes after a quantity. */
  unit: string;
  digit: string;
}
