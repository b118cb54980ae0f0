/** Once bundled, this is the Vault's whole program: the only file that its sandbox holds. */
export const PARSER_PROGRAM = import.meta.filename;
export const PARSER_ARGUMENT = '--parser';
export const IS_PARSER = process.argv[2] === PARSER_ARGUMENT;

if (IS_PARSER) void import('./parser-process.ts').then(({ serve }) => serve());
