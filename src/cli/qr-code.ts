import { renderUnicodeCompact } from 'uqr';
import { say, styled } from './terminal.ts';

/** Only in a terminal that is wide enough, since a wrapped code cannot be scanned. */
export function showQrCode(invite: string): void {
  if (!process.stdout.isTTY) return;
  // Capitals and digits make a smaller code, and an invite is read in either case.
  const lines = renderUnicodeCompact(invite.toUpperCase(), { border: 2 }).split('\n');
  if (lines[0]!.length > process.stdout.columns)
    return say(`A window of ${lines[0]!.length} columns would show it as a QR code too.`);
  // The blocks are the light modules, so both colours are set, whatever the terminal's own.
  for (const line of lines) say(styled(['whiteBright', 'bgBlack'], line));
}
