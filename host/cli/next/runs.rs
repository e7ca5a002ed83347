//! Steps that carry workflow runs and defects forward.

use pcl_base::clock::Now;
use pcl_base::error::Result;
use pcl_store::records::{
    Defect, DefectStatus, Escalation, Job, Progress, Verdict, Verification, WorkflowRun,
};
use pcl_store::{EvidenceRow, Record, Store};

use super::{Rule, RunState, Step, Target};
use crate::records::common::cell;

rules! {
    ESCALATE: 30, HumanDecision, "open_escalation",          "The question is on record.";
    HAND_OFF: 40, AgentSafe,     "continue_workflow",        "The job has its own code context.";
    END_JOB:  40, Transition,    "continue_workflow",        "The job has passed.";
    FAIL:     40, Resolution,    "resolve_workflow_failure", "The run has failed.";
    JUDGE:    40, HumanDecision, "record_verification",      "The run has a verdict.";
    COMPLETE: 40, Transition,    "complete_workflow",        "The run has passed.";
    REAP:     44, AgentSafe,     "reap_expired_leases",      "Those jobs are queued again or escalated.";
    TRIAGE:   50, Transition,    "triage_defect",            "The defect is a step nearer to closing.";
}

pub fn expired_leases(store: &Store, now: Now) -> Result<Option<Step>> {
    let expired_job_ids = Job::ids(&Job::expired(store, now)?);
    if expired_job_ids.is_empty() {
        return Ok(None);
    }
    let reason = format!("The lease has run out on {}.", cell(&expired_job_ids));
    Ok(Some(REAP.step(Target::Leases { expired_job_ids }, reason, "pcl jobs reap".into())))
}

pub fn active_run(store: &Store) -> Result<Option<Step>> {
    WorkflowRun::active(store)?.into_iter().next().map(|oldest| run(store, oldest)).transpose()
}

pub fn run(store: &Store, run: WorkflowRun) -> Result<Step> {
    let (id, jobs) = (run.id, Job::of_runs(store, &[run.id])?);
    let unfinished = jobs.iter().find(|job| job.status.is_active());
    let newest = Verification::of_runs(store, &[id])?.pop();
    let verdict = newest.as_ref().map(|newest| (newest.id, newest.result));
    let target = Target::Run(RunState {
        run,
        job: unfinished.cloned(),
        job_statuses: Job::counts_by_status(&jobs),
        verification_id: verdict.map(|(id, _)| id),
        verification_result: verdict.map(|(_, result)| result),
        verification_created_at: newest.as_ref().map(|newest| newest.created_at.clone()),
        reasons_json: newest.map(|newest| newest.reasons_json),
    });
    let judge =
        |result| format!("pcl verification record --run {id} --result {result} --reason '<why>'");
    let fail = format!("pcl loop fail {id} --summary '<what went wrong>'");
    let mut step = if let Some((asking, Verdict::NeedsHuman)) = verdict
        && !Escalation::follows(store, id, asking)?
    {
        let command = format!(
            "pcl escalation open --run {id} --severity high --question '<what must be decided>'"
        );
        ESCALATE.step(target, format!("{asking} says that {id} needs a person."), command)
    } else if let Some(Job { id: job, role, .. }) = unfinished {
        match store.bound_receipt(*job)? {
            None => HAND_OFF.step(
                target,
                format!("{job} of {id} waits for its {role}."),
                format!("pcl handoff {job}"),
            ),
            Some(_) => {
                let reason = format!("{job} has been handed off. When its {role} is done, say so.");
                END_JOB.step(
                    target,
                    reason,
                    format!("pcl jobs complete {job} --summary '<what was done>'"),
                )
            }
        }
    } else if let Some(job) = jobs.iter().find(|job| job.status != Progress::Passed) {
        FAIL.step(target, format!("{id} cannot pass, because {} is {}.", job.id, job.status), fail)
    } else if let Some((approval, Verdict::Approved)) = verdict {
        let command = format!("pcl loop complete {id} --summary 'Approved in {approval}'");
        COMPLETE.step(
            target,
            format!("The jobs of {id} passed and {approval} approves it."),
            command,
        )
    } else {
        let reason = match verdict {
            Some((newest, result)) => {
                format!("The jobs of {id} passed, but {newest} says {result}.")
            }
            None => format!("The jobs of {id} passed, and nobody has verified it."),
        };
        JUDGE
            .step(target, reason, judge(Verdict::Approved))
            .with_option(
                "Reject",
                if verdict.is_some() { fail } else { judge(Verdict::Rejected) },
                "The run does not pass.",
            )
            .with_option(
                "Request more evidence",
                format!("pcl report run {id}"),
                "The run stays as it is.",
            )
    };
    if let Some(question) = &mut step.question {
        let jobs = Job::ids(&jobs);
        let mut receipts = Vec::new();
        for job in &jobs {
            receipts.extend(store.bound_receipt(*job)?);
        }
        let paths = |rows: Vec<EvidenceRow>| rows.into_iter().map(|row| row.path).collect();
        question.receipt_paths = paths(EvidenceRow::get_each(store, &receipts)?);
        question.related_evidence_paths = paths(EvidenceRow::cited_by(store, &jobs)?);
    }
    Ok(step)
}

pub fn active_defect(store: &Store) -> Result<Option<Step>> {
    let Some(defect) = Defect::active(store)?.into_iter().min_by_key(|it| it.severity) else {
        return Ok(None);
    };
    let id = defect.id;
    let on_defect =
        |verb, flags: &str| format!("pcl defect {verb} {id} --summary '<what happened>'{flags}");
    let shown = " --evidence '<what shows it>'";
    let (name, command) = match defect.status {
        DefectStatus::Open => (TRIAGE.name, on_defect("triage", "")),
        DefectStatus::Triaged => ("start_defect", on_defect("start", "")),
        DefectStatus::InProgress => ("fix_defect", on_defect("fix", shown)),
        DefectStatus::Fixed => {
            let runs = WorkflowRun::repairing(store, &[id])?;
            let command = match Verification::newest_approval(store, &runs)? {
                Some(approval) => on_defect("verify", &format!(" --verification {approval}")),
                None => format!("pcl loop run regression_loop --defect {id}"),
            };
            ("verify_defect", command)
        }
        _ => ("close_defect", on_defect("close", shown)),
    };
    let reason = format!("{id} ({}) is {}: {}", defect.severity, defect.status, defect.actual);
    let rule = Rule { name, ..TRIAGE };
    Ok(Some(rule.step(Target::Defect(defect), reason, command)))
}
