//! `node --test`. Into a pipe it writes TAP up to Node 22, as many other runners do, and its own
//! `spec` format from Node 23.

use std::path::Path;

use pcl_base::path_text::without_folder;
use pcl_component::wit::comparison::{TestReport, TestResult, TestStatus};

use super::{Room, lines, report_of};

pub fn read_tap(output: &str, folder: &Path) -> Option<TestReport> {
    let (_, body) = output.split_once("TAP version ")?;
    let mut tree = Tree::default();
    let mut details_indent = None;
    for line in lines(body) {
        let (indent, text) = indented(line);
        if details_indent.is_some() {
            // Free text, such as an error's message, is indented further than the block's end.
            if text == "..." && details_indent == Some(indent) {
                details_indent = None;
            }
        } else if text == "---" {
            details_indent = Some(indent);
        } else if let Some(name) = text.strip_prefix("# Subtest: ") {
            tree.open(indent, &unescape(name));
        } else if let Some((name, status)) = tap_point(text) {
            tree.close(indent, &without_folder(&name, folder), status)?;
        }
    }
    Some(report_of(tree.tests))
}

pub fn read_spec(output: &str, folder: &Path) -> Option<TestReport> {
    if !output.contains("ℹ tests ") {
        return None;
    }
    let mut tree = Tree::default();
    let mut is_recap = false;
    for line in lines(output) {
        let (indent, text) = indented(line);
        // The failures are listed again at the end. npm's `> ` begins another script.
        is_recap = (is_recap || line == "✖ failing tests:") && !line.starts_with("> ");
        let Some((mark, rest)) = text.split_once(' ').filter(|_| !is_recap) else { continue };
        let timed = rest.rsplit_once("ms)").and_then(|(before, after)| {
            let (name, _) = before.rsplit_once(" (")?;
            Some((without_folder(name, folder), after))
        });
        match (mark, timed) {
            ("▶", None) => tree.open(indent, rest),
            ("✔" | "✖" | "﹣" | "⚠" | "▶", Some((name, directive))) => {
                let status = match mark {
                    _ if !directive.is_empty() => TestStatus::Skipped,
                    "✖" => TestStatus::Failed,
                    "﹣" => TestStatus::Skipped,
                    _ => TestStatus::Passed,
                };
                tree.close(indent, &name, status)?;
            }
            _ => {}
        }
    }
    Some(report_of(tree.tests))
}

/// Both formats announce a group, list its tests indented, and then give the group's own result.
#[derive(Default)]
struct Tree {
    tests: Vec<TestResult>,
    open: Vec<Group>,
    room: Room,
}

struct Group {
    indent: usize,
    name: String,
    /// The position of its first test.
    first: usize,
}

impl Tree {
    fn open(&mut self, indent: usize, name: &str) {
        self.open.retain(|group| group.indent < indent);
        self.open.push(Group { indent, name: name.into(), first: self.tests.len() });
    }

    fn close(&mut self, indent: usize, name: &str, status: TestStatus) -> Option<()> {
        let own = self.open.iter().find(|group| group.indent == indent);
        let inside = &self.tests[own.map_or(self.tests.len(), |group| group.first)..];
        // A group counts only where its tests do not explain its result, as when a hook fails.
        let is_explained = match status {
            TestStatus::Failed => inside.iter().any(|test| test.status == TestStatus::Failed),
            _ => !inside.is_empty(),
        };
        self.open.retain(|group| group.indent < indent);
        if is_explained {
            return Some(());
        }
        // A file is reported in place of its tests if it has none, or does not load.
        if self.open.is_empty() && is_file(name) {
            if status == TestStatus::Failed {
                self.tests.push(self.room.result(name, "", status)?);
            }
            return Some(());
        }
        let mut names: Vec<&str> = self.open.iter().map(|group| group.name.as_str()).collect();
        names.push(name);
        self.tests.push(self.room.result("", &names.join(" > "), status)?);
        Some(())
    }
}

fn is_file(name: &str) -> bool {
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let is_script = matches!(extension, "js" | "cjs" | "mjs" | "ts" | "cts" | "mts");
    is_script && name.contains("test") && !name.contains(' ')
}

fn indented(line: &str) -> (usize, &str) {
    let text = line.trim_start_matches(' ');
    (line.len() - text.len(), text)
}

/// Reads `ok 3 - name # SKIP why` and `not ok 4 name`.
fn tap_point(text: &str) -> Option<(String, TestStatus)> {
    let (rest, mut status) = match text.strip_prefix("not ok ") {
        Some(rest) => (rest, TestStatus::Failed),
        None => (text.strip_prefix("ok ")?, TestStatus::Passed),
    };
    let (number, rest) = rest.split_once(' ').unwrap_or((rest, ""));
    number.parse::<u32>().ok()?;
    let rest = rest.strip_prefix("- ").unwrap_or(rest);
    let (name, directive) = rest.split_once(" # ").unwrap_or((rest, ""));
    let directive = directive.to_ascii_uppercase();
    if directive.starts_with("SKIP") || directive.starts_with("TODO") {
        status = TestStatus::Skipped;
    }
    Some((unescape(if name.is_empty() { number } else { name }), status))
}

fn unescape(name: &str) -> String {
    name.replace("\\#", "#").replace("\\\\", "\\")
}
