//! Reviews how coding agents worked, from their transcripts, without keeping a word of them.
//!
//! Only `locate` prints a session's id or path, and nothing prints a prompt. That goes for errors
//! too: they are pasted into the same places as bundles.

mod bundle;
mod details;
mod locate;
mod opencode;
mod recorded;
mod render;
mod review;
pub mod summary;
mod verify;
pub mod wording;

pub use bundle::{BundleArgs, FactsArgs};
pub use locate::LocateArgs;
pub use recorded::{RecordedBundle, latest_recorded, verify_recorded};
pub use verify::VerifyArgs;

crate::command::commands! {
    pub enum Command {
        /// Review how coding agents worked here, with no prompt or path in the result
        Sessions(Sessions),
    }
}

crate::command::commands! {
    pub enum Sessions {
        /// Say how recent changes ended, what cost the most, and what to change
        #[command(after_help = "Examples:\n  pcl sessions bundle\n  pcl sessions bundle --details\n  \
            pcl sessions bundle --provider codex --since 7d --json > bundle.json\n  \
            pcl sessions bundle --record --task T-0001")]
        Bundle(BundleArgs),
        /// Report the totals over every session, with no findings
        #[command(after_help = "Example:\n  pcl sessions facts --since 2026-08-01 --until 2026-08-31")]
        Facts(FactsArgs),
        /// Check that a saved bundle reconciles; needs no transcripts and no key
        #[command(after_help = "Example:\n  pcl sessions verify bundle.json")]
        Verify(VerifyArgs),
        /// Print the file and line where an Episode starts; this output is private
        #[command(after_help = "Example:\n  pcl sessions locate 5f0c2a9be41d7733")]
        Locate(LocateArgs),
    }
}
