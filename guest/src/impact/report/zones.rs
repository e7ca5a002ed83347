//! What each line of a report is. Fences help, but many trackers have none.

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Zone {
    Title,
    Prose,
    /// Pasted code, commands or output.
    Code,
    /// An error's message.
    Error,
    /// A frame of a stack trace.
    Trace,
    /// A template's headings, hints and checklists, and lists of versions.
    Boilerplate,
}

pub struct Line<'a> {
    /// In bytes of the whole text.
    pub start: usize,
    pub text: &'a str,
    pub zone: Zone,
}

/// There is at least one.
pub fn lines(text: &str) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    let (mut start, mut in_fence, mut in_hint, mut in_setup) = (0, false, false, false);
    for text in text.split('\n') {
        let trimmed = text.trim();
        let is_fence = is_fence(trimmed);
        in_hint |= !in_fence && trimmed.starts_with("<!--");
        if !in_fence && !in_hint && !lines.is_empty() && is_heading(trimmed) {
            in_setup = is_about_setup(trimmed);
        }
        let is_setup = is_version(trimmed) || (in_setup && (in_fence || !is_sentence(trimmed)));
        let zone = if lines.is_empty() {
            Zone::Title
        } else if is_fence || in_hint {
            Zone::Boilerplate
        } else if is_frame(trimmed) {
            Zone::Trace
        } else if is_error(trimmed) {
            Zone::Error
        } else if is_setup || (!in_fence && is_template(trimmed)) {
            Zone::Boilerplate
        } else if in_fence || looks_like_code(text) {
            Zone::Code
        } else {
            Zone::Prose
        };
        if is_fence && !in_hint {
            in_fence = !in_fence;
        }
        if trimmed.contains("-->") {
            in_hint = false;
        }
        lines.push(Line { start, text, zone });
        start += text.len() + 1;
    }
    lines
}

/// The position of the line that holds the byte at `offset`.
pub fn line_at(lines: &[Line], offset: usize) -> usize {
    lines.partition_point(|line| line.start <= offset) - 1
}

fn is_fence(line: &str) -> bool {
    let is_markdown = ["```", "~~~"].iter().any(|marks| {
        line.starts_with(marks) && !line.trim_start_matches(['`', '~']).contains(marks)
    });
    is_markdown || line == "{{{" || line == "}}}"
}

/// A line that begins with a place in a file, or with what runtimes print before one.
fn is_frame(line: &str) -> bool {
    let mut words = line.split_whitespace();
    let first = words.next().unwrap_or_default();
    let is_numbered = first.strip_prefix('#').is_some_and(|it| it.parse::<u32>().is_ok());
    if first.contains("://") {
        false
    } else if matches!(first, "at" | "from" | "File" | "-->") || is_numbered {
        // The others are how Python, .NET and PHP give a line.
        has_line_number(line) || ["\", line ", ":line ", ".php("].iter().any(|it| line.contains(it))
    } else {
        let is_path = first.contains(['/', '\\']) && first.contains('.');
        (is_path && words.next() == Some("in") && line.ends_with(')')) || has_line_number(first)
    }
}

/// As in `cart.go:12`.
fn has_line_number(text: &str) -> bool {
    text.match_indices(':').any(|(at, _)| {
        let before = text[..at].trim_end_matches(|c: char| c.is_ascii_alphabetic());
        let has_extension = before.len() < at && before.ends_with('.');
        has_extension && text[at + 1..].starts_with(|c: char| c.is_ascii_digit())
    })
}

/// As in `ValueError: …`, `E   KeyError: …`, `error[E0308]: …` or `panic: …`.
fn is_error(line: &str) -> bool {
    const MARKS: [&str; 7] = ["error", "exception", "warning", "panic", "fatal", "failed", "err"];
    let Some((label, _)) = line.split_once(": ") else { return line.contains("panicked at") };
    let label = label.split('[').next().unwrap_or_default().to_ascii_lowercase();
    label.split_whitespace().count() <= 3 && MARKS.iter().any(|mark| label.ends_with(mark))
}

/// As in `numpy: 1.26.0` or `| version | 0.96.0 |`.
fn is_version(line: &str) -> bool {
    const MOST_WORDS: usize = 6;
    let is_dotted = |three: &[u8]| matches!(three, [b'0'..=b'9', b'.', b'0'..=b'9']);
    let is_statement = line.contains(['(', '[', ';', ',']) || line.contains(" = ");
    !is_statement
        && line.as_bytes().windows(3).any(is_dotted)
        && line.split_whitespace().count() <= MOST_WORDS
}

fn is_template(line: &str) -> bool {
    let is_checkbox = ["- [ ]", "- [x]", "- [X]"].iter().any(|mark| line.starts_with(mark));
    is_heading(line) || is_checkbox || line == "_No response_"
}

fn is_heading(line: &str) -> bool {
    line.starts_with("##") || (line.starts_with("**") && line.trim_end_matches(':').ends_with("**"))
}

/// Whether a heading opens the part about the reporter's machine.
fn is_about_setup(heading: &str) -> bool {
    const SUBJECTS: [&str; 6] =
        ["version", "environment", "system", "platform", "install", "checklist"];
    let heading = heading.to_lowercase();
    SUBJECTS.iter().any(|subject| heading.contains(subject))
}

/// People often go on with the report under the last heading, whatever it says.
fn is_sentence(line: &str) -> bool {
    const FEWEST_WORDS: usize = 8;
    !line.starts_with('|') && line.split_whitespace().count() >= FEWEST_WORDS
}

fn looks_like_code(line: &str) -> bool {
    const OPENINGS: [&str; 8] = [">>>", "...", "$ ", "In [", "Out[", "import ", "def ", "class "];
    let text = line.trim();
    let is_indented = line.starts_with('\t') || line.starts_with("    ");
    let is_short = text.split_whitespace().count() <= 8;
    (is_indented && !text.starts_with(['-', '*']))
        || OPENINGS.iter().any(|opening| text.starts_with(opening))
        || (is_short && (text.ends_with(['{', '}', ';']) || text.contains(" = ")))
        || (text.starts_with("from ") && text.contains(" import "))
}
