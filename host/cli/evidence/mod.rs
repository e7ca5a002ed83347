//! Records files as evidence, and tells whether evidence is still what was recorded.

use pcl_base::error::{Error, Exit, Result};
use pcl_component::wit::drift::{AssessRequest, Assessment};
use pcl_store::{Evidence, Id, Store};

use crate::command::{Invocation, commands};

pub mod add;
mod link;
pub mod manifest;
mod memory;
mod observe;
mod overview;
pub mod show;
mod source;
mod stamps;
mod supersede;

pub use memory::Memory;
pub use overview::{Overview, Standing, receipt_faults};

/// Keeps memory flat however much evidence there is.
const BATCH: usize = 512;

commands! {
    pub enum Command {
        /// Record files as hashed evidence, and see whether they still match
        Evidence(EvidenceCommand),
    }
}

commands! {
    pub enum EvidenceCommand {
        /// Record one or more files
        #[command(after_help = "Example:\n  pcl evidence add --file test.log --copy --task T-0001 --summary \"Tests pass\"")]
        Add(add::Add),
        /// List evidence with its health
        #[command(after_help = "Example:\n  pcl evidence list --task T-0001")]
        List(show::List),
        /// Show one piece of evidence, checked against the disk
        #[command(after_help = "Example:\n  pcl evidence show E-0001")]
        Show(show::Show),
        /// Link evidence to a task, a goal or another record
        #[command(after_help = "Example:\n  pcl evidence link E-0001 --target T-0002 --summary \"Same run\"")]
        Link(link::Link),
        /// Retire evidence in favour of newer evidence
        #[command(after_help = "Example:\n  pcl evidence supersede E-0001 --with E-0002 --summary \"Ran again\"")]
        Supersede(supersede::Supersede),
    }
}

/// The health and findings of each piece of evidence, in order.
pub fn assess(invocation: &Invocation, store: &Store, all: &[Evidence]) -> Result<Vec<Assessment>> {
    let mut assessments = Vec::with_capacity(all.len());
    for batch in all.chunks(BATCH) {
        let evidence = observe::all(store.project(), batch);
        assessments.extend(invocation.guest.call(&AssessRequest { evidence })?);
    }
    Ok(assessments)
}

/// As [`assess`], by id.
pub fn health_of(invocation: &Invocation, store: &Store, ids: &[Id]) -> Result<Vec<Assessment>> {
    let all: Result<Vec<_>> = ids.iter().map(|id| Evidence::get(store, *id)).collect();
    assess(invocation, store, &all?)
}

/// Whether something that `pcl` itself stored is gone or altered.
pub fn is_damaged(assessment: &Assessment) -> bool {
    !assessment.intact && assessment.uncopied != Some(true)
}

/// Refuses to go on if something stored in support of `target` has been lost or altered.
pub fn require_intact(invocation: &Invocation, store: &Store, target: Id) -> Result<()> {
    let supporting = Evidence::supporting(store, target)?;
    let assessments = assess(invocation, store, &supporting)?;
    let Some((evidence, found)) = supporting.iter().zip(assessments).find(|(_, it)| is_damaged(it))
    else {
        return Ok(());
    };
    let reasons: Vec<&str> = found.findings.iter().map(|it| it.message.as_str()).collect();
    let message = format!("the evidence of {target} is damaged: {}", reasons.join("; "));
    Err(Error::new(Exit::Failed, "evidence_damaged", message)
        .hint(how_to_replace(evidence.id))
        .detail("evidence_id", evidence.id)
        .detail("findings", &found.findings))
}

/// The way out for evidence that cannot be restored.
pub fn how_to_replace(id: Id) -> String {
    format!("restore it, or record it again and run `pcl evidence supersede {id} --with NEW`")
}

fn require_summary(text: &str) -> Result<&str> {
    if text.trim().is_empty() {
        return Err(Error::invalid_input("--summary is blank")
            .hint("say what the evidence shows")
            .detail("field", "summary"));
    }
    Ok(text.trim())
}
