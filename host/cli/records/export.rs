//! `export csv`: a file for each table, safe to open in a spreadsheet.

use std::borrow::Cow;
use std::io;
use std::path::Path;

use clap::Args;
use pcl_base::error::{IoContext, Result};
use pcl_base::files;
use rusqlite::types::ValueRef;
use schemars::JsonSchema;
use serde::Serialize;

use super::model::snapshot;
use crate::command::{Invocation, Run, commands};
use crate::output::{Page, Report};
use crate::store::Store;

const TABLES: &str = "metadata schema_migrations events goals workflows workflow_runs agents agent_jobs \
    features user_stories test_cases tasks task_dependencies evidence defects decisions verifications \
    escalations evidence_links verification_feedback";

commands! {
    pub enum Command {
        /// Write every table to .project-loop/exports/
        Csv(Csv),
    }
}

#[derive(Args)]
#[command(after_help = "Example:\n  pcl export csv")]
pub struct Csv {}

#[derive(Serialize, JsonSchema)]
pub struct Exported {
    pub paths: Vec<String>,
}

impl Run for Csv {
    type Report = Exported;

    fn run(self, invocation: &Invocation) -> Result<Exported> {
        let store = snapshot(invocation)?;
        let mut paths = Vec::new();
        for table in TABLES.split(' ') {
            let path = store.project().state("exports").join(format!("{table}.csv"));
            files::write_atomic_with(&path, |file| write_table(&store, table, file, &path))?;
            paths.push(path.to_string_lossy().into_owned());
        }
        Ok(Exported { paths })
    }
}

fn write_table(store: &Store, table: &str, out: impl io::Write, path: &Path) -> Result<()> {
    let mut csv = csv::WriterBuilder::new()
        .terminator(csv::Terminator::CRLF)
        .buffer_capacity(1 << 16)
        .from_writer(out);
    let mut query = store.prepare(&format!("SELECT * FROM {table}"))?;
    let width = query.column_count();
    csv.write_record(query.column_names()).map_err(io::Error::from).writing(path)?;
    let mut rows = query.query([])?;
    while let Some(row) = rows.next()? {
        let cells = (0..width).map(|column| row.get_ref(column).map_or(Cow::default(), inert));
        csv.write_record(cells).map_err(io::Error::from).writing(path)?;
    }
    csv.flush().writing(path)
}

/// A leading `'` makes a spreadsheet show text that it would otherwise run as a formula.
fn inert(value: ValueRef<'_>) -> Cow<'_, [u8]> {
    match value {
        ValueRef::Null => Cow::default(),
        ValueRef::Integer(number) => number.to_string().into_bytes().into(),
        ValueRef::Real(number) => number.to_string().into_bytes().into(),
        ValueRef::Text(text) | ValueRef::Blob(text) => match text.trim_ascii_start().first() {
            Some(b'=' | b'+' | b'-' | b'@') => [b"'", text].concat().into(),
            _ => text.into(),
        },
    }
}

impl Report for Exported {
    fn render(&self, page: &mut Page) {
        self.paths.iter().for_each(|path| page.line(path));
    }
}
