import { renderUnicodeCompact } from 'uqr';
import { say, styled } from './terminal.ts';

/** Only in a terminal that is wide enough, since a wrapped code cannot be scanned. */
export function drawQrCode(text: string): void {
  if (!process.stdout.isTTY) return;
  const lines = renderUnicodeCompact(text, { border: 2 }).split('\n');
  if (lines[0]!.length > process.stdout.columns)
    return say(`A window of ${lines[0]!.length} columns would show it as a QR code too.`);
  // The blocks are the light modules, so both colours are set, whatever the terminal's own.
  for (const line of lines) say(styled(['whiteBright', 'bgBlack'], line));
}

/** Capitals and digits make a smaller code, and an invite is read in either case. */
export const showQrCode = (invite: string): void => drawQrCode(invite.toUpperCase());
