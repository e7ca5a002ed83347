//! Reviews how coding agents worked, from their transcripts, without keeping a word of them.
//!
//! Nothing printed from here names a session, a path or a prompt, and that goes for errors too:
//! they are pasted into the same places as bundles.

mod bundle;
mod recorded;
mod render;
mod review;
mod verify;
pub mod wording;

pub use bundle::{BundleArgs, FactsArgs};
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
        /// Report on recent sessions: checked changes, friction, tools, tokens and findings
        #[command(after_help = "Examples:\n  pcl sessions bundle\n  \
            pcl sessions bundle --provider codex --since 7d --json > bundle.json\n  \
            pcl sessions bundle --record --task T-0001")]
        Bundle(BundleArgs),
        /// Report the totals over every session, without the lead's findings
        #[command(after_help = "Example:\n  pcl sessions facts --since 2026-08-01 --until 2026-08-31")]
        Facts(FactsArgs),
        /// Check that a saved bundle reconciles; needs no transcripts and no key
        #[command(after_help = "Example:\n  pcl sessions verify bundle.json")]
        Verify(VerifyArgs),
    }
}
