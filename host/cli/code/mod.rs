//! The code side of a hand-off: the index, search, and what a change or a task is likely to touch.

pub mod eval;
pub mod impact;
pub mod index;
pub mod lookup;
pub mod search;
pub mod show;

use crate::command::commands;

commands! {
    pub enum Command {
        /// Rank the files that a change or a task is likely to touch, and record a receipt
        Impact(impact::Impact),
        /// Search the code, or print a definition
        Code(CodeCommand),
        /// Build or inspect the code index
        Index(IndexCommand),
        /// Measure the ranking
        Eval(EvalCommand),
    }
}

commands! {
    pub enum CodeCommand {
        /// Find the files that have every term, definitions first
        Search(search::Search),
        /// Print a definition, the lines of a file, or its outline
        Show(show::Show),
    }
}

commands! {
    pub enum IndexCommand {
        /// Bring the index up to date
        Build(index::Build),
        /// Say what the index holds and whether it is current, without changing it
        Status(index::Status),
    }
}

commands! {
    pub enum EvalCommand {
        /// Score the ranking against what past commits really changed
        History(eval::History),
        /// Score rankings and packs against the fixes of real bug reports
        Reports(eval::Reports),
    }
}
