//! `pcl render`: the project as one HTML file, and the same facts as JSON. It changes no state.

use std::io;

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
mod masking;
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
            || serde_json::to_string_pretty(&data),
            || view::Dashboard::of(&data).render(),
        );
        let (mut json, mut html) = (json? + "\n", html.map_err(io::Error::other).writing(&path)?);
        masking::mask(&invocation.guest, &mut json, &mut html)?;
        let (json, html) = rayon::join(
            || files::write_atomic(&data_path, json.as_bytes()),
            || files::write_atomic(&path, html.as_bytes()),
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

impl Report for Rendered {
    fn render(&self, page: &mut Page) {
        page.line(format_args!("Rendered {}", self.path));
    }
}
