import * as z from 'zod';

/** What the node cannot mend by itself. Its words name no path or note, since agents and a phone's lock screen read them. */
export const fault = z.object({
  kind: z.enum(['disk', 'vault', 'store', 'backup']),
  message: z.string().describe('The cause.'),
  hint: z.string().describe('The fix.'),
});
export type Fault = z.infer<typeof fault>;

export const inOneLine = ({ message, hint }: Fault): string => `${message} ${hint}`;
