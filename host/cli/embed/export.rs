//! `pcl component export`.

use std::path::PathBuf;

use pcl_base::error::Result;
use pcl_base::{files, json};
use schemars::JsonSchema;
use serde::Serialize;

use crate::command::{Invocation, Run};
use crate::output::{Page, Report};

#[derive(clap::Args)]
pub struct Export {
    /// The folder to write into; it is created if need be
    #[arg(value_name = "DIR", default_value = "pcl-component")]
    pub folder: PathBuf,
}

#[derive(Serialize, JsonSchema)]
pub struct Exported {
    pub folder: String,
    /// Relative to the folder.
    pub files: Vec<String>,
    /// The digest of `pcl.wasm`.
    pub sha256: String,
}

impl Run for Export {
    type Report = Exported;

    fn run(self, invocation: &Invocation) -> Result<Exported> {
        let folder = invocation.folder.join(self.folder);
        let mut written = Vec::new();
        let mut write = |name: &str, bytes: &[u8]| {
            written.push(name.to_owned());
            files::write_atomic(&folder.join(name), bytes)
        };
        write("pcl.wasm", pcl_component::WASM)?;
        for (name, text) in pcl_component::WIT_FILES {
            write(&format!("wit/{name}"), text.as_bytes())?;
        }
        for function in pcl_component::functions() {
            let text = json::document(&json::schema(function.name, function.schema))?;
            write(&format!("schemas/{}.json", function.name), text.as_bytes())?;
        }
        Ok(Exported {
            folder: folder.to_string_lossy().into(),
            files: written,
            sha256: files::sha256(pcl_component::WASM),
        })
    }
}

impl Report for Exported {
    fn render(&self, page: &mut Page) {
        page.line(format!("Wrote pcl.wasm, wit/ and schemas/ to {}", self.folder));
        page.fields([("sha256", self.sha256.clone())]);
    }
}
