//! Our entry under `mcp_servers`, with the comments and layout around it kept.

use toml_edit::{Array, DocumentMut, Item, Table, value};

use super::NAME;

const SERVERS: &str = "mcp_servers";

pub fn add(text: &str, args: &[&str]) -> Result<String, String> {
    let mut document = parse(text)?;
    // An implicit table gets no `[mcp_servers]` line of its own.
    let mut implicit = Table::new();
    implicit.set_implicit(true);
    let servers = document.entry(SERVERS).or_insert(Item::Table(implicit));
    let servers = servers.as_table_like_mut().ok_or(format!("`{SERVERS}` is not a table"))?;
    if servers.contains_key(NAME) {
        return Ok(text.into());
    }
    let mut entry = Table::new();
    entry.insert("command", value(NAME));
    entry.insert("args", value(Array::from_iter(args.iter().copied())));
    servers.insert(NAME, Item::Table(entry));
    Ok(document.to_string())
}

pub fn remove(text: &str) -> Result<String, String> {
    let mut document = parse(text)?;
    let servers = document.get_mut(SERVERS).and_then(Item::as_table_like_mut);
    match servers.and_then(|servers| servers.remove(NAME)) {
        Some(_) => Ok(document.to_string()),
        None => Ok(text.into()),
    }
}

fn parse(text: &str) -> Result<DocumentMut, String> {
    text.parse().map_err(|cause: toml_edit::TomlError| {
        let before = cause.span().and_then(|span| text.get(..span.start)).unwrap_or("");
        format!("it is not TOML (line {}: {})", before.split('\n').count(), cause.message())
    })
}
