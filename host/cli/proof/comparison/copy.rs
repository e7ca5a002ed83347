//! Copies files into a scratch folder, so that nothing run there can change the originals.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::proof::listing::DEPENDENCY_FOLDERS;

/// How much of what git ignores is copied. Tests that need the rest fail the control run.
const MOST_IGNORED_BYTES: u64 = 256 << 20;
/// Each file counts as at least this, which bounds their number too.
const FILE_BYTES: u64 = 16 << 10;

/// From the top of the worktree to the top of its copy.
pub struct Copier<'a> {
    pub from: &'a Path,
    pub to: &'a Path,
}

impl Copier<'_> {
    /// The place in the copy of an absolute path that leads into the worktree, if only by a link.
    pub fn counterpart(&self, path: &Path) -> Option<PathBuf> {
        if path.is_relative() {
            return None;
        }
        let in_copy = |path: &Path| path.strip_prefix(self.from).ok().map(|it| self.to.join(it));
        in_copy(path).or_else(|| in_copy(&dunce::canonicalize(path).ok()?))
    }

    /// Replaces `target`. Its modified time is now, so that build tools notice it.
    pub fn file(&self, source: &Path, target: &Path) -> io::Result<()> {
        make_room(target)?;
        if source.is_symlink() {
            let points_to = fs::read_link(source)?;
            return link(&self.counterpart(&points_to).unwrap_or(points_to), target);
        }
        let (mut source, mut target) = (File::open(source)?, File::create_new(target)?);
        io::copy(&mut source, &mut target)?;
        target.set_permissions(source.metadata()?.permissions())
    }

    /// Brings over ignored files and folders, such as `.env` and generated code, as far as they
    /// fit. Installed packages are linked instead.
    pub fn ignored(&self, paths: impl Iterator<Item = (impl AsRef<Path>, impl AsRef<Path>)>) {
        let mut pending: Vec<_> = paths
            .map(|(source, target)| (source.as_ref().to_owned(), target.as_ref().to_owned()))
            .collect();
        let mut room = MOST_IGNORED_BYTES;
        // Level by level, so that one large folder cannot crowd out the files beside it.
        while !pending.is_empty() {
            for (source, target) in std::mem::take(&mut pending) {
                let Ok(metadata) = source.symlink_metadata() else { continue };
                let cost = metadata.len().max(FILE_BYTES);
                if source.ends_with("node_modules") && source.is_dir() {
                    let _ = self.node_modules(&source, &target);
                } else if is_installed(&source) && !target.exists() {
                    let _ = make_room(&target).and_then(|()| link(&source, &target));
                } else if cost > room || source.join(".git").exists() {
                    continue;
                } else if metadata.is_dir() {
                    room -= cost;
                    let _ = fs::create_dir_all(&target);
                    for entry in fs::read_dir(&source).into_iter().flatten().flatten() {
                        pending.push((entry.path(), target.join(entry.file_name())));
                    }
                } else if (metadata.is_file() || metadata.is_symlink()) && !target.exists() {
                    room -= cost;
                    let _ = self.file(&source, &target);
                }
            }
        }
    }

    /// Links each package by itself. A workspace's own packages are links already, and must lead
    /// to the copy's source.
    fn node_modules(&self, source: &Path, target: &Path) -> io::Result<()> {
        fs::create_dir_all(target)?;
        for entry in fs::read_dir(source)? {
            let entry = entry?;
            let (name, kind) = (entry.file_name(), entry.file_type()?);
            let (source, target) = (entry.path(), target.join(&name));
            let name = name.to_string_lossy();
            if name.starts_with(".cache") || name.starts_with(".vite") {
                continue;
            } else if name.starts_with('@') && kind.is_dir() {
                self.node_modules(&source, &target)?;
            } else if kind.is_dir() || self.leads_outside(&source) {
                link(&source, &target)?;
            } else {
                self.file(&source, &target)?;
            }
        }
        Ok(())
    }

    fn leads_outside(&self, path: &Path) -> bool {
        dunce::canonicalize(path).is_ok_and(|real| !real.starts_with(self.from))
    }
}

fn is_installed(folder: &Path) -> bool {
    DEPENDENCY_FOLDERS.iter().any(|name| folder.ends_with(name))
        || folder.join("pyvenv.cfg").is_file()
        || folder.join("conda-meta").is_dir()
}

/// Clears the way for a new file, even where a folder or a link is.
fn make_room(target: &Path) -> io::Result<()> {
    remove(target)?;
    fs::create_dir_all(target.parent().unwrap_or(target))
}

pub fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        // On Windows a link to a folder is not a file. This removes only the link.
        Ok(found) if found.is_dir() || found.is_symlink() && path.is_dir() => {
            fs::remove_dir_all(path)
        }
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}

#[cfg(unix)]
fn link(points_to: &Path, path: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(points_to, path)
}

/// A symbolic link needs a privilege that few users of Windows have. A junction does not.
#[cfg(windows)]
fn link(points_to: &Path, path: &Path) -> io::Result<()> {
    let whole = path.with_file_name(points_to);
    if whole.is_dir() {
        junction::create(whole, path)
    } else {
        std::os::windows::fs::symlink_file(points_to, path)
    }
}
