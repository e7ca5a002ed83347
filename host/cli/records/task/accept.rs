//! `task accept`.

use clap::Args;
use pcl_base::error::Result;
use pcl_store::records::{Task, TaskHistory};
use pcl_store::{Id, Record, Store};
use schemars::JsonSchema;
use serde::Serialize;

use crate::command::{Invocation, Run};
use crate::output::{Page, Report};
use crate::proof::work::{Beginning, OwnChecks};

#[derive(Args)]
#[command(
    after_help = "They are shell commands that somebody else wrote. `pcl task read` shows them.\n\n\
    Example:\n  pcl task accept T-0001"
)]
pub struct Accept {
    /// The tasks whose checks may run here
    #[arg(required = true, value_name = "ID")]
    pub tasks: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Accepted {
    pub accepted: Vec<AcceptedCheck>,
}

#[derive(Serialize, JsonSchema)]
pub struct AcceptedCheck {
    pub task_id: Id,
    pub command: String,
}

impl Run for Accept {
    type Report = Accepted;

    fn run(self, invocation: &Invocation) -> Result<Accepted> {
        Store::open(&invocation.project()?)?.write(invocation.now, |tx| {
            let mut accepted = Vec::new();
            for id in &self.tasks {
                let task = Task::find(tx, id)?;
                let commands = TaskHistory::of(tx, task.id)?.unaccepted_checks();
                if commands.is_empty() {
                    continue;
                }
                let checks = OwnChecks { commands };
                Beginning::here(&invocation.guest, tx.project(), &checks)?
                    .record_if_first(tx, &task)?;
                for command in checks.commands {
                    accepted.push(AcceptedCheck { task_id: task.id, command });
                }
            }
            Ok(Accepted { accepted })
        })
    }
}

impl Report for Accepted {
    fn render(&self, page: &mut Page) {
        if self.accepted.is_empty() {
            page.line("No check was waiting to be accepted.");
        }
        for AcceptedCheck { task_id, command } in &self.accepted {
            page.line(format_args!("{task_id} will run: {command}"));
        }
    }
}
