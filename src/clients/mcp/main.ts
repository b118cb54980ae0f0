// A bundle of its own, so that no other command pays for loading the MCP library.

export { serveMcp } from './server.ts';
