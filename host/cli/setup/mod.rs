//! Sets a project and its agents up, and moves it to the current schema.

mod agents;
mod checks;
mod init;
mod instructions;
mod migrate;
mod plan;
mod skill;

pub use agents::Agent;
pub use checks::{how_to_add_checks, is_on_path, missing_programs, propose_checks};
pub use migrate::SchemaStatus;

crate::command::commands! {
    pub enum Command {
        /// Set up this folder: state, pcl.yaml, and instructions for agents
        #[command(after_help = "Example:\n  pcl init --dry-run")]
        Init(init::Init),
        /// Register hooks, the MCP server and a skill in this project's config for an agent
        #[command(after_help = "Examples:\n  pcl setup claude\n  pcl setup cursor --remove --dry-run")]
        Setup(agents::Setup),
        /// Bring an older project to the current schema
        #[command(after_help = "Example:\n  pcl migrate status")]
        Migrate(migrate::Migrate),
    }
}
