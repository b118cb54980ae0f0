import PostalMime, { type Address } from 'postal-mime';
import { type Block, type Extract, readPlainText } from '../blocks.ts';
import { unreadable } from '../read-file.ts';
import { plainText } from './decode.ts';
import { readPage } from './html.ts';
import { counted, dayOf, madePrivate } from './notes.ts';
import { property } from './runs.ts';

const ENCRYPTED = /^\s*(?:multipart\/encrypted|application\/(?:x-)?pkcs7-mime)/i;

export async function readMail(bytes: Uint8Array): Promise<Extract> {
  // Old Macs end a line with a carriage return alone.
  const lines = bytes.includes(10) ? bytes : bytes.map((byte) => (byte === 13 ? 10 : byte));
  // An attached mail is an attachment like any other, and is not read.
  const mail = await PostalMime.parse(lines, { forceRfc822Attachments: true }).catch(() => {
    throw unreadable('Its headers are too long, or its parts lie too deep within one another.');
  });
  const header = (name: string): string => mail.headers.find(({ key }) => key === name)?.value ?? '';
  if (!['from', 'subject', 'date', 'to'].some(header))
    throw unreadable(
      'It is not a mail: it has no From, To, Subject or Date line. Its encoding may be UTF-16.',
    );
  if (ENCRYPTED.test(header('content-type')))
    throw unreadable('It is encrypted. Save the decrypted message.');

  // Only the HTML part shows what is crossed out or hidden.
  const source = plainText(mail.html ?? mail.text ?? '');
  if (source.includes('\ufffd'))
    throw unreadable(
      'Its text is not in the encoding that it declares. Save it again from the mail program.',
    );
  const paragraphs = mail.html ? [] : readPlainText(source);
  const body = mail.html ? readPage(source) : { written: paragraphs, visible: paragraphs };
  const properties = [
    ...property('title', plainText(mail.subject ?? '')),
    ...property('from', mail.from && plainText(senderOf(mail.from))),
    ...property('date', sendersDay(header('date'))),
  ];
  const whole = (blocks: Block[]): Block[] => counted([...properties, ...blocks]);
  const extract = { ...body, written: whole(body.written), visible: whole(body.visible) };
  return /personal|private|confidential/i.test(header('sensitivity'))
    ? madePrivate(extract, 'its sender marked it so in its Sensitivity header')
    : extract;
}

function senderOf({ name, address }: Address): string {
  return name && address ? `${name} (${address})` : name || (address ?? '');
}

function sendersDay(date: string): string | undefined {
  const [, sign, hours = 0, minutes = 0] = /\s([+-])(\d\d)(\d\d)\b/.exec(date) ?? [];
  return dayOf(Date.parse(date), (sign === '+' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)));
}
