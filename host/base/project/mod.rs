//! Finds the project around a folder, and knows where its files live.

use std::path::{Path, PathBuf};

use crate::error::{Error, Exit, Result};
use crate::files;

mod backup;
mod checkout;
mod checks;
mod config;
mod patterns;
mod recovery;
mod spelling;
pub mod yaml;

pub use backup::Backup;
use checkout::Checkout;
pub use config::{Config, RunConfig};
pub use patterns::Patterns;
pub use recovery::Recovery;

pub const STATE_FOLDER: &str = ".project-loop";
pub const CONFIG_FILE: &str = "pcl.yaml";
pub const SKILL_FILE: &str = ".agents/skills/project-control-loop/SKILL.md";
const DATABASE: &str = ".project-loop/project.db";
/// Workflows are written by people and shared through git. All else is local.
pub const STATE_IGNORE_RULES: &str = "/*\n!/workflows/\n";

#[derive(Clone, Debug)]
pub struct Project {
    /// Holds `.project-loop/`. Paths of artifacts are relative to it.
    pub root: PathBuf,
    /// Holds the code. In a linked worktree this is the worktree's counterpart of `root`.
    pub tree: PathBuf,
}

impl Project {
    /// The nearest project at or above `folder`, without leaving its repository.
    pub fn find(folder: &Path) -> Result<Self> {
        let checkout = Checkout::around(folder);
        for tree in folder.ancestors() {
            let own = Self { root: tree.into(), tree: tree.into() };
            let shared = Self::sharing(tree, checkout.as_ref());
            if own.root != shared.root && own.database().is_file() {
                return Ok(own);
            }
            let shared = shared.recovered();
            if shared.database().is_file() {
                return Ok(shared);
            }
            if checkout.as_ref().is_some_and(|checkout| checkout.top == tree) {
                break;
            }
        }
        Err(not_initialized(folder))
    }

    /// The project whose code is exactly `folder`, whether or not it exists yet.
    pub fn at(folder: &Path) -> Self {
        Self::sharing(folder, Checkout::around(folder).as_ref()).recovered()
    }

    /// The project around `folder`, or else the one that would cover its whole repository.
    pub fn find_or_place(folder: &Path) -> Self {
        let top = || Checkout::around(folder).map_or(folder.into(), |checkout| checkout.top);
        Self::find_or_configured(folder).unwrap_or_else(|| Self::at(&top()))
    }

    /// The project around `folder`, also in a fresh clone that has its `pcl.yaml` but no state.
    pub fn find_or_configured(folder: &Path) -> Option<Self> {
        Self::find(folder).ok().or_else(|| configured_tree(folder).map(Self::at))
    }

    fn sharing(tree: &Path, checkout: Option<&Checkout>) -> Self {
        let in_main = checkout.and_then(|checkout| {
            let below = tree.strip_prefix(&checkout.top).ok()?;
            Some(checkout.main.components().chain(below.components()).collect())
        });
        Self { root: in_main.unwrap_or_else(|| tree.into()), tree: tree.into() }
    }

    /// This project, after its state has been put back if git took it away.
    fn recovered(self) -> Self {
        match Backup::of(&self) {
            Some(backup) => backup.recover(),
            None => self,
        }
    }

    /// Makes a `.project-loop/` that git ignores, so that the repository stays clean.
    pub fn create_state_folder(&self) -> Result<()> {
        require_linked(&self.tree)?;
        ignore_in_git(&self.state(""), STATE_IGNORE_RULES)
    }

    /// Makes a folder inside `.project-loop/` for generated files, which git ignores. They may
    /// quote whatever people have typed into a task.
    pub fn create_output_folder(&self, name: &str) -> Result<PathBuf> {
        let folder = self.state(name);
        ignore_in_git(&folder, "*\n")?;
        Ok(folder)
    }

    /// A path inside `.project-loop/`.
    pub fn state(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root.join(STATE_FOLDER).join(name)
    }

    pub fn database(&self) -> PathBuf {
        self.root.join(DATABASE)
    }

    /// Whether git tracks the code.
    pub fn has_git(&self) -> bool {
        Checkout::around(&self.tree).is_some()
    }

    /// The worktree's own copy of a file, else the main checkout's.
    pub fn locate(&self, name: impl AsRef<Path>) -> Option<PathBuf> {
        let mut places = [&self.tree, &self.root].into_iter().map(|folder| folder.join(&name));
        places.find(|path| path.symlink_metadata().is_ok())
    }

    /// What `pcl.yaml` says, or the defaults where there is none.
    pub fn config(&self) -> Result<Config> {
        self.locate(CONFIG_FILE).map_or(Ok(Config::default()), |path| Config::read(&path))
    }
}

fn ignore_in_git(folder: &Path, rules: &str) -> Result<()> {
    let file = folder.join(".gitignore");
    if file.exists() {
        return Ok(());
    }
    files::write_atomic(&file, rules.as_bytes())
}

/// A worktree that has lost its main checkout cannot reach the shared state, and must not start
/// its own: `git worktree remove` would delete that.
fn require_linked(folder: &Path) -> Result<()> {
    let Some(checkout) = Checkout::around(folder).filter(|checkout| checkout.is_stranded) else {
        return Ok(());
    };
    let worktree = checkout.top.to_string_lossy();
    let message = format!("the main checkout of the worktree {worktree} has been moved or deleted");
    Err(Error::usage("worktree_link_broken", message)
        .hint("in the main checkout, run `git worktree repair` with the path of this worktree")
        .detail("worktree", worktree))
}

/// The nearest folder at or above `folder`, within its repository, that has a `pcl.yaml`.
pub fn configured_tree(folder: &Path) -> Option<&Path> {
    let top = Checkout::around(folder)?.top;
    let mut inside = folder.ancestors().take_while(|tree| tree.starts_with(&top));
    inside.find(|tree| tree.join(CONFIG_FILE).is_file())
}

pub fn not_initialized(folder: &Path) -> Error {
    if let Err(stranded) = require_linked(folder) {
        return stranded;
    }
    let message = format!("no pcl project at or above {}", folder.display());
    let hint = if configured_tree(folder).is_some() {
        "run `pcl sync` to get the tasks that others shared, or begin with `pcl start \"what to do\"`"
    } else {
        "run `pcl init`, or start with `pcl handoff --new \"what to do\"`"
    };
    Error::new(Exit::NotInitialized, "not_initialized", message)
        .hint(hint)
        .detail("root", folder.to_string_lossy())
}
