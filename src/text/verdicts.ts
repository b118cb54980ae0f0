import { fold, words } from './words.ts';

/** The languages are not told apart. A word that means something else in another only costs a short answer. */
const WORDS = new Set(
  words(
    [
      'yes no not never none nor neither nothing nobody nowhere cannot dont without except unless avoid instead stop',
      'forbidden banned prohibited myth myths old outdated wrong false true canceled cancelled',
      'ja nein nicht nichts nie niemals niemand weder kein keine keinen keinem keiner keines ohne außer statt',
      'verboten meiden vermeiden falsch veraltet abgesagt',
      'oui non ne pas jamais rien aucun aucune ni sans sauf éviter évitez interdit faux annulé',
      'sí nunca jamás nada nadie ningún ninguno ninguna tampoco sin excepto evitar evite prohibido falso cancelado',
      'mai niente nessun nessuno nessuna senza tranne evitare vietato sim não nem nenhum nenhuma sem exceto proibido',
      'nee niet geen nooit niets zonder behalve verboden nej inte icke ej aldrig ingen inget inga utan',
      'nei ikke ikkje aldri intet uden uten kyllä ei eivät älä älkää ilman koskaan',
      'да нет не ни никогда нельзя без кроме запрещено так ні ніколи крім никога няма',
      'evet hayır değil değildir yok yoktur asla hiç sakın yasak hariç igen soha tilos nincs nélkül',
      'نعم لا لم لن ليس ليست ولا غير بدون دون أبدا ممنوع ναι όχι δεν μη μην ποτέ χωρίς',
      'हाँ हां नहीं न ना मत बिना այո ոչ չի չէ մի երբեք առանց ya tidak tak bukan jangan belum tanpa dilarang',
      'taip nėra niekada negalima da nu niciodată fără interzis vâng không chưa đừng chẳng cấm',
    ].join(' '),
  ),
);

/** Contractions, an empty box, a cross, and the scripts that have no spaces. */
const MARKS =
  /n['’]t\b|\bn['’]\p{L}|\[ \]|[☐✗✘❌🚫⛔]|[不没沒无無非未否勿别別禁忌莫免]|ない|なし|ません|ず|だめ|ダメ|はい|いいえ|ไม่|ห้าม|อย่า(?!ง)|ใช่/u;

/** Whether a text says yes, no or not, which can turn round everything near it. */
export function hasVerdict(text: string): boolean {
  return MARKS.test(fold(text)) || words(text).some((word) => WORDS.has(word));
}
