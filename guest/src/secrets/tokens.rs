//! Secrets that their own shape gives away, under any name or none.

use super::Span;
use super::format::Format;
use super::names::NameKind;
use super::text::{ahead, behind, is_base64, is_quote, is_word, skip};
use super::values::{self, Place, Shape};

/// How the tokens of well-known services begin.
#[rustfmt::skip]
const ISSUED_PREFIXES: &[&str] = &[
    // Clouds and hosting.
    "AKIA", "ASIA", "ABSK", "AIza", "ya29.", "GOCSPX-", "LTAI", "dop_v1_", "doo_v1_", "dor_v1_", "fo1_",
    "HRKU-", "nfp_", "sbp_", "sb_secret_", "pscale_", "dapi", "tskey-",
    // Code hosts, trackers and package registries.
    "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "gldt-", "glrt-", "glptt-", "gloas-",
    "ATATT", "lin_api_", "ntn_", "npm_", "pypi-", "rubygems_", "dckr_pat_", "AKCp", "CLOJARS_",
    // Chat and mail.
    "xoxa-", "xoxb-", "xoxe-", "xoxp-", "xoxr-", "xoxs-", "xapp-", "SG.", "xkeysib-",
    // Payments and shops.
    "sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_", "sq0atp-", "sq0csp-", "shpat_", "shpca_",
    "shppa_", "shpss_",
    // Models.
    "sk-", "hf_", "gsk_", "xai-", "pplx-", "r8_",
    // Secret stores and monitoring.
    "hvs.", "hvb.", "dp.pt.", "dp.st.", "ops_", "AGE-SECRET-KEY-", "glsa_", "glc_", "sntrys_", "sntryu_",
    "NRAK-", "PMAK-", "pul-",
];

/// No issued token is shorter.
const SHORTEST_TOKEN: usize = 20;

/// Addresses whose path is the secret.
const WEBHOOKS: &[(&str, &str)] = &[
    ("hooks.slack.com", "/services/"),
    ("hooks.slack.com", "/workflows/"),
    ("discord.com", "/api/webhooks/"),
    ("discordapp.com", "/api/webhooks/"),
    ("webhook.office.com", "/webhookb2/"),
];

/// `-----BEGIN` in base64, and `PRIVATE KEY` at each of its three alignments.
const ENCODED_BEGIN: &str = "LS0tLS1CRUdJTi";
const ENCODED_PRIVATE_KEY: [&str; 3] = ["UFJJVkFURSBL", "BSSVZBVEUgS0", "QUklWQVRFIEtF"];

/// The secret that `word` is, or that it introduces.
pub fn at_word(text: &str, word: Span, format: Format) -> Option<Span> {
    if word.len() >= SHORTEST_TOKEN
        && let Some(token) = issued_token(text, word.clone())
    {
        return Some(token);
    }
    match text.as_bytes()[word.end..] {
        [b':', b'/', b'/', ..] => url_password(text, word.end + "://".len(), format),
        [b':', ..] if text[..word.end].ends_with("oracle:thin") => {
            oracle_password(text, word.end, format)
        }
        [b'/', ..] => webhook_path(text, word),
        [b' ', ..] => authorization(text, word),
        [b'(', ..] if text[..word.end].ends_with("@tcp") => {
            dsn_password(text, word.start - 1, format)
        }
        _ => None,
    }
}

fn issued_token(text: &str, word: Span) -> Option<Span> {
    let bytes = text.as_bytes();
    for start in word.start..=word.end - SHORTEST_TOKEN {
        // A token may be joined to a name, as in `deploy-ghp_…`.
        if start > word.start && bytes[start - 1].is_ascii_alphanumeric() {
            continue;
        }
        let rest = &text[start..word.end.min(start + 120)];
        let has_prefix = |prefix: &&str| {
            prefix.as_bytes()[0] == bytes[start] && rest.strip_prefix(prefix).is_some_and(is_random)
        };
        if ISSUED_PREFIXES.iter().any(has_prefix)
            || is_web_token(text, start)
            || is_telegram_token(&text[..start], rest)
            || is_encoded_private_key(rest)
        {
            let end = skip(text, word.end, |byte| is_word(byte) || byte == b'+' || byte == b'=');
            let end = if is_encoded_private_key(rest) { skip(text, end, is_base64) } else { end };
            return Some(start..start + text[start..end].trim_end_matches('.').len());
        }
    }
    None
}

/// Tells the rest of a token from the rest of a name such as `npm_config_registry`.
fn is_random(rest: &str) -> bool {
    let is_random_run = |run: &str| {
        let count = |class: fn(&u8) -> bool| run.bytes().filter(class).count();
        let is_blanked = run.bytes().all(|byte| matches!(byte, b'x' | b'X'));
        let has_digits = run.len() >= 10 && count(u8::is_ascii_digit) > 0;
        let has_capitals = run.len() >= 16 && count(u8::is_ascii_uppercase) * 4 >= run.len();
        !is_blanked && (has_digits || has_capitals || run.len() >= 30)
    };
    rest.split(['_', '-', '.']).any(is_random_run) || values::shape(rest) == Shape::Generated
}

/// A JWT is JSON in base64, a dot, and more.
fn is_web_token(text: &str, start: usize) -> bool {
    if !text[start..].starts_with("eyJ") {
        return false;
    }
    let near = ahead(text, start);
    let token = &near[..skip(near, 0, is_word)];
    token.split_once('.').is_some_and(|(header, rest)| header.len() >= 10 && rest.len() >= 10)
}

fn is_telegram_token(before: &str, word: &str) -> bool {
    let follows_id = matches!(before.as_bytes(), [.., b'0'..=b'9', b':']);
    follows_id && word.starts_with("AA") && word.len() >= 34
}

fn is_encoded_private_key(word: &str) -> bool {
    word.starts_with(ENCODED_BEGIN) && ENCODED_PRIVATE_KEY.iter().any(|it| word.contains(it))
}

/// The password in `://user:password@host`, or a token that stands there alone.
fn url_password(text: &str, start: usize, format: Format) -> Option<Span> {
    // Further than other rules look, for a long token. The next address ends the search.
    let rest = &text.as_bytes()[start..];
    let is_end = |&at: &usize| {
        rest[at].is_ascii_whitespace() || is_quote(rest[at]) || rest[at..].starts_with(b"://")
    };
    let address = &text[start..start + (0..rest.len()).find(is_end).unwrap_or(rest.len())];
    // People leave `@` and `/` in a password unescaped, so the first `@` may not be the end of it.
    let first_at = address.find('@')?;
    let path = address[first_at..].find('/').map_or(address.len(), |slash| first_at + slash);
    let has_host = address[first_at..path].contains(['.', ':']);
    let user_info =
        &address[..address[..if has_host { path } else { address.len() }].rfind('@')?];

    let Some((user, password)) = user_info.split_once(':') else {
        let is_token =
            !user_info.contains(['/', '?']) && values::shape(user_info) == Shape::Generated;
        return is_token.then_some(start..start + user_info.len());
    };
    let is_port =
        password.split_once(['/', '?', ',']).is_some_and(|(port, _)| port.parse::<u16>().is_ok());
    if is_port || user.contains(['/', '[']) {
        return None;
    }
    if values::shape(user) == Shape::Generated
        && (password.is_empty() || password == "x-oauth-basic")
    {
        return Some(start..start + user.len());
    }
    let password_start = start + user.len() + 1;
    password_at(text, password_start..password_start + password.len(), format)
}

/// The password in Go's `user:password@tcp(host)`.
fn dsn_password(text: &str, at_sign: usize, format: Format) -> Option<Span> {
    let user_info = behind(text, at_sign).rsplit([' ', '"', '=']).next()?;
    let (_, password) = user_info.split_once(':')?;
    password_at(text, at_sign - password.len()..at_sign, format)
}

/// The password in `jdbc:oracle:thin:user/password@host`.
fn oracle_password(text: &str, colon: usize, format: Format) -> Option<Span> {
    let (user_info, _) = ahead(text, colon).split_once('@')?;
    let slash = user_info.find('/')?;
    password_at(text, colon + slash + 1..colon + user_info.len(), format)
}

/// `span`, which is where a password goes, unless it holds only a reference or a stand-in.
pub fn password_at(text: &str, span: Span, format: Format) -> Option<Span> {
    let value = &text[span.clone()];
    values::is_secret("", NameKind::Password, value, Place::Setting, format).then_some(span)
}

fn webhook_path(text: &str, host: Span) -> Option<Span> {
    let is_here = |(name, path): &&(&str, &str)| {
        text[host.clone()].ends_with(name) && text[host.end..].starts_with(path)
    };
    let start = host.end + WEBHOOKS.iter().find(is_here)?.1.len();
    let near = ahead(text, start);
    let path = &near[..skip(near, 0, |byte| is_word(byte) || matches!(byte, b'/' | b'@'))];
    let last_step = path.rsplit('/').next()?;
    is_random(last_step).then_some(start..start + path.len())
}

/// The value after `Bearer` or `Basic`.
fn authorization(text: &str, scheme: Span) -> Option<Span> {
    if !matches!(&text[scheme.clone()], "Bearer" | "bearer" | "BEARER" | "Basic" | "basic") {
        return None;
    }
    let start = scheme.end + 1;
    let end = skip(text, start, |byte| is_word(byte) || is_base64(byte) || byte == b'~');
    let value = &text[start..end];
    let is_padded =
        value.len() >= 8 && value.ends_with('=') && values::shape(value) >= Shape::Mixed;
    (is_padded || values::shape(value) == Shape::Generated).then_some(start..end)
}
