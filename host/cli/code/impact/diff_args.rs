//! The flags that choose one of git's diffs.

use clap::Args;
use pcl_code::diff::Mode;

#[derive(Args, Clone, Default)]
pub struct DiffArgs {
    /// Take the changes since HEAD left REF (their merge base); `auto` finds the default branch
    #[arg(long, value_name = "REF", allow_hyphen_values = true)]
    pub base: Option<String>,
    /// Take only staged changes
    #[arg(long)]
    pub staged: bool,
    /// Take only changes that are not staged
    #[arg(long)]
    pub unstaged: bool,
    /// Count untracked files as added
    #[arg(long)]
    pub include_untracked: bool,
    /// Take staged, unstaged and untracked changes
    #[arg(long)]
    pub all_changes: bool,
}

impl From<DiffArgs> for Mode {
    fn from(args: DiffArgs) -> Self {
        let DiffArgs { base, staged, unstaged, include_untracked, all_changes } = args;
        Self { base, staged, unstaged, include_untracked, all_changes }
    }
}
