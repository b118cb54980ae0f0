/** The words with which people introduce a secret, as pattern sources for a case-blind search. */

function anyOf(...lines: string[]): string {
  return `(?:${lines.join('|')})`;
}

/** Followed by any text. These may end a compound, as in `Masterpasswort` or `dbPassword`. */
export const PASSWORD = anyOf(
  'pass[ -]?(?:words?|phrases?|codes?)|passwd|passw[oö]rt(?:er)?|kennwort|mots? de passe|contrase[ñn]as?',
  'palavra-passe|wachtwoord|lösenord|passord|adgangskode|salasana|has[łl]o|jelszó|şifre(?:si)?|пароль',
  '密码|密碼|口令|パスワード|비밀번호|\\b(?:pwd?|psk|mdp|senha|heslo|pass(?=\\W{0,2}[:=]\\W{0,3}[^\\s,]{1,64}(?:,| ?\\n| ?$)| ?\\||$)|clave(?= ?:| del? ?(?:la )?wi))',
  '\\b(?:wi-?fi|wlan|wpa2?|network|api|secret|access|licen[cs]e|product|recovery|encryption)[ -](?:key|schlüssel)',
  '\\bwi-?fi code|\\b(?:api|access|auth|bot|refresh) token|\\b(?:client|app|totp|2fa) secret|\\bsecurity answer',
);

/** Followed by several words or codes, often as a list. */
export const RECOVERY = anyOf(
  '\\b(?:recovery|seed|backup|mnemonic|wallet) (?:phrase|words|codes?)|\\bwallet seed|\\bmnemonic(?=\\W{0,2}[:=])',
  'wiederherstellungs(?:phrase|codes?)|phrase de récupération|frase (?:de recuperación|semilla)|助记词',
);

/** Followed by three digits or more. */
export const CODE = anyOf(
  '\\b(?:pin|puk)(?:[ -]?(?:code|number|nummer))?|\\bcv[vc]2?|\\bcsc|geheimzahl|prüfnummer|digicode|пин-?код|暗証番号|验证码',
  '\\b(?:door|gate|alarm|garage|entry|entrance|access|lock|unlock|padlock|safe|security|keypad|building|locker|' +
    'verification|(?:lock|key) ?(?:box|safe))[ -]?(?:code|combination|combo)',
  '\\b(?:code|combination|combo) (?:for|to|of|on) (?:the|my|our) (?:\\w{1,12} )?' +
    '(?:door|gate|alarm|garage|lock|padlock|safe|building|locker|keypad|(?:lock|key) ?box)',
  '\\b(?:the|my|our) (?:code|combination|combo)(?=(?: (?:to|for) [a-z ]{1,30})? is \\d)|\\b(?:opens? with|unlocks? with|enter|type) (?:the )?code|\\b(?:alarm|door|gate|garage|keypad|lockbox|padlock|safe)(?=\\*{0,2}:\\*{0,2} \\d{4})',
  "(?:tür|tor|alarm|zugangs|sicherheits|deur)-?code|code (?:d'entrée|d'accès|de la porte|secret|confidentiel)",
  'c[óo]digo (?:de la puerta|da porta|de acc?ess?o|de seguridad|de la alarma)|код (?:от )?(?:двери|домофона)',
);

/** Followed by six digits or more. */
export const ACCOUNT = anyOf(
  '\\b(?:account|acct|a/c|routing|transit|card|passport|insurance)\\.? ?(?:number|no\\b\\.?|nr\\b\\.?|#)',
  '\\b(?:account|acct|routing|checking|savings|konto)(?=\\W{0,2}[:#]| \\d{8})|\\bbank account|\\bsort code|\\baba|\\bbsb|\\biban',
  '\\bssn|\\bsocial[ -]security(?: (?:number|no\\b\\.?|#)|(?=\\W{0,2}:))|\\btax id|\\bcpf',
  'konto-?(?:nummer|nr\\.?)|bankleitzahl|\\bblz|sozialversicherungsnummer|steuer-?id|rekeningnummer',
  'numéro de (?:compte|sécurité sociale)|número d[ea] (?:cuenta|conta)|номер сч[её]та|账号|卡号|身份证号码?|口座番号',
);

/** "Is" and its kin: what stands between a label and its value in a sentence. */
export const COPULA = anyOf(
  "(?: (?:(?:was |is |has been )?(?:changed|set|reset|updated) to|is|was|are|will be|ist|lautet|war|est|es|era|é|è|är|er|это)|'s)(?=[\\s:])",
  ' ?[是为為は는]',
);
