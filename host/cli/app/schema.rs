//! `pcl schema`: JSON Schemas, generated from the types that are serialized.

use clap::CommandFactory;
use heck::ToKebabCase;
use pcl_base::error::{Error, Result};
use pcl_base::json::{self, Describe};
use pcl_component::Recording;
use schemars::{JsonSchema, Schema};
use serde::Serialize;
use serde_json::json;

use super::help;
use crate::command::{Dispatch, Invocation, Run};
use crate::output::{Page, Report};
use crate::{dashboard, evidence, proof};

/// Files that pcl writes, by their `contract_version`.
const ARTIFACTS: &[(&str, Describe)] = &[
    ("context-receipt/v0", pcl_component::wit::receipts::Receipt::json_schema),
    (evidence::manifest::CONTRACT, evidence::manifest::Manifest::json_schema),
    ("completion-proof/v1", proof::Packet::json_schema),
    (dashboard::Data::CONTRACT, dashboard::Data::json_schema),
    ("session-bundle/v1", pcl_component::wit::sessions::Bundle::json_schema),
    (Recording::CONTRACT, <Recording>::json_schema),
];

#[derive(clap::Args)]
pub struct PrintSchema {
    /// A command, an artifact's contract, a function or `error`; with none, they are listed
    #[arg(value_name = "NAME")]
    pub name: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Schemas {
    List { schemas: Vec<Contract> },
    One { name: String, schema: Schema },
}

#[derive(Serialize, JsonSchema)]
pub struct Contract {
    pub name: String,
    pub kind: Kind,
    #[serde(skip)]
    describe: Describe,
}

#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// What a command prints with `--json`.
    Output,
    /// A file that pcl writes.
    Artifact,
    /// The input and output of a function of the component.
    Function,
}

impl Run for PrintSchema {
    type Report = Schemas;

    fn run(self, _: &Invocation) -> Result<Schemas> {
        let (name, schemas) = (self.name.join(" "), contracts());
        if name.is_empty() {
            return Ok(Schemas::List { schemas });
        }
        let contract =
            schemas.iter().find(|it| it.name.eq_ignore_ascii_case(&name)).ok_or_else(|| {
                Error::invalid_input(format!("there is no schema named `{name}`"))
                    .hint("`pcl schema` lists them")
            })?;
        Ok(Schemas::One { name: contract.name.clone(), schema: contract.schema() })
    }
}

fn contracts() -> Vec<Contract> {
    let mut all = Vec::new();
    let mut add = |name: &str, kind, describe| {
        if all.iter().all(|it: &Contract| it.name != name) {
            all.push(Contract { name: name.into(), kind, describe });
        }
    };
    let mut pcl = super::Cli::command();
    pcl.build();
    super::Command::schemas(&[], &mut |path, describe| {
        let words: Vec<String> = path.iter().map(|variant| variant.to_kebab_case()).collect();
        let name = words.join(" ");
        add(&name, Kind::Output, describe);
        // Commands that share one report, such as `goal close` and `goal cancel`, are one variant.
        let group = words.iter().try_fold(&pcl, |parent, word| parent.find_subcommand(word));
        for inner in group.into_iter().flat_map(help::visible_subcommands) {
            add(&format!("{name} {}", inner.get_name()), Kind::Output, describe);
        }
    });
    add("error", Kind::Output, Failure::json_schema);
    for (name, describe) in ARTIFACTS {
        add(name, Kind::Artifact, *describe);
    }
    for function in pcl_component::functions() {
        add(function.name, Kind::Function, function.schema);
    }
    all
}

/// What any command prints with `--json` when it cannot do its work.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
struct Failure {
    error: Error,
}

impl Contract {
    fn schema(&self) -> Schema {
        let mut schema = json::schema(&self.name, self.describe);
        if self.kind == Kind::Output {
            let ok = json!({"required": ["ok"], "properties": {"ok": {"type": "boolean"}}});
            let all_of = schema.ensure_object().entry("allOf").or_insert(json!([]));
            if let Some(all_of) = all_of.as_array_mut() {
                all_of.push(ok);
            }
        }
        schema
    }
}

impl Report for Schemas {
    fn render(&self, page: &mut Page) {
        match self {
            Self::One { schema, .. } => page.block(&json::document(schema).unwrap_or_default()),
            Self::List { schemas } => {
                for (kind, heading) in [
                    (Kind::Output, "Output of --json"),
                    (Kind::Artifact, "Artifacts"),
                    (Kind::Function, "Functions of the component"),
                ] {
                    page.heading(heading);
                    for contract in schemas.iter().filter(|it| it.kind == kind) {
                        page.line(&contract.name);
                    }
                }
            }
        }
    }
}
