//! `pcl render`: the project as one HTML file, and the same facts as JSON. It changes no state.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use askama::Template;
use pcl_base::error::{Error, IoContext, Result};
use pcl_base::{files, terminal};
use schemars::JsonSchema;
use serde::Serialize;

use crate::command::{Invocation, Run};
use crate::output::{Page, Report};

mod attention;
mod charts;
mod data;
mod tasks;
mod view;

pub use data::Data;

const LOCALE: &str = "en";

#[derive(clap::Args)]
pub struct Render {
    /// Show it in the browser
    #[arg(long)]
    pub open: bool,
    /// The language of the page
    #[arg(long, default_value = LOCALE, hide = true)]
    pub locale: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Rendered {
    pub path: String,
    pub data_path: String,
}

impl Run for Render {
    type Report = Rendered;

    fn run(self, invocation: &Invocation) -> Result<Rendered> {
        if !self.locale.eq_ignore_ascii_case(LOCALE) {
            return Err(Error::invalid_input(format!("there is no `{}` dashboard", self.locale))
                .hint("drop --locale to get it in English")
                .detail("locale", self.locale)
                .detail("supported", [LOCALE]));
        }
        let project = invocation.project()?;
        let data = Data::gather(invocation, &project)?;
        let folder = project.create_output_folder("dashboard")?;
        let (path, data_path) = (folder.join("dashboard.html"), folder.join("dashboard-data.json"));
        let (json, html) = rayon::join(
            || {
                write(&data_path, |out| {
                    serde_json::to_writer_pretty(&mut *out, &data)?;
                    writeln!(out)
                })
            },
            || write(&path, |out| view::Dashboard::of(&data).write_into(out)),
        );
        json.and(html)?;
        if self.open
            && let Err(cause) = open::that_detached(&path)
        {
            terminal::warn(&format!(
                "no browser could be started ({cause}); open the file yourself"
            ));
        }
        Ok(Rendered {
            path: path.display().to_string(),
            data_path: data_path.display().to_string(),
        })
    }
}

fn write(
    path: &Path,
    fill: impl FnOnce(&mut BufWriter<&mut File>) -> io::Result<()>,
) -> Result<()> {
    files::write_atomic_with(path, |file| {
        let mut out = BufWriter::with_capacity(1 << 16, file);
        fill(&mut out).and_then(|()| out.flush()).writing(path)
    })
}

impl Report for Rendered {
    fn render(&self, page: &mut Page) {
        page.line(format_args!("Rendered {}", self.path));
    }
}
