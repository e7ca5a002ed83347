//! Finds source that an agent wrote where git ignores it. The checks may have passed because of
//! such a file, yet the branch does not have it.

use bstr::ByteSlice;
use pcl_base::error::Result;
use pcl_base::files;
use pcl_base::project::Project;
use pcl_code::index::manifest::Stamp;
use pcl_code::language::Language;
use pcl_component::Guest;
use pcl_component::wit::impact::FileKind;
use walkdir::WalkDir;

use crate::proof::listing::{self, DEPENDENCY_FOLDERS};
use crate::proof::set_up::SetUp;
use crate::proof::tree::Tree;

/// Any one such file, relative to the project.
pub fn find(guest: &Guest, project: &Project) -> Result<Option<String>> {
    let set_up_at = SetUp::ended_at(project);
    let tree = Tree::read(guest, project)?;
    for ignored in listing::ignored(guest, project, &tree)? {
        let entries =
            WalkDir::new(project.tree.join(ignored.to_path_lossy())).follow_root_links(false);
        let own = entries.into_iter().filter_entry(|entry| {
            !DEPENDENCY_FOLDERS.iter().any(|name| entry.file_name() == *name)
        });
        for entry in own.flatten() {
            let is_code = Language::of(entry.file_name().as_encoded_bytes()).kind == FileKind::Code;
            if is_code && Stamp::read(entry.path()).is_some_and(|it| it.changed_ns > set_up_at) {
                let path = entry.path().strip_prefix(&project.tree).unwrap_or(entry.path());
                return Ok(Some(files::with_slashes(path)));
            }
        }
    }
    Ok(None)
}
