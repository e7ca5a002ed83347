//! Masks the dashboard once it is written out, so that no field, present or future, is forgotten.
//! Each value is unescaped, masked by the guest and escaped again; the markup is never touched.

use std::ops::Range;

use askama::filters::{Escaper, Html};
use pcl_base::error::Result;
use pcl_component::Guest;
use pcl_store::Id;
use rustc_hash::{FxHashMap, FxHashSet};

/// What the templates' escaper writes. `&` is last, so that nothing is unescaped twice.
const ENTITIES: [(&str, &str); 5] =
    [("&#34;", "\""), ("&#39;", "'"), ("&#60;", "<"), ("&#62;", ">"), ("&#38;", "&")];

/// How a document writes its values.
struct Encoding {
    values: fn(&str) -> Vec<Range<usize>>,
    unescape: fn(&str) -> String,
    escape: fn(&str) -> String,
}

const JSON: Encoding = Encoding {
    values: json_strings,
    unescape: |string| serde_json::from_str(string).unwrap_or_default(),
    escape: |text| serde_json::Value::from(text).to_string(),
};

const HTML: Encoding =
    Encoding { values: html_values, unescape: unescape_html, escape: escape_html };

/// Returns whether there was anything to mask. The page shows nothing that the data lacks, so if
/// there was not, the page need not be looked at.
pub fn mask_json(guest: &Guest, json: &mut String) -> Result<bool> {
    mask_document(guest, json, &JSON)
}

pub fn mask_html(guest: &Guest, html: &mut String) -> Result<()> {
    mask_document(guest, html, &HTML).map(drop)
}

/// Returns whether there was anything to mask.
fn mask_document(guest: &Guest, document: &mut String, encoding: &Encoding) -> Result<bool> {
    let places = (encoding.values)(document);
    let mut seen = FxHashSet::default();
    let mut written: Vec<&str> = places.iter().map(|place| &document[place.clone()]).collect();
    written.retain(|value| Id::parse(value.trim_matches('"')).is_none() && seen.insert(*value));
    let values: Vec<String> = written.iter().map(|value| (encoding.unescape)(value)).collect();
    let mut masked = values.clone();
    guest.mask_all(masked.iter_mut().collect())?;

    let mut replacements = FxHashMap::default();
    for ((written, value), masked) in written.into_iter().zip(values).zip(masked) {
        if masked != value {
            replacements.insert(written, (encoding.escape)(&masked));
        }
    }
    if replacements.is_empty() {
        return Ok(false);
    }
    let (mut rewritten, mut copied) = (String::new(), 0);
    for place in places {
        if let Some(replacement) = replacements.get(&document[place.clone()]) {
            rewritten += &document[copied..place.start];
            rewritten += replacement;
            copied = place.end;
        }
    }
    *document = rewritten + &document[copied..];
    Ok(true)
}

/// Each string that is a value, with its quotes.
fn json_strings(json: &str) -> Vec<Range<usize>> {
    let mut strings = Vec::new();
    let (mut open, mut escaped) = (None, None);
    for at in memchr::memchr2_iter(b'"', b'\\', json.as_bytes()) {
        if escaped == Some(at) {
            continue;
        }
        if json.as_bytes()[at] == b'\\' {
            escaped = Some(at + 1);
        } else if let Some(start) = open.take() {
            let is_key = json[at + 1..].starts_with(':');
            if !is_key {
                strings.push(start..at + 1);
            }
        } else {
            open = Some(at);
        }
    }
    strings
}

/// The text between tags and the values of attributes, from the body up to the page's scripts.
/// The templates escape `<`, `>` and `"` in every value, so each one left is markup.
fn html_values(html: &str) -> Vec<Range<usize>> {
    let body = html.find("<body").unwrap_or(0);
    let script = html.find("<script").unwrap_or(html.len());
    let mut values = Vec::new();
    let (mut start, mut is_in_tag, mut is_in_attribute) = (body, false, false);
    for at in memchr::memchr3_iter(b'<', b'>', b'"', &html.as_bytes()[body..script]) {
        let at = body + at;
        match html.as_bytes()[at] {
            b'<' => {
                values.push(start..at);
                is_in_tag = true;
            }
            b'>' => is_in_tag = false,
            _ if !is_in_tag => continue,
            _ => {
                if is_in_attribute {
                    values.push(start..at);
                }
                is_in_attribute = !is_in_attribute;
            }
        }
        start = at + 1;
    }
    values
}

fn unescape_html(html: &str) -> String {
    let mut text = html.to_owned();
    for (entity, character) in ENTITIES {
        text = text.replace(entity, character);
    }
    text
}

fn escape_html(text: &str) -> String {
    let mut html = String::new();
    // Writing to a string cannot fail.
    let _ = Html.write_escaped_str(&mut html, text);
    html
}
