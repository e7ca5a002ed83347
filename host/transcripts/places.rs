//! Which of the files and folders that one transcript names belong to the project, and which of
//! those files are code.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use crate::words::Names;
use crate::workspace::{Workspace, comparable};

/// Files that no test, compiler or type checker reads.
static PROSE_EXTENSIONS: Names =
    Names::new("md mdx mdc markdown rst txt adoc asciidoc org rdoc textile");
static PROSE_NAMES: Names = Names::new(
    "readme license licence notice authors changelog changes contributing copying codeowners \
     .gitignore .gitattributes .mailmap .cursorrules",
);
/// How the names of text files start that a build does read.
const BUILD_TEXTS: &[&str] = &["requirements", "constraints", "cmakelists"];
/// What commands leave behind, and nobody means as a change.
static LITTER_EXTENSIONS: Names = Names::new("log out tmp bak orig pid diff patch");
static SOURCE_EXTENSIONS: Names = Names::new(
    "c cc cpp cs css dart ex exs go h hpp java js jsx kt lua mjs php py rb rs scala scss sh sql \
     svelte swift ts tsx vue zig",
);
/// A transcript that names more is not keeping worktrees.
const MOST_WORKTREES: usize = 256;

/// Prose sorts first, so the larger of two kinds is the one that needs a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FileKind {
    Prose,
    Code,
}

pub struct Places<'a> {
    pub workspace: &'a Workspace,
    /// The folder that the transcript started in, which may be a worktree that is gone by now.
    pub first_folder: PathBuf,
    /// The worktrees that it made or entered.
    worktrees: Vec<PathBuf>,
    written: FxHashSet<PathBuf>,
}

impl<'a> Places<'a> {
    pub fn new(workspace: &'a Workspace, first_folder: &Path) -> Self {
        let first_folder = comparable(first_folder);
        Self { workspace, first_folder, worktrees: Vec::new(), written: FxHashSet::default() }
    }

    pub fn add_worktree(&mut self, folder: &Path) {
        let folder = comparable(folder);
        if self.worktrees.len() < MOST_WORKTREES && !self.worktrees.contains(&folder) {
            self.worktrees.push(folder);
        }
    }

    pub fn holds(&self, path: &Path) -> bool {
        let path = comparable(path);
        path.starts_with(&self.first_folder)
            || self.worktrees.iter().any(|worktree| path.starts_with(worktree))
            || self.workspace.holds_file(&path)
    }

    /// Notes a write to `file`. `None` if that changes nothing of the project.
    pub fn write(&mut self, file: &Path) -> Option<FileKind> {
        let kind = kind_of(file).filter(|_| self.holds(file))?;
        self.written.insert(comparable(file));
        Some(kind)
    }

    /// Whether removing `file` changes the code. Clearing away one's own scratch file does not.
    pub fn removes_code(&self, file: &Path) -> bool {
        is_source(file) && self.holds(file) && !self.written.contains(&comparable(file))
    }
}

pub fn is_source(file: &Path) -> bool {
    file.extension().is_some_and(|extension| SOURCE_EXTENSIONS.has(&extension.to_string_lossy()))
}

fn kind_of(file: &Path) -> Option<FileKind> {
    let name = file.file_name()?.to_string_lossy().to_ascii_lowercase();
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let is_local_setting = name == ".env" || extension == "local";
    if is_local_setting
        || LITTER_EXTENSIONS.has(extension)
        || file.iter().any(|part| part == ".git")
    {
        return None;
    }
    let is_for_the_build = extension == "txt" && BUILD_TEXTS.iter().any(|it| name.starts_with(it));
    let is_prose = PROSE_NAMES.has(&name) || (PROSE_EXTENSIONS.has(extension) && !is_for_the_build);
    Some(if is_prose { FileKind::Prose } else { FileKind::Code })
}
