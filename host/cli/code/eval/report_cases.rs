//! Bug reports with known fixes, and what a ranking and a pack are scored against.

use std::collections::BTreeMap;
use std::path::Path;

use pcl_base::error::{Error, Result};
use pcl_base::files::{self, Limit};
use pcl_component::Guest;
use pcl_component::wit::impact::ClassifyRequest;
use serde::Deserialize;

use super::commits::is_code;

#[derive(Deserialize)]
pub struct Case {
    pub id: String,
    /// Its clone's path below the folder of repositories.
    #[serde(default)]
    pub repo: String,
    pub base_commit: String,
    pub text: String,
    /// For each file that the fix changed, the first and last old line of each edit. A file
    /// whose lines are not known has none.
    gold: BTreeMap<String, Vec<(u32, u32)>>,
}

/// For each file of a fix, the lines that a reader must see for each edit.
pub type Edits = BTreeMap<String, Vec<Vec<u32>>>;

/// The cases of a file of JSON lines, with those of each repository together.
pub fn read(path: &Path) -> Result<Vec<Case>> {
    let refuse = |message: String| {
        Error::invalid_input(format!("{}: {message}", path.display()))
            .hint("give one JSON object a line, with id, repo, base_commit, text and gold")
    };
    let mut cases = Vec::new();
    for (number, line) in (1..).zip(files::read_text(path, Limit::DOCUMENT)?.lines()) {
        if line.trim().is_empty() {
            continue;
        }
        let case: Case = serde_json::from_str(line)
            .map_err(|cause| refuse(format!("line {number} is no case: {cause}")))?;
        if case.gold.is_empty() || case.base_commit.starts_with('-') {
            return Err(refuse(format!("line {number} has no file in gold, or no commit")));
        }
        cases.push(case);
    }
    if cases.is_empty() {
        return Err(refuse("there is no case".into()));
    }
    cases.sort_by(|a, b| a.repo.cmp(&b.repo));
    Ok(cases)
}

impl Case {
    /// The fix's edits to source, if it has any: a changelog or a test is not where the bug is.
    pub fn edits(&self, tree: &Path, guest: &Guest) -> Result<Edits> {
        let request = ClassifyRequest { paths: self.gold.keys().cloned().collect() };
        let classes = guest.call(&request)?;
        let mut files: Vec<_> = self.gold.iter().zip(classes).collect();
        if files.iter().any(|((path, _), class)| is_code(path) && !class.is_test) {
            files.retain(|((path, _), class)| is_code(path) && !class.is_test);
        }
        let mut edits = Edits::new();
        for ((path, spans), _) in files {
            let text = files::read_text(&tree.join(path), Limit::DOCUMENT).unwrap_or_default();
            let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
            let filled: Vec<u32> = lines.map(|(number, _)| number).collect();
            edits.insert(path.clone(), spans.iter().map(|&span| needed(&filled, span)).collect());
        }
        Ok(edits)
    }
}

/// Blank lines need no quoting. An edit that has no others is placed by the line above it.
fn needed(filled: &[u32], (first, last): (u32, u32)) -> Vec<u32> {
    let start = filled.partition_point(|&line| line < first);
    let end = filled.partition_point(|&line| line <= last);
    if start < end {
        return filled[start..end].to_vec();
    }
    vec![filled[..start].last().copied().unwrap_or(first)]
}
