//! Which lines are comments. A docstring counts as one.

use pcl_component::wit::receipts::LineRange;

use super::indentation::toggles_long_string;
use crate::scan;

pub fn comment_runs(text: &str) -> Vec<LineRange> {
    let lines: Vec<&str> = text.lines().collect();
    let (mut runs, mut start) = (Vec::new(), 1);
    for run in comment_lines(&lines).chunk_by(|a, b| a == b) {
        let next = start + run.len() as u32;
        if run[0] {
            runs.push(LineRange { start, end: next - 1 });
        }
        start = next;
    }
    runs
}

/// For each line, whether it holds only a comment, or is inside one.
pub fn comment_lines(lines: &[&str]) -> Vec<bool> {
    let mut flags = Vec::with_capacity(lines.len());
    let mut open = None;
    for line in lines {
        let text = line.trim_ascii();
        let is_comment = match open {
            Some(Open::Block) => {
                if text.contains("*/") {
                    open = None;
                }
                true
            }
            Some(string) => {
                if toggles_long_string(text) {
                    open = None;
                }
                string == Open::Docstring
            }
            None if text.starts_with("/*") => {
                if !text.contains("*/") {
                    open = Some(Open::Block);
                }
                true
            }
            None if text == "#" || scan::is_comment(text.as_bytes()) => true,
            None => {
                let is_docstring = opens_docstring(text);
                if toggles_long_string(text) {
                    open = Some(if is_docstring { Open::Docstring } else { Open::String });
                }
                is_docstring
            }
        };
        flags.push(is_comment);
    }
    flags
}

/// What an earlier line began and has not ended.
#[derive(Clone, Copy, PartialEq)]
enum Open {
    Block,
    Docstring,
    String,
}

fn opens_docstring(text: &str) -> bool {
    let text = text.strip_prefix(['r', 'u']).unwrap_or(text);
    text.starts_with("\"\"\"") || text.starts_with("'''")
}
