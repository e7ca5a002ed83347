//! Asks the guest to mask text that is about to be shown or stored. These calls are never
//! recorded: their input is the very thing that a recording must not hold.

use std::collections::HashMap;

use pcl_base::error::Result;
use serde_json::Value;

use crate::wit::secrets::{MaskingRequest, Passage};
use crate::{Guest, failed};

/// A text to mask in place, and the file that it is from.
type Target<'a> = (Option<String>, &'a mut String);

impl Guest {
    /// `text` with `[REDACTED_SECRET]` for every secret. Lines keep their numbers.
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
        let mut positions = HashMap::new();
        let mut position_of_target = Vec::new();
        for (path, text) in &targets {
            let position = positions.entry((path, text.as_str())).or_insert_with(|| {
                passages.push(Passage { path: path.clone(), text: text.to_string() });
                passages.len() - 1
            });
            position_of_target.push(*position);
        }

        let request = MaskingRequest { passages, environment: environment() };
        let answers = self.call_sandbox(&request).map_err(failed)?;
        for ((_, text), position) in targets.into_iter().zip(position_of_target) {
            if let Some(masked) = &answers[position] {
                text.clone_from(masked);
            }
        }
        Ok(())
    }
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
