//! `--record-calls`.

use std::io::Write;
use std::path::Path;

use pcl_base::error::{Error, IoContext, Result};
use pcl_base::{json, terminal};
use pcl_component::Recording;
use tempfile::NamedTempFile;

use super::scrub::scrub;
use crate::command::Invocation;

/// Runs `command`, and writes its guest calls to `file`, if one is named, even if it fails.
pub fn recorded<T>(
    file: Option<&Path>,
    invocation: &Invocation,
    command: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let Some(file) = file else { return command() };
    let path = invocation.folder.join(file);
    // Opened first, so that a bad path stops the command before it changes anything. Only its
    // owner can read a temporary file, which suits one that may hold source code.
    let folder = path.parent().filter(|_| !path.is_dir()).ok_or_else(|| {
        Error::invalid_input(format!("{} is a folder", path.display()))
            .hint("give --record-calls a file name")
    })?;
    let mut temporary = NamedTempFile::new_in(folder).writing(&path)?;

    let (outcome, calls) = invocation.guest.record(command);
    let mut recording = Recording {
        contract_version: Recording::CONTRACT.into(),
        description: None,
        now: invocation.now.to_string(),
        calls,
    };
    let saved = scrub(&invocation.guest, &mut recording.calls).and_then(|()| {
        let text = json::document(&recording)?;
        temporary.write_all(text.as_bytes()).writing(&path)?;
        temporary.persist(&path).map_err(|failure| failure.error).writing(&path)
    });
    // The command has had its effect by now, so its own outcome stands.
    terminal::warn(&match (saved, recording.calls.first()) {
        (Err(cause), _) => format!("no recording was saved: {cause}"),
        (Ok(_), None) => format!("the command made no calls, so {} lists none", file.display()),
        (Ok(_), Some(_))
            if recording.calls.iter().all(|it| it.function.starts_with("sessions.")) =>
        {
            return outcome;
        }
        (Ok(_), Some(_)) => format!(
            "{} may hold task text, paths, code and logs, with secrets masked; read it before sharing it",
            file.display()
        ),
    });
    outcome
}
