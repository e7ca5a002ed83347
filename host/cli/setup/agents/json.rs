//! Our entry under `mcpServers`. The text is spliced, not parsed and printed, so that the order
//! and layout of everything else stay as their author left them.

use std::collections::BTreeMap;
use std::ops::Range;

use pcl_base::json::line;
use serde_json::json;
use serde_json::value::RawValue;

use super::NAME;

const SERVERS: &str = "mcpServers";

pub fn add(text: &str, args: &[&str]) -> Result<String, String> {
    let text = if text.trim().is_empty() { "{}\n" } else { text };
    let root = Object::root(text)?;
    let Some(servers) = root.child(SERVERS)? else { return add(&root.with(SERVERS, "{}"), args) };
    if servers.value(NAME).is_some() {
        return Ok(text.into());
    }
    let entry = json!({"type": "stdio", "command": NAME, "args": args});
    Ok(servers.with(NAME, &line(&entry).map_err(|error| error.message)?))
}

/// Also takes out the objects that held nothing else.
pub fn remove(text: &str) -> Result<String, String> {
    if text.trim().is_empty() {
        return Ok(text.into());
    }
    let root = Object::root(text)?;
    Ok(match root.child(SERVERS)?.filter(|servers| servers.value(NAME).is_some()) {
        None => text.into(),
        Some(servers) if servers.members.len() > 1 => servers.without(NAME),
        Some(_) if root.members.len() > 1 => root.without(SERVERS),
        Some(_) => String::new(),
    })
}

/// Where an object and its members' values lie in a document.
struct Object<'a> {
    text: &'a str,
    /// From brace to brace.
    span: Range<usize>,
    /// In the order they are written.
    members: Vec<(String, Range<usize>)>,
    depth: usize,
}

impl<'a> Object<'a> {
    fn root(text: &'a str) -> Result<Self, String> {
        let whole: &RawValue = serde_json::from_str(text)
            .map_err(|cause| format!("it is not plain JSON ({cause})"))?;
        Self::at(text, place(text, whole), 0).ok_or("it is not a JSON object".into())
    }

    fn child(&self, key: &str) -> Result<Option<Self>, String> {
        let inner = |span| Self::at(self.text, span, self.depth + 1);
        self.value(key)
            .map(|span| inner(span).ok_or(format!("`{key}` is not an object")))
            .transpose()
    }

    fn at(text: &'a str, span: Range<usize>, depth: usize) -> Option<Self> {
        let values: BTreeMap<String, &RawValue> = serde_json::from_str(&text[span.clone()]).ok()?;
        let mut members: Vec<_> =
            values.into_iter().map(|(key, it)| (key, place(text, it))).collect();
        members.sort_by_key(|(_, span)| span.start);
        Some(Self { text, span, members, depth })
    }

    fn value(&self, key: &str) -> Option<Range<usize>> {
        self.members.iter().find(|(name, _)| name == key).map(|(_, span)| span.clone())
    }

    /// The document with one more member, indented as the document is.
    fn with(&self, key: &str, value: &str) -> String {
        let mut indents = self.text.lines().map(|it| &it[..it.len() - it.trim_start().len()]);
        let step = indents.find(|indent| !indent.is_empty()).unwrap_or("  ");
        let outer = step.repeat(self.depth);
        let member = format!("\n{outer}{step}\"{key}\": {value}");
        match self.members.last() {
            Some((_, last)) => self.splice(last.end..last.end, &format!(",{member}")),
            None => self.splice(self.span.clone(), &format!("{{{member}\n{outer}}}")),
        }
    }

    /// The document without one of this object's several members.
    fn without(&self, key: &str) -> String {
        let index = self.members.iter().take_while(|(name, _)| name != key).count();
        let end = self.members[index].1.end;
        match index.checked_sub(1) {
            Some(before) => self.splice(self.members[before].1.end..end, ""),
            None => {
                let comma = self.text[end..].find(',').map_or(end, |offset| end + offset + 1);
                self.splice(self.span.start + 1..comma, "")
            }
        }
    }

    fn splice(&self, old: Range<usize>, new: &str) -> String {
        [&self.text[..old.start], new, &self.text[old.end..]].concat()
    }
}

/// A raw value borrows from the text, so its address gives its place.
fn place(text: &str, value: &RawValue) -> Range<usize> {
    let start = value.get().as_ptr().addr() - text.as_ptr().addr();
    start..start + value.get().len()
}
