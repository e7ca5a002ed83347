//! The contents of a working tree at one moment.
//!
//! Files are read, not taken from git's index: a restored timestamp or `assume-unchanged` then
//! hides nothing, and committing what was checked does not change its digest.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use bstr::{BString, ByteSlice};
use pcl_base::error::Result;
use pcl_base::project::{Project, STATE_FOLDER};
use pcl_base::{files, git};
use pcl_code::index::listing;
use pcl_component::wit::proof::DisturbedFile;
use rayon::prelude::*;
use sha2::{Digest, Sha256};

use super::packet::{ChangeType, ChangedFile};

pub struct Tree {
    files: BTreeMap<BString, File>,
}

struct File {
    digest: String,
    is_tracked: bool,
}

impl Tree {
    pub fn read(project: &Project) -> Result<Self> {
        let listed = listing::list(project)?.into_par_iter().filter(|it| !is_state(&it.path));
        let files = listed.filter_map(|it| {
            let digest = digest_of(&project.tree.join(it.path.to_path_lossy()))?;
            Some((it.path, File { digest, is_tracked: !it.is_untracked }))
        });
        Ok(Self { files: files.collect() })
    }

    /// One digest for the whole. A by-product counts only once it is both tracked and changed.
    pub fn sha256(&self, byproducts: &BTreeMap<String, String>) -> String {
        let mut hasher = Sha256::new();
        for (path, file) in self.without(byproducts) {
            [path, &b"\0"[..], file.digest.as_bytes(), b"\n"]
                .iter()
                .for_each(|it| hasher.update(it));
        }
        hex::encode(hasher.finalize())
    }

    /// Each of these files with its digest.
    pub fn digests(&self, paths: &[String]) -> BTreeMap<String, String> {
        let wanted: BTreeSet<&str> = paths.iter().map(String::as_str).collect();
        let found = self.files.iter().filter(|(path, _)| wanted.contains(&*path.to_str_lossy()));
        found.map(|(path, file)| (path.to_string(), file.digest.clone())).collect()
    }

    /// The files that differ in a later tree.
    pub fn disturbed_in(&self, later: &Self) -> Vec<DisturbedFile> {
        let paths: BTreeSet<&BString> = self.files.keys().chain(later.files.keys()).collect();
        let differing = paths.into_iter().filter_map(|path| {
            let both = [self.files.get(path), later.files.get(path)];
            let [before, after] = both.map(|file| file.map(|it| &it.digest));
            (before != after).then(|| DisturbedFile {
                path: path.to_string(),
                tracked: both.iter().flatten().any(|file| file.is_tracked),
                existed: before.is_some(),
            })
        });
        differing.collect()
    }

    /// The files that differ from the commit `base`; without one, all of them.
    pub fn changes(
        &self,
        project: &Project,
        base: Option<&str>,
        byproducts: &BTreeMap<String, String>,
    ) -> Result<Vec<ChangedFile>> {
        let diff =
            ["diff", "-z", "--name-status", "--no-renames", "--relative", "--end-of-options"];
        let ask = |base| git::output(&project.tree, diff.into_iter().chain([base, "--"]));
        let printed = base.map(ask).transpose()?.unwrap_or_default();
        let fields: Vec<&[u8]> = printed.split_str("\0").collect();
        let mut changed: BTreeMap<&[u8], ChangeType> = BTreeMap::new();
        for [status, path] in fields.as_chunks().0.iter().filter(|[_, path]| !is_state(path)) {
            let change_type = match *status {
                b"A" => ChangeType::Added,
                b"D" => ChangeType::Deleted,
                _ => ChangeType::Modified,
            };
            changed.insert(path, change_type);
        }
        for (path, file) in self.without(byproducts) {
            if !file.is_tracked {
                changed.insert(path, ChangeType::Untracked);
            } else if base.is_none() {
                changed.insert(path, ChangeType::Added);
            }
        }
        // The digest of a short secret could be guessed back.
        let sensitive = project.config()?.sensitive_code()?;
        let may_show = |path: &&[u8]| sensitive.covering(&path.to_path_lossy()).is_none();
        let describe = |(path, change_type): (&[u8], _)| ChangedFile {
            path: path.as_bstr().to_string(),
            change_type,
            digest: self
                .files
                .get(path.as_bstr())
                .filter(|_| may_show(&path))
                .map(|file| file.digest.clone()),
        };
        Ok(changed.into_iter().map(describe).collect())
    }

    fn without<'a>(
        &'a self,
        byproducts: &'a BTreeMap<String, String>,
    ) -> impl Iterator<Item = (&'a [u8], &'a File)> {
        self.files.iter().map(|(path, file)| (path.as_slice(), file)).filter(|(path, file)| {
            let made = byproducts.get(&*path.to_str_lossy());
            made.is_none_or(|made| file.is_tracked && *made != file.digest)
        })
    }
}

/// Reports and the dashboard may be committed, but writing them changes no code.
fn is_state(path: &[u8]) -> bool {
    path.split_str("/").any(|step| step == STATE_FOLDER.as_bytes())
}

/// `None` where there is no file, so a deletion counts the same before and after its commit.
fn digest_of(path: &Path) -> Option<String> {
    let metadata = fs::symlink_metadata(path).ok()?;
    if metadata.is_symlink() {
        let target = fs::read_link(path).ok()?.into_os_string();
        return Some(files::sha256(target.as_encoded_bytes()) + "+link");
    }
    let contents = metadata.is_file().then(|| files::sha256_file(path))?;
    Some(contents.unwrap_or("unreadable".into()) + if is_executable(&metadata) { "+x" } else { "" })
}

#[cfg(unix)]
fn is_executable(metadata: &fs::Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0
}

#[cfg(not(unix))]
fn is_executable(_: &fs::Metadata) -> bool {
    false
}
