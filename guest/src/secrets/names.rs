//! What a name says about its value.

use super::text::{is_one_of, is_upper_case};

/// From the weakest sign of a secret to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum NameKind {
    /// `key`, which is far more often the key of a map.
    Key,
    /// `auth`, `salt`, `resetPassword`, `password_admin`: about a secret, and sometimes one.
    Related,
    /// `token`, `pass`, `STRIPE_KEY`: a secret in settings, though code has other uses for the word.
    Token,
    /// `password`, `client_secret`, `apiKey`.
    Password,
}

/// These count at the end of a longer word too, as in `PGPASSWORD`.
#[rustfmt::skip]
const PASSWORD_ENDINGS: &[&str] = &[
    "password", "passwd", "passphrase", "passcode", "secret", "apikey", "secretkey",
    "accesskey", "privatekey", "authtoken", "apitoken", "accesstoken", "requirepass", "masterauth",
    "sshpass", "storepass", "keypass", "dbpass", "rootpw", "bindpw",
];

const TOKEN_WORDS: &[&str] = &["token", "pass", "pwd", "pw", "psk", "authorization", "passwords"];

#[rustfmt::skip]
const RELATED_WORDS: &[&str] = &[
    "auth", "credential", "credentials", "creds", "secrets", "tokens", "salt", "pepper", "cookie",
    "sessionid", "pat",
];

/// Before `key`, these make it a secret one.
#[rustfmt::skip]
const SECRET_KEYS: &[&str] = &[
    "access", "account", "admin", "api", "app", "application", "auth", "client", "consumer", "crypto",
    "decryption", "deploy", "encrypt", "encryption", "hmac", "jwt", "licence", "license", "master",
    "preshared", "priv", "private", "secret", "shared", "signing", "subscription",
];

/// Before `token` or `pass`, these make it a secret in code too.
#[rustfmt::skip]
const SECRET_TOKENS: &[&str] = &[
    "access", "admin", "api", "auth", "bearer", "bot", "database", "db", "ftp", "mail", "mysql",
    "oauth", "proxy", "redis", "refresh", "root", "smtp", "user",
];

/// Before `key` or `token`, these say that it is not secret.
#[rustfmt::skip]
const PLAIN_KEYS: &[&str] = &[
    "bos", "cache", "cls", "config", "context", "continuation", "eos", "foreign", "group", "hash",
    "header", "hot", "idempotency", "map", "mask", "object", "pad", "page", "partition", "primary",
    "project", "pub", "public", "publishable", "range", "recv", "routing", "sep", "site", "socket",
    "sort", "storage", "unk",
];

/// These may follow a secret's name without changing what it is: `SECRET_KEY_BASE`, `DB_PASS_PROD`.
#[rustfmt::skip]
const SUFFIXES: &[&str] = &[
    "b", "backup", "base", "ci", "confirm", "confirmation", "current", "data", "dev", "development",
    "hex", "live", "local", "new", "old", "pem", "plain", "plaintext", "previous", "prod",
    "production", "raw", "secondary", "stage", "staging", "str", "string", "test", "v", "value",
];

/// A name that ends in one of these describes a secret and does not hold it.
#[rustfmt::skip]
const DESCRIPTIONS: &[&str] = &[
    "algorithm", "arn", "audience", "backend", "class", "cmd", "command", "count", "days", "dir",
    "domain", "driver", "email", "endpoint", "engine", "env", "error", "expiration", "expires", "expiry",
    "field", "file", "filename", "fingerprint", "format", "hasher", "header", "help", "hint", "host",
    "id", "in", "issuer", "label", "length", "lifetime", "limit", "location", "max", "message", "method",
    "min", "minutes", "mode", "name", "names", "path", "pattern", "placeholder", "policy", "prefix",
    "prompt", "provider", "ref", "regex", "region", "scheme", "seconds", "size", "sock", "source",
    "storage", "store", "strategy", "target", "template", "text", "timeout", "title", "ttl", "type",
    "uri", "url", "user", "username", "var", "version",
];

/// A name that starts with one of these is an action, a switch or a message.
#[rustfmt::skip]
const VERBS: &[&str] = &[
    "allow", "ask", "change", "check", "copy", "create", "delete", "disable", "edit", "enable", "enter",
    "err", "error", "existing", "forgot", "generate", "get", "has", "hide", "incorrect", "invalid",
    "is", "label", "missing", "no", "require", "reset", "revoke", "show", "toggle", "update", "use", "validate",
    "verify", "wrong",
];

/// Longer text is not a name.
const LONGEST_NAME: usize = 120;

/// How strongly `name` says that its value is a secret, if it does at all.
pub fn kind(name: &str) -> Option<NameKind> {
    if name.len() > LONGEST_NAME || !has_secret_stem(name) || name == "REDACTED_SECRET" {
        return None;
    }
    if is_region_code(name) {
        return None;
    }
    let mut words = words(name);
    while words.len() > 1 && words.last().is_some_and(|word| is_one_of(word, SUFFIXES)) {
        words.pop();
    }
    if is_one_of(words.last()?, DESCRIPTIONS) {
        return None;
    }
    match kind_of_ending(&words, is_upper_case(name)) {
        Some(kind) if kind > NameKind::Related && starts_with_verb(name) => Some(NameKind::Related),
        Some(kind) => Some(kind),
        None => {
            let is_secret = |end| kind_of_ending(&words[..end], false) >= Some(NameKind::Token);
            (1..words.len()).any(is_secret).then_some(NameKind::Related)
        }
    }
}

/// Whether `name` ends in a word such as `file` or `type`.
pub fn is_description(name: &str) -> bool {
    words(name).last().is_some_and(|word| is_one_of(word, DESCRIPTIONS))
}

fn kind_of_ending(words: &[&str], is_variable: bool) -> Option<NameKind> {
    let (last, earlier) = words.split_last()?;
    let follows = |table| earlier.last().is_some_and(|word| is_one_of(word, table));
    let lower_case = last.to_ascii_lowercase();
    let (is_token, is_key) = (is_one_of(last, TOKEN_WORDS), is_one_of(last, &["key", "keys"]));

    if PASSWORD_ENDINGS.iter().any(|ending| lower_case.ends_with(ending)) {
        Some(NameKind::Password)
    } else if (is_token || is_key) && follows(PLAIN_KEYS) {
        None
    } else if is_token {
        Some(if follows(SECRET_TOKENS) { NameKind::Password } else { NameKind::Token })
    } else if is_key {
        Some(if follows(SECRET_KEYS) {
            NameKind::Password
        } else if earlier.is_empty() {
            NameKind::Key
        } else if is_variable {
            NameKind::Token
        } else {
            NameKind::Related
        })
    } else if is_one_of(last, RELATED_WORDS) {
        Some(NameKind::Related)
    } else if lower_case == "sig" {
        Some(NameKind::Key)
    } else {
        None
    }
}

/// `MU-PW` and the like.
fn is_region_code(name: &str) -> bool {
    name.len() <= 6 && name.get(2..3) == Some("-") && is_upper_case(name)
}

/// Only the last step counts: `check.db.password` is a password.
fn starts_with_verb(name: &str) -> bool {
    let words = words(name.rsplit('.').next().unwrap_or(name));
    words.len() > 1 && is_one_of(words[0], VERBS)
}

/// Rules out nearly every name without splitting it. Each word that [`kind_of_ending`] accepts has
/// one of these stems.
fn has_secret_stem(name: &str) -> bool {
    name.as_bytes().windows(3).any(|window| {
        // Setting this bit makes a capital a small letter.
        let [first, second, third] = [0, 1, 2].map(|at| window[at] | 0x20);
        match first {
            b'p' => matches!(&[second, third], b"as" | b"sk" | b"ep" | [b'w', _]),
            b'c' => matches!(&[second, third], b"re" | b"oo"),
            b's' => matches!(&[second, third], b"al" | b"ig"),
            _ => matches!(&[first, second, third], b"key" | b"tok" | b"uth" | b"nid"),
        }
    }) || ["pw", "PW", "Pw", "pat", "PAT"].iter().any(|ending| name.ends_with(ending))
}

/// The runs of letters in `name`, split where camel case starts a new word.
pub fn words(name: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for run in name.split(|c: char| !c.is_ascii_alphabetic()).filter(|run| !run.is_empty()) {
        let bytes = run.as_bytes();
        let mut start = 0;
        for at in 1..bytes.len() {
            let follows_small = bytes[at - 1].is_ascii_lowercase();
            let precedes_small = bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
            if bytes[at].is_ascii_uppercase() && (follows_small || precedes_small) {
                words.push(&run[start..at]);
                start = at;
            }
        }
        words.push(&run[start..]);
    }
    words
}

#[cfg(test)]
mod tests {
    use super::NameKind::*;
    use super::*;

    #[test]
    fn every_secret_word_has_a_stem() {
        for word in [PASSWORD_ENDINGS, TOKEN_WORDS, RELATED_WORDS].concat() {
            assert!(kind(word).is_some(), "{word}");
        }
    }

    #[test]
    fn a_name_is_judged_by_its_last_words_in_any_spelling() {
        for (name, expected) in [
            ("PGPASSWORD", Some(Password)),
            ("spring.datasource.password", Some(Password)),
            ("AWSSecretKey2", Some(Password)),
            ("client-key-data", Some(Password)),
            ("SECRET_KEY_BASE", Some(Password)),
            ("STRIPE_KEY", Some(Token)),
            ("forgotPassword", Some(Related)),
            ("API_KEY_STRIPE", Some(Related)),
            ("token_type", None),
            ("DB_PASSWORD_FILE", None),
            ("PUBLIC_KEY", None),
            ("compass", None),
            ("author", None),
        ] {
            assert_eq!(kind(name), expected, "{name}");
        }
    }
}
