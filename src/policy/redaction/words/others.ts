import type { WordList } from './word-list.ts';

/** Languages of which only the commonest labels are known. */
export const others: Record<string, Partial<WordList>> = {
  portuguese: {
    password: `palavra passe, senha`,
    pin: `código de acesso`,
    identity: `cpf, número da conta, número de conta`,
    copula: `é`,
    qualifier: `da, do`,
    filler: `na, não`,
    description: `obrigatória`,
  },
  dutch: { password: `~wachtwoord`, identity: `~rekeningnummer`, door: `~deur~`, qualifier: `voor, van` },
  swedish: { password: `~lösenord`, copula: `är` },
  norwegian: { password: `~passord`, copula: `er` },
  danish: { password: `~adgangskode` },
  finnish: { password: `~salasana` },
  polish: { password: `hasło, haslo` },
  czech: { password: `heslo` },
  hungarian: { password: `~jelszó` },
  turkish: { password: `şifre, şifresi` },
  russian: {
    password: `пароль`,
    pin: `пин код`,
    code: `код`,
    identity: `номер счета, номер счёта`,
    door: `двери, домофона`,
    copula: `это`,
    qualifier: `от, для`,
  },
  japanese: { password: `パスワード`, pin: `暗証番号`, identity: `口座番号`, copula: `は` },
  korean: { password: `비밀번호`, copula: `는` },
};
