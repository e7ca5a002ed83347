//! `pcl render`: the project as one HTML file, and the same facts as JSON. It changes no state.

use std::io::{self, Write};
use std::path::Path;

use askama::Template;
use pcl_base::error::{Error, Result};
use pcl_base::project::Project;
use pcl_base::threads::beside;
use pcl_base::{files, terminal};
use pcl_store::Store;
use schemars::JsonSchema;
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use crate::command::{Invocation, Run};
use crate::output::{Page, Report};

mod attention;
mod badges;
mod charts;
mod data;
mod evidence;
mod masking;
mod questions;
mod tasks;
mod view;
mod watch;
mod words;

pub use data::Data;

const LOCALE: &str = "en";
/// Stands in a watched page's head until the page's digest is known.
const VERSION_MARK: &str = "version-of-this-page";

#[derive(clap::Args)]
pub struct Render {
    /// Show it in the browser
    #[arg(long)]
    pub open: bool,
    /// Keep it current, and an open page with it, until interrupted
    #[arg(long)]
    pub watch: bool,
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
        // A schema that we cannot read is refused before anything is written.
        Store::open(&project)?;
        let folder = project.create_output_folder("dashboard")?;
        let rendered = Rendered {
            path: folder.join("dashboard.html").display().to_string(),
            data_path: folder.join("dashboard-data.json").display().to_string(),
        };
        if self.watch {
            watch::watch(invocation, &rendered, || {
                let path = terminal::one_line(&rendered.path);
                let _ = writeln!(io::stderr(), "Keeping {path} current. Press Ctrl-C to stop.");
                self.show(&rendered);
            })?;
        } else {
            // A page that is being watched must not be replaced by one that no longer listens.
            Documents::of(invocation, &project, watch::is_watched(&folder))?.write(&rendered)?;
            self.show(&rendered);
        }
        Ok(rendered)
    }
}

impl Render {
    fn show(&self, rendered: &Rendered) {
        if self.open && open::that_detached(&rendered.path).is_err() {
            terminal::warn("no browser could be started; open the file yourself");
        }
    }
}

/// The two files, with their secrets masked.
struct Documents {
    json: String,
    html: String,
    /// Tells a watched page from every other. Empty if the page is not watched.
    version: String,
}

impl Documents {
    fn of(invocation: &Invocation, project: &Project, is_watched: bool) -> Result<Self> {
        let data = Data::gather(invocation, project)?;
        let guest = &invocation.guest;
        let write_json = || -> Result<_> {
            let mut json = serde_json::to_string_pretty(&data)? + "\n";
            let has_secret = masking::mask_json(guest, &mut json)?;
            Ok((json, has_secret))
        };
        let (json, html) = beside(write_json, || view::Dashboard::of(&data, is_watched).render());
        let (json, has_secret) = json?;
        let mut html = html.map_err(|cause| Error::fault("output_failed", cause.to_string()))?;
        if has_secret {
            masking::mask_html(guest, &mut html)?;
        }
        let mut version = String::new();
        if is_watched {
            version = format!("{:016x}", xxh3_64(html.as_bytes()));
            html = html.replacen(VERSION_MARK, &version, 1);
        }
        Ok(Self { json, html, version })
    }

    fn write(&self, Rendered { path, data_path }: &Rendered) -> Result<()> {
        let (json, html) = beside(
            || files::write_atomic(Path::new(data_path), self.json.as_bytes()),
            || files::write_atomic(Path::new(path), self.html.as_bytes()),
        );
        json.and(html)
    }
}

impl Report for Rendered {
    fn render(&self, page: &mut Page) {
        page.line(format_args!("Rendered {}", self.path));
    }
}
