//! The files that `init` or `setup` would write. What people wrote in them is kept byte for byte.

use std::path::{Path, PathBuf};
use std::{fs, io};

use bstr::ByteSlice;
use pcl_base::error::{Error, IoContext, Result};
use pcl_base::files;
use schemars::JsonSchema;
use serde::Serialize;

const BLOCK_START: &str = "<!-- project-loop-harness:start -->";
const BLOCK_END: &str = "<!-- project-loop-harness:end -->";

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
        let planned = self.writes.iter().find(|write| write.0 == path);
        let old = match planned.map_or_else(|| fs::read(&path), |write| Ok(write.1.clone())) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => None,
            read => Some(read.reading(&path)?),
        };
        let new = edit(old.as_deref())?.filter(|new| Some(new) != old.as_ref());
        let action = match (&old, &new) {
            (_, None) => Action::Skip,
            (None, _) => Action::Create,
            _ => Action::Update,
        };
        self.steps.push(Step { action, path: name.into(), reason });
        self.writes.extend(new.map(|bytes| (path, bytes)));
        Ok(())
    }

    /// Plans to delete the file `name`, and the folders below `folder` that this leaves empty.
    pub fn remove(&mut self, folder: &Path, name: &str, reason: &'static str) {
        self.steps.push(Step { action: Action::Remove, path: name.into(), reason });
        self.removals.push((real_path(folder), real_path(&folder.join(name))));
    }

    pub fn apply(&self) -> Result<()> {
        for (folder, path) in &self.removals {
            fs::remove_file(path).writing(path)?;
            let parents = path.ancestors().skip(1);
            let mut below = parents.take_while(|it| it.starts_with(folder) && it != folder);
            let _ = below.try_for_each(fs::remove_dir);
        }
        self.writes.iter().try_for_each(|(path, bytes)| {
            let permissions = fs::metadata(path).map(|old| old.permissions());
            files::write_atomic(path, bytes)?;
            permissions.map_or(Ok(()), |kept| fs::set_permissions(path, kept)).writing(path)
        })
    }
}

/// Follows links, also one whose target is yet to be written.
fn real_path(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| match (fs::read_link(path), path.parent()) {
        (Ok(target), Some(folder)) => folder.join(target).components().collect(),
        _ => path.into(),
    })
}

/// Adds our block to an instruction file. A block that is there is rewritten only on `refresh`.
pub fn with_block(name: &str, old: &[u8], body: &str, refresh: bool) -> Result<Option<Vec<u8>>> {
    let block = format!("{BLOCK_START}\n{body}{BLOCK_END}");
    let Some(start) = old.find(spelled_like(old, BLOCK_START)) else {
        return Ok(Some(with_paragraph(old, &block)));
    };
    if !refresh {
        return Ok(None);
    }
    let end = spelled_like(old, BLOCK_END);
    let (_, after) = old[start..].split_once_str(&end).ok_or_else(|| {
        Error::invalid_input(format!("{name} opens the pcl block but never closes it"))
            .hint(format!("add the line `{BLOCK_END}` where the block ends"))
    })?;
    Ok(Some([&old[..start], &spelled_like(old, &block), after].concat()))
}

/// Adds the `wanted` lines that a file lacks, under a comment.
pub fn with_lines(old: &[u8], comment: &str, wanted: &[String]) -> Option<Vec<u8>> {
    let text = files::decode(old);
    let is_missing = |line: &&str| !text.lines().any(|present| present.trim() == *line);
    let missing: Vec<&str> = wanted.iter().map(String::as_str).filter(is_missing).collect();
    (!missing.is_empty())
        .then(|| with_paragraph(old, &format!("# {comment}\n{}", missing.join("\n"))))
}

fn with_paragraph(old: &[u8], paragraph: &str) -> Vec<u8> {
    let gap = match files::decode(old).chars().last() {
        None => "",
        Some('\n') => "\n",
        Some(_) => "\n\n",
    };
    [old, &spelled_like(old, &format!("{gap}{paragraph}\n"))].concat()
}

/// `text` with the line ends and the encoding of the file it goes into.
fn spelled_like(file: &[u8], text: &str) -> Vec<u8> {
    let line_end = if files::decode(file).contains("\r\n") { "\r\n" } else { "\n" };
    let text = text.replace('\n', line_end);
    match file {
        [0xFF, 0xFE, ..] => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        [0xFE, 0xFF, ..] => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => text.into_bytes(),
    }
}
