/** The first match wins: Android also says Linux, and Chrome also says Safari. */
const SYSTEMS = ['iPhone', 'iPad', 'Android', 'Windows', 'Mac', 'Linux'];
const BROWSERS = ['Firefox', 'Chrome', 'Safari'];

const among = (names: string[]): string | undefined =>
  names.find((name) => navigator.userAgent.includes(name));

export const deviceName = (): string =>
  `${among(BROWSERS) ?? 'A browser'} on ${among(SYSTEMS) ?? 'a computer'}`;
