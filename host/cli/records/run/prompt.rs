//! The instructions that a job gives its agent.

use pcl_base::error::Result;
use pcl_base::json;
use pcl_base::terminal::one_line;
use pcl_store::Id;
use pcl_store::records::{Defect, Goal};

use super::workflow::{Assignment, Workflow};
use crate::records::job::{output_path, report_outline};

/// What a run is for.
pub struct Subject {
    pub goal: Option<Goal>,
    pub defect: Option<Defect>,
}

pub fn write(
    job: Id,
    run: Id,
    workflow: &Workflow,
    work: &Assignment,
    subject: &Subject,
) -> Result<String> {
    let mut facts = vec![
        ("Workflow", format!("{} ({})", workflow.name, workflow.id)),
        ("Run", run.to_string()),
        ("Step", work.step.id.clone()),
        ("Role", work.agent.into()),
    ];
    if let Some(mode) = &work.role.mode {
        facts.push(("Mode", mode.clone()));
    }
    if let Some(description) = workflow.goal.as_ref().and_then(|aim| aim.description.clone()) {
        facts.push(("Aim", description));
    }
    if let Some(goal) = &subject.goal {
        facts.push(("Goal", format!("{}, {}", goal.id, goal.title)));
    }
    if let Some(defect) = &subject.defect {
        facts.extend([
            ("Defect", format!("{}, {}", defect.id, defect.severity)),
            ("Expected", defect.expected.clone()),
            ("Actual", defect.actual.clone()),
            ("To reproduce", defect.reproduction.clone().unwrap_or_default()),
        ]);
    }
    // One line each, so that what a user wrote cannot pass for a section of the prompt.
    let filled = facts.iter().filter(|(_, value)| !value.is_empty());
    let facts: String =
        filled.map(|(label, value)| format!("- {label}: {}\n", one_line(value))).collect();
    let purpose = work.role.purpose.as_deref().unwrap_or("Carry out the step below.");
    let (step, output, outline) = (json::document(work.step)?, output_path(job), report_outline());
    Ok(format!(
        "# Job {job}

{facts}
## Your part

{purpose}

```json
{step}```

## Rules

- In the mode `read_only`, change no file but your report.
- Read and change records only through `pcl`; add `--json` to parse its output.
- Back each claim with a path, or with a command and its result.

## Your report

Write it to `{output}` in this form:

```markdown
{outline}```

Then hand it in with `pcl ingest-agent-run {output}`.
"
    ))
}
