//! `export csv`: a file for each table, with secrets masked, and safe to open in a spreadsheet.

use std::borrow::Cow;
use std::io;
use std::path::Path;

use clap::Args;
use pcl_base::error::{IoContext, Result};
use pcl_base::files;
use pcl_component::Guest;
use pcl_store::Store;
use pcl_store::export::{Cell, Table};
use schemars::JsonSchema;
use serde::Serialize;

use crate::command::{Invocation, Run, commands};
use crate::output::{Page, Report};

/// Cells are masked about this many at a time, so that a long table is never all in memory.
const CELLS_PER_BATCH: usize = 50_000;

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
            files::write_atomic_with(&path, |file| {
                write_table(&invocation.guest, &store, table, file, &path)
            })?;
            paths.push(path.to_string_lossy().into_owned());
        }
        Ok(Exported { paths })
    }
}

fn write_table(
    guest: &Guest,
    store: &Store,
    table: Table,
    out: impl io::Write,
    path: &Path,
) -> Result<()> {
    let mut csv = csv::WriterBuilder::new()
        .terminator(csv::Terminator::CRLF)
        .buffer_capacity(1 << 16)
        .from_writer(out);
    let columns = table.columns(store)?;
    csv.write_record(&columns).map_err(io::Error::from).writing(path)?;

    let mut write_rows = |cells: &mut Vec<Field>| -> Result<()> {
        guest.mask_all(cells.iter_mut().filter_map(Field::text).collect())?;
        for row in cells.chunks(columns.len()) {
            csv.write_record(row.iter().map(Field::inert))
                .map_err(io::Error::from)
                .writing(path)?;
        }
        cells.clear();
        Ok(())
    };
    let mut pending = Vec::new();
    table.each_row(store, |row| {
        pending.extend(row.iter().map(Field::of));
        if pending.len() >= CELLS_PER_BATCH {
            write_rows(&mut pending)?;
        }
        Ok(())
    })?;
    write_rows(&mut pending)?;
    csv.flush().writing(path)
}

enum Field {
    Text(String),
    /// A number, or nothing.
    Other(String),
}

impl Field {
    fn of(cell: &Cell) -> Self {
        match *cell {
            Cell::Null => Self::Other(String::new()),
            Cell::Integer(number) => Self::Other(number.to_string()),
            Cell::Real(number) => Self::Other(number.to_string()),
            Cell::Text(bytes) => Self::Text(String::from_utf8_lossy(bytes).into()),
        }
    }

    fn text(&mut self) -> Option<&mut String> {
        match self {
            Self::Text(text) => Some(text),
            Self::Other(_) => None,
        }
    }

    /// A leading `'` makes a spreadsheet show text that it would otherwise run as a formula.
    fn inert(&self) -> Cow<'_, [u8]> {
        match self {
            Self::Text(text) if text.trim_ascii_start().starts_with(['=', '+', '-', '@']) => {
                format!("'{text}").into_bytes().into()
            }
            Self::Text(text) | Self::Other(text) => text.as_bytes().into(),
        }
    }
}

impl Report for Exported {
    fn render(&self, page: &mut Page) {
        for path in &self.paths {
            page.line(path);
        }
    }
}
