//! A Markdown checklist. Each item with a box is a task, which waits for those nested in it.

use std::collections::BTreeMap;
use std::ops::Range;

use pcl_base::error::{Error, Result};
use pcl_base::terminal::single_spaced;
use pcl_store::records::{Links, TaskStatus};
use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::item::{Export, Format, Item, digest, labelled, paragraphs};
use super::require_room;
use crate::records::task::search::fold;

/// The parser holds the whole tree, which can take sixty times the text.
const LARGEST_BYTES: usize = 16 << 20;
const DEEPEST_LIST: usize = 32;
/// Each item's description repeats the headings above it, so they are kept short.
const LONGEST_CONTEXT_CHARS: usize = 200;
const MOST_CONTEXT_BYTES: usize = 600;
/// A line this long, with no full stop, was probably wrapped.
const WRAPPED_LINE_BYTES: usize = 60;

/// An item of a list, or a section, that has not ended yet.
struct Open {
    first_line: String,
    /// The level of a section's heading.
    level: Option<HeadingLevel>,
    start: usize,
    /// Its place among the tasks, if it has a box.
    task: Option<usize>,
    /// Its text after the first line, without the tasks nested in it, up to `unread`.
    details: String,
    unread: usize,
}

#[derive(Default)]
struct Reader<'a> {
    text: &'a str,
    /// A digest of the file's name.
    file: String,
    items: Vec<Item>,
    open: Vec<Open>,
    /// How often each title has occurred in each place.
    occurrences: BTreeMap<String, usize>,
}

pub fn read(text: &str, file_name: &str) -> Result<Export> {
    if text.len() > LARGEST_BYTES {
        let message = format!("a checklist has a limit of {} MiB", LARGEST_BYTES >> 20);
        return Err(
            Error::invalid_input(message).hint("check that it is the file you meant, and split it")
        );
    }
    // Text pasted from a web page has spaces that Markdown would take for letters.
    let text = text.replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " ");
    let mut reader = Reader { text: &text, file: digest(file_name), ..Reader::default() };
    let parser = Parser::new_ext(&text, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS);
    for (event, range) in parser.into_offset_iter() {
        match event {
            Event::Start(Tag::Heading { level, .. }) if !reader.is_in_list() => {
                reader.begin_section(level, range)?;
            }
            Event::Start(Tag::Item) => {
                let (first_line, rest) = split_first_line(&text[range.clone()]);
                reader.begin(first_line, None, range.start..range.end - rest.len())?;
            }
            Event::End(TagEnd::Item) => reader.end(range.end),
            _ => {}
        }
    }
    while !reader.open.is_empty() {
        reader.end(text.len());
    }
    if reader.items.is_empty() {
        return Err(Error::invalid_input(
            "it is not JSON, and has no checklist outside code blocks",
        )
        .hint("write each task as a line such as `- [ ] Round half cents up`"));
    }
    let file = Some(reader.file);
    Ok(Export { format: Format::Checklist, file, items: reader.items, ..Export::default() })
}

impl Reader<'_> {
    fn is_in_list(&self) -> bool {
        self.open.last().is_some_and(|inner| inner.level.is_none())
    }

    fn begin_section(&mut self, level: HeadingLevel, heading: Range<usize>) -> Result<()> {
        while self.open.last().is_some_and(|outer| outer.level >= Some(level)) {
            self.end(heading.start);
        }
        let line = self.text[heading.clone()].lines().next().unwrap_or_default();
        self.begin(single_spaced(line.trim().trim_start_matches('#')), Some(level), heading)
    }

    /// `place` is where its first line lies.
    fn begin(
        &mut self,
        mut first_line: String,
        level: Option<HeadingLevel>,
        place: Range<usize>,
    ) -> Result<()> {
        if self.open.len() == DEEPEST_LIST {
            return Err(Error::invalid_input(format!("its lists nest over {DEEPEST_LIST} deep"))
                .hint("check that it is the file you meant"));
        }
        let mut task = None;
        if let Some((status, title)) = split_box(without_number(&first_line)) {
            require_room(self.items.len() + 1)?;
            let key = self.key(&title);
            let mut links = Links::new();
            if let Some(parent) = self.open.iter().rev().find_map(|outer| outer.task) {
                links.insert((self.items[parent].key.clone(), key.clone()));
            }
            task = Some(self.items.len());
            first_line = title.clone();
            let (status, links) = (Some(status), vec![("nesting", links)]);
            self.items.push(Item { key, title, status, links, ..Item::default() });
        }
        let (start, unread) = (place.start, place.end);
        self.open.push(Open { first_line, level, start, task, details: String::new(), unread });
        Ok(())
    }

    fn end(&mut self, end: usize) {
        let Some(mut ended) = self.open.pop() else { return };
        let Some(task) = ended.task else { return };
        ended.read_up_to(self.text, end);
        let under = labelled("Under", &self.context().join(" > "));
        self.items[task].description = Some(paragraphs(&[unindent(&ended.details), under]));
        if let Some(parent) = self.open.iter_mut().rfind(|outer| outer.task.is_some()) {
            parent.read_up_to(self.text, ended.start);
            parent.unread = end;
        }
    }

    /// The headings and items above the current place, without the outermost if they are long.
    fn context(&self) -> Vec<String> {
        let (mut context, mut bytes) = (Vec::new(), 0);
        for outer in self.open.iter().rev() {
            let start: String = outer.first_line.chars().take(LONGEST_CONTEXT_CHARS).collect();
            bytes += start.len();
            context.push(start);
            if bytes >= MOST_CONTEXT_BYTES {
                break;
            }
        }
        context.reverse();
        context
    }

    /// A checklist has no ids, so an item is known by its file, its place there and its words.
    fn key(&mut self, title: &str) -> String {
        let mut name = String::new();
        for part in self.context().iter().map(String::as_str).chain([title]) {
            name += &fold(without_number(part));
            name.push('\n');
        }
        let count = self.occurrences.entry(digest(&name)).or_default();
        *count += 1;
        format!("checklist:{}:{}", self.file, digest(&format!("{name}{count}")))
    }
}

impl Open {
    fn read_up_to(&mut self, text: &str, end: usize) {
        let part = text.get(self.unread..end).unwrap_or_default();
        self.details += part.trim_end_matches([' ', '\t']);
    }
}

/// The part of an item's key that it keeps in a copy of its file.
pub fn without_file(key: &str) -> &str {
    key.rsplit(':').next().unwrap_or_default()
}

/// `title` without a number such as `2.` or `2.1`, which changes when an item is put before it.
pub fn without_number(title: &str) -> &str {
    let Some((first, rest)) = title.split_once(' ') else { return title };
    let is_number = first.contains('.') && first.chars().all(|c| c.is_ascii_digit() || c == '.');
    if is_number { rest } else { title }
}

/// An item's first line without its bullet, and the rest. A sentence that was wrapped onto further
/// lines still belongs to the first.
fn split_first_line(item: &str) -> (String, &str) {
    let item = item.trim_start().trim_start_matches(|c: char| c.is_ascii_digit());
    let item = item.strip_prefix(['-', '*', '+', '.', ')']).unwrap_or(item);
    let mut lines = item.split_inclusive('\n');
    let mut last = lines.next().unwrap_or_default();
    let mut end = last.len();
    for line in lines {
        if !is_continued(last.trim(), line.trim()) {
            break;
        }
        last = line;
        end += line.len();
    }
    (single_spaced(&item[..end]), &item[end..])
}

fn is_continued(line: &str, next: &str) -> bool {
    if line.ends_with(['.', ':', '!', '?', '*']) || next.starts_with("```") {
        return false;
    }
    let may_be_prose = next.starts_with(|c: char| c.is_alphabetic() || c == '`' || c == '(');
    next.starts_with(char::is_lowercase) || (may_be_prose && line.len() >= WRAPPED_LINE_BYTES)
}

/// The status in an item's box, and the title after it. Editors have marks beyond `[x]`.
fn split_box(line: &str) -> Option<(TaskStatus, String)> {
    let (mark, title) = line.strip_prefix('[')?.split_once(']')?;
    let mut status = match mark.trim() {
        "" | "/" | "~" | ">" | "?" | "!" => TaskStatus::Todo,
        "x" | "X" | "✓" | "✔" => TaskStatus::Done,
        "-" => TaskStatus::Cancelled,
        _ => return None,
    };
    // `[x](…)` is a link.
    if title.starts_with(['(', '[']) {
        return None;
    }
    // Some tools mark an optional item with a star after its box.
    let mut title = title.strip_prefix("* ").unwrap_or(title).trim();
    if let Some(struck) = inside(title, "~~") {
        title = struck;
        if status == TaskStatus::Todo {
            status = TaskStatus::Cancelled;
        }
    }
    let title = match title.strip_prefix("**").and_then(|rest| rest.split_once("**")) {
        Some((bold, rest)) => single_spaced(&format!("{bold}{rest}")),
        None => title.to_owned(),
    };
    (!title.is_empty()).then_some((status, title))
}

/// The text between a pair of `marks` that enclose all of it.
fn inside<'a>(text: &'a str, marks: &str) -> Option<&'a str> {
    let inner = text.strip_prefix(marks)?.strip_suffix(marks)?;
    (!inner.contains(marks)).then_some(inner.trim())
}

fn unindent(text: &str) -> String {
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let filled = text.lines().filter(|line| !line.trim().is_empty());
    let shared = filled.map(indent).min().unwrap_or(0);
    text.lines().map(|line| line.get(shared..).unwrap_or_default()).collect::<Vec<_>>().join("\n")
}
