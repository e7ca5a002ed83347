//! `next`: the one step to take now, from the records and, if asked, from strict validation.

use clap::Args;
use pcl_base::error::{Exit, Result};
use pcl_base::project;
use pcl_store::Store;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Policy, Rule, Step, Target, advise};
use crate::command::{Invocation, Run};
use crate::health::{Validation, validate};
use crate::output::{Page, Report};

const REPAIR: Rule = Rule {
    name: "resolve_validation_errors",
    priority: 1,
    policy: Policy::HumanDecision,
    expected_after: "A report lists what to mend.",
};

#[derive(Args, Default)]
#[command(after_help = "Example:\n  pcl next --target T-0001 --explain")]
pub struct Next {
    /// Look only at this task or goal
    #[arg(long, value_name = "ID")]
    pub target: Option<String>,
    #[command(flatten)]
    pub asker: Asker,
    /// Put a failing `validate --strict` before any other step
    #[arg(long)]
    pub strict: bool,
    /// Say who should take the step, and what comes of it
    #[arg(long)]
    pub explain: bool,
}

// The option that says who is asking. A doc comment would become the command's help.
#[derive(Args, Default)]
pub struct Asker {
    /// Your name, as given to `task claim`; tasks of other owners are then left alone
    #[arg(long, value_name = "NAME", env = "PCL_OWNER", hide_env_values = true)]
    owner: Option<String>,
}

impl Asker {
    pub fn name(&self) -> Option<&str> {
        self.owner.as_deref().map(str::trim).filter(|name| !name.is_empty())
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Advice {
    #[serde(flatten)]
    pub step: Step,
    #[serde(skip)]
    explain: bool,
}

impl Run for Next {
    type Report = Advice;

    fn run(self, invocation: &Invocation) -> Result<Advice> {
        let store = invocation.project().and_then(|it| Store::open(&it));
        let store = store.map_err(|error| match error.exit {
            Exit::NotInitialized if project::configured_tree(&invocation.folder).is_none() => {
                error.hint("begin with `pcl start \"what to do\"`")
            }
            _ => error,
        })?;
        let step = advise(invocation, &store, self.target.as_deref(), self.asker.name());
        if self.strict {
            let Validation { errors, warnings, .. } = validate(invocation, true)?;
            if !errors.is_empty() {
                let reason =
                    format!("Strict validation fails, first of all because {}.", errors[0]);
                let target = Target::Validation { ok: false, strict: true, errors, warnings };
                let step = REPAIR.step(target, reason, "pcl report validation --strict".into());
                return Ok(Advice { step, explain: self.explain });
            }
        }
        Ok(Advice { step: step?, explain: self.explain })
    }
}

impl Report for Advice {
    fn render(&self, page: &mut Page) {
        self.step.render(page, self.explain);
    }
}
