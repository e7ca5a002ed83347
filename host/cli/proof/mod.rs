//! Closes a task on proof: its checks, run on a tree whose digest is kept, and compared with the base.

use pcl_store::Id;

use crate::command::commands;

pub mod changes;
pub mod checking;
mod comparison;
pub mod finish;
pub mod gate;
mod known_outputs;
pub mod kpi;
pub mod landing;
mod lapse;
mod line_sum;
pub mod listing;
mod own_base;
pub mod packet;
pub mod progress;
pub mod resume;
pub mod runner;
pub mod set_up;
pub mod status;
pub mod tree;
pub mod work;
pub mod worktree;

pub use finish::Finish;
pub use kpi::Kpi;
pub use lapse::{Lapse, lapses};
pub use packet::Packet;
use progress::announce;
pub use resume::Resume;
pub use status::{TaskProof, missing_here, proof_of};

commands! {
    pub enum Command {
        /// Run a task's checks, judge its change, and close it if nothing stands in the way
        #[command(after_help = "Examples:\n  pcl finish T-0001\n  pcl finish --landed")]
        Finish(Finish),
        /// Say where work stands and whether its proof is still current
        #[command(after_help = "Example:\n  pcl resume --target T-0001")]
        Resume(Resume),
    }
}

pub fn prove_command(task: Id) -> String {
    format!("pcl finish {task}")
}
