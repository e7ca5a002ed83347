//! Finds the issues in JSON: lines of them, a list, several lists in a row, or a search result.

use pcl_base::error::{Error, Result};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::value::RawValue;

use super::item::{Export, Format};
use super::{beads, github, require_room};

/// `gh api --slurp` gives a list of pages, and a page of a search holds a list.
const DEEPEST_WRAPPING: usize = 3;
/// GitHub's longest body with a hundred of its longest comments comes to about 7 MB.
const LARGEST_ISSUE_BYTES: usize = 16 << 20;
const MOST_NOTES_AND_LINKS: usize = 1_000_000;

/// Enough of an object to tell what it is.
#[derive(Deserialize)]
struct Shape<'a> {
    #[serde(borrow, alias = "issues")]
    items: Option<&'a RawValue>,
    title: Option<IgnoredAny>,
    number: Option<IgnoredAny>,
    url: Option<IgnoredAny>,
    state: Option<IgnoredAny>,
    status: Option<IgnoredAny>,
    #[serde(rename = "_type")]
    kind: Option<IgnoredAny>,
}

/// Markdown may begin with `[` too, but not with `[{`.
pub fn is_json(text: &str) -> bool {
    let start = text.trim_start_matches(|c: char| c == '[' || c.is_whitespace());
    let is_empty_list = text.trim_start().starts_with('[') && start.trim_end() == "]";
    let opens_with_conflict = start.starts_with("<<<<<<<") && text.contains("\n{");
    start.starts_with('{') || is_empty_list || opens_with_conflict
}

pub fn read(text: &str) -> Result<Export> {
    let mut reader = Reader { text, export: Export::default(), notes_and_links: 0 };
    for value in serde_json::Deserializer::from_str(text).into_iter::<&RawValue>() {
        let value = value.map_err(|cause| {
            let hint = if text.contains("<<<<<<<") {
                "resolve the merge conflict in it"
            } else {
                "export it again; it may have been cut short"
            };
            Error::invalid_input(format!("it is not JSON: {cause}")).hint(hint)
        })?;
        reader.visit(value, 0)?;
    }
    Ok(reader.export)
}

struct Reader<'a> {
    text: &'a str,
    export: Export,
    notes_and_links: usize,
}

impl<'a> Reader<'a> {
    fn visit(&mut self, value: &'a RawValue, depth: usize) -> Result<()> {
        if depth > DEEPEST_WRAPPING || !value.get().starts_with(['[', '{']) {
            return Err(self.refuse(value, "it is not an object"));
        }
        if value.get().starts_with('[') {
            // Counting the members takes no memory.
            require_room(serde_json::from_str::<Vec<IgnoredAny>>(value.get())?.len())?;
            for member in serde_json::from_str::<Vec<&RawValue>>(value.get())? {
                self.visit(member, depth + 1)?;
            }
            return Ok(());
        }
        let shape: Shape =
            serde_json::from_str(value.get()).map_err(|it| self.refuse(value, it))?;
        if let (Some(items), None) = (shape.items, shape.title) {
            return self.visit(items, depth + 1);
        }
        if value.get().len() > LARGEST_ISSUE_BYTES {
            let cause = format!("it is over the limit of {} MiB", LARGEST_ISSUE_BYTES >> 20);
            return Err(self.refuse(value, cause));
        }
        let known = self.export.items.len();
        let is_of_github = shape.number.or(shape.url).or(shape.state).is_some();
        let added = if is_of_github || shape.status.or(shape.kind).is_none() {
            self.export.format = Format::Github;
            github::add(self.parse(value)?, &mut self.export)
        } else {
            self.export.format = Format::Beads;
            beads::add(self.parse(value)?, &mut self.export)
        };
        added.map_err(|cause| self.refuse(value, cause))?;
        if let Some(item) = self.export.items.get(known) {
            let links: usize = item.links.iter().map(|(_, links)| links.len()).sum();
            self.notes_and_links += item.notes.len() + links;
        }
        if self.notes_and_links > MOST_NOTES_AND_LINKS {
            let message =
                format!("it has more than {MOST_NOTES_AND_LINKS} comments and dependencies");
            return Err(Error::invalid_input(message).hint("split it, or export only what is open"));
        }
        require_room(self.export.items.len())
    }

    fn parse<T: DeserializeOwned>(&self, value: &RawValue) -> Result<T> {
        serde_json::from_str(value.get()).map_err(|cause| self.refuse(value, cause))
    }

    fn refuse(&self, value: &RawValue, cause: impl ToString) -> Error {
        // The value is a part of the text.
        let offset = value.get().as_ptr() as usize - self.text.as_ptr() as usize;
        let line = self.text[..offset].matches('\n').count() + 1;
        // serde counts lines from the start of the entry, which would mislead.
        let cause = cause.to_string();
        let cause = cause.split(" at line ").next().unwrap_or_default();
        Error::invalid_input(format!("the entry on line {line} is not an issue: {cause}"))
            .hint("give what `bd export` or `gh issue list --json url,title,body,state` prints")
            .detail("line", line)
    }
}
