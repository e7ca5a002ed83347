//! Asks the guest to mask text that is about to be shown or stored. These calls are never
//! recorded: their input is the very thing that a recording must not hold.

use std::thread;

use pcl_base::error::Result;
use pcl_base::threads::wait_for;
use rustc_hash::FxHashMap;
use serde_json::Value;

use crate::wit::secrets::{MaskingRequest, Passage};
use crate::{Guest, failed};

/// What stands for a secret in masked text, as `wit/secrets.wit` promises.
pub const MASK: &str = "[REDACTED_SECRET]";

/// Scanning this much takes about ten times as long as starting another instance.
const BYTES_PER_THREAD: usize = 256 << 10;
/// Each instance reserves 1 GiB of addresses, and `pcl` must work under a limit of 4 GiB.
const MOST_THREADS: usize = 2;

/// A text to mask in place, and the file that it is from.
type Target<'a> = (Option<String>, &'a mut String);

impl Guest {
    /// `text` with [`MASK`] for every secret. Lines keep their numbers.
    pub fn mask(&self, text: &str) -> Result<String> {
        let mut text = text.to_owned();
        self.mask_all(vec![&mut text])?;
        Ok(text)
    }

    /// Masks messages, commands or logs in place, in one call.
    pub fn mask_all(&self, texts: Vec<&mut String>) -> Result<()> {
        self.mask_targets(texts.into_iter().map(|text| (None, text)).collect())
    }

    /// Masks text from files in place, each by the rules for its path.
    pub fn mask_files(&self, files: Vec<(&str, &mut String)>) -> Result<()> {
        self.mask_targets(files.into_iter().map(|(path, text)| (Some(path.into()), text)).collect())
    }

    /// Masks every string in `value`. A file's text is read by the rules for the nearest `path`.
    pub fn mask_json(&self, value: &mut Value) -> Result<()> {
        let mut targets = Vec::new();
        collect_strings(value, None, &mut targets);
        self.mask_targets(targets)
    }

    fn mask_targets(&self, targets: Vec<Target>) -> Result<()> {
        if targets.is_empty() {
            return Ok(());
        }
        // Records repeat their states, times and ids, so each different text crosses once.
        let mut passages = Vec::new();
        let mut positions = FxHashMap::default();
        let mut position_of_target = Vec::new();
        for (path, text) in &targets {
            let position = positions.entry((path, text.as_str())).or_insert_with(|| {
                passages.push(Passage { path: path.clone(), text: text.to_string() });
                passages.len() - 1
            });
            position_of_target.push(*position);
        }

        let answers = self.mask_passages(passages)?;
        for ((_, text), position) in targets.into_iter().zip(position_of_target) {
            if let Some(masked) = &answers[position] {
                text.clone_from(masked);
            }
        }
        Ok(())
    }

    /// Much text is first scanned in parts, side by side. Most holds no secret. Where some does,
    /// all of it is masked as one batch, since a secret named in one text may stand bare in another.
    fn mask_passages(&self, mut passages: Vec<Passage>) -> Result<Vec<Option<String>>> {
        let count = passages.len();
        let bytes: usize = passages.iter().map(|passage| passage.text.len()).sum();
        if bytes >= 2 * BYTES_PER_THREAD {
            let parts = split(passages, bytes);
            if !self.finds_secret_in(&parts)? {
                return Ok(vec![None; count]);
            }
            passages = parts.into_iter().flat_map(|part| part.passages).collect();
        }
        self.call_sandbox(&MaskingRequest { passages, environment: environment() }).map_err(failed)
    }

    fn finds_secret_in(&self, parts: &[MaskingRequest]) -> Result<bool> {
        let scan = |guest: &Guest, part| -> Result<bool> {
            Ok(guest
                .call_sandbox::<MaskingRequest>(part)
                .map_err(failed)?
                .iter()
                .any(Option::is_some))
        };
        thread::scope(|threads| {
            let mut others = Vec::new();
            for part in &parts[1..] {
                others.push(threads.spawn(move || scan(&Guest::default(), part)));
            }
            let mut has_secret = scan(self, &parts[0])?;
            for other in others {
                has_secret |= wait_for(other)?;
            }
            Ok(has_secret)
        })
    }
}

/// Parts of about equal size, in order, at most one for each core. `bytes` is their whole size.
fn split(passages: Vec<Passage>, bytes: usize) -> Vec<MaskingRequest> {
    let cores = thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    let bytes_per_part = bytes.div_ceil(cores).max(BYTES_PER_THREAD);
    let (mut parts, mut bytes_before) = (Vec::new(), 0);
    for passage in passages {
        if bytes_before >= parts.len() * bytes_per_part {
            parts.push(MaskingRequest { passages: vec![], environment: environment() });
        }
        bytes_before += passage.text.len();
        let last = parts.len() - 1;
        parts[last].passages.push(passage);
    }
    parts
}

/// This process's variables. The guest decides which of them are secret.
pub fn environment() -> Vec<(String, String)> {
    let text = |it: std::ffi::OsString| it.to_string_lossy().into_owned();
    std::env::vars_os().map(|(name, value)| (text(name), text(value))).collect()
}

fn collect_strings<'a>(value: &'a mut Value, file: Option<&str>, targets: &mut Vec<Target<'a>>) {
    match value {
        Value::String(text) => targets.push((file.map(String::from), text)),
        Value::Array(items) => {
            for item in items {
                collect_strings(item, file.filter(|_| !item.is_string()), targets);
            }
        }
        Value::Object(fields) => {
            let path = fields.get("path").and_then(Value::as_str).or(file).map(String::from);
            for (key, field) in fields {
                // Beside a path, a reason or a name is one line, and is not from the file.
                let is_message =
                    key != "text" && field.as_str().is_some_and(|it| !it.contains('\n'));
                collect_strings(field, path.as_deref().filter(|_| !is_message), targets);
            }
        }
        _ => {}
    }
}
