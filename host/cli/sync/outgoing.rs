//! Readies this clone's changes to leave it: no secret, no local path, and nothing too long.

use std::path::Path;

use pcl_base::error::{Error, Result};
use pcl_base::git;
use pcl_component::Guest;
use pcl_store::Transaction;
use pcl_store::sharing::{self, Draft, LONGEST_NAME_CHARS, LONGEST_TEXT_BYTES, Sealed};

use super::local_paths::LocalPaths;
use super::proof;
use super::report::Synced;
use crate::proof::worktree;

/// Masking in batches keeps a first sync within the component's memory.
const BATCH_BYTES: usize = 16 << 20;

/// Whom git would name as the author of a commit. Sync works without one.
pub struct Author {
    pub name: String,
    pub email: String,
}

impl Default for Author {
    fn default() -> Self {
        Self { name: "somebody".into(), email: "pcl@localhost".into() }
    }
}

impl Author {
    pub fn of(folder: &Path) -> Self {
        // Left to guess, git would put the name of this machine in the address.
        let asked = ["-c", "user.useConfigOnly=true", "var", "GIT_AUTHOR_IDENT"];
        let printed = git::answer(folder, &asked).unwrap_or_default();
        let Some((name, rest)) = printed.split_once(" <") else { return Self::default() };
        let email = rest.split('>').next().unwrap_or_default();
        Self { name: name.chars().take(LONGEST_NAME_CHARS).collect(), email: email.into() }
    }
}

pub struct Packer<'a> {
    guest: &'a Guest,
    tx: &'a Transaction<'a>,
    author: String,
    paths: LocalPaths,
}

impl<'a> Packer<'a> {
    pub fn new(guest: &'a Guest, tx: &'a Transaction, author: &Author) -> Self {
        Self { guest, tx, author: author.name.clone(), paths: LocalPaths::of(tx.project()) }
    }

    /// Stores what has changed here as changes that any remote may be given.
    pub fn keep_local_changes(&self, report: &mut Synced) -> Result<()> {
        let mut drafts = Vec::new();
        for mut draft in sharing::drafts(self.tx)? {
            if let Some(packet) = draft.proof
                && !proof::fill(self.guest, self.tx, &self.paths, packet, &mut draft.change)?
            {
                report.warn(format!("the proof of {} is damaged, and was not sent", draft.record));
                continue;
            }
            drafts.push(draft);
        }
        self.mask(&mut drafts)?;
        for mut draft in drafts {
            if cut_long_texts(&mut draft) {
                report
                    .warn(format!("a text of {} is over 1 MiB; its start was sent", draft.record));
            }
            match self.seal(&mut draft) {
                Ok(sealed) => sharing::keep(self.tx, &sealed)?,
                Err(fault) => {
                    report.warn(format!("a change to {} was not sent: {fault}", draft.record));
                }
            }
        }
        Ok(())
    }

    pub fn seal_one(&self, mut draft: Draft) -> Result<Sealed> {
        self.mask(std::slice::from_mut(&mut draft))?;
        self.seal(&mut draft).map_err(|fault| {
            Error::invalid_input(format!("the claim cannot be sent: {fault}"))
                .hint("shorten --owner")
        })
    }

    fn seal(&self, draft: &mut Draft) -> Result<Sealed, String> {
        draft.change.by = self.author.clone();
        for entry in &mut draft.change.sets {
            entry.setting.mend();
        }
        proof::check(&draft.change, worktree::prefix(self.tx.project()))?;
        draft.change.seal()
    }

    fn mask(&self, drafts: &mut [Draft]) -> Result<()> {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        for entry in drafts.iter_mut().flat_map(|draft| &mut draft.change.sets) {
            for text in entry.setting.texts() {
                self.paths.remove_from(text);
                bytes += text.len();
                batch.push(text);
            }
            if bytes > BATCH_BYTES {
                self.guest.mask_all(std::mem::take(&mut batch))?;
                bytes = 0;
            }
        }
        self.guest.mask_all(batch)
    }
}

/// Returns whether any was too long. This comes after masking, so it leaves no half of a secret.
fn cut_long_texts(draft: &mut Draft) -> bool {
    let mut was_cut = false;
    for text in draft.change.sets.iter_mut().flat_map(|entry| entry.setting.texts()) {
        was_cut |= text.len() > LONGEST_TEXT_BYTES;
        text.truncate(text.floor_char_boundary(LONGEST_TEXT_BYTES));
    }
    was_cut
}
