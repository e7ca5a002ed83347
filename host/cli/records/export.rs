//! `export csv`: a file for each table, safe to open in a spreadsheet.

use std::borrow::Cow;
use std::io;
use std::path::Path;

use clap::Args;
use pcl_base::error::{IoContext, Result};
use pcl_base::files;
use pcl_store::Store;
use pcl_store::export::{Cell, Table};
use schemars::JsonSchema;
use serde::Serialize;

use crate::command::{Invocation, Run, commands};
use crate::output::{Page, Report};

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
        let store = invocation.snapshot()?;
        let folder = store.project().create_output_folder("exports")?;
        let mut paths = Vec::new();
        for table in Table::all() {
            let path = folder.join(format!("{}.csv", table.name()));
            files::write_atomic_with(&path, |file| write_table(&store, table, file, &path))?;
            paths.push(path.to_string_lossy().into_owned());
        }
        Ok(Exported { paths })
    }
}

fn write_table(store: &Store, table: Table, out: impl io::Write, path: &Path) -> Result<()> {
    let mut csv = csv::WriterBuilder::new()
        .terminator(csv::Terminator::CRLF)
        .buffer_capacity(1 << 16)
        .from_writer(out);
    csv.write_record(table.columns(store)?).map_err(io::Error::from).writing(path)?;
    table.each_row(store, |cells| {
        csv.write_record(cells.iter().map(inert)).map_err(io::Error::from).writing(path)
    })?;
    csv.flush().writing(path)
}

/// A leading `'` makes a spreadsheet show text that it would otherwise run as a formula.
fn inert<'a>(cell: &Cell<'a>) -> Cow<'a, [u8]> {
    match *cell {
        Cell::Null => Cow::default(),
        Cell::Integer(number) => number.to_string().into_bytes().into(),
        Cell::Real(number) => number.to_string().into_bytes().into(),
        Cell::Text(text) => match text.trim_ascii_start().first() {
            Some(b'=' | b'+' | b'-' | b'@') => [b"'", text].concat().into(),
            _ => text.into(),
        },
    }
}

impl Report for Exported {
    fn render(&self, page: &mut Page) {
        for path in &self.paths {
            page.line(path);
        }
    }
}
