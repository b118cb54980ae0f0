/** The part of the package that the Diplomat uses. It ships no types. */
declare module 'ws' {
  import { EventEmitter } from 'node:events';

  export class WebSocket extends EventEmitter {
    constructor(address: string, options: { maxPayload: number; perMessageDeflate: boolean });
    binaryType: string;
    terminate(): void;
  }
}
