//! `pcl sessions`, on transcripts written here.

mod agents;
mod bad_input;
mod claude;
mod codex;
mod locate;
mod other_formats;
mod population;
mod privacy;
mod report;
mod skimming;
mod transcripts;
mod verify;
