//! Moves one ref with the user's own `git`, so that their addresses, keys and helpers all apply.

use std::path::{Path, PathBuf};
use std::process::Output;
use std::sync::Arc;
use std::time::Duration;
use std::{fs, thread};

use pcl_base::error::{Error, Exit, Result};
use pcl_base::project::Project;
use pcl_base::{files, git};
use pcl_component::Guest;

use crate::proof::worktree;

/// No clone fetches it and no branch list shows it, unless asked to.
const SHARED_REF: &str = "refs/pcl/sync";
const NAME_DIGEST_CHARS: usize = 16;
/// Git holds the lock on a ref for a moment. One that outlasts this was left by a kill.
const STALE_LOCK: Duration = Duration::from_secs(2);
const MOST_LINES_OF_A_CAUSE: usize = 4;

/// Each overrides a setting that would make git touch more than the one ref, or fetch less of it.
const FETCH_OPTIONS: [&str; 8] = [
    "--quiet",
    "--refmap=",
    "--no-tags",
    "--no-prune",
    "--no-filter",
    "--no-write-fetch-head",
    "--no-recurse-submodules",
    "--no-auto-gc",
];
/// A pre-push hook is there to test code, and this pushes none.
const PUSH_OPTIONS: [&str; 5] =
    ["--quiet", "--porcelain", "--no-verify", "--no-follow-tags", "--recurse-submodules=no"];

/// How git says that another push came first, or is under way.
const SIGNS_OF_CONTENTION: [&str; 6] = [
    "fetch first",
    "non-fast-forward",
    "cannot lock ref",
    "failed to update ref",
    "incorrect old value",
    "already exists",
];

pub struct Remote {
    guest: Arc<Guest>,
    folder: PathBuf,
    name: String,
    shared_ref: String,
    /// Its name without any password.
    pub label: String,
    /// Stands for it in the database and in the name of a ref.
    pub key: String,
}

pub struct Refusal {
    pub cause: String,
    pub is_contention: bool,
}

pub fn require_repository(folder: &Path) -> Result<()> {
    if Project::find_or_place(folder).has_git() {
        return Ok(());
    }
    Err(Error::invalid_input("this folder is not in a git repository, which sync needs")
        .hint("run it in a clone, or pass `--root DIR`"))
}

impl Remote {
    pub fn named(guest: &Arc<Guest>, project: &Project, name: &str) -> Result<Self> {
        if name.trim().is_empty() || name.starts_with('-') {
            return Err(Error::invalid_input(format!("`{name}` is not a remote"))
                .hint("`git remote` lists them"));
        }
        let digest = |text: &str| files::sha256(text.as_bytes())[..NAME_DIGEST_CHARS].to_owned();
        // Each project of a repository has a ref of its own.
        let prefix = files::with_slashes(worktree::prefix(project));
        let shared_ref = match prefix.as_str() {
            "" => SHARED_REF.to_owned(),
            prefix => format!("{SHARED_REF}-{}", digest(prefix)),
        };
        Ok(Self {
            guest: Arc::clone(guest),
            folder: project.tree.clone(),
            name: name.into(),
            label: if name.contains('@') { guest.mask(name)? } else { name.into() },
            key: digest(&format!("{name} {shared_ref}")),
            shared_ref,
        })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Returns the local ref that holds what the remote has, or `None` if it has nothing yet.
    pub fn fetch(&self) -> Result<Option<String>> {
        let local_ref = format!("refs/pcl/remotes/{}", self.key);
        let refspec = format!("+{}:{local_ref}", self.shared_ref);
        let mut done = self.git("fetch", &FETCH_OPTIONS, &refspec)?;
        if !done.status.success() && self.remove_stale_lock(&local_ref) {
            done = self.git("fetch", &FETCH_OPTIONS, &refspec)?;
        }
        if done.status.success() {
            return Ok(Some(local_ref));
        }
        if String::from_utf8_lossy(&done.stderr).to_lowercase().contains("couldn't find remote ref")
        {
            return Ok(None);
        }
        let message = format!("cannot fetch from {}: {}", self.label, self.cause(&done));
        Err(Error::new(Exit::Failed, "sync_fetch_failed", message)
            .hint("check the connection and `git remote -v`, then run the command again"))
    }

    /// Never forced: the remote takes `commit` only if that has all of the remote's own history.
    pub fn push(&self, commit: &str) -> Result<(), Refusal> {
        let pushed = self.git("push", &PUSH_OPTIONS, &format!("{commit}:{}", self.shared_ref));
        let done =
            pushed.map_err(|error| Refusal { cause: error.message, is_contention: false })?;
        if done.status.success() {
            return Ok(());
        }
        let cause = self.cause(&done);
        let is_contention = SIGNS_OF_CONTENTION.iter().any(|sign| cause.contains(sign));
        Err(Refusal { cause, is_contention })
    }

    fn git(&self, verb: &str, options: &[&str], refspec: &str) -> Result<Output> {
        let mut command = git::command(&self.folder);
        command.arg(verb).args(options).args(["--", &self.name, refspec]);
        command.output().map_err(git::cannot_run)
    }

    /// Only a sync writes this ref, and no other sync is running.
    fn remove_stale_lock(&self, local_ref: &str) -> bool {
        let asked = ["rev-parse", "--git-path", &format!("{local_ref}.lock")];
        let printed = git::answer(&self.folder, &asked).unwrap_or_default();
        let lock = self.folder.join(printed);
        if !lock.is_file() {
            return false;
        }
        let age =
            fs::metadata(&lock).and_then(|it| it.modified()).ok().and_then(|it| it.elapsed().ok());
        thread::sleep(STALE_LOCK.saturating_sub(age.unwrap_or_default()));
        let _ = fs::remove_file(lock);
        true
    }

    /// What git and the server said, without advice that is meant for branches.
    fn cause(&self, done: &Output) -> String {
        let (out, errors) =
            (String::from_utf8_lossy(&done.stdout), String::from_utf8_lossy(&done.stderr));
        let mut lines = Vec::new();
        for line in out.lines().filter(|line| line.starts_with('!')) {
            lines.extend(line.rsplit('\t').next());
        }
        for line in errors.lines().map(str::trim).take_while(|line| !line.is_empty()) {
            if !line.starts_with("hint:") && !line.starts_with("error: failed to push some refs") {
                lines.push(line);
            }
        }
        lines.truncate(MOST_LINES_OF_A_CAUSE);
        self.guest.mask(&lines.join("; ")).unwrap_or_default()
    }
}
