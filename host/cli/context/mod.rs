//! Context packs and the receipts behind them. Nothing here writes to the project's records.

use crate::command::commands;

mod brief;
mod check;
mod entry;
mod facts;
mod pack;
mod receipt_file;
mod receipts;
mod show;
mod sources;
mod summary;
mod target;

pub use brief::brief;
pub use check::{BoundReceipt, Check, bound_receipts};
pub use pack::{DEFAULT_MAX_TOKENS, Pack, PackReport};
pub use receipt_file::RECEIPT_CONTRACT;
pub use receipts::verify_receipts;
pub use show::Show;
pub use summary::CodeContext;
pub use target::target_type;

commands! {
    pub enum Command {
        /// Build or check what an agent is handed for a task or job
        Context(ContextCommand),
        /// Read the receipts that `impact` and `handoff` write
        Receipt(ReceiptCommand),
    }
}

commands! {
    pub enum ContextCommand {
        /// Print the pack for a task or job, within a token budget
        #[command(after_help = "Example:\n  pcl context pack --task T-0001 --include-source --require-bound-receipt")]
        Pack(Pack),
        /// Say whether a task or job has an intact, current receipt of its own
        #[command(after_help = "Example:\n  pcl context check --task T-0001 --require-bound-receipt")]
        Check(Check),
    }
}

commands! {
    pub enum ReceiptCommand {
        /// Summarise a receipt, and say which of its files have changed since
        #[command(after_help = "Example:\n  pcl receipt show --latest")]
        Show(Show),
    }
}
