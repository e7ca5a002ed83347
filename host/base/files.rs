//! Reading text, hashing, and writing files whole or not at all.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use sha2::{Digest, Sha256};

use crate::error::{IoContext, Result};

/// Below this many bytes, starting threads costs more than they save. Opening a file is counted as
/// reading `OPENING_BYTES`.
const PARALLEL_BYTES: u64 = 2 << 20;
const OPENING_BYTES: u64 = 16 << 10;

/// Decodes UTF-8, or what a byte-order mark names. Bytes that are not text become U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Reads a file that a person may have saved.
pub fn read_text(path: &Path, limit: Limit) -> Result<String> {
    let bytes = File::open(path).and_then(|file| limit.read_file(file)).reading(path)?;
    Ok(decode(&bytes).into_owned())
}

/// Reads a file that `pcl` stored. Only a regular one will do: opening a pipe could wait for ever.
pub fn read_artifact(path: &Path) -> io::Result<Vec<u8>> {
    let found = fs::metadata(path)?;
    if !found.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    Limit::ARTIFACT.read_expecting(found.len(), File::open(path)?)
}

/// The most that is read of one kind of input. `docs/limits.md` lists them.
#[derive(Clone, Copy)]
pub struct Limit {
    mebibytes: u64,
}

impl Limit {
    /// Settings and workflows, which people write by hand.
    pub const SETTINGS: Self = Self { mebibytes: 1 };
    /// Reports, rubrics, prompts and the build files of a project.
    pub const DOCUMENT: Self = Self { mebibytes: 16 };
    /// Ten years of daily use of ten models comes to about 10 MB.
    pub const BUNDLE: Self = Self { mebibytes: 32 };
    /// Patches and recordings.
    pub const BULK: Self = Self { mebibytes: 256 };
    /// A receipt for the largest change allowed takes about 120 MB.
    const ARTIFACT: Self = Self { mebibytes: 256 };

    /// All of `source`, or the error `FileTooLarge`.
    pub fn read(self, source: impl Read) -> io::Result<Vec<u8>> {
        self.read_expecting(0, source)
    }

    /// As [`Limit::read`], but a file that is too large is refused unread.
    pub fn read_file(self, file: File) -> io::Result<Vec<u8>> {
        self.read_expecting(file.metadata()?.len(), file)
    }

    fn read_expecting(self, length: u64, source: impl Read) -> io::Result<Vec<u8>> {
        let most = self.mebibytes << 20;
        if length <= most {
            let mut bytes = Vec::with_capacity(length as usize);
            if source.take(most + 1).read_to_end(&mut bytes)? as u64 <= most {
                return Ok(bytes);
            }
        }
        let message = format!("it is over the limit of {} MiB", self.mebibytes);
        Err(io::Error::new(io::ErrorKind::FileTooLarge, message))
    }
}

/// The SHA-256 of `bytes`, in hex.
pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// The SHA-256 of a file, in hex, read in constant memory.
pub fn sha256_file(path: &Path) -> io::Result<String> {
    let mut reader = BufReader::with_capacity(1 << 17, File::open(path)?);
    let mut hasher = Sha256::new();
    loop {
        let chunk = reader.fill_buf()?;
        if chunk.is_empty() {
            return Ok(hex::encode(hasher.finalize()));
        }
        hasher.update(chunk);
        let length = chunk.len();
        reader.consume(length);
    }
}

/// Writes under a temporary name and renames, creating the folder if need be.
pub fn write_atomic(path: &Path, bytes: &[u8]) -> Result<()> {
    write_atomic_with(path, |file| file.write_all(bytes).writing(path))
}

/// [`write_atomic`] for contents that are written piece by piece.
pub fn write_atomic_with(path: &Path, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder).writing(path)?;
    // Not `tempfile_in`, which would make the file private to its owner.
    let created =
        tempfile::Builder::new().suffix(".tmp").make_in(folder, |path| File::create_new(path));
    let mut temporary = created.writing(path)?;
    fill(temporary.as_file_mut())?;
    // Not `persist`, which on Windows cannot replace a file that someone is reading.
    let mut closed = temporary.into_temp_path();
    fs::rename(&closed, path).writing(path)?;
    closed.disable_cleanup(true);
    Ok(())
}

/// With links followed as far as it exists, so that it is spelled the same once it is made.
pub fn absolute(path: &Path) -> Result<PathBuf> {
    if let Ok(real) = dunce::canonicalize(path) {
        return Ok(real);
    }
    let whole = std::path::absolute(path).reading(path)?;
    for above in whole.ancestors().skip(1) {
        if let (Ok(real), Ok(rest)) = (dunce::canonicalize(above), whole.strip_prefix(above)) {
            return Ok(real.join(rest));
        }
    }
    Ok(whole)
}

/// A path as it is stored and printed, with `/` on every system.
pub fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// Opens a file to take a lock on, and makes it if need be. It is never truncated, which Windows
/// may refuse while another process has the lock.
pub fn open_lock(path: &Path) -> Result<File> {
    File::options().read(true).append(true).create(true).open(path).writing(path)
}

/// Whether `path` lies in `tree` once links are followed. Of a path that does not exist, the part
/// that does decides; a link that leads nowhere is outside.
pub fn is_inside(tree: &Path, path: &Path) -> bool {
    let existing = path.ancestors().find(|part| part.symlink_metadata().is_ok());
    let real = existing.and_then(|part| dunce::canonicalize(part).ok());
    real.is_some_and(|real| real.starts_with(tree))
}

/// Does `work` on each file, in parallel if there is enough to read.
pub fn map_each<T: Send, U: Send>(
    files: Vec<T>,
    size: impl Fn(&T) -> u64,
    work: impl Fn(T) -> U + Send + Sync,
) -> Vec<U> {
    let bytes: u64 = files.iter().map(|file| size(file).min(PARALLEL_BYTES) + OPENING_BYTES).sum();
    if files.len() == 1 || bytes < PARALLEL_BYTES {
        return files.into_iter().map(work).collect();
    }
    let most = (files.len() / 64).max(1);
    files.into_par_iter().with_max_len(most).map(work).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[cfg(unix)]
    #[test]
    fn a_path_is_spelled_the_same_before_and_after_it_is_made() {
        let scratch = tempfile::tempdir().unwrap();
        fs::create_dir(scratch.path().join("real")).unwrap();
        std::os::unix::fs::symlink("real", scratch.path().join("link")).unwrap();
        let path = scratch.path().join("link/new/project");
        let before = absolute(&path).unwrap();
        fs::create_dir_all(&path).unwrap();
        assert_eq!(before, absolute(&path).unwrap());
    }

    #[test]
    fn a_file_is_replaced_while_it_is_being_read() {
        let scratch = tempfile::tempdir().unwrap();
        let path = scratch.path().join("page.html");
        write_atomic(&path, b"old").unwrap();
        let reader = File::open(&path).unwrap();
        write_atomic(&path, b"new").unwrap();
        assert_eq!(io::read_to_string(reader).unwrap(), "old");
        assert_eq!(fs::read_to_string(&path).unwrap(), "new");
        assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 1);
    }
}
