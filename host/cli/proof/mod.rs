//! Closes a task on proof: the project's own checks, run on a tree whose digest is kept.

use pcl_store::Id;

use crate::command::commands;

pub mod finish;
mod kpi;
pub mod packet;
pub mod resume;
mod runner;
mod status;
mod tree;

pub use finish::Finish;
pub use kpi::Kpi;
pub use packet::Packet;
pub use resume::Resume;
pub use status::{TaskProof, proof_of};

commands! {
    pub enum Command {
        /// Plan the close-out, or run the checks and close the task if they pass
        #[command(after_help = "Example:\n  pcl finish --task T-0001 --emit-packet")]
        Finish(Finish),
        /// Say where work stands and whether its proof is still current
        #[command(after_help = "Example:\n  pcl resume --target T-0001")]
        Resume(Resume),
    }
}

fn prove_command(task: Id) -> String {
    format!("pcl finish --task {task} --emit-packet")
}
