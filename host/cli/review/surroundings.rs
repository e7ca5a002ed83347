//! The files that a change is likely to touch and did not, at a cost that suits a review.

use std::collections::BTreeSet;

use bstr::ByteSlice;
use pcl_base::error::{IoContext, Result};
use pcl_base::project::Project;
use pcl_code::diff::Mode;
use pcl_code::index::listing::Listed;
use pcl_code::index::{Cache, MANIFEST};
use pcl_component::wit::review::ChangedFile;
use pcl_component::wit::review_page::{Surroundings, UntouchedFile};

use crate::code::impact::{Analysis, DiffChoice, Inputs};
use crate::command::Invocation;

/// Indexing this many files takes about as long as the rest of a review.
const FEW_FILES: usize = 100;
/// Namesakes are looked for for this many changed files.
const MOST_NAMES: usize = 200;

pub fn has_index(project: &Project) -> bool {
    // A `pcl.yaml` that the change broke is a finding, and must not stop the review.
    Cache::of(project).folder.join(MANIFEST).is_file() && project.config().is_ok()
}

/// Reads the index, and the diff from `base`, which `HEAD` must descend from.
pub fn read_inputs(invocation: &Invocation, project: &Project, base: &str) -> Result<Inputs> {
    let mode = Mode { base: Some(base.into()), include_untracked: true, ..Mode::default() };
    Inputs::read(invocation, project, DiffChoice::Git(&mode))
}

pub fn rank(invocation: &Invocation, inputs: Inputs) -> Result<Surroundings> {
    let analysis = Analysis::of(invocation, inputs, None)?;
    let untouched = analysis
        .likely_impacted()
        .map(|(path, reason)| UntouchedFile { path: path.into(), reason: reason.into() });
    Ok(Surroundings::Ranked(untouched.collect()))
}

/// Builds an index to throw away if the project is small or `has_time`, and goes by names if not.
pub fn without_index(
    invocation: &Invocation,
    project: &Project,
    base: &str,
    files: &[ChangedFile],
    listed: &[Listed],
    has_time: bool,
) -> Result<Surroundings> {
    if (has_time || listed.len() <= FEW_FILES) && project.config().is_ok() {
        let scratch = tempfile::tempdir().reading(&std::env::temp_dir())?;
        let stateless = Project { root: scratch.path().into(), tree: project.tree.clone() };
        return rank(invocation, read_inputs(invocation, &stateless, base)?);
    }
    Ok(Surroundings::Namesakes(namesakes(files, listed)))
}

fn namesakes(files: &[ChangedFile], listed: &[Listed]) -> Vec<String> {
    let changed: BTreeSet<&[u8]> = files.iter().map(|file| file.path.as_bytes()).collect();
    let stems = changed.iter().filter_map(|path| file_name(path).split_str(".").next());
    let stems: BTreeSet<&[u8]> = stems.filter(|stem| !stem.is_empty()).take(MOST_NAMES).collect();
    let finders: Vec<_> = stems.into_iter().map(bstr::Finder::new).collect();
    let mut found = Vec::new();
    for file in listed {
        let name = file_name(&file.path);
        if finders.iter().any(|stem| stem.find(name).is_some()) && !changed.contains(&file.path[..])
        {
            found.push(file.path.to_string());
        }
    }
    found
}

fn file_name(path: &[u8]) -> &[u8] {
    path.rsplit_str("/").next().unwrap_or(path)
}
