//! Prints one report or one error, as text or JSON. Data goes to stdout, the rest to stderr.

use std::io::{self, Write};
use std::process::ExitCode;

use pcl_base::error::{Error, Exit, Result};
use pcl_base::sorted_json;
use serde::Serialize;
use serde_json::{Value, json};

mod page;

pub use page::{Page, first_few};
use pcl_base::terminal::one_line;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Text,
    Json,
}

/// The result of a command. Its JSON is its fields plus `ok`.
pub trait Report: Serialize {
    /// Writes the form that a person reads.
    fn render(&self, page: &mut Page);

    /// Anything but 0 also makes `ok` false.
    fn exit_status(&self) -> u8 {
        0
    }
}

/// A report whose type has been erased.
pub trait Printable {
    /// One line with sorted keys, without its newline.
    fn json_line(&self) -> Result<Vec<u8>>;

    fn to_json(&self) -> Result<Value> {
        Ok(serde_json::from_slice(&self.json_line()?)?)
    }

    fn to_page(&self) -> Page;
    fn status(&self) -> u8;
}

impl<T: Report> Printable for T {
    fn json_line(&self) -> Result<Vec<u8>> {
        #[derive(Serialize)]
        struct WithOk<T> {
            #[serde(flatten)]
            report: T,
            ok: bool,
        }
        sorted_json::line(&WithOk { report: self, ok: self.exit_status() == 0 })
    }

    fn to_page(&self) -> Page {
        let mut page = Page::default();
        self.render(&mut page);
        page
    }

    fn status(&self) -> u8 {
        self.exit_status()
    }
}

pub fn print(outcome: Result<Box<dyn Printable>>, format: Format) -> ExitCode {
    let printed = outcome.and_then(|report| {
        // The process is about to end, which frees a long list at once.
        let report = std::mem::ManuallyDrop::new(report);
        match format {
            Format::Json => write_json(report.json_line()?)?,
            Format::Text => {
                write_out(anstream::stdout().lock(), report.to_page().text().as_bytes())?
            }
        }
        Ok(report.status())
    });
    printed.unwrap_or_else(|error| print_error(&error, format)).into()
}

/// The JSON envelope of an error.
fn error_json(error: &Error) -> Value {
    json!({"error": error, "ok": false})
}

fn print_error(error: &Error, format: Format) -> u8 {
    let is_printed = format == Format::Json
        && sorted_json::line(&error_json(error)).and_then(write_json).is_ok();
    if !is_printed {
        let mut stderr = io::stderr();
        let _ = writeln!(stderr, "ERROR: {}", one_line(&error.message));
        if let Some(hint) = &error.hint {
            let _ = writeln!(stderr, "hint: {}", one_line(hint));
        }
    }
    error.exit as u8
}

fn write_json(mut line: Vec<u8>) -> Result<()> {
    line.push(b'\n');
    write_out(io::stdout().lock(), &line)
}

/// A closed pipe means the reader has what it wanted.
fn write_out(mut stdout: impl Write, bytes: &[u8]) -> Result<()> {
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => Err(Error::new(
            Exit::Fault,
            "output_failed",
            format!("cannot write the output: {cause}"),
        )),
        _ => Ok(()),
    }
}
