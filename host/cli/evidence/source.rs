//! A file offered as evidence: where it really is, and whether it may be recorded.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use pcl_base::error::{Error, Result};
use pcl_base::project::{Patterns, Project};
use serde_json::json;

use super::add::Add;

pub struct Source {
    /// With every link followed.
    pub real: PathBuf,
    /// Relative to the project, with `/`.
    pub path: String,
    pub size_bytes: u64,
    pub is_outside: bool,
    pub sensitive_pattern: Option<String>,
}

/// The files of `add` once each has passed the guards, and the warnings they earned.
pub fn admit(add: &Add, folder: &Path, project: &Project) -> Result<(Vec<Source>, Vec<String>)> {
    let config = project.config()?;
    let (sensitive, cap) = (config.sensitive_evidence()?, config.evidence.copy_max_member_bytes);
    let (mut sources, mut warnings, mut seen) = (vec![], vec![], BTreeMap::new());
    for given in &add.files {
        let source = Source::find(given, folder, &project.tree, &sensitive)?;
        let Source { path, size_bytes, .. } = &source;
        if let Some(first) = seen.insert(source.real.clone(), given) {
            return Err(refusal("evidence_add_duplicate_path", given, "is given twice")
                .hint("name each file once")
                .detail("first_path", first.to_string_lossy()));
        }
        if source.is_outside {
            if !config.evidence.allow_outside_root {
                return Err(refusal("evidence_add_outside_root", given, "is outside the project")
                    .hint("move it into the project, or set evidence.allow_outside_root"));
            }
            warnings.push(format!("{path} is outside the project"));
        }
        if add.copy && *size_bytes > cap {
            let what = format!("has {size_bytes} bytes, and a copy may have {cap}");
            return Err(refusal("evidence_copy_member_too_large", given, &what)
                .hint("record it without --copy, or raise evidence.copy_max_member_bytes")
                .detail("size_bytes", size_bytes)
                .detail("copy_max_member_bytes", cap));
        }
        if add.copy && *size_bytes > cap / 2 {
            warnings.push(format!("{path} is large: {size_bytes} bytes, of {cap} allowed"));
        }
        if let Some(pattern) = &source.sensitive_pattern {
            warnings.push(format!("{path} matches the sensitive pattern `{pattern}`"));
        }
        sources.push(source);
    }
    if !add.allow_sensitive_evidence {
        refuse_sensitive(&sources)?;
    }
    Ok((sources, warnings))
}

fn refuse_sensitive(sources: &[Source]) -> Result<()> {
    let matched = sources.iter().filter_map(|it| Some((&it.path, it.sensitive_pattern.as_ref()?)));
    let Some((path, pattern)) = matched.clone().next() else { return Ok(()) };
    let matches = matched.map(|(path, pattern)| json!({"path": path, "pattern": pattern}));
    let message = format!("{path} is named like a file of secrets (`{pattern}`)");
    Err(Error::usage("evidence_add_sensitive_path", message)
        .hint("if it holds none, pass --allow-sensitive-evidence")
        .detail("matches", matches.collect::<Vec<_>>())
        .detail("allow_flag", "--allow-sensitive-evidence")
        .detail("content_scanning", false))
}

impl Source {
    fn find(given: &Path, folder: &Path, tree: &Path, sensitive: &Patterns) -> Result<Self> {
        let named = folder.join(given);
        let real = dunce::canonicalize(&named).map_err(|cause| unreadable(given, cause))?;
        let metadata = fs::metadata(&real).map_err(|cause| unreadable(given, cause))?;
        if !metadata.is_file() {
            return Err(refusal("evidence_add_unreadable_file", given, "is not a regular file")
                .hint("pass each file with its own --file"));
        }
        File::open(&real).map_err(|cause| unreadable(given, cause))?;
        let path = relative(&real, tree);
        // A link must not hide a sensitive name, on either of its ends.
        let names = [&path, &relative(&named, tree)];
        let pattern = names.iter().find_map(|name| sensitive.covering(name));
        let text = path.to_str().ok_or_else(|| {
            refusal("evidence_add_unreadable_file", given, "has a name that is not UTF-8")
                .hint("rename it, since manifests are JSON")
        })?;
        Ok(Self {
            path: text.replace(std::path::MAIN_SEPARATOR, "/"),
            size_bytes: metadata.len(),
            is_outside: !real.starts_with(tree),
            sensitive_pattern: pattern.map(String::from),
            real,
        })
    }
}

/// The way from `folder` to `path`. Across Windows drives there is none, and `path` stays whole.
fn relative(path: &Path, folder: &Path) -> PathBuf {
    let mut ways = folder.ancestors().enumerate().filter_map(|(ups, ancestor)| {
        let down = path.strip_prefix(ancestor).ok()?;
        Some(std::iter::repeat_n(Path::new(".."), ups).chain([down]).collect())
    });
    ways.next().unwrap_or_else(|| path.into())
}

pub fn unreadable(path: &Path, cause: io::Error) -> Error {
    let error = match cause.kind() {
        io::ErrorKind::NotFound => refusal("evidence_add_missing_file", path, "does not exist"),
        _ => refusal("evidence_add_unreadable_file", path, &format!("cannot be read: {cause}")),
    };
    error.hint("check the path; it is relative to the folder you are in")
}

pub fn refusal(code: &'static str, path: &Path, what: &str) -> Error {
    Error::usage(code, format!("{} {what}", path.display())).detail("path", path.to_string_lossy())
}
