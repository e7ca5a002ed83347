//! Private keys in PEM or PGP armour. Code that only mentions the armour holds no key.

use super::Span;
use super::text::{self, is_base64, skip};

const BEGIN: &str = "-----BEGIN";
const END: &str = "-----END";
const LABEL: &str = "PRIVATE KEY";

/// A 16,384-bit key takes about 13,000 bytes, and twice that when it is indented and quoted.
const LONGEST_KEY: usize = 32_768;

/// Every key with its armour, in order.
pub fn find(text: &str) -> Vec<Span> {
    let mut keys: Vec<Span> = Vec::new();
    for (label, _) in text.match_indices(LABEL) {
        let earliest = keys.last().map_or(0, |key| key.end);
        if label < earliest {
            continue;
        }
        let before = text::behind(text, label)
            .trim_end_matches(|c: char| c.is_ascii_uppercase() || c == ' ' || c == '2');
        if !before.ends_with("-----") {
            continue;
        }
        let start = label - text::behind(text, label).len() + before.len() - "-----".len();
        let armour_end = end_of_armour(text, label);
        if text[start..].starts_with(BEGIN) {
            keys.extend(end_of_key(text, armour_end).map(|end| start..end));
        } else if text[start..].starts_with(END) && start >= earliest {
            keys.extend(start_of_cut_key(text, earliest..start).map(|start| start..armour_end));
        }
    }
    keys
}

/// Whether a paragraph may be any part of a key. Without armour, it would start with the body.
pub fn may_be_in(paragraph: &str) -> bool {
    paragraph.contains(LABEL) || is_encoded(text::ahead(paragraph, 0).trim())
}

fn end_of_armour(text: &str, label: usize) -> usize {
    let after = label + LABEL.len();
    let dashes = if text[after..].starts_with(" BLOCK") { after + " BLOCK".len() } else { after };
    skip(&text[..text.floor_char_boundary(dashes + 5)], dashes, |byte| byte == b'-')
}

/// Where the key whose body starts at `body` ends, if there is a body.
fn end_of_key(text: &str, body: usize) -> Option<usize> {
    let near = &text[body..text.floor_char_boundary(body + LONGEST_KEY)];
    let next_armour = near.find("-----").map(|at| body + at);
    let limit = next_armour.unwrap_or(body + near.len());

    let stands_alone = text::ahead(text, body).trim().is_empty();
    let mut end = None;
    for (number, line) in text::lines_from(&text[..limit], body).enumerate() {
        let content = text[line.clone()].trim();
        if is_encoded(content)
            || (stands_alone && !content.is_empty() && content.bytes().all(is_base64))
        {
            end = Some(line.end);
        } else if number > 0 && !content.is_empty() && !is_header(content) {
            break;
        }
    }
    let end = end?;
    // A cut log may have lost the closing line.
    match next_armour {
        Some(armour) if text[armour..].starts_with(END) => {
            let label = text::ahead(text, armour).find(LABEL);
            Some(label.map_or(armour, |label| end_of_armour(text, armour + label)))
        }
        _ => Some(end),
    }
}

/// Where the encoded lines at the end of `before` start, when a key's opening line is lost.
fn start_of_cut_key(text: &str, before: Span) -> Option<usize> {
    let near = text.ceil_char_boundary(before.start.max(before.end.saturating_sub(LONGEST_KEY)));
    let (mut at, mut start) = (before.end, None);
    for line in text[near..before.end].split_inclusive('\n').rev() {
        if !line.trim().bytes().all(is_base64) {
            break;
        }
        at -= line.len();
        if is_encoded(line.trim()) {
            start = Some(at);
        }
    }
    start
}

/// `Proc-Type: 4,ENCRYPTED` and the like.
fn is_header(line: &str) -> bool {
    ["Proc-Type:", "DEK-Info:", "Version:", "Comment:"].iter().any(|name| line.contains(name))
}

/// Whether `line` is base64, or has a run of it that no identifier would be.
fn is_encoded(line: &str) -> bool {
    let is_random = |run: &[u8]| {
        let capitals_and_digits = run.iter().filter(|byte| !byte.is_ascii_lowercase()).count();
        run.len() >= 40 || (run.len() >= 16 && capitals_and_digits * 4 >= run.len())
    };
    (line.len() >= 12 && line.bytes().all(is_base64))
        || line.as_bytes().split(|&byte| !is_base64(byte)).any(is_random)
}
