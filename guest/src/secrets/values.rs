//! Whether a value is a secret, given its name and where it stands.

use super::MASK;
use super::format::{Format, Purpose, Syntax};
use super::names::{self, NameKind};
use super::text::{REACH, is_one_of, is_upper_case};

/// How sure the syntax makes it that a value is data, and belongs to the name.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// `password: x` in settings, or `DB_PASS=x` in a command.
    Setting,
    /// `password = "x"` in code.
    Literal,
    /// `the password is x`, or `check_password("x")`.
    Loose,
    /// `with password x`: only a word that follows the name.
    Adjacent,
}

/// How little a value looks like language, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Shape {
    /// `swordfish`
    Plain,
    /// `hunter22`
    Numbered,
    /// `Tr0ub4dor`
    Mixed,
    /// `9f8e7d6c5b4a39281706`
    Generated,
}

/// Switches, types and other words that configure a secret without being one.
#[rustfmt::skip]
const KEYWORDS: &[&str] = &[
    "always", "any", "array", "auto", "bearer", "bool", "boolean", "bytes", "disabled", "empty", "enabled",
    "false", "hidden", "inherit", "int", "integer", "masked", "n/a", "never", "nil", "no", "none", "null",
    "number", "object", "off", "omitted", "on", "optional", "read", "redacted", "required", "str", "string",
    "text", "todo", "true", "undefined", "unset", "write", "yes",
];

/// What a validation message says, and a passphrase hardly would.
#[rustfmt::skip]
const MESSAGE_WORDS: &[&str] = &[
    "blank", "cannot", "changed", "characters", "denied", "enter", "error", "expected", "expired",
    "failed", "field", "incorrect", "invalid", "match", "mismatch", "missing", "must", "please",
    "required", "should", "too", "updated", "wrong",
];

/// What any sentence says. In settings these prove nothing: a passphrase may have them too.
#[rustfmt::skip]
const SENTENCE_WORDS: &[&str] = &[
    "a", "an", "and", "are", "as", "be", "by", "for", "from", "if", "in", "is", "it", "not", "of", "or",
    "that", "the", "this", "to", "when", "with", "you", "your",
];

/// What people write in an example where a secret would go.
#[rustfmt::skip]
const STAND_IN_WORDS: &[&str] = &[
    "abc", "access", "admin", "another", "api", "auth", "bad", "bar", "baz", "change", "client", "db",
    "def", "default", "demo", "dev", "dummy", "example", "fake", "foo", "guest", "here", "invalid", "key",
    "me", "mock", "my", "mysql", "new", "old", "other", "pass", "passwd", "password", "placeholder",
    "postgres", "pwd", "root", "sample", "secret", "some", "test", "testing", "token", "user", "valid",
    "value", "wrong", "x", "your",
];

#[rustfmt::skip]
const PATH_STARTS: &[&str] = &[
    "./", "../", "~/", "/app/", "/dev/", "/etc/", "/home/", "/mnt/", "/opt/", "/path/", "/root/",
    "/run/", "/srv/", "/tmp/", "/Users/", "/usr/", "/var/", "classpath:", "file:",
];

#[rustfmt::skip]
const FILE_EXTENSIONS: &[&str] = &[
    "crt", "html", "jks", "js", "json", "key", "md", "p12", "pem", "pfx", "png", "py", "svg", "ts", "txt",
    "yaml", "yml",
];

/// Values that a tool looks up or decrypts.
const LOOKUP_STARTS: &[&str] = &["ENC[", "ENC(", "arn:", "env:", "op://", "vault:", "{cipher}"];

/// Whether `value` is a secret when it is given to `name`.
pub fn is_secret(name: &str, kind: NameKind, value: &str, place: Place, format: Format) -> bool {
    // The start of a long value tells enough.
    let value = value[..value.floor_char_boundary(REACH)].trim();
    let is_setting = place == Place::Setting && format.is_live();
    // Programs take their secrets from variables, so a weaker name is enough there.
    let is_variable = is_setting && is_upper_case(name);
    let kind = match kind {
        NameKind::Key if is_variable && value.contains(|c: char| c.is_ascii_digit()) => {
            NameKind::Related
        }
        NameKind::Related if is_variable => NameKind::Token,
        _ => kind,
    };
    let shortest = if is_setting && kind == NameKind::Password { 1 } else { 4 };
    value.len() >= shortest
        && (place != Place::Adjacent
            || (kind >= NameKind::Token && value.starts_with(char::is_alphanumeric)))
        && shape(value) >= least_shape(kind, place, format)
        && !is_one_of(value.trim_end_matches([',', ';']), KEYWORDS)
        && !is_syntax(name, value, kind)
        && !is_reference(value)
        && !is_blanked(value)
        && !is_location(value, is_setting)
        && !is_quantity(value, kind)
        && (is_variable || !is_message(value, is_setting && format.syntax == Syntax::Settings))
        && !is_label(name, value, is_setting)
        && (format.is_live() || !is_stand_in(value, format.purpose))
}

pub fn is_switch_or_path(value: &str) -> bool {
    is_one_of(value, KEYWORDS) || is_location(value, true)
}

/// The weaker the name and the place, the more the value itself must look like a secret.
fn least_shape(kind: NameKind, place: Place, format: Format) -> Shape {
    match (kind, place) {
        _ if format.purpose == Purpose::Translation => Shape::Generated,
        (NameKind::Password, Place::Adjacent) => Shape::Mixed,
        (NameKind::Password, _) if format.purpose == Purpose::Test => Shape::Numbered,
        (NameKind::Password, Place::Setting | Place::Literal) => Shape::Plain,
        (NameKind::Password, Place::Loose) => Shape::Numbered,
        (NameKind::Token, Place::Setting) if format.is_live() => Shape::Plain,
        (NameKind::Token, Place::Adjacent) => Shape::Generated,
        (NameKind::Token, _) => Shape::Mixed,
        (NameKind::Related, Place::Setting) if format.is_live() => Shape::Mixed,
        (NameKind::Related | NameKind::Key, _) => Shape::Generated,
    }
}

pub fn shape(value: &str) -> Shape {
    let bytes = value.as_bytes();
    let has = |class: fn(&u8) -> bool| bytes.iter().any(class);
    if bytes.len() < 6 || has(u8::is_ascii_whitespace) {
        return Shape::Plain;
    }
    let count = |first: fn(&u8) -> bool, second: fn(&u8) -> bool| {
        bytes.windows(2).filter(|pair| first(&pair[0]) && second(&pair[1])).count()
    };
    // Words put their digits last, and start a capital only every several letters.
    let inner_digits = count(u8::is_ascii_digit, u8::is_ascii_alphabetic);
    let inner_capitals = count(u8::is_ascii_lowercase, u8::is_ascii_uppercase);
    let has_digit = has(u8::is_ascii_digit);
    let has_both_cases = has(u8::is_ascii_lowercase) && has(u8::is_ascii_uppercase);
    let has_symbol = has(|byte| b"!@#$%^&*+?~=".contains(byte));
    let kinds_of_character = u8::from(has_digit) + u8::from(has_both_cases) + u8::from(has_symbol);

    if bytes.len() >= 16 && (inner_digits >= 2 || inner_capitals * 5 > bytes.len()) {
        Shape::Generated
    } else if inner_digits > 0 || kinds_of_character >= 2 {
        Shape::Mixed
    } else if has_digit {
        Shape::Numbered
    } else {
        Shape::Plain
    }
}

/// `$DB_PASS`, `${{ secrets.X }}`, `<your key>`, `%s`: the secret is somewhere else.
fn is_reference(value: &str) -> bool {
    let is_variable = |name: &str| {
        let is_name =
            name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.:".contains(&byte));
        is_name && (is_upper_case(name) || shape(name) < Shape::Mixed)
    };
    let first_word = value.split([' ', '"', '/']).next().unwrap_or(value);
    let is_wrapped = |open, close| {
        let inside = value.strip_prefix(open).and_then(|rest| rest.strip_suffix(close));
        inside.is_some_and(|inside| is_upper_case(inside) || shape(inside) < Shape::Mixed)
    };
    let has_template = |open, close| value.split_once(open).is_some_and(|it| it.1.contains(close));

    ["${", "$(", "$$(", "{{", "{%", "<%", "#{", "%(", "%{"].iter().any(|it| value.starts_with(it))
        || LOOKUP_STARTS.iter().any(|start| value.starts_with(start))
        || (first_word.starts_with('$') && is_variable(first_word.trim_start_matches('$')))
        || [("<", ">"), ("[", "]"), ("%", "%"), ("@", "@"), ("__", "__")]
            .iter()
            .any(|&(open, close)| is_wrapped(open, close))
        || value
            .strip_prefix(['<', '['])
            .is_some_and(|word| word.bytes().all(|it| it.is_ascii_lowercase()))
        || has_template("{{", "}}")
        || has_field(value)
        || ["%s", "%v", "%q", "%d"].iter().any(|verb| value.ends_with(verb) && value.len() < 16)
}

/// Whether `value` has a `{name}` or `{}` to be filled in.
fn has_field(value: &str) -> bool {
    let Some((field, _)) = value.split_once('{').and_then(|it| it.1.split_once('}')) else {
        return false;
    };
    is_upper_case(field)
        || !field.contains(|c: char| c.is_ascii_digit())
        || shape(field) < Shape::Mixed
}

/// A flag, a pattern, a class by its full name, or the `"token": "LIMIT"` of a grammar.
fn is_syntax(name: &str, value: &str, kind: NameKind) -> bool {
    let is_package =
        |step: &str| !step.is_empty() && step.bytes().all(|it| it.is_ascii_lowercase());
    let is_class = value.matches('.').count() >= 2 && value.split('.').take(2).all(is_package);
    let is_keyword = value.bytes().all(|byte| byte.is_ascii_uppercase());
    ["--", "([", "(?", "(.", "(\\", "^[", "\\u"].iter().any(|start| value.starts_with(start))
        || (is_class && kind <= NameKind::Related)
        || (is_keyword && name == "token")
}

/// `********`, `xxxx`, `sk-...`, or our own mask.
fn is_blanked(value: &str) -> bool {
    value.starts_with(MASK)
        || value.ends_with("...")
        || value.contains('…')
        || value.chars().all(|c| matches!(c, 'x' | 'X') || !c.is_alphanumeric()) && repeats(value)
}

/// Whether `value` has too few different characters to be anyone's choice.
fn repeats(value: &str) -> bool {
    let mut different: Vec<char> = value.chars().collect();
    different.sort_unstable();
    different.dedup();
    different.len() <= 3
}

/// A path or an address. A password inside an address is found by its own rule.
fn is_location(value: &str, is_setting: bool) -> bool {
    let is_wordy = || value.split(['/', '\\']).all(|step| shape(step) < Shape::Mixed);
    let is_path = PATH_STARTS.iter().any(|start| value.starts_with(start))
        || value.get(1..3) == Some(":\\")
        || (!is_setting && value.starts_with('/'));
    let extension = value.rsplit_once('.').map_or("", |(_, extension)| extension);
    (is_path && is_wordy())
        || is_one_of(extension, FILE_EXTENSIONS)
        || value.starts_with("http://")
        || value.starts_with("https://")
}

/// A count, or the version of a package such as `registry-auth-token`.
fn is_quantity(value: &str, kind: NameKind) -> bool {
    let version = value.trim_start_matches(['^', '~', '>', '<', '=', 'v', ' ']);
    let digits = version.bytes().take_while(u8::is_ascii_digit).count();
    let after = &version.as_bytes()[digits..];
    let numbers = version.split(['-', '+', ' ']).next().unwrap_or(version);
    let is_version = digits <= 4
        && matches!(after, [b'.', b'0'..=b'9' | b'x', ..])
        && numbers.bytes().all(|byte| byte.is_ascii_digit() || b".x,".contains(&byte));
    let longest_count = if kind == NameKind::Password { 3 } else { 5 };
    is_version || (after.is_empty() && digits <= longest_count)
}

fn is_message(value: &str, is_in_settings: bool) -> bool {
    let has = |table| {
        let mut words = value.split_whitespace();
        words.any(|word| is_one_of(word.trim_matches(|c: char| c.is_ascii_punctuation()), table))
    };
    if is_in_settings {
        return value.contains(' ') && has(MESSAGE_WORDS);
    }
    let is_sentence = value.contains(' ')
        && (has(SENTENCE_WORDS) || value.ends_with(['.', ':', '?']) || !value.is_ascii());
    has(MESSAGE_WORDS) || is_sentence
}

/// Whether the value only says the name again, or names a variable: `"password": "Password"`,
/// `ACCESS_TOKEN = "access_token"`, `token = "GITHUB_TOKEN"`.
fn is_label(name: &str, value: &str, is_setting: bool) -> bool {
    let is_words = value.bytes().all(|it| it.is_ascii_alphabetic() || b" _-.:/".contains(&it));
    if !is_words {
        return false;
    }
    let own_words = names::words(name);
    let repeats_name = names::words(value).iter().all(|word| is_one_of(word, &own_words));
    let names_a_secret = names::kind(value).is_some();
    let is_capitalised =
        value.starts_with(|c: char| c.is_ascii_uppercase()) && !is_upper_case(value);
    if is_setting {
        return repeats_name && is_capitalised;
    }
    let is_identifier = value.contains(['_', '.']) || is_upper_case(value);
    repeats_name || (names_a_secret && (is_identifier || is_capitalised))
}

/// Whether `value` is made of words such as `my`, `test` and `password`. Tests also number them.
pub fn is_stand_in(value: &str, purpose: Purpose) -> bool {
    if shape(value) == Shape::Generated {
        return false;
    }
    let lower_case = value.to_ascii_lowercase();
    if lower_case.starts_with("your") {
        return true;
    }
    let is_filler = |c: char| {
        matches!(c, '_' | '-' | '.' | ' ') || (purpose == Purpose::Test && !c.is_alphabetic())
    };
    let mut rest = lower_case.trim_start_matches(is_filler);
    while !rest.is_empty() {
        let matching = STAND_IN_WORDS.iter().filter(|word| rest.starts_with(**word));
        let Some(length) = matching.map(|word| word.len()).max() else { return false };
        rest = rest[length..].trim_start_matches(is_filler);
    }
    true
}

/// Whether a value without quotes is code: a call, an index, a member or a variable.
pub fn is_expression(value: &str, may_be_code: bool) -> bool {
    let is_name_part = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | ':' | '!');
    let value = value.trim_start_matches(['&', '*', '@']);
    let value = ["await ", "new "].iter().find_map(|it| value.strip_prefix(it)).unwrap_or(value);
    let (head, rest) = value.split_at(value.find(|c| !is_name_part(c)).unwrap_or(value.len()));
    let is_wordy = head.split(['.', '_', ':']).all(|part| shape(part) < Shape::Mixed);
    if !is_wordy || !head.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
        return false;
    }
    let is_applied = match rest.as_bytes() {
        [b'(' | b'['] | [b'(' | b'[', b'"' | b'\'', ..] => true,
        [b'(' | b'[' | b'<', ..] => may_be_code || rest.ends_with([')', ']']),
        _ => false,
    };
    let is_member = head.starts_with("self.") || head.starts_with("this.") || head.contains("::");
    let is_variable =
        head.contains(['_', '.']) && names::kind(head).is_some() && shape(head) == Shape::Plain;
    let is_in_statement = rest.starts_with([',', ';', ')']) || rest.starts_with(" = ");
    is_applied || (may_be_code && (is_member || is_variable || is_in_statement))
}
