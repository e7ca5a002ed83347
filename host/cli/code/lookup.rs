//! Finds the indexed file that someone means by a path.

use std::path::Path;

use pcl_base::error::{Error, Result};
use pcl_code::index::Index;

const MOST_SUGGESTED: usize = 5;

/// The position of a file that may be read. `path` is absolute, or the end of just one path.
pub fn file(index: &Index, path: &Path) -> Result<u32> {
    let shown = path.display();
    let found = ending_with(index, path);
    let path_of = |file: &u32| index.entries()[*file as usize].display_path();
    match found[..] {
        [] => Err(Error::usage(
            "path_not_indexed",
            format!("no file of the project is at {shown}"),
        )
        .hint("give the path of a file that git does not ignore; `pcl code search` finds files")
        .detail("path", path.to_string_lossy())),
        [file] => match index.entries()[file as usize].skip_reason() {
            None => Ok(file),
            Some(reason) => {
                Err(Error::usage("path_not_readable", format!("{shown} is not read: {reason}"))
                    .hint("`pcl index status --include-files` says why each file is left out")
                    .detail("path", path_of(&file)))
            }
        },
        _ => {
            let some: Vec<_> = found.iter().take(MOST_SUGGESTED).map(path_of).collect();
            let message = format!("{} files have a path that ends in {shown}", found.len());
            Err(Error::usage("path_ambiguous", message)
                .hint(format!("give more of the path: {}", some.join(", ")))
                .detail("paths", some))
        }
    }
}

/// The file at `path`, or else those whose paths end with it.
pub fn ending_with(index: &Index, path: &Path) -> Vec<u32> {
    let relative = index.relative(path);
    if let Some(file) = index.position(relative.as_bytes()) {
        return vec![file];
    }
    let ending = format!("/{relative}");
    let entries = (0..).zip(index.entries());
    entries.filter(|(_, it)| it.path.ends_with(ending.as_bytes())).map(|(file, _)| file).collect()
}

/// `path` from the folder where the command runs, if a file is there; else as it was typed.
pub fn from_folder(folder: &Path, path: &Path) -> std::path::PathBuf {
    let joined = folder.join(path);
    let resolved = joined.parent().and_then(|parent| dunce::canonicalize(parent).ok());
    match resolved.zip(joined.file_name()) {
        Some((parent, name)) if joined.is_file() => parent.join(name),
        _ => path.into(),
    }
}
