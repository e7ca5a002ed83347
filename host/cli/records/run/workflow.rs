//! Workflow files: the project's own, else the built-in one of that name.

use std::collections::BTreeMap;
use std::path::PathBuf;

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
        let (yaml, path) = match find_file(project, id) {
            Some((path, file)) => (files::read_text(&file, Limit::SETTINGS)?, Some(path)),
            None => (built_in(project, id)?.into(), None),
        };
        let workflow: Self = yaml::parse(&yaml).map_err(|cause| invalid(id, cause))?;
        if !workflow.id.eq_ignore_ascii_case(id) {
            return Err(invalid(id, format!("its id is `{}`, not its file name", workflow.id)));
        }
        Ok(Self { id: id.into(), path, ..workflow })
    }

    pub fn assignments(&self) -> Result<Vec<Assignment<'_>>> {
        let mut assignments = Vec::new();
        for step in &self.steps {
            let Some(agent) = step.agent.as_deref() else { continue };
            let Some(role) = self.agents.as_ref().and_then(|agents| agents.get(agent)) else {
                let cause =
                    format!("step `{}` names `{agent}`, which is not under `agents`", step.id);
                return Err(invalid(&self.id, cause));
            };
            assignments.push(Assignment { step, agent, role });
        }
        Ok(assignments)
    }
}

/// The workflow's path from the project, and its file in this worktree or the main checkout.
fn find_file(project: &Project, id: &str) -> Option<(String, PathBuf)> {
    if !id.chars().all(|c| c.is_alphanumeric() || "_-".contains(c)) {
        return None;
    }
    for extension in ["yaml", "yml"] {
        let path = format!("{STATE_FOLDER}/workflows/{id}.{extension}");
        if let Some(file) = project.locate(&path) {
            return Some((path, file));
        }
    }
    None
}

fn built_in(project: &Project, id: &str) -> Result<&'static str> {
    if let Some((_, yaml)) = BUILT_IN_WORKFLOWS.iter().find(|(name, _)| *name == id) {
        return Ok(yaml);
    }
    let names: Vec<_> = BUILT_IN_WORKFLOWS.iter().map(|(name, _)| *name).collect();
    Err(Error::invalid_input(format!("there is no workflow named `{id}`"))
        .hint(format!("name a file in {STATE_FOLDER}/workflows/, or one of: {}", names.join(", ")))
        .detail("workflow_id", id)
        .detail("path", project.state(format!("workflows/{id}.yaml")).to_string_lossy()))
}

fn invalid(id: &str, cause: impl std::fmt::Display) -> Error {
    Error::invalid_input(format!("workflow {id} is not valid: {cause}"))
        .hint(format!("fix its file in {STATE_FOLDER}/workflows/"))
        .detail("workflow_id", id)
}
