//! Workflow files: the project's own, else the built-in one of that name.

use std::collections::BTreeMap;

use pcl_base::error::{Error, Result};
use pcl_base::files::{self, Limit};
use pcl_base::project::{Project, STATE_FOLDER, yaml};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The workflows that need no file, as id and YAML.
pub const BUILT_IN_WORKFLOWS: &[(&str, &str)] = &[
    ("defect_repair", include_str!("workflows/defect_repair.yaml")),
    ("executor_smoke", include_str!("workflows/executor_smoke.yaml")),
    ("feature_coverage", include_str!("workflows/feature_coverage.yaml")),
    ("regression_loop", include_str!("workflows/regression_loop.yaml")),
];

#[derive(Deserialize)]
pub struct Workflow {
    pub id: String,
    pub name: String,
    pub r#type: String,
    pub version: String,
    pub goal: Option<Aim>,
    pub agents: Option<BTreeMap<String, Role>>,
    pub steps: Vec<Step>,
    /// Relative to the project root. A built-in workflow has none.
    #[serde(skip)]
    pub path: Option<String>,
}

#[derive(Deserialize)]
pub struct Aim {
    pub description: Option<String>,
}

#[derive(Deserialize)]
pub struct Role {
    pub mode: Option<String>,
    pub purpose: Option<String>,
}

#[derive(Deserialize, Serialize)]
pub struct Step {
    pub id: String,
    pub agent: Option<String>,
    /// Passed on to the agent as it stands.
    #[serde(flatten)]
    pub rest: Map<String, Value>,
}

/// A step that an agent carries out.
pub struct Assignment<'a> {
    pub step: &'a Step,
    pub agent: &'a str,
    pub role: &'a Role,
}

impl Workflow {
    pub fn load(project: &Project, id: &str) -> Result<Self> {
        let is_name = id.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
        let paths = ["yaml", "yml"].map(|ending| format!("{STATE_FOLDER}/workflows/{id}.{ending}"));
        let path =
            paths.iter().find(|it| project.root.join(it).exists()).unwrap_or(&paths[0]).clone();
        let file = project.root.join(&path);
        let (yaml, path) = match BUILT_IN_WORKFLOWS.iter().find(|(name, _)| *name == id) {
            _ if is_name && file.exists() => {
                (files::read_text(&file, Limit::SETTINGS)?, Some(path))
            }
            Some((_, yaml)) => (yaml.to_string(), None),
            None => {
                let names: Vec<_> = BUILT_IN_WORKFLOWS.iter().map(|(name, _)| *name).collect();
                return Err(Error::invalid_input(format!("there is no workflow named `{id}`"))
                    .hint(format!(
                        "name a file in {STATE_FOLDER}/workflows/, or one of: {}",
                        names.join(", ")
                    ))
                    .detail("workflow_id", id)
                    .detail("path", file.to_string_lossy()));
            }
        };
        let workflow: Self = yaml::parse(&yaml).map_err(|cause| invalid(id, cause))?;
        if !workflow.id.eq_ignore_ascii_case(id) {
            return Err(invalid(id, format!("its id is `{}`, not its file name", workflow.id)));
        }
        Ok(Self { id: id.into(), path, ..workflow })
    }

    pub fn assignments(&self) -> impl Iterator<Item = Result<Assignment<'_>>> {
        self.steps.iter().filter_map(|step| {
            let agent = step.agent.as_deref()?;
            let role = self.agents.as_ref().and_then(|agents| agents.get(agent));
            Some(role.map(|role| Assignment { step, agent, role }).ok_or_else(|| {
                invalid(
                    &self.id,
                    format!("step `{}` names `{agent}`, which is not under `agents`", step.id),
                )
            }))
        })
    }
}

fn invalid(id: &str, cause: impl std::fmt::Display) -> Error {
    Error::invalid_input(format!("workflow {id} is not valid: {cause}"))
        .hint(format!("fix its file in {STATE_FOLDER}/workflows/"))
        .detail("workflow_id", id)
}
