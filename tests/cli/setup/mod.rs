mod agents;
mod checks;
mod config;
mod discovery;
mod init;
mod released;
pub mod schemas;
mod skill;
