//! `verification stats`: how often suggested checks get feedback, are run, and pass.

use std::collections::{BTreeMap, BTreeSet};

use clap::Args;
use pcl_base::error::Result;
use pcl_base::files;
use pcl_component::wit::drift::{Assessment, Health};
use pcl_store::records::{Feedback, FeedbackResult, FeedbackStatus};
use pcl_store::{EvidenceRow, EvidenceType, Id, Record, Store};
use schemars::JsonSchema;
use serde::Serialize;

use super::feedback::suggestions;
use crate::command::{Invocation, Run};
use crate::evidence::health_of;
use crate::output::{Page, Report};
use crate::records::common::cell;

#[derive(Args)]
#[command(after_help = "Example:\n  pcl verification stats")]
pub struct Count {}

#[derive(Serialize, JsonSchema)]
pub struct Counted {
    pub stats: Stats,
}

/// A rate is null when its denominator is 0.
#[derive(Serialize, JsonSchema)]
pub struct Stats {
    pub receipts_scanned: usize,
    pub receipts_unreadable_count: usize,
    pub addressable_issued_suggestions_count: usize,
    pub unaddressable_legacy_suggestions_count: usize,
    /// Suggestions with any feedback, of all that have an id.
    pub feedback_coverage_numerator: usize,
    pub feedback_coverage_denominator: usize,
    pub feedback_coverage_rate: Option<f64>,
    /// Suggestions that were executed, of all that have an id.
    pub execution_numerator: usize,
    pub execution_denominator: usize,
    pub execution_rate: Option<f64>,
    pub executed_feedback_events_count: usize,
    /// Executions that passed, of all executions.
    pub executed_pass_numerator: usize,
    pub executed_pass_denominator: usize,
    pub executed_pass_rate: Option<f64>,
    /// Executions that failed, of all executions.
    pub executed_fail_numerator: usize,
    pub executed_fail_denominator: usize,
    pub executed_fail_rate: Option<f64>,
    pub latest_feedback_by_suggestion: BTreeMap<String, Latest>,
    pub supporting_evidence_health: Support,
    pub warnings: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Latest {
    #[serde(flatten)]
    pub feedback: Feedback,
    pub supporting_evidence_health: Option<Health>,
}

/// The state, now, of the evidence that feedback rests on.
#[derive(Serialize, JsonSchema)]
pub struct Support {
    pub assessed_evidence_count: usize,
    pub feedback_events_with_supporting_evidence_count: usize,
    pub by_evidence_id: BTreeMap<Id, Assessment>,
    pub health_counts: BTreeMap<String, usize>,
}

impl Run for Count {
    type Report = Counted;

    fn run(self, invocation: &Invocation) -> Result<Counted> {
        let store = Store::open(&invocation.project()?)?;
        let receipts = EvidenceRow::of_type(&store, EvidenceType::ContextReceipt)?;
        let (mut made, mut warnings) = (Vec::new(), Vec::new());
        let root = &store.project().root;
        for read in files::map_each(receipts.iter().collect(), |_| 0, |it| suggestions(root, it)) {
            match read {
                Ok(ids) => made.extend(ids),
                Err(unreadable) => warnings.push(unreadable.message),
            }
        }
        let issued: BTreeSet<_> = made.iter().flatten().collect();
        let mut feedback = Feedback::all(&store)?;
        feedback.retain(|given| issued.contains(&given.suggestion_id));
        let support = Support::of(invocation, &store, &feedback)?;

        let executions =
            || feedback.iter().filter(|given| given.status == FeedbackStatus::Executed);
        let ending = |result| executions().filter(|given| given.result == Some(result)).count();
        let (runs, passed, failed) =
            (executions().count(), ending(FeedbackResult::Passed), ending(FeedbackResult::Failed));
        let executed =
            executions().map(|given| &given.suggestion_id).collect::<BTreeSet<_>>().len();
        let mut latest = BTreeMap::new();
        for feedback in feedback {
            let assessed =
                feedback.supporting_evidence_id.and_then(|id| support.by_evidence_id.get(&id));
            let supporting_evidence_health = assessed.map(|assessment| assessment.health);
            latest.insert(
                feedback.suggestion_id.clone(),
                Latest { feedback, supporting_evidence_health },
            );
        }
        let rate = |part: usize, whole: usize| (whole > 0).then(|| part as f64 / whole as f64);
        let stats = Stats {
            receipts_scanned: receipts.len(),
            receipts_unreadable_count: warnings.len(),
            addressable_issued_suggestions_count: issued.len(),
            unaddressable_legacy_suggestions_count: made.iter().filter(|id| id.is_none()).count(),
            feedback_coverage_numerator: latest.len(),
            feedback_coverage_denominator: issued.len(),
            feedback_coverage_rate: rate(latest.len(), issued.len()),
            execution_numerator: executed,
            execution_denominator: issued.len(),
            execution_rate: rate(executed, issued.len()),
            executed_feedback_events_count: runs,
            executed_pass_numerator: passed,
            executed_pass_denominator: runs,
            executed_pass_rate: rate(passed, runs),
            executed_fail_numerator: failed,
            executed_fail_denominator: runs,
            executed_fail_rate: rate(failed, runs),
            latest_feedback_by_suggestion: latest,
            supporting_evidence_health: support,
            warnings,
        };
        Ok(Counted { stats })
    }
}

impl Support {
    fn of(invocation: &Invocation, store: &Store, feedback: &[Feedback]) -> Result<Self> {
        let cited = || feedback.iter().filter_map(|given| given.supporting_evidence_id);
        let ids = Vec::from_iter(cited().collect::<BTreeSet<_>>());
        let assessments = health_of(invocation, store, &ids)?;
        let mut health_counts =
            BTreeMap::from(["ok", "warning", "error", "unknown"].map(|name| (name.into(), 0)));
        for it in &assessments {
            *health_counts.entry(cell(it.health)).or_default() += 1;
        }
        Ok(Self {
            assessed_evidence_count: ids.len(),
            feedback_events_with_supporting_evidence_count: cited().count(),
            by_evidence_id: ids.into_iter().zip(assessments).collect(),
            health_counts,
        })
    }
}

impl Report for Counted {
    fn render(&self, page: &mut Page) {
        let stats = &self.stats;
        let (issued, runs) =
            (stats.addressable_issued_suggestions_count, stats.executed_feedback_events_count);
        let support = &stats.supporting_evidence_health;
        let sound = support.by_evidence_id.values().filter(|it| it.health == Health::Ok).count();
        page.fields([
            ("suggested checks", format!("{issued} in {} receipts", stats.receipts_scanned)),
            ("with feedback", format!("{} of {issued}", stats.feedback_coverage_numerator)),
            ("executed", format!("{} of {issued}", stats.execution_numerator)),
            ("executions passed", format!("{} of {runs}", stats.executed_pass_numerator)),
            ("executions failed", format!("{} of {runs}", stats.executed_fail_numerator)),
            ("evidence unchanged", format!("{sound} of {}", support.assessed_evidence_count)),
        ]);
        for warning in &stats.warnings {
            page.line(format_args!("left out: {warning}"));
        }
    }
}
