//! The files that `init` or `setup` would write. What people wrote in them is kept byte for byte.

use std::path::{Path, PathBuf};
use std::{fs, io};

use pcl_base::error::{IoContext, Result};
use pcl_base::files;
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Create,
    Update,
    Remove,
    Skip,
}

#[derive(Serialize, JsonSchema)]
pub struct Step {
    pub action: Action,
    pub path: String,
    pub reason: &'static str,
}

#[derive(Default)]
pub struct Plan {
    pub steps: Vec<Step>,
    /// New contents by real path, so that two names for one file get one edit.
    writes: Vec<(PathBuf, Vec<u8>)>,
    /// Each file to delete, after the folder that must stay.
    removals: Vec<(PathBuf, PathBuf)>,
}

impl Plan {
    /// Plans the file `name` in `folder`. `edit` gets its bytes, if it exists, and returns new ones.
    pub fn file(
        &mut self,
        folder: &Path,
        name: &str,
        reason: &'static str,
        edit: impl FnOnce(Option<&[u8]>) -> Result<Option<Vec<u8>>>,
    ) -> Result<()> {
        let path = real_path(&folder.join(name));
        let old = self.contents(&path)?;
        let new = edit(old.as_deref())?.filter(|new| Some(new) != old.as_ref());
        let action = match (&old, &new) {
            (_, None) => Action::Skip,
            (None, _) => Action::Create,
            _ => Action::Update,
        };
        self.steps.push(Step { action, path: name.into(), reason });
        if let Some(bytes) = new {
            self.writes.push((path, bytes));
        }
        Ok(())
    }

    /// What a file will hold after the writes planned so far, or `None` if it will not exist.
    fn contents(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        if let Some((_, bytes)) = self.writes.iter().rfind(|(planned, _)| planned == path) {
            return Ok(Some(bytes.clone()));
        }
        match fs::read(path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            read => read.reading(path).map(Some),
        }
    }

    /// Plans to delete the file `name`, and the folders below `folder` that this leaves empty.
    pub fn remove(&mut self, folder: &Path, name: &str, reason: &'static str) {
        self.steps.push(Step { action: Action::Remove, path: name.into(), reason });
        self.removals.push((real_path(folder), real_path(&folder.join(name))));
    }

    pub fn apply(&self) -> Result<()> {
        for (folder, path) in &self.removals {
            fs::remove_file(path).writing(path)?;
            for parent in path.ancestors().skip(1) {
                let is_below = parent.starts_with(folder) && parent != folder;
                // Removing a folder fails unless it is empty.
                if !is_below || fs::remove_dir(parent).is_err() {
                    break;
                }
            }
        }
        for (path, bytes) in &self.writes {
            let old = fs::metadata(path);
            files::write_atomic(path, bytes)?;
            if let Ok(old) = old {
                fs::set_permissions(path, old.permissions()).writing(path)?;
            }
        }
        Ok(())
    }
}

/// Follows links, also one whose target is yet to be written.
pub fn real_path(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| match (fs::read_link(path), path.parent()) {
        (Ok(target), Some(folder)) => folder.join(target).components().collect(),
        _ => path.into(),
    })
}

/// Adds the `wanted` lines that a file lacks, under a comment.
pub fn with_lines(old: &[u8], comment: &str, wanted: &[String]) -> Option<Vec<u8>> {
    let text = files::decode(old);
    let is_missing = |line: &&str| !text.lines().any(|present| present.trim() == *line);
    let missing: Vec<&str> = wanted.iter().map(String::as_str).filter(is_missing).collect();
    if missing.is_empty() {
        return None;
    }
    Some(with_paragraph(old, &format!("# {comment}\n{}", missing.join("\n"))))
}

pub fn with_paragraph(old: &[u8], paragraph: &str) -> Vec<u8> {
    let gap = match files::decode(old).chars().last() {
        None => "",
        Some('\n') => "\n",
        Some(_) => "\n\n",
    };
    [old, &spelled_like(old, &format!("{gap}{paragraph}\n"))].concat()
}

/// `text` with the line ends and the encoding of the file it goes into.
pub fn spelled_like(file: &[u8], text: &str) -> Vec<u8> {
    let line_end = if files::decode(file).contains("\r\n") { "\r\n" } else { "\n" };
    let text = text.replace('\n', line_end);
    match file {
        [0xFF, 0xFE, ..] => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        [0xFE, 0xFF, ..] => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => text.into_bytes(),
    }
}
