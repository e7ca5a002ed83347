use proptest::prelude::*;

use super::*;
use crate::Component;
use crate::wit::secrets::Passage;

mod ordinary;
#[path = "../../../../tests/cli/secrets/planted.rs"]
mod planted;

fn mask_file(path: &str, text: &str) -> String {
    let passages = vec![Passage { path: Some(path.into()), text: text.into() }];
    let mut answers = Component::mask(MaskingRequest { passages, environment: vec![] });
    answers.remove(0).unwrap_or_else(|| text.into())
}

/// The lines that a pack would quote.
fn quotable(path: &str, text: &str) -> String {
    let known = KnownSecrets::default();
    let secrets = FileSecrets::new(path, text, &known);
    text.split_inclusive('\n').filter(|line| !secrets.is_on(line.trim_end())).collect()
}

fn mask_in_environment(text: &str, variables: &[(&str, &str)]) -> String {
    let environment: Vec<_> = variables.iter().map(|it| (it.0.into(), it.1.into())).collect();
    mask_with(text, &KnownSecrets::in_environment(&environment))
}

#[test]
fn no_planted_secret_is_left_in_a_file_or_a_log_however_it_is_saved() {
    let mut leaks = Vec::new();
    for file in planted::files() {
        let for_windows = format!("\u{FEFF}{}", file.text.replace('\n', "\r\n"));
        for text in [&file.text, &for_windows] {
            let mut outputs = vec![("mask", mask_file(&file.path, text))];
            outputs.push(("pack", quotable(&file.path, text)));
            if file.is_known_by_its_text() {
                outputs.push(("log", mask(text)));
            }
            for (route, output) in outputs {
                for secret in file.leaks_in(&output) {
                    leaks.push(format!("{route} {}: {secret}", file.path));
                }
            }
        }
    }
    assert!(leaks.is_empty(), "{leaks:#?}");
}

#[test]
fn only_the_value_is_masked() {
    let issued = ["ghp", "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"].join("_");
    for (shape, secret) in [
        ("cloning with § now", issued.as_str()),
        ("password = \"§\"", "correct horse"),
        ("DB_PASSWORD=§ ./run", "swordfish"),
        ("PGPASSWORD=§ cargo test", "swordfish"),
        ("  \"client_secret\": \"§\",", "abcdef"),
        ("const API_KEY: &str = \"§\";", "plain-words"),
        ("SECRET_KEY: str = '§'", "$2b$12$abc"),
        ("#define ADMIN_PASSWORD \"§\"", "letmein"),
        ("config['api_key'] = b'§'", "abcd"),
        ("login fails, and the password is §", "hunter22"),
        ("mysql --password § db", "swordfish"),
        ("token := \"§\"", "9f8e7d6c5b4a39281706"),
        ("postgres://app:§@db/main", "p4ss"),
        ("Server=db;Password=§;Port=1", "two words"),
        ("Authorization: Bearer §\r\n", "9f8e7d6c5b4a39281706"),
        ("password: |\n  §\nport: 1\n", "swordfish"),
    ] {
        assert_eq!(mask(&shape.replace('§', secret)), shape.replace('§', MASK));
    }
}

#[test]
fn the_ways_of_windows_to_set_a_secret_are_masked() {
    let mut wrong = Vec::new();
    for (path, shape) in [
        ("run.log", "C:\\repos\\shop>set DB_PASSWORD=§\r\n"),
        ("run.log", "PS C:\\new\\tools> $env:DB_PASSWORD = \"§\"\r\n"),
        ("run.log", "PS C:\\shop> $env:API_TOKEN='§'; npm test\r\n"),
        ("run.log", "C:\\bin\\mysql.exe -uroot -p§ shop\r\n"),
        ("run.log", "curl.exe -u ada:§ https://example.com\r\n"),
        ("env.bat", "set \"DB_PASSWORD=§\"\r\n"),
        ("env.cmd", "@SET DB_PASSWORD=§\r\n"),
        ("env.cmd", "setx DB_PASSWORD §\r\n"),
        ("env.ps1", "$password = '§'\r\n"),
        ("env.ps1", "$secure = ConvertTo-SecureString \"§\" -AsPlainText -Force\r\n"),
        ("env.ps1", "$secure = ConvertTo-SecureString -AsPlainText -String '§'\r\n"),
        ("env.ps1", "Connect-Shop -Password \"§\"\r\n"),
        ("env.ps1", "[Environment]::SetEnvironmentVariable(\"DB_PASSWORD\", \"§\")\r\n"),
        ("deploy.cmd", "msbuild /p:Password=§ shop.sln\r\n"),
    ] {
        let masked = mask_file(path, &shape.replace('§', "swordfish"));
        if masked != shape.replace('§', MASK) {
            wrong.push(masked);
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn masking_twice_changes_nothing_more() {
    for file in planted::files() {
        let once = mask_file(&file.path, &file.text);
        assert_eq!(mask_file(&file.path, &once), once);
    }
}

#[test]
fn a_private_key_is_masked_even_when_either_end_is_cut() {
    let edge = |word| format!("-----{word} RSA PRIVATE KEY-----");
    let (begin, end, body) = (edge("BEGIN"), edge("END"), "MIIEowIBAAKCAQEAabcdefgh");
    let masked = |lines| format!("a b\n{}b c\n", format!("{MASK}\n").repeat(lines));
    assert_eq!(mask(&format!("a b\n{begin}\n{body}\nQQ==\n{end}\nb c\n")), masked(4));
    assert_eq!(mask(&format!("a b\n{begin}\n{body}\nb c\n")), masked(2));
    let spaced_out = format!("a b\n{begin}\n\n{body}\n\n{body}\n\n{end}\nb c\n");
    assert_eq!(quotable("a.py", &spaced_out), "a b\n\n\n\nb c\n");
    assert_eq!(mask(&format!("a b\n{body}\nQQ==\n{end}\nb c\n")), masked(3));
}

#[test]
fn a_long_value_is_masked_to_its_end() {
    let value = "q7Zr4".repeat(2000);
    assert_eq!(mask(&format!("API_KEY={value}== next")), format!("API_KEY={MASK} next"));
}

#[test]
fn a_secret_is_found_among_any_number_of_escaped_backticks() {
    let ticks = "\\` ".repeat(50_000);
    let masked = mask(&format!("{ticks}\\`DB_PASSWORD=swordfish\\`"));
    assert!(masked == format!("{ticks}\\`DB_PASSWORD={MASK}\\`"));
}

#[test]
fn a_passphrase_that_is_all_of_its_file_is_masked_among_any_blank_lines() {
    let blank = "\r\n".repeat(100_000);
    let masked = mask_file("password.txt", &format!("{blank}correct horse{blank}"));
    assert!(masked == format!("{blank}{MASK}{blank}"));
    assert_eq!(
        mask_file("password.txt", "\u{FEFF}correct horse\r\n"),
        format!("\u{FEFF}{MASK}\r\n")
    );
}

#[test]
fn the_value_of_a_secret_variable_is_masked_whatever_its_shape() {
    for (name, value) in [
        ("DB_PASS", "swordfish"),
        ("MY_API_KEY", "/Zk3vR8pw"),
        ("DEPLOY_PASSWORD", "plain old words"),
        ("DEPLOY_PASSWORD", "please let me in"),
        ("ADMIN_PASSWORD", "$unshine"),
        ("npm_config__authToken", "48151623"),
    ] {
        let masked = mask_in_environment(&format!("sent {value}."), &[(name, value)]);
        assert_eq!(masked, format!("sent {MASK}."), "{name}");
    }
    let url = [("DATABASE_URL", "postgres://app:swordfish@db/x")];
    assert_eq!(mask_in_environment("swordfish at db", &url), format!("{MASK} at db"));
    let encoded = mask_in_environment("GET /a%2Fb%207x", &[("DB_PASS", "a/b 7x")]);
    assert_eq!(encoded, format!("GET /{MASK}"));
}

#[test]
fn a_variable_does_not_garble_ordinary_words() {
    let variables = [
        ("POSTGRES_PASSWORD", "postgres"),
        ("DB_PASS", "shop"),
        ("PWD", "/tmp/a1b2c3d4e5f6g7h8"),
        ("SSH_AUTH_SOCK", "/tmp/a1b2c3d4e5f6g7h8"),
        ("TOKENIZERS_PARALLELISM", "false"),
        ("USE_TOKEN", "false"),
    ];
    let log = "postgres: cannot import postgres_utils or shop_cart in /tmp/a1b2c3d4e5f6g7h8: false";
    assert_eq!(mask_in_environment(log, &variables), log);
}

#[test]
fn a_secret_that_is_named_once_is_masked_where_it_comes_again() {
    assert_eq!(mask("DB_PASS=Gq4zebra9\nGq4zebra9?"), format!("DB_PASS={MASK}\n{MASK}?"));
}

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "password", "API_KEY", "name", "value", "data", "kind: Secret", "=", ":", ": ", "\"", "'", "\"\"\"", " ",
    "é", "\n", "\r\n", "\n  ", "://", "@", "a1b2c3", "--", "- ", "\\", "\\n", "%3D", "&quot;", "<", ">", "</",
    "|", "[", "]", "{", "}", "${", "(", ")", ",", ";", "-----BEGIN PRIVATE KEY-----", "-----END PRIVATE KEY-----",
    "q7Zr4q7Zr4q7Zr4q7Zr4", " -p", "mysql", "curl -u ", "Bearer ", "<<", "@tcp(", "\\u001b[", "\u{2003}", "#",
];

proptest! {
    #![proptest_config(crate::seeded(3000))]

    #[test]
    fn any_text_is_masked_without_a_panic_and_keeps_its_lines(
        pieces in prop::collection::vec(prop::sample::select(PIECES), 0..16),
        path in prop::sample::select(&["a.py", "a.yaml", "a.log", "password.txt"][..]),
    ) {
        let text = pieces.concat();
        prop_assert_eq!(mask_file(path, &text).matches('\n').count(), text.matches('\n').count());
        prop_assert!(quotable(path, &text).len() <= text.len());
    }
}
