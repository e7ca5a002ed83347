//! What the index knows about each file, and how it tells that a file has changed.

use std::borrow::Cow;
use std::fs::{self, Metadata};
use std::path::Path;

use bstr::ByteSlice;
use pcl_component::wit::impact::FileKind;
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub struct Manifest {
    /// Counts the updates that changed something.
    pub generation: u32,
    pub created_at: String,
    /// A digest of the settings that decide which paths are read.
    pub scope: u64,
    pub segments: Vec<SegmentFile>,
    /// In ascending order of path.
    pub entries: Vec<Entry>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct SegmentFile {
    pub name: String,
    pub stamp: Option<Stamp>,
    /// The size of the files it was built from, including those that have since changed.
    pub source_bytes: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Entry {
    /// Relative to the tree, with `/` separators; not always UTF-8.
    pub path: bstr::BString,
    /// Absent when the file was too fresh for its metadata to be trusted.
    pub stamp: Option<Stamp>,
    pub content: Content,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Content {
    Text(Text),
    /// Out of scope by its path, for this reason, and never opened.
    Excluded(String),
    Unusable(Unusable),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Text {
    pub sha256: [u8; 32],
    pub bytes: u32,
    pub kind: FileKind,
    pub names: u32,
    pub words: u32,
    pub segment: u32,
    pub slot: u16,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Unusable {
    Binary,
    TooLarge,
    /// A symbolic link, a pipe or a device.
    NotRegular,
    Unreadable,
    DamagedNotebook,
}

impl Entry {
    pub fn text(&self) -> Option<&Text> {
        match &self.content {
            Content::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn is_unusable(&self) -> bool {
        matches!(self.content, Content::Unusable(_))
    }

    pub fn is_too_large(&self) -> bool {
        matches!(self.content, Content::Unusable(Unusable::TooLarge))
    }

    pub fn is_excluded(&self) -> bool {
        matches!(self.content, Content::Excluded(_))
    }

    pub fn display_path(&self) -> Cow<'_, str> {
        self.path.to_str_lossy()
    }

    /// Why the file's contents are not in the index.
    pub fn skip_reason(&self) -> Option<&str> {
        Some(match &self.content {
            Content::Text(_) => return None,
            Content::Excluded(reason) => reason,
            Content::Unusable(Unusable::Binary) => "binary_file",
            Content::Unusable(Unusable::TooLarge) => "size_limit",
            Content::Unusable(Unusable::NotRegular) => "not_a_regular_file",
            Content::Unusable(Unusable::Unreadable) => "unreadable",
            Content::Unusable(Unusable::DamagedNotebook) => "damaged_notebook",
        })
    }
}

/// The metadata that any edit changes. `touch -r` can restore the modified time, but not the
/// change time.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    pub size: u64,
    #[serde(with = "postcard::fixint::le")]
    pub modified_ns: i64,
    #[serde(with = "postcard::fixint::le")]
    pub changed_ns: i64,
    inode: u64,
    pub is_regular: bool,
}

impl Stamp {
    /// `None` for a path that is gone or is a folder. Links are not followed.
    pub fn read(path: &Path) -> Option<Self> {
        fs::symlink_metadata(path)
            .ok()
            .filter(|found| !found.is_dir())
            .map(|found| Self::of(&found))
    }

    pub fn of(metadata: &Metadata) -> Self {
        let since_epoch = metadata
            .modified()
            .ok()
            .and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
        let modified_ns = since_epoch.unwrap_or_default().as_nanos() as i64;
        #[cfg(unix)]
        let (changed_ns, inode) = {
            use std::os::unix::fs::MetadataExt;
            (
                metadata.ctime().wrapping_mul(1_000_000_000).wrapping_add(metadata.ctime_nsec()),
                metadata.ino(),
            )
        };
        #[cfg(not(unix))]
        let (changed_ns, inode) = (modified_ns, 0);
        Self {
            size: metadata.len(),
            modified_ns,
            changed_ns,
            inode,
            is_regular: metadata.is_file(),
        }
    }
}
