//! The files that a command writes, where its own words name them.

use std::path::Path;

use super::wrappers::{Invocation, after_options, operands};
use crate::places::is_source;
use crate::shell::Step;
use crate::words::{Words, contains_any, starts_with_any};

const PATCHED_FILE: &[&str] =
    &["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ", "+++ b/"];
/// How a short program in Python, JavaScript or Ruby writes a file.
const WRITING_CALLS: &[&str] =
    &[".write(", ".write_text(", ".writelines(", "writeFileSync(", "json.dump("];

#[derive(Default)]
pub struct Writes<'a> {
    pub written: Vec<&'a str>,
    pub removed: Vec<&'a str>,
    /// It applies a patch whose files are not named here.
    pub has_unseen_patch: bool,
}

pub fn of<'a>(invocation: Invocation<'a>, step: &'a Step) -> Writes<'a> {
    let Invocation { program, arguments, .. } = invocation;
    let has = |options| Words(options).has_any(arguments);
    let mut writes = Writes::default();
    for output in &step.outputs {
        // What other programs print is a log, unless it is saved as source.
        if matches!(program, "cat" | "echo" | "printf") || is_source(Path::new(output)) {
            writes.written.push(output);
        }
    }
    match (program, operands(arguments)) {
        ("tee", files) if step.here_document.is_some() => writes.written.extend(files),
        ("sed" | "perl", _) if is_in_place(arguments) => {
            let after_script = after_options(arguments, Words("")).iter().skip(1);
            writes.written.extend(after_script.filter(|word| is_file_name(word)));
            // A file with no extension, such as a Makefile.
            if let Some(last) = arguments.last().filter(|word| !word.contains([' ', '/'])) {
                writes.written.push(last);
            }
        }
        ("cp" | "mv", [.., target]) | ("git", ["mv", .., target])
            if is_source(Path::new(target)) =>
        {
            writes.written.push(target);
        }
        ("rm", files) | ("git", ["rm", files @ ..]) if !has("--cached") => {
            writes.removed.extend(files)
        }
        ("apply_patch" | "patch", _) | ("git", ["apply", ..])
            if !has("--check --stat --dry-run") =>
        {
            let patch = step.here_document.as_deref().or(arguments.last().copied());
            writes.written.extend(patched_files(patch.unwrap_or_default()));
            writes.has_unseen_patch = writes.written.is_empty();
        }
        ("python" | "node" | "ruby", _) => {
            let code = step.here_document.as_deref().or(arguments.last().copied());
            writes.written.extend(written_by_code(code.unwrap_or_default()));
        }
        _ => {}
    }
    writes
}

pub fn patched_files(patch: &str) -> Vec<&str> {
    let file = |line| PATCHED_FILE.iter().find_map(|label| str::strip_prefix(line, label));
    patch.lines().filter_map(file).map(str::trim).collect()
}

fn is_in_place(arguments: &[&str]) -> bool {
    arguments.iter().any(|it| starts_with_any(it, &["-i", "-pi", "-Ei", "-0pi", "--in-place"]))
}

/// Agents edit with a few lines of Python that name a file, replace some text and write it back.
fn written_by_code(code: &str) -> Vec<&str> {
    let writes_a_file = |line: &str| contains_any(line, WRITING_CALLS) && !line.contains("std");
    if !code.lines().any(writes_a_file) {
        return Vec::new();
    }
    let mut files = Vec::new();
    for line in code.lines() {
        let mut pieces = line.split(['"', '\'']);
        let (before, literal) = (pieces.next().unwrap_or_default(), pieces.next());
        let names_a_path = before.trim_end().ends_with('=')
            || contains_any(before, &["open(", "Path(", "FileSync("]);
        if names_a_path && let Some(file) = literal.filter(|it| is_file_name(it)) {
            files.push(file);
        }
    }
    files
}

fn is_file_name(word: &str) -> bool {
    let extension = word.rsplit_once('.').map_or("", |(_, extension)| extension);
    (1..=6).contains(&extension.len())
        && extension.bytes().all(|byte| byte.is_ascii_lowercase())
        && !word.contains([' ', '\\', ':', '|'])
}
