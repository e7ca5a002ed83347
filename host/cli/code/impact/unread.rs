//! Says in words why a file was not read.

use pcl_code::index::manifest::{Content, Unusable};
use pcl_code::index::{Index, is_sensitive};
use pcl_component::wit::impact::SetAsideReason;

use super::Analysis;
use super::facts::is_own_file;

impl Analysis {
    /// `None` for a file that was read, and so may be quoted.
    pub(super) fn why_unread(&self, path: &[u8]) -> Option<String> {
        if let Some(&reason) = self.set_aside.get(bstr::BStr::new(path)) {
            return Some(why_set_aside(reason).into());
        }
        why_not_indexed(&self.index, path)
    }
}

pub fn why_set_aside(reason: SetAsideReason) -> &'static str {
    match reason {
        SetAsideReason::UntrackedData => "untracked data",
        SetAsideReason::UntrackedArtifact => "untracked build output or vendored code",
        SetAsideReason::OversizedSource => "source too large to index",
    }
}

fn why_not_indexed(index: &Index, path: &[u8]) -> Option<String> {
    let Some(entry) = index.entry(path) else {
        let is_missing = index.missing.iter().any(|missing| missing == path);
        return Some(
            if is_missing { "not checked out" } else { "ignored by git or in a tool's folder" }
                .into(),
        );
    };
    let words = match &entry.content {
        Content::Text(_) if is_own_file(path) => "it configures pcl or agents",
        Content::Text(_) => return None,
        Content::Excluded(rule) if is_sensitive(rule) => return Some(format!("withheld ({rule})")),
        Content::Excluded(rule) => return Some(format!("excluded ({rule})")),
        Content::Unusable(Unusable::TooLarge) => "too large (size_limit)",
        Content::Unusable(Unusable::Binary) => "binary",
        Content::Unusable(Unusable::NotRegular) => "a link or a special file",
        Content::Unusable(Unusable::Unreadable) => "unreadable",
        Content::Unusable(Unusable::DamagedNotebook) => "not a valid notebook",
    };
    Some(words.into())
}
