//! Passwords that a command takes with no telling name: `mysql -pX`, `curl -u me:X`.

use super::format::Format;
use super::text::{behind, is_blank, is_word, skip};
use super::tokens::password_at;
use super::{Span, literals};

/// How a flag carries its password.
#[derive(Clone, Copy)]
enum Argument {
    Joined,
    Next,
    /// The next argument is `user:password`.
    AfterUser,
}

/// A flag, the commands in which it gives a password, and how.
const FLAGS: &[(&str, &[&str], Argument)] = &[
    ("-p", &["mysql", "mariadb", "sshpass"], Argument::Joined),
    ("-p", &["sshpass", " login ", "mongosh", "mongodump", "mongorestore"], Argument::Next),
    ("-P", &["sqlcmd", "mosquitto_"], Argument::Next),
    ("-a", &["redis-cli", "valkey-cli"], Argument::Next),
    ("-w", &["ldapsearch", "ldapadd", "ldapmodify"], Argument::Next),
    ("-u", &["curl ", "curl.exe "], Argument::AfterUser),
    ("--user", &["curl ", "curl.exe "], Argument::AfterUser),
];

/// The password that `word` introduces, if it is such a flag, SQL's `IDENTIFIED BY` or
/// PowerShell's `ConvertTo-SecureString`.
pub fn at_word(text: &str, word: Span, format: Format) -> Option<Span> {
    let flag = &text[word.clone()];
    if flag.eq_ignore_ascii_case("by") {
        return sql_password(text, word, format);
    }
    if flag.eq_ignore_ascii_case("ConvertTo-SecureString") {
        return secure_string(text, word.end, format);
    }
    if !flag.starts_with('-') || !text[..word.start].ends_with(' ') {
        return None;
    }
    let next = skip(text, word.end, is_blank);
    for (name, commands, form) in FLAGS {
        if !flag.starts_with(name) || !is_in_command(text, word.start, commands) {
            continue;
        }
        let joined = word.start + name.len();
        let password = match form {
            Argument::Joined if next > word.end && joined == word.end => continue,
            Argument::Joined => argument(text, joined),
            _ if flag != *name => continue,
            Argument::Next => argument(text, next),
            Argument::AfterUser => {
                let pair = argument(text, next);
                pair.start + text[pair.clone()].find(':')? + 1..pair.end
            }
        };
        return password_at(text, password, format);
    }
    None
}

fn is_in_command(text: &str, at: usize, commands: &[&str]) -> bool {
    let own_command = behind(text, at).rsplit(['|', ';', '&']).next().unwrap_or_default();
    // In `docker run --name mysql -p3306:3306` the flag is Docker's.
    !own_command.contains(" run ") && commands.iter().any(|it| own_command.contains(it))
}

fn sql_password(text: &str, by: Span, format: Format) -> Option<Span> {
    let string = literals::quoted_value(text, skip(text, by.end, is_blank), false)?;
    if !behind(text, by.start).to_ascii_lowercase().contains("identified ") {
        return None;
    }
    password_at(text, string.inside, format)
}

/// The quoted argument after `start` and any options.
fn secure_string(text: &str, start: usize, format: Format) -> Option<Span> {
    let mut at = skip(text, start, is_blank);
    while text[at..].starts_with('-') {
        at = skip(text, skip(text, at, is_word), is_blank);
    }
    password_at(text, literals::quoted_value(text, at, false)?.inside, format)
}

fn argument(text: &str, start: usize) -> Span {
    match literals::quoted_value(text, start, false) {
        Some(string) => string.inside,
        None => literals::whole_word(text, literals::word(text, start, None)),
    }
}
