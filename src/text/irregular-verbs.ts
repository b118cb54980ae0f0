/** Each verb, then its past forms. Those that are common words of their own, such as "left" and "rose", are left out. */
const VERBS = `arise arose arisen, become became, begin began begun, blow blew blown, break broke broken, bring brought,
  build built, buy bought, catch caught, choose chose chosen, deal dealt, die died dying, dig dug, draw drew drawn,
  drink drank drunk, drive drove driven, eat ate eaten, fall fell fallen, feed fed, feel felt, fight fought,
  find found, flee fled, fly flew flown, forbid forbade forbidden, forget forgot forgotten, freeze froze frozen,
  give gave given, go went gone, grow grew grown, hang hung, hear heard, hide hid hidden, hold held, keep kept,
  know knew known, lay laid, lead led, lend lent, lose lost, mean meant, meet met, pay paid, ride rode ridden,
  run ran, seek sought, sell sold, send sent, shoot shot, show shown, sing sang sung, sink sank sunk, sit sat,
  sleep slept, speak spoke spoken, spend spent, stand stood, steal stole stolen, strike struck, swim swam swum,
  take took taken, teach taught, tell told, think thought, throw threw thrown, understand understood, wake woke woken,
  wear wore worn, win won, withdraw withdrew withdrawn, write wrote written`;

/** "When did we buy it?" is answered with "bought", which no stemmer takes back to "buy". */
export const PLAIN_VERB = new Map(
  VERBS.split(/,\s+/).flatMap((forms) => {
    const [verb = '', ...past] = forms.split(' ');
    return past.map((form) => [form, verb]);
  }),
);
