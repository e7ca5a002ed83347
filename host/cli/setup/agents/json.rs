//! Our entry under `mcpServers`. It is spliced into the text, so that the order and layout of
//! everything else stay as their author left them. `jsonc_parser`'s own editor would spread an
//! object that is written on one line.

use std::ops::Range;

use jsonc_parser::ast::{Object, Value};
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};
use pcl_base::json::line;
use serde_json::json;

use super::NAME;

const SERVERS: &str = "mcpServers";

pub fn add(text: &str, args: &[&str]) -> Result<String, String> {
    let text = if text.trim().is_empty() { "{}\n" } else { text };
    let root = parse(text)?;
    let Some(servers) = servers(&root)? else {
        return add(&with_member(text, &root, 0, SERVERS, "{}"), args);
    };
    if position(servers, NAME).is_some() {
        return Ok(text.into());
    }
    let entry = json!({"type": "stdio", "command": NAME, "args": args});
    Ok(with_member(text, servers, 1, NAME, &line(&entry).map_err(|error| error.message)?))
}

/// Also takes out the objects that held nothing else.
pub fn remove(text: &str) -> Result<String, String> {
    if text.trim().is_empty() {
        return Ok(text.into());
    }
    let root = parse(text)?;
    let Some(servers) = servers(&root)? else { return Ok(text.into()) };
    Ok(match (position(&root, SERVERS), position(servers, NAME)) {
        (_, None) => text.into(),
        (_, Some(entry)) if servers.properties.len() > 1 => without_member(text, servers, entry),
        (Some(member), _) if root.properties.len() > 1 => without_member(text, &root, member),
        _ => String::new(),
    })
}

fn parse(text: &str) -> Result<Object<'_>, String> {
    // The other parser forgives comments and missing commas, which an agent would fail on.
    serde_json::from_str::<serde_json::Value>(text)
        .map_err(|cause| format!("it is not plain JSON ({cause})"))?;
    let parsed = parse_to_ast(text, &CollectOptions::default(), &ParseOptions::default());
    match parsed.map_err(|cause| cause.to_string())?.value {
        Some(Value::Object(root)) => Ok(root),
        _ => Err("it is not a JSON object".into()),
    }
}

fn servers<'a>(root: &'a Object<'a>) -> Result<Option<&'a Object<'a>>, String> {
    let Some(member) = position(root, SERVERS) else { return Ok(None) };
    match &root.properties[member].value {
        Value::Object(servers) => Ok(Some(servers)),
        _ => Err(format!("`{SERVERS}` is not an object")),
    }
}

/// Of two members with one name, agents read the last.
fn position(object: &Object, key: &str) -> Option<usize> {
    object.properties.iter().rposition(|member| member.name.as_str() == key)
}

/// The document with one more member in `object`, which lies `depth` objects deep.
fn with_member(text: &str, object: &Object, depth: usize, key: &str, value: &str) -> String {
    let mut indents = text.lines().map(|line| &line[..line.len() - line.trim_start().len()]);
    let step = indents.find(|indent| !indent.is_empty()).unwrap_or("  ");
    let outer = step.repeat(depth);
    let member = format!("\n{outer}{step}\"{key}\": {value}");
    match object.properties.last() {
        Some(last) => splice(text, last.end()..last.end(), &format!(",{member}")),
        None => splice(text, object.start()..object.end(), &format!("{{{member}\n{outer}}}")),
    }
}

/// The document without one of the object's several members, and the comma that went with it.
fn without_member(text: &str, object: &Object, member: usize) -> String {
    let end = object.properties[member].end();
    if member > 0 {
        return splice(text, object.properties[member - 1].end()..end, "");
    }
    let past_comma = text[end..].find(',').map_or(end, |offset| end + offset + 1);
    splice(text, object.start() + 1..past_comma, "")
}

fn splice(text: &str, old: Range<usize>, new: &str) -> String {
    [&text[..old.start], new, &text[old.end..]].concat()
}
