//! `export csv`: a file for each table, with secrets masked, and safe to open in a spreadsheet.

use std::borrow::Cow;
use std::io;
use std::path::Path;

use bstr::ByteSlice;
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

    let is_generated: Vec<bool> = columns.iter().map(|name| is_generated_column(name)).collect();
    let mut write_rows = |cells: &mut Vec<Field>| -> Result<()> {
        let mut typed = Vec::new();
        for (cell, is_ours) in cells.iter_mut().zip(is_generated.iter().cycle()) {
            if let (Field::Text(text), false) = (cell, is_ours) {
                typed.push(text);
            }
        }
        guest.mask_all(typed)?;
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

/// Whether only `pcl` chooses the values of a column, so that they cannot hold a secret.
fn is_generated_column(name: &str) -> bool {
    const NAMES: [&str; 10] = [
        "id",
        "entity_id",
        "entity_type",
        "event_type",
        "evidence_id",
        "link_role",
        "linked_task_id",
        "status",
        "target_id",
        "target_type",
    ];
    NAMES.contains(&name) || name.ends_with("_at")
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
            Cell::Text(bytes) => Self::Text(bytes.to_str_lossy().into()),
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
