//! Finds the project around a folder, and knows where its files live.

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::{Error, Exit, Result};

mod config;
mod patterns;
mod spelling;
pub mod yaml;

pub use config::Config;
pub use patterns::Patterns;

pub const STATE_FOLDER: &str = ".project-loop";
pub const CONFIG_FILE: &str = "pcl.yaml";
pub const SKILL_FILE: &str = ".agents/skills/project-control-loop/SKILL.md";
const DATABASE: &str = ".project-loop/project.db";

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
            if let Some(found) = [own, shared].into_iter().find(|it| it.database().is_file()) {
                return Ok(found);
            }
            if checkout.as_ref().is_some_and(|checkout| checkout.top == tree) {
                break;
            }
        }
        Err(not_initialized(folder))
    }

    /// The project whose code is exactly `folder`, whether or not it exists yet.
    pub fn at(folder: &Path) -> Self {
        Self::sharing(folder, Checkout::around(folder).as_ref())
    }

    /// The project around `folder`, or else the one that would cover its whole repository.
    pub fn find_or_place(folder: &Path) -> Self {
        let top = || Checkout::around(folder).map_or(folder.into(), |checkout| checkout.top);
        Self::find_or_configured(folder).unwrap_or_else(|| Self::at(&top()))
    }

    /// The project around `folder`, also in a fresh clone that has its `pcl.yaml` but no state.
    pub fn find_or_configured(folder: &Path) -> Option<Self> {
        Self::find(folder).ok().or_else(|| {
            let top = Checkout::around(folder)?.top;
            let mut inside = folder.ancestors().take_while(|tree| tree.starts_with(&top));
            inside.find(|tree| tree.join(CONFIG_FILE).is_file()).map(Self::at)
        })
    }

    fn sharing(tree: &Path, checkout: Option<&Checkout>) -> Self {
        let in_main = checkout.and_then(|checkout| {
            let below = tree.strip_prefix(&checkout.top).ok()?;
            Some(checkout.main.components().chain(below.components()).collect())
        });
        Self { root: in_main.unwrap_or_else(|| tree.into()), tree: tree.into() }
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

pub fn not_initialized(folder: &Path) -> Error {
    let message = format!("no pcl project at or above {}", folder.display());
    Error::new(Exit::NotInitialized, "not_initialized", message)
        .hint("run `pcl init`, or start with `pcl handoff --new \"what to do\"`")
        .detail("root", folder.to_string_lossy())
}

/// A git working tree, read from the files that gitrepository-layout(5) describes so that
/// commands which need no git never start it.
struct Checkout {
    top: PathBuf,
    /// The main working tree; for the worktrees of a bare repository, the repository itself.
    main: PathBuf,
}

impl Checkout {
    fn around(folder: &Path) -> Option<Self> {
        let mut submodule = None;
        for top in folder.ancestors() {
            let dot_git = top.join(".git");
            let plain = || Self { top: top.into(), main: top.into() };
            match fs::metadata(&dot_git) {
                Err(_) => {}
                Ok(found) if found.is_dir() => return Some(plain()),
                Ok(_) => match main_checkout(top) {
                    Some(main) => return Some(Self { top: top.into(), main }),
                    // A submodule belongs to the repository around it.
                    None => submodule = submodule.or(Some(plain())),
                },
            }
        }
        submodule
    }
}

fn main_checkout(worktree: &Path) -> Option<PathBuf> {
    let link = fs::read_to_string(worktree.join(".git")).ok()?;
    let private = worktree.join(link.strip_prefix("gitdir:")?.trim());
    let common = fs::read_to_string(private.join("commondir")).ok()?;
    let common = dunce::canonicalize(private.join(common.trim())).ok()?;
    Some(if common.ends_with(".git") { common.parent()?.into() } else { common })
}
