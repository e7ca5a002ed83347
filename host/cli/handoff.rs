//! `pcl handoff`: the whole hand-off in one command. It ranks, binds a receipt and prints the pack.

use std::path::PathBuf;

use clap::{ArgGroup, Args};
use pcl_base::error::{Error, Result};
use pcl_base::project::Project;
use pcl_code::diff::Mode;
use pcl_component::wit::pack::Held;
use pcl_component::wit::receipts::BindingSource;
use pcl_store::event::{Event, PackHandedOff};
use pcl_store::records::{Task, TaskStatus, Work};
use pcl_store::{EventType, Id, Kind, Record, Store};

use crate::code::impact::{Analysis, Binding, DiffChoice, TaskText};
use crate::code::lookup;
use crate::command::{Invocation, Run};
use crate::context::{DEFAULT_MAX_TOKENS, Pack, PackReport};
use crate::proof::work::{Beginning, OwnChecks};
use crate::records::task;

const MOST_PINS: usize = 10;

#[derive(Args, Default)]
#[command(
    group = ArgGroup::new("work").args(["target", "new"]).required(true),
    after_help = "Examples:\n  pcl handoff --new \"Round half cents up in invoices\"\n  pcl handoff T-0001 --max-tokens 6000\n  pcl handoff T-0001 --more --pin src/tax.py"
)]
pub struct Handoff {
    /// The task or job to hand off
    pub target: Option<String>,
    /// Create the task first, and begin it here. The first line is its title and the rest its description
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub new: Option<String>,
    /// Also count the commits since HEAD left REF; `auto` finds the default branch
    #[arg(long, value_name = "REF", allow_hyphen_values = true)]
    pub base: Option<String>,
    #[command(flatten)]
    pub own_checks: OwnChecks,
    /// List this file first and quote it, whole if it fits; may be repeated
    #[arg(long, value_name = "PATH")]
    pub pin: Vec<PathBuf>,
    /// Give only what the earlier packs of this task did not hold
    #[arg(long, conflicts_with = "new")]
    pub more: bool,
    /// The reader of a job's pack: implementer, verifier or pm
    #[arg(long, conflicts_with = "new")]
    pub role: Option<String>,
    /// The most that the pack may cost, in estimated tokens
    #[arg(long, value_name = "N", default_value_t = DEFAULT_MAX_TOKENS, allow_negative_numbers = true)]
    pub max_tokens: i64,
}

impl Run for Handoff {
    type Report = PackReport;

    fn run(self, invocation: &Invocation) -> Result<PackReport> {
        Pack::budget(self.max_tokens)?;
        let (store, existing, mut text) = match &self.target {
            Some(target) => {
                let store = Store::open(&invocation.project()?)?;
                let is_job = Id::parse(target).is_some_and(|id| id.kind == Kind::Job);
                let id = store
                    .require(if is_job { Kind::Job } else { Kind::Task }, target)
                    .map_err(|error| {
                        if target.contains(' ') {
                            error.hint("to hand off new work, put --new before its text")
                        } else {
                            error
                        }
                    })?;
                let text = TaskText::of(&store, id)?;
                (store, Some(id), text)
            }
            None => {
                let text = TaskText::from_message(self.new.as_deref().unwrap_or_default());
                if text.title.is_empty() {
                    return Err(Error::invalid_input("the task's text is blank")
                        .hint("run `pcl handoff --new \"what to do\"`"));
                }
                let project = Project::find_or_place(&invocation.folder);
                (Store::open_or_create(&project, invocation.now)?, None, text)
            }
        };

        if self.role.is_some() && existing.is_none_or(|id| id.kind != Kind::Job) {
            return Err(Error::invalid_input(
                "--role orders the sections of a job's pack, not a task's",
            )
            .hint("leave out --role"));
        }

        if self.pin.len() > MOST_PINS {
            return Err(Error::invalid_input(format!(
                "a pack has room for {MOST_PINS} pinned files"
            ))
            .hint("pin fewer, and read the others with `pcl code show PATH`"));
        }
        text.pins = self.pin.iter().map(|it| lookup::from_folder(&invocation.folder, it)).collect();

        let has_own_checks = !self.own_checks.commands.is_empty();
        let has_work_to_record = match existing {
            Some(job) if job.kind == Kind::Job && has_own_checks => {
                return Err(
                    Error::invalid_input("--check is for a task, not a job").hint("leave it out")
                );
            }
            Some(id) => {
                id.kind == Kind::Task && (has_own_checks || Work::of(&store, id)?.is_none())
            }
            None => true,
        };
        let begin = || Beginning::here(&invocation.guest, store.project(), &self.own_checks);
        let beginning = has_work_to_record.then(begin).transpose()?;

        let mode = Mode { include_untracked: true, base: self.base, ..Mode::default() };
        let has_diff = store.project().has_git() || mode.base.is_some();
        let choice = if has_diff { DiffChoice::Git(&mode) } else { DiffChoice::None };
        let analysis = Analysis::run(invocation, store.project(), choice, Some(&text))?;

        store.write(invocation.now, |tx| {
            let TaskText { title, description, .. } = text;
            let id = match existing {
                Some(id) => id,
                None => task::Create { title, description, ..Default::default() }.insert(tx)?.id,
            };
            if let Some(beginning) = beginning {
                let mut task = Task::get(tx, id)?;
                if existing.is_some() {
                    beginning.record_if_first(tx, &task)?;
                } else {
                    beginning.record(tx, &task)?;
                    task.set_status(tx, TaskStatus::InProgress, Task::STARTED)?;
                }
            }
            analysis.record(
                tx,
                Some(Binding { target: id, source: BindingSource::Handoff }),
                "pcl handoff",
            )?;
            // Still inside the transaction, so that a budget too small for the pack writes nothing.
            let (role, max_tokens) = (self.role, self.max_tokens);
            let after = self.more.then(|| earlier_packs(tx, id)).transpose()?;
            let report = Pack {
                role,
                max_tokens,
                include_source: true,
                require_bound_receipt: true,
                ..Pack::of(id)
            }
            .build(invocation, tx, after)?;
            tx.event(EventType::ContextPackHandedOff, id, &PackHandedOff { held: &report.held })?;
            Ok(report)
        })
    }
}

pub fn earlier_packs(store: &Store, target: Id) -> Result<Vec<Held>> {
    let events = Event::of_type_about(store, EventType::ContextPackHandedOff, target)?;
    let payloads = events.iter().filter_map(Event::payload::<PackHandedOff<Held>>);
    Ok(payloads.map(|payload| payload.held).collect())
}
