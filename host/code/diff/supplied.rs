//! A patch that the caller supplies, as it comes out of an editor, a terminal or another machine.

use std::fs::File;
use std::io;
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};

use bstr::{BString, ByteSlice};
use pcl_base::error::{Error, IoContext, Result};
use pcl_base::files::{self, Limit};
use pcl_base::git;
use pcl_base::project::Project;
use pcl_component::wit::receipts::{Attestation, DiffProvenance};

use super::{Diff, FileChange, distinct, patch, provenance};

impl Diff {
    /// Reads a patch from a file, or from stdin for `-`.
    pub fn provided(project: &Project, file: &Path, folder: &Path) -> Result<Self> {
        let is_stdin = file == Path::new("-");
        let bytes = if is_stdin {
            Limit::BULK.read(io::stdin())
        } else {
            File::open(folder.join(file)).and_then(|it| Limit::BULK.read_file(it))
        };
        let mut files = parse(&bytes.reading(file)?).ok_or_else(|| {
            Error::invalid_input("the input is not a diff: it names no changed file")
                .hint("pass the output of `git diff`, `diff -u` or `git diff --name-status`")
                .detail("diff_source", file.to_string_lossy())
        })?;
        let places = Places::of(project);
        for file in &mut files {
            places.relocate(file);
        }
        Ok(Self {
            files: distinct(files)?,
            source: "provided-diff".into(),
            base_ref: None,
            provenance: DiffProvenance {
                path: (!is_stdin).then(|| file.to_string_lossy().into()),
                note: Some("The caller supplied this diff; it may not match the work tree.".into()),
                ..provenance(if is_stdin { "stdin" } else { "file" }, Attestation::Unattested)
            },
            wants_untracked: false,
            lacks_contents: false,
        })
    }
}

/// The files that a saved patch changes; `None` if it is neither blank nor a patch.
pub fn parse(bytes: &[u8]) -> Option<Vec<FileChange>> {
    let text = anstream::adapter::strip_str(&files::decode(bytes)).to_string();
    // Editors add spaces at the ends of lines and change the line endings; neither is content.
    let lines = text.split(if text.contains('\n') { '\n' } else { '\r' });
    let files = patch::parse(lines.map(|line| line.trim_end().as_bytes()));
    (!files.is_empty() || text.trim().is_empty()).then_some(files)
}

/// The folders that a supplied patch's paths may be written from.
struct Places {
    tree: PathBuf,
    /// The project's folder as seen from the git root, as an absolute path, and as `./`.
    prefixes: [BString; 3],
}

impl Places {
    fn of(project: &Project) -> Self {
        let from_git_root =
            git::output(&project.tree, ["rev-parse", "--show-prefix"]).unwrap_or_default();
        let absolute = format!("{}/", files::with_slashes(&project.tree));
        Self {
            tree: project.tree.clone(),
            prefixes: [from_git_root.trim_ascii_end().into(), absolute.into(), "./".into()],
        }
    }

    fn relocate(&self, file: &mut FileChange) {
        file.path = self.relative(&file.path);
        file.old_path = file.old_path.as_ref().map(|path| self.relative(path));
        // Of `diff -u x.py /tmp/new.py`, the file meant is the one that the project has.
        if let Some(other) = file.other_name.take() {
            let other = self.relative(&other);
            if self.exists(&other) && !self.exists(&file.path) {
                file.path = other;
            }
        }
    }

    /// `path` without its prefix, unless the project has the file only under the longer name.
    fn relative(&self, path: &[u8]) -> BString {
        let path: &[u8] = &path.replace(MAIN_SEPARATOR_STR, "/");
        let mut prefixes = self.prefixes.iter().filter(|prefix| !prefix.is_empty());
        match prefixes.find_map(|prefix| path.strip_prefix(prefix.as_slice())) {
            Some(shorter) if self.exists(shorter) || !self.exists(path) => shorter.into(),
            _ => path.into(),
        }
    }

    fn exists(&self, path: &[u8]) -> bool {
        let path = path.to_path_lossy();
        !path.has_root() && self.tree.join(path).exists()
    }
}
