mod agents;
mod config;
mod discovery;
mod init;
pub mod schemas;
