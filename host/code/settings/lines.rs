//! Notations that are read a line at a time.

use pcl_component::wit::review::Setting;

use super::{setting, unquoted};

struct Line<'a> {
    number: u32,
    indent: usize,
    text: &'a str,
}

/// The lines that are neither blank nor comments.
fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let all = (1..).zip(text.lines()).map(|(number, line)| Line {
        number,
        indent: line.len() - line.trim_start().len(),
        text: line.trim(),
    });
    all.filter(|line| {
        !line.text.is_empty() && !line.text.starts_with('#') && !line.text.starts_with("//")
    })
}

/// The keys that the present line is indented under.
#[derive(Default)]
struct Nesting<'a> {
    indents: Vec<usize>,
    keys: Vec<&'a str>,
}

impl<'a> Nesting<'a> {
    fn return_to(&mut self, indent: usize) {
        while self.indents.pop_if(|open| *open >= indent).is_some() {
            self.keys.pop();
        }
    }

    fn enter(&mut self, indent: usize, key: &'a str) {
        self.indents.push(indent);
        self.keys.push(key);
    }
}

pub fn indented(text: &str) -> Vec<Setting> {
    let (mut settings, mut nesting) = (Vec::new(), Nesting::default());
    for line in lines(text) {
        nesting.return_to(line.indent);
        settings.push(setting(&nesting.keys, line.text, line.number));
        nesting.enter(line.indent, line.text);
    }
    settings
}

pub fn ini(text: &str) -> Vec<Setting> {
    let mut settings = Vec::new();
    let (mut section, mut key, mut key_indent) = ("", "", usize::MAX);
    for line in lines(text).filter(|line| !line.text.starts_with(';')) {
        let mut value = line.text;
        if line.indent <= key_indent {
            if let Some(name) = line.text.strip_prefix('[') {
                (section, key_indent) = (name.trim_end_matches(']'), usize::MAX);
                continue;
            }
            (key, value) = line.text.split_once(['=', ':']).unwrap_or((line.text, ""));
            key_indent = line.indent;
        }
        if !value.trim().is_empty() {
            settings.push(setting(&[section, key.trim()], value, line.number));
        }
    }
    settings
}

/// Block-style YAML, which is how workflows are written. The items of a list share its key.
pub fn yaml(text: &str) -> Vec<Setting> {
    let (mut settings, mut nesting) = (Vec::new(), Nesting::default());
    // The indent of the key whose value is the block of text being read.
    let mut text_block = None;
    for Line { number, mut indent, mut text } in lines(text) {
        if text_block.is_some_and(|key_indent| indent > key_indent) {
            settings.push(setting(&nesting.keys, text, number));
            continue;
        }
        text_block = None;
        // A list may stand level with its key.
        if let Some(item) = text.strip_prefix("- ") {
            (indent, text) = (indent + 2, item.trim_start());
        }
        nesting.return_to(indent);
        let pair = text.split_once(": ").or_else(|| Some((text.strip_suffix(':')?, "")));
        let Some((key, value)) = pair.filter(|(key, _)| !key.contains(' ')) else {
            settings.push(setting(&nesting.keys, text, number));
            continue;
        };
        nesting.enter(indent, unquoted(key));
        if value.starts_with(['|', '>']) {
            text_block = Some(indent);
        } else if !value.is_empty() {
            settings.push(setting(&nesting.keys, value, number));
        }
    }
    settings
}

/// Each variable's value, and each target's prerequisites and lines, under its name.
pub fn makefile(text: &str) -> Vec<Setting> {
    let mut settings = Vec::new();
    let mut names = Vec::new();
    for line in lines(text) {
        let mut value = line.text;
        if line.indent == 0 {
            let Some((head, rest)) = line.text.split_once([':', '=']) else { continue };
            let head = head.trim_end_matches(['?', '+', ' ']).trim_start_matches("export ");
            names = head.split_whitespace().take(super::DEEPEST).collect();
            value = rest.trim_start_matches([':', '=']);
        }
        for name in &names {
            // A special target such as `.IGNORE:` acts by being there.
            if !value.trim().is_empty() || name.starts_with('.') {
                settings.push(setting(&[name], value, line.number));
            }
        }
    }
    settings
}
