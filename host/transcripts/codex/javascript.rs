//! Reads the JavaScript that Codex runs with its `exec` tool, for the tools that it calls and for
//! the results that it prints. Only plain string literals are understood.

use super::records::CommandResult;
use crate::commands::patched_files;
use crate::log::End;

/// A script is read as far as this many calls.
const MOST_CALLS: usize = 256;
const CALL_MARKER: &str = "tools.";

/// One call of a tool, as the source shows it.
pub enum Call<'a> {
    /// The command is `None` if the script works it out.
    Command {
        command: Option<String>,
        workdir: String,
    },
    Poll {
        process: &'a str,
    },
    Patch {
        files: Vec<String>,
    },
    Other {
        name: &'a str,
    },
}

/// What a script printed of one command.
pub struct Printed {
    pub end: End,
    pub process: String,
    pub output: String,
}

pub fn calls(source: &str) -> Vec<Call<'_>> {
    let mut found = Vec::new();
    for (position, _) in source.match_indices(CALL_MARKER) {
        let rest = &source[position + CALL_MARKER.len()..];
        let name_length = rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let (name, after) = rest.split_at(name_length.unwrap_or(rest.len()));
        // A command or a patch may mention `itertools.chain(` too.
        let is_own_word = !source[..position].ends_with(|c: char| c.is_alphanumeric() || c == '_');
        if is_own_word && after.starts_with('(') && found.len() < MOST_CALLS {
            found.push((name, source.len() - after.len()));
        }
    }

    let mut calls = Vec::new();
    let mut has_patch = false;
    for (number, &(name, start)) in found.iter().enumerate() {
        let end = found.get(number + 1).map_or(source.len(), |(_, next)| *next);
        let arguments = &source[start..end];
        calls.push(match name {
            "exec_command" | "shell_command" | "shell" => {
                let command = value_of(arguments, "cmd").or(value_of(arguments, "command"));
                let workdir = value_of(arguments, "workdir").and_then(string).unwrap_or_default();
                Call::Command { command: command.and_then(string), workdir }
            }
            "write_stdin" => {
                let value = value_of(arguments, "session_id").unwrap_or_default();
                Call::Poll {
                    process: value.split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default(),
                }
            }
            "apply_patch" => {
                // A patch is often put in a variable first.
                let holder =
                    if has_patch || arguments.contains("*** ") { arguments } else { source };
                has_patch = true;
                let text = holder.replace("\\n", "\n");
                let files = patched_files(&text).into_iter();
                Call::Patch { files: files.map(String::from).collect() }
            }
            name => Call::Other { name },
        });
    }
    calls
}

/// The results of commands that a script printed whole, as JSON.
pub fn printed_results(texts: &[impl AsRef<str>]) -> Vec<Printed> {
    let mut results = Vec::new();
    for text in texts {
        let objects =
            serde_json::Deserializer::from_str(text.as_ref()).into_iter::<CommandResult>();
        for result in objects.map_while(Result::ok) {
            let end = match result.exit_code.integer() {
                Some(code) => End::of_exit_code(code),
                None if result.session_id.is_present() => End::Running,
                None => continue,
            };
            let (process, output) = (result.session_id.word().into(), result.output.text().into());
            results.push(Printed { end, process, output });
        }
    }
    results
}

/// The source that follows `key:` in an object.
fn value_of<'a>(source: &'a str, key: &str) -> Option<&'a str> {
    source.match_indices(key).find_map(|(position, _)| {
        let after = source[position + key.len()..].trim_start_matches(['"', '\'']);
        let is_key =
            source[..position].trim_end_matches(['"', '\'']).trim_end().ends_with(['{', ',']);
        Some(after.trim_start().strip_prefix(':')?.trim_start()).filter(|_| is_key)
    })
}

/// The string literal that `source` starts with, if that is the whole of the value.
fn string(source: &str) -> Option<String> {
    let mut characters = source.trim_start_matches("String.raw").chars();
    let quote = characters.next().filter(|quote| matches!(quote, '"' | '\'' | '`'))?;
    let mut text = String::new();
    loop {
        match characters.next()? {
            character if character == quote => {
                let is_computed = (quote == '`' && text.contains("${"))
                    || characters.as_str().trim_start().starts_with('+');
                return Some(text).filter(|_| !is_computed);
            }
            '\\' => text.push(match characters.next()? {
                'n' => '\n',
                't' => '\t',
                escaped => escaped,
            }),
            character => text.push(character),
        }
    }
}
