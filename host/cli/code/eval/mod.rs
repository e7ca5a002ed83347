//! `pcl eval`: scores the ranking on past commits, or on bug reports with known fixes.

mod commits;
mod history;
mod report_cases;
mod reports;
mod stage;

pub use history::History;
pub use reports::Reports;
