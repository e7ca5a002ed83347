mod agents;
mod checks;
mod config;
mod discovery;
mod init;
pub mod schemas;
