//! What a secret may be near.

/// What a name says about its value.
#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    /// Chosen by a person, so it may look like anything.
    Password,
    /// May be a password, so the value has to look like one.
    Likely,
    /// Made by a machine.
    Token,
    /// As often harmless, so the value has to look random.
    Doubtful,
    Pin,
    Cookie,
    /// The words that restore a wallet.
    Mnemonic,
}

#[derive(Clone, Copy)]
pub enum Cue {
    /// A word in a name or a sentence.
    Word(Class),
    /// The same in another language or spelling, where its ending may vary.
    Foreign(Class),
    /// A command or call that is given a password somewhere on its line.
    Login,
    Sql,
    Flag,
    Url,
    Pgpass,
    Manifest,
    Hash,
    PrivateKey,
    PuttyKey,
}

use Class::*;
use Cue::*;

/// Words separated by `|`. With `^` one has to start a word or a hump, and with `~` to end a word. Only ASCII letters match in
/// either case, so a word that starts with another letter is given without it.
#[rustfmt::skip]
pub const CUES: &[(Cue, &str)] = &[
    (Word(Password), "password|passwd|passphrase|passcode|secret|pwd|^pw|^psw|^pswd|^psk|requirepass|storepass|keypass|rootpass|rootpw|bindpw|snmp-server community|rocommunity|rwcommunity|masterauth"),
    (Word(Likely), "^pass|^creds|passwords|secrets"),
    (Word(Token), "token|credential|credentials|authorization|^auth|bearer|recovery code|backup code|key-data|keydata"),
    (Word(Doubtful), "key|keys|^sig|signature|^pat|^salt|^pepper|^hmac|^jwt|sessid|appid|?code|&code"),
    (Word(Pin), "^pin|^otp|^cvv"),
    (Word(Cookie), "cookie"),
    (Word(Mnemonic), "mnemonic|seed phrase|seed_phrase|seed words|recovery phrase"),
    (Foreign(Password), "passwort|kennwort|wachtwoord|passord|senord|adgangskode|salasana|jelsz|^hasł|^haslo~|^heslo|^senha|^mdp~|^parola|^sifre|^sandi~|contrase\
        |de passe|de_passe|-passe~|şifre|Şifre|khẩu|арол|АРОЛ|ωδικ|密码|密碼|口令|パスワ|비밀번호|비번|암호|المرور|סיסמ|पासवर्ड|รหัสผ่าน"),
    // "password" with a letter dropped or two swapped.
    (Foreign(Password), "^pasw|^pssw|^psasw|passwr|passwod|passow"),
    (Foreign(Likely), "^clave~|zugangsdaten|identifiants|credencia"),
    (Foreign(Token), "schlüssel|^clé~|^chave~|^chiave~|sleutel|^klucz|^jeton~|^anahtar|люч|окен|密钥|秘钥|令牌|トークン|キー|토큰|키"),
    (Login, "^login~|^logon~|^log in~|^log into~|^logged in~|^sign in~|^signin~|authenticate~|auth(|auth=|credential(|credentials(|connect(|connection(\
        |chpasswd|htpasswd|smbpasswd|-stdin|sudo -s|securestring|add_user|net user|secret set|secret put|secrets set|secret create|> auth |wpa_passphrase|^root / |^admin / "),
    (Sql, "identified by |_password by "),
    (Flag, " -a| -b| -k| -p| -u| -w| --user | --user=| --proxy-user "),
    (Url, "://"),
    (Pgpass, ":5432:"),
    (Manifest, "kind: secret~|kind\": \"secret~"),
    (Hash, "$2a$|$2b$|$2y$|$1$|$5$|$6$|$y$|$apr1|$argon2|$scrypt|$pbkdf2"),
    (PrivateKey, "private key-----|private key block-----"),
    (PuttyKey, "private-lines:"),
];
