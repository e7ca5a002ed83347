//! `pcl replay`. It needs no project, database or git.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use pcl_base::error::{Error, Exit, IoContext, Result};
use pcl_base::files::{self, Limit};
use pcl_base::json;
use pcl_component::{Guest, RecordedCall, Recording};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;
use walkdir::WalkDir;

use super::difference::{self, Difference, Kind};
use crate::command::{Invocation, Run};
use crate::output::{Page, Report};

/// Differences printed for one call; `--json` has them all.
const SHOWN: usize = 10;

#[derive(clap::Args)]
pub struct Replay {
    /// A recording, or a folder to search for `.json` recordings
    #[arg(value_name = "FILE|DIR")]
    pub path: PathBuf,
}

#[derive(Serialize, JsonSchema)]
pub struct Replayed {
    pub call_count: usize,
    pub differing_count: usize,
    pub calls: Vec<ReplayedCall>,
}

#[derive(Serialize, JsonSchema)]
pub struct ReplayedCall {
    /// Relative to the folder given, or the bare name of the file given.
    pub file: String,
    /// Its place in the file, from 0.
    pub index: usize,
    pub function: String,
    /// The whole answer now.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Value>")]
    pub output: Option<Box<RawValue>>,
    pub differences: Vec<Difference>,
}

impl Run for Replay {
    type Report = Replayed;

    fn run(self, invocation: &Invocation) -> Result<Replayed> {
        let given = invocation.folder.join(&self.path);
        let base = if given.is_dir() { &given } else { given.parent().unwrap_or(&given) };
        let mut calls = Vec::new();
        for path in recordings(&given)? {
            let file = files::with_slashes(path.strip_prefix(base).unwrap_or(&path));
            let text = files::read_text(&path, Limit::BULK)?;
            for (index, call) in parse(&text, &path)?.calls.into_iter().enumerate() {
                let mut replayed = ReplayedCall {
                    file: file.clone(),
                    index,
                    function: call.function.clone(),
                    output: None,
                    differences: Vec::new(),
                };
                match repeat(&invocation.guest, &call) {
                    Ok((output, differences)) => {
                        replayed.output = Some(output);
                        replayed.differences = differences;
                    }
                    Err(error) => {
                        replayed.differences.push(Difference::new("", Kind::Failed, error.message));
                    }
                }
                calls.push(replayed);
            }
        }
        if calls.is_empty() {
            let message = format!("{} holds no recorded calls", self.path.display());
            let hint = "record some with `pcl --record-calls FILE context pack --task T-0001`";
            return Err(Error::invalid_input(message).hint(hint));
        }
        let differing_count = calls.iter().filter(|call| !call.differences.is_empty()).count();
        Ok(Replayed { call_count: calls.len(), differing_count, calls })
    }
}

/// The file that was given, or the JSON files below the folder.
fn recordings(given: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in WalkDir::new(given).sort_by_file_name() {
        // Only a loop of links has no I/O error behind it, and links are not followed.
        let entry = entry.map_err(|it| it.into_io_error().unwrap_or(ErrorKind::Other.into()));
        let path = entry.reading(given)?.into_path();
        let is_json = path.extension().is_some_and(|it| it.eq_ignore_ascii_case("json"));
        if path.is_file() && (is_json || path == given) {
            paths.push(path);
        }
    }
    Ok(paths)
}

/// Each call stays text until its turn: parsed, it takes ten times the memory.
fn parse<'a>(text: &'a str, path: &Path) -> Result<Recording<&'a RawValue>> {
    let unusable = |cause: String| {
        Error::invalid_input(format!("{} is not a recording: {cause}", path.display()))
            .hint("recordings are written by --record-calls; see `pcl schema guest-calls/v1`")
            .detail("path", path.to_string_lossy())
    };
    let recording: Recording<_> =
        serde_json::from_str(text).map_err(|cause| unusable(cause.to_string()))?;
    if recording.contract_version != Recording::CONTRACT {
        return Err(unusable(format!("its contract is `{}`", recording.contract_version)));
    }
    Ok(recording)
}

/// The answer now, and how it differs from the recorded one.
fn repeat(
    guest: &Guest,
    call: &RecordedCall<&RawValue>,
) -> Result<(Box<RawValue>, Vec<Difference>)> {
    let function = pcl_component::functions()
        .find(|function| function.name == call.function)
        .ok_or_else(|| Error::invalid_input("the component has no such function"))?;
    let output = (function.call)(guest, call.input)?;
    let differences = match call.output {
        Some(expected) => difference::between(&serde_json::from_str(expected.get())?, &output),
        None => vec![],
    };
    Ok((RawValue::from_string(json::line(&output)?)?, differences))
}

impl Report for Replayed {
    fn render(&self, page: &mut Page) {
        for call in self.calls.iter().filter(|call| !call.differences.is_empty()) {
            page.heading(format!("{}, call {} ({})", call.file, call.index, call.function));
            for difference in call.differences.iter().take(SHOWN) {
                page.block(&format!("{}: {}", difference.path, difference.message));
            }
            if call.differences.len() > SHOWN {
                page.line(format!("and {} more", call.differences.len() - SHOWN));
            }
        }
        page.heading(format!(
            "Calls replayed: {}; differing: {}",
            self.call_count, self.differing_count
        ));
    }

    fn exit_status(&self) -> u8 {
        if self.differing_count == 0 { 0 } else { Exit::Failed as u8 }
    }
}
