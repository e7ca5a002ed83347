//! The component for use outside `pcl`: export, record and replay.

use crate::command::commands;

mod difference;
mod export;
mod record;
mod replay;
mod scrub;

pub use record::recorded;

commands! {
    pub enum Command {
        /// Run recorded calls to the component again, and show what differs
        #[command(after_help = "Example:\n  pcl --record-calls calls.json context pack --task T-0001\n  pcl replay calls.json")]
        Replay(replay::Replay),
        /// Get the WASI component that makes pcl's decisions
        Component(ComponentCommand),
    }
}

commands! {
    pub enum ComponentCommand {
        /// Write pcl.wasm, its WIT package and its functions' JSON Schemas into a folder
        #[command(after_help = "Example:\n  pcl component export pcl-component")]
        Export(export::Export),
    }
}
