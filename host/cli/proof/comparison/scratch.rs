//! A copy of the worktree in a temporary folder, in which each changed file can be either version.
//!
//! It is a copy and not a checkout, so it has the submodules, large files and generated files that
//! the worktree has. It borrows the repository's objects and writes nothing there.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use bstr::ByteSlice;
use pcl_base::project::Project;
use pcl_base::{files, git, path_text};
use pcl_code::index::Cache;
use pcl_code::inline_tests;
use pcl_component::wit::comparison::{TrialKind, TrialPlan};
use rayon::prelude::*;
use tempfile::TempDir;

use super::Subject;
use super::copy::{self, Copier};
use crate::proof::packet::ChangeType;
use crate::proof::runner::Setting;
use crate::proof::{listing, tree, worktree};

/// No language that we know of accepts this.
const UNREADABLE_SOURCE: &str = ")] this file is unreadable on purpose [(\n";

pub struct Scratch {
    folder: TempDir,
    top: PathBuf,
    /// The project's folder in the copy.
    project: PathBuf,
    /// The same folder in a tree that holds only the base's version of each changed file.
    base_versions: PathBuf,
    /// The files that the last trial made unreadable.
    broken: Vec<String>,
}

impl Scratch {
    pub fn make(subject: &Subject) -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("pcl-base-").tempdir()?;
        let real_folder = dunce::canonicalize(folder.path())?;
        let (own_top, prefix) = (worktree::top(subject.project), worktree::prefix(subject.project));
        // Some builds go by the name of their folder.
        let top = real_folder.join("copy").join(own_top.file_name().unwrap_or("top".as_ref()));
        let within = |top: &Path| top.components().chain(prefix.components()).collect::<PathBuf>();
        let (project, base_versions) = (within(&top), within(&real_folder.join("base")));
        fs::create_dir_all(&project)?;
        fs::create_dir_all(&base_versions)?;
        let scratch = Self { folder, top, project, base_versions, broken: vec![] };

        // Ignored files come first, so that any build among them is older than its source.
        scratch.copy_ignored(subject)?;
        let copier = scratch.copier(subject.project);
        subject.tree.files().par_iter().try_for_each(|file| {
            let target = scratch.project.join(file.path.to_path_lossy());
            copier.file(&tree::locate(subject.project, &file.path), &target)
        })?;
        scratch.start_repository(subject)?;
        scratch.fetch_base_versions(subject, &real_folder.join("base"))?;
        Ok(scratch)
    }

    fn copier<'a>(&'a self, project: &'a Project) -> Copier<'a> {
        Copier { from: worktree::top(project), to: &self.top }
    }

    fn copy_ignored(&self, subject: &Subject) -> io::Result<()> {
        let ignored = listing::ignored(subject.guest, subject.project, subject.tree);
        let ignored = ignored.map_err(io::Error::other)?;
        let paths = ignored.iter().map(|path| {
            let path = path.to_path_lossy();
            (subject.project.tree.join(&path), self.project.join(&path))
        });
        self.copier(subject.project).ignored(paths);
        Ok(())
    }

    /// Builds and tests often ask git for the top folder or the commit.
    fn start_repository(&self, subject: &Subject) -> io::Result<()> {
        let asked = ["rev-parse", "--git-path", "objects", "--git-path", "shallow"];
        let printed = git::output(&subject.project.tree, asked).map_err(io::Error::other)?;
        let mut paths = printed.lines().map(|it| subject.project.tree.join(it.to_path_lossy()));
        let (objects, shallow) =
            (paths.next().unwrap_or_default(), paths.next().unwrap_or_default());

        let format = if subject.base.len() == 64 { "sha256" } else { "sha1" };
        self.git(&self.top, &["init", "--template=", &format!("--object-format={format}")], b"")?;
        let dot_git = self.top.join(".git");
        fs::write(dot_git.join("objects/info/alternates"), objects.as_os_str().as_encoded_bytes())?;
        if shallow.is_file() {
            fs::copy(shallow, dot_git.join("shallow"))?;
        }
        self.git(&self.top, &["update-ref", "--no-deref", "HEAD", subject.base], b"")?;
        self.git(&self.top, &["read-tree", subject.base], b"")
    }

    fn fetch_base_versions(&self, subject: &Subject, folder: &Path) -> io::Result<()> {
        let mut paths = Vec::new();
        for file in subject.changes {
            if matches!(file.change_type, ChangeType::Modified | ChangeType::Deleted) {
                paths.extend(file.path.bytes().chain([0]));
            }
        }
        let prefix = format!("--prefix={}/", folder.display());
        self.git(&self.project, &["checkout-index", &prefix, "-z", "--stdin"], &paths)
    }

    fn git(&self, folder: &Path, arguments: &[&str], input: &[u8]) -> io::Result<()> {
        let mut stdin = tempfile::tempfile_in(&self.folder)?;
        stdin.write_all(input)?;
        stdin.rewind()?;
        let mut command = git::command(folder);
        command.args(["-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"]);
        command.args(arguments).env_remove("GIT_INDEX_FILE").env("GIT_LFS_SKIP_SMUDGE", "1");
        let done = command.stdin(stdin).output()?;
        if done.status.success() {
            return Ok(());
        }
        Err(io::Error::other(done.stderr.lines().next().unwrap_or_default().to_str_lossy()))
    }

    /// Gives each changed file the version that the trial calls for.
    pub fn arrange(&mut self, subject: &Subject, plan: &TrialPlan) -> io::Result<()> {
        let (old, new) = (&self.base_versions, &subject.project.tree);
        let (code_from, tests_from) = match plan.kind {
            TrialKind::Base | TrialKind::BrokenSource => (old, old),
            TrialKind::NewTests => (old, new),
            TrialKind::OldTests => (new, old),
            TrialKind::Control => (new, new),
        };
        let copier = self.copier(subject.project);
        for path in &self.broken {
            copier.file(&new.join(path), &self.project.join(path))?;
        }
        // All go before any comes back, since a file may take the place of a folder.
        for file in subject.changes {
            self.remove(&file.path)?;
        }
        let test_files: BTreeSet<&String> = plan.test_files.iter().collect();
        for file in &subject.compared {
            let is_test = test_files.contains(&file.path);
            let source = if is_test { tests_from } else { code_from }.join(&file.path);
            let target = self.project.join(&file.path);
            if source.symlink_metadata().is_ok_and(|found| !found.is_dir()) {
                copier.file(&source, &target)?;
            }
            if file.inline_tests_changed && !is_test && code_from != tests_from && target.is_file()
            {
                let tests = fs::read(tests_from.join(&file.path)).unwrap_or_default();
                let code = inline_tests::split(&fs::read(&target)?).code;
                copy::remove(&target)?;
                fs::write(
                    &target,
                    [code, b"\n".into(), inline_tests::split(&tests).tests].concat(),
                )?;
            }
        }

        let is_plain_file = |path: &&String| {
            self.project.join(path).symlink_metadata().is_ok_and(|found| found.is_file())
        };
        let broken: Vec<String> =
            plan.files_to_break.iter().filter(is_plain_file).cloned().collect();
        for path in &broken {
            self.remove(path)?;
            fs::write(self.project.join(path), UNREADABLE_SOURCE)?;
        }
        self.broken = broken;
        Ok(())
    }

    /// Refuses to follow a link out of the copy.
    fn remove(&self, path: &str) -> io::Result<()> {
        let target = self.project.join(path);
        if !files::is_inside(&self.top, target.parent().unwrap_or(&target)) {
            return Err(io::Error::other(format!("{path} lies behind a link")));
        }
        copy::remove(&target)
    }

    /// The command, with any mention of the worktree's path leading here.
    pub fn redirect(&self, project: &Project, command: &str) -> String {
        let (mut command, copy) = (command.to_owned(), files::with_slashes(&self.top));
        for spelling in path_text::spellings(worktree::top(project)) {
            path_text::replace(&mut command, &spelling, &copy);
        }
        command
    }

    pub fn setting(&self, subject: &Subject, focus: Vec<String>, time_limit: Duration) -> Setting {
        // Dependencies are built once, and never in the user's own folder.
        let builds = if subject.may_cache {
            Cache::of(subject.project).folder.join("base-target")
        } else {
            self.folder.path().join("target")
        };
        let mut variables = vec![
            ("CARGO_TARGET_DIR", builds.into()),
            // Python would not notice a file of the same size that changed within the second.
            ("PYTHONDONTWRITEBYTECODE", "1".into()),
            // The virtual environment is the user's own.
            ("PIP_DRY_RUN", "1".into()),
            ("UV_NO_SYNC", "1".into()),
        ];
        let searched =
            [("NODE_PATH", vec![]), ("PATH", vec![]), ("PYTHONPATH", self.python_roots(subject))];
        for (name, more) in searched {
            variables.extend(self.search_path(subject.project, name, more).map(|it| (name, it)));
        }
        Setting {
            folder: self.project.clone(),
            modules: subject.tree.modules(),
            variables,
            focus,
            time_limit,
            scratch: Some(self.folder.path().into()),
        }
    }

    /// The folders in a variable, with those of the worktree replaced by their copies.
    fn search_path(&self, project: &Project, name: &str, more: Vec<PathBuf>) -> Option<OsString> {
        let mut folders = Vec::new();
        for folder in env::var_os(name).iter().flat_map(env::split_paths) {
            let copy = self.copier(project).counterpart(&folder);
            folders.push(copy.filter(|copy| copy.exists()).unwrap_or(folder));
        }
        folders.extend(more);
        env::join_paths(folders).ok().filter(|joined| !joined.is_empty())
    }

    /// The folders that the changed modules are imported from. On `PYTHONPATH`, they come before
    /// an editable install, which would lead back to the worktree.
    fn python_roots(&self, subject: &Subject) -> Vec<PathBuf> {
        let mut roots = BTreeSet::new();
        for file in subject.changes.iter().filter(|file| file.path.ends_with(".py")) {
            let is_package =
                |folder: &Path| self.project.join(folder).join("__init__.py").is_file();
            let folders = || Path::new(&file.path).ancestors().skip(1);
            let above_package = folders().filter(|it| is_package(it)).last().and_then(Path::parent);
            let by_layout =
                || folders().find(|it| it.ends_with("src") || it.as_os_str().is_empty());
            roots.extend(above_package.or_else(by_layout).map(|root| self.project.join(root)));
        }
        // A folder of tests could shadow a real module, and is never installed.
        roots
            .into_iter()
            .filter(|root| !root.ends_with("tests") && !root.ends_with("test"))
            .collect()
    }
}
