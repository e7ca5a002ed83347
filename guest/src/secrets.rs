//! The one rule for text that looks like a credential. It goes by shape, so it can miss a secret
//! that looks like ordinary text; sensitive paths are the first defence and this is the second.

use std::collections::BTreeSet;
use std::ops::Range;

const MASK: &str = "[REDACTED_SECRET]";

/// How the tokens of well-known services begin.
const ISSUED_PREFIXES: &[&str] = &[
    "AKIA",
    "ASIA",
    "AIza",
    "ya29.",
    "ghp_",
    "gho_",
    "ghu_",
    "ghs_",
    "ghr_",
    "github_pat_",
    "glpat-",
    "xoxa-",
    "xoxb-",
    "xoxp-",
    "xoxr-",
    "xoxs-",
    "xapp-",
    "sk-",
    "sk_live_",
    "sk_test_",
    "rk_live_",
    "whsec_",
    "npm_",
    "pypi-",
    "hf_",
    "SG.",
    "dop_v1_",
    "shpat_",
    "eyJ",
];

/// Endings of names whose value is a secret however plain it looks.
const SECRET_NAMES: &[&str] = &[
    "password",
    "passwd",
    "passphrase",
    "secret",
    "secretkey",
    "apikey",
    "accesskey",
    "privatekey",
    "accountkey",
    "authtoken",
    "apitoken",
    "accesstoken",
    "refreshtoken",
];

/// Endings that ordinary code uses too, so the value must also look generated.
const DOUBTFUL_NAMES: &[&str] =
    &["token", "key", "pwd", "pass", "auth", "credential", "credentials"];

/// A 16,384-bit key in PEM takes about this many lines.
const LONGEST_KEY: usize = 200;

/// An unquoted value ends at its eighth `=`, so that `key=key=…` is not read again for each name.
const MOST_SIGNS: usize = 8;

/// `text` with every secret value replaced by `[REDACTED_SECRET]`. Lines keep their numbers.
pub fn mask(text: &str) -> String {
    let keys = private_key_lines(text);
    let mut masked = String::with_capacity(text.len());
    for (number, line) in text.split_inclusive('\n').enumerate() {
        let mut rest = line;
        if keys.contains(&number) {
            masked += MASK;
            rest = &line[line.trim_end().len()..];
        }
        while let Some(secret) = first_secret(rest) {
            masked += &rest[..secret.start];
            masked += MASK;
            rest = &rest[secret.end..];
        }
        masked += rest;
    }
    masked
}

/// Whether one line, taken alone, holds a secret. See also [`private_key_lines`].
pub fn is_credential(line: &str) -> bool {
    first_secret(line).is_some()
}

/// The lines, counted from 0, of every PEM private key.
pub fn private_key_lines(text: &str) -> BTreeSet<usize> {
    if !text.contains("PRIVATE KEY") {
        return BTreeSet::new();
    }
    let lines: Vec<&str> = text.lines().collect();
    let marks = |line: &str, edge| line.contains(edge) && line.contains("PRIVATE KEY");
    let is_encoded = |line: &&&str| line.split(|c| !is_base64(c)).any(|run| run.len() >= 16);
    let openings = (0..lines.len()).filter(|&first| marks(lines[first], "-----BEGIN"));
    let key_at = |first: usize| {
        let is_next_key = |line: &&str| marks(line, "-----BEGIN");
        let body = || lines[first + 1..].iter().take(LONGEST_KEY).take_while(|it| !is_next_key(it));
        // A cut log may have lost the closing line.
        let last = [&lines[first]].into_iter().chain(body()).position(|it| marks(it, "-----END"));
        first..=first + last.unwrap_or_else(|| body().take_while(is_encoded).count())
    };
    openings.flat_map(key_at).collect()
}

fn first_secret(line: &str) -> Option<Range<usize>> {
    let mut start = 0;
    while let Some(gap) = line[start..].find(is_word) {
        start += gap;
        let end = start + run(&line[start..], is_word);
        let (word, after) = (&line[start..end], &line[end..]);
        if is_issued(word) {
            return Some(start..end);
        }
        let value = url_password(after)
            .or_else(|| authorization(word, after))
            .or_else(|| assigned_secret(word, after));
        if let Some(value) = value {
            return Some(end + value.start..end + value.end);
        }
        start = end;
    }
    None
}

fn is_issued(word: &str) -> bool {
    let is_random = |rest: &str| {
        let has = |class: fn(&u8) -> bool| rest.as_bytes().iter().any(class);
        let longest = rest.split(['_', '-', '.']).map(str::len).max().unwrap_or(0);
        longest >= 10 && (has(u8::is_ascii_digit) || has(u8::is_ascii_uppercase) || longest >= 30)
    };
    word.len() >= 20
        && ISSUED_PREFIXES.iter().any(|prefix| word.strip_prefix(prefix).is_some_and(is_random))
}

/// The password in `://user:password@host`.
fn url_password(after: &str) -> Option<Range<usize>> {
    let rest = after.strip_prefix("://")?;
    let authority = &rest[..run(rest, |c| !c.is_whitespace() && !"/\"'`".contains(c))];
    let (user, password) = authority.rsplit_once('@')?.0.split_once(':')?;
    let start = "://".len() + user.len() + 1;
    (!is_placeholder(password)).then_some(start..start + password.len())
}

/// The value after `Bearer` or `Basic`.
fn authorization(word: &str, after: &str) -> Option<Range<usize>> {
    let rest = after.strip_prefix(' ')?;
    if !["bearer", "basic"].iter().any(|scheme| word.eq_ignore_ascii_case(scheme)) {
        return None;
    }
    let value = &rest[..run(rest, |c| is_word(c) || is_base64(c))];
    (looks_generated(value) || (value.len() >= 8 && value.ends_with('=')))
        .then_some(1..1 + value.len())
}

/// The literal given to a name such as `password`, in code, configuration or a command line.
fn assigned_secret(name: &str, after: &str) -> Option<Range<usize>> {
    let rest = assigned_value(name, after)?;
    let letters: String = name.chars().filter(char::is_ascii_alphabetic).collect();
    let letters = letters.to_ascii_lowercase();
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| letters.ends_with(ending));
    let is_secret_name = ends_in(SECRET_NAMES);
    if !is_secret_name && !ends_in(DOUBTFUL_NAMES) {
        return None;
    }
    let offset = after.len() - rest.len();
    let (start, value, is_literal) = match opening_quote(rest) {
        Some((length, quote)) => {
            let inside = &rest[length..];
            (offset + length, &inside[..run(inside, |c| c != quote && c != '\n')], true)
        }
        None => {
            let value = unquoted_value(rest)?;
            // Unquoted, it is a variable or a type unless it is set as a shell would set it.
            let is_shell =
                offset == 1 && !name.contains(char::is_lowercase) || name.starts_with("--");
            let is_name = value.contains(['_', '.'])
                || value.chars().all(|c| c.is_ascii_alphabetic() || c == '*')
                || (after[..offset].contains('=') && value.starts_with("password"));
            (offset, value, is_shell || (!is_name && value.len() >= 6))
        }
    };
    let is_secret = (is_secret_name && is_literal && value.len() >= 4) || looks_generated(value);
    (is_secret && !is_placeholder(value)).then_some(start..start + value.len())
}

/// What follows `=`, `:`, `:=`, `=>`, a type annotation, or the space after a flag.
fn assigned_value<'a>(name: &str, after: &'a str) -> Option<&'a str> {
    let rest = after.trim_start_matches(['"', '\'', ']', '\\', ' ', '\t']);
    let Some(value) = [":=", "=>", "=", ":"].iter().find_map(|sign| rest.strip_prefix(sign)) else {
        let is_flag = name.starts_with("--") && after.starts_with(' ') && !rest.starts_with('-');
        let is_define = after.starts_with(' ') && !name.contains(char::is_lowercase);
        let value = after.trim_start();
        return (is_flag || (is_define && value.starts_with('"'))).then_some(value);
    };
    let annotation = run(value, |c| c.is_ascii_alphabetic() || " &'".contains(c));
    let typed = value[annotation..].strip_prefix("= ").filter(|_| rest.starts_with(':'));
    Some(typed.unwrap_or(value).trim_start()).filter(|_| !value.starts_with(['=', ':']))
}

/// The word that `text` begins with, unless it is an expression.
fn unquoted_value(text: &str) -> Option<&str> {
    let mut signs = 0;
    for (end, c) in text.char_indices() {
        signs += usize::from(c == '=');
        if matches!(c, '(' | ')' | '[' | '{' | '<' | ':') {
            return None;
        }
        if c.is_whitespace()
            || matches!(c, '"' | '\'' | ',' | ';' | '&' | '}')
            || signs == MOST_SIGNS
        {
            return Some(&text[..end]);
        }
    }
    Some(text)
}

/// The length of an opening quote with its prefix, as in `b"`, and the mark that closes it.
fn opening_quote(text: &str) -> Option<(usize, char)> {
    let rest = text.strip_prefix(['b', 'r', 'u', '\\']).unwrap_or(text);
    let quote = rest.chars().next().filter(|c| "\"'`".contains(*c))?;
    Some((text.len() - rest.len() + 1, quote))
}

/// Long, with letters and digits mixed as no name mixes them.
fn looks_generated(value: &str) -> bool {
    let switches = |pair: &&[u8]| pair[0].is_ascii_digit() && pair[1].is_ascii_alphabetic();
    value.len() >= 16
        && !value.contains(' ')
        && value.as_bytes().windows(2).filter(switches).count() >= 2
}

/// A reference to a secret, or a stand-in for one.
fn is_placeholder(value: &str) -> bool {
    let is_variable = value.strip_prefix('$').is_some_and(|name| {
        name.starts_with(['{', '(']) || name.chars().all(|c| c.is_ascii_alphabetic() || c == '_')
    });
    is_variable
        || value == MASK
        || value == "%s"
        || [('{', '}'), ('<', '>')].iter().any(|&(a, b)| value.starts_with(a) && value.ends_with(b))
        || value.chars().all(|c| "*xX.".contains(c))
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.')
}

fn is_base64(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '+' | '/' | '=')
}

/// The length of the leading characters that pass `test`.
fn run(text: &str, test: impl Fn(char) -> bool) -> usize {
    text.find(|c| !test(c)).unwrap_or(text.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_secret_value_is_masked() {
        // Joined here so that scanners do not take this file for a leak.
        let issued = ["ghp", "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"].join("_");
        let aws = ["AKIA", "IOSFODNN7EXAMPLE"].concat();
        for (shape, secret) in [
            ("cloning with @ now", issued.as_str()),
            ("id = '@'", aws.as_str()),
            ("password = \"@\"", "correct horse"),
            ("DB_PASSWORD=@ ./run", "swordfish"),
            ("  \"client_secret\": \"@\",", "abcdef"),
            ("const API_KEY: &str = \"@\";", "plain-words"),
            ("SECRET_KEY: str = '@'", "$2b$12$abc"),
            ("#define ADMIN_PASSWORD \"@\"", "letmein"),
            ("config['api_key'] = b'@'", "abcd"),
            ("password: @", "hunter22"),
            ("mysql --password @ db", "swordfish"),
            ("token := \"@\"", "9f8e7d6c5b4a39281706"),
            ("postgres://app:@@db/main", "p4ss"),
            ("Authorization: Bearer @\r\n", "9f8e7d6c5b4a39281706"),
        ] {
            let line = shape.replacen('@', secret, 1);
            assert_eq!(mask(&line), shape.replacen('@', MASK, 1));
            assert!(is_credential(&line), "{line}");
        }
    }

    #[test]
    fn code_that_only_handles_secrets_is_left_alone() {
        for line in [
            "password = request.POST['password']",
            "def login(user, password=None):",
            "self.password = password1",
            "check(password=new_password1)",
            "if password == \"\" {",
            "password: String,",
            "post({'password': password})",
            "token = \"identifier\"",
            "let key = Key::from_utf8_lossy_2d_3d(bytes);",
            "API_KEY=${API_KEY}",
            "api_key: \"<your key>\"",
            "https://example.com:8080/a@b",
            "redis://user:{password}@host",
            "sk-learn-compatible-estimators",
            "Basic usage: 日本語",
        ] {
            assert_eq!(mask(line), line);
        }
    }

    #[test]
    fn a_private_key_is_masked_to_its_end_even_when_cut() {
        let edge = |word| format!("-----{word} RSA PRIVATE KEY-----");
        let body = "MIIEowIBAAKCAQEAabcdefgh";
        let whole = format!("a\n{}\n{body}\nQQ==\n{}\nb\n", edge("BEGIN"), edge("END"));
        assert_eq!(mask(&whole), format!("a\n{}b\n", format!("{MASK}\n").repeat(4)));
        let cut = format!("{}\n{body}\nthe rest", edge("BEGIN"));
        assert_eq!(mask(&cut), format!("{MASK}\n{MASK}\nthe rest"));
    }

    #[test]
    fn a_long_value_is_masked_to_its_end() {
        let value = "q7Zr4".repeat(2000);
        assert_eq!(mask(&format!("API_KEY={value}== next")), format!("API_KEY={MASK} next"));
    }

    #[test]
    fn any_text_is_masked_without_a_panic_and_keeps_its_lines() {
        let parts =
            ["password", "=", ":", "\"", " ", "é", "\n", "://", "@", "a1b2c3", "--", "\\", "KEY"];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let text: String = (0..12).map(|_| parts[random.usize(..parts.len())]).collect();
            assert_eq!(mask(&text).lines().count(), text.lines().count(), "{text:?}");
        }
    }
}
