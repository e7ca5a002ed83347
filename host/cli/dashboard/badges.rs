//! The word and the colour that the page gives each state.

use pcl_component::wit::drift::Health;
use pcl_component::wit::proof::{CheckStatus, Concern, ConcernCode, ProofState};
use pcl_component::wit::receipts::BoundStatus;
use pcl_component::wit::review::{Finding, Severity};
use pcl_component::wit::review_page::{CheckSummary, ReviewVerdict};
use pcl_store::Kind;
use pcl_store::records::{Attempt, AttemptOutcome, TaskStatus};

use super::evidence::EvidenceEntry;
use super::tasks::TaskEntry;
use super::words;
use crate::evidence::is_damaged;
use crate::proof::{Lapse, Packet, prove_command};

pub struct Badge {
    pub text: String,
    pub tone: Tone,
}

/// From the worst to the best. Each is a class in the style sheet.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Tone {
    Bad,
    Warn,
    Idle,
    Accent,
    Good,
}

/// How a task's proof stands, and what to do about it.
pub struct Standing {
    pub badge: Badge,
    pub sentence: &'static str,
    pub command: Option<String>,
}

impl Badge {
    fn new(text: impl Into<String>, tone: Tone) -> Self {
        Self { text: text.into(), tone }
    }

    pub fn of_check(check: &CheckSummary) -> Self {
        let tone = if check.status == CheckStatus::Passed { Tone::Good } else { Tone::Bad };
        Self::new(words::named(check.status), tone)
    }

    pub fn of_finding(finding: &Finding) -> Self {
        let tone = if finding.severity == Severity::Block { Tone::Bad } else { Tone::Warn };
        Self::new(words::named(finding.code), tone)
    }

    pub fn of_attempt(attempt: &Attempt) -> Self {
        let tone = match attempt.outcome {
            AttemptOutcome::Running | AttemptOutcome::Checking => Tone::Accent,
            AttemptOutcome::Proved => Tone::Good,
            AttemptOutcome::Interrupted => Tone::Warn,
            _ => Tone::Bad,
        };
        Self::new(words::outcome(attempt.outcome), tone)
    }

    pub fn of_evidence(evidence: &EvidenceEntry) -> Self {
        let assessment = &evidence.assessment;
        if evidence.superseded_by.is_some() {
            Self::new("superseded", Tone::Idle)
        } else if is_damaged(assessment) {
            Self::new("damaged", Tone::Bad)
        } else if !assessment.intact {
            Self::new("lost", Tone::Bad)
        } else if evidence.is_claim {
            Self::new("claim", Tone::Idle)
        } else if assessment.health == Health::Ok {
            Self::new("intact", Tone::Good)
        } else {
            Self::new("drifted", Tone::Warn)
        }
    }
}

impl TaskEntry {
    /// What its card says beside the column that it is in.
    pub fn badges(&self) -> Vec<Badge> {
        let mut badges = Vec::new();
        match self.task.status {
            TaskStatus::Blocked => badges.push(Badge::new("blocked", Tone::Bad)),
            TaskStatus::Cancelled => badges.push(Badge::new("cancelled", Tone::Idle)),
            TaskStatus::Waived => badges.push(Badge::new("waived", Tone::Idle)),
            _ => {}
        }
        if let Some(last) = self.attempts.last()
            && self.is_being_attempted()
        {
            badges.push(Badge::new(format!("attempt {} running", last.number), Tone::Accent));
        } else if self.command_to_go_on().is_some() {
            badges.push(Badge::new("run failed", Tone::Bad));
        } else if let Some(standing) = self.standing() {
            badges.push(standing.badge);
        }
        match self.receipt.as_ref().map(|receipt| receipt.context.status) {
            Some(BoundStatus::Present) if badges.is_empty() => {
                badges.push(Badge::new("handed off", Tone::Accent));
            }
            Some(BoundStatus::Present) | None => {}
            Some(_) => badges.push(Badge::new("receipt damaged", Tone::Bad)),
        }
        badges
    }

    /// The first thing that holds it up, if it is not finished.
    pub fn hold_up(&self) -> Option<String> {
        let first = self.waiting_for.first().filter(|_| !self.task.status.is_finished())?;
        let text = match first.kind {
            Kind::Task => format!("after {first}"),
            Kind::Goal => format!("{first} has ended"),
            _ => format!("held by {first}"),
        };
        Some(match self.waiting_for.len() - 1 {
            0 => text,
            more => format!("{text} +{more}"),
        })
    }

    /// `None` if its checks never ran and it is not done.
    pub fn standing(&self) -> Option<Standing> {
        use Tone::{Bad, Good, Warn};
        let is_blocked =
            self.review.as_ref().is_some_and(|it| it.verdict == ReviewVerdict::Blocked);
        let is_reported = self.packet().is_some_and(Packet::is_reported);
        let is_done = self.task.status == TaskStatus::Done;
        let (text, tone, sentence) = match self.proof_state() {
            ProofState::Damaged => ("proof damaged", Bad, "Its proof was lost or altered."),
            ProofState::Failed if is_done => {
                ("closed without proof", Bad, "It is done, but its last checks did not pass.")
            }
            ProofState::Failed if is_blocked => {
                ("proof refused", Bad, "A finding blocks the change.")
            }
            ProofState::Failed => ("proof failed", Bad, "Its last checks did not pass."),
            _ if self.closed_without_proof => {
                ("closed without proof", Warn, "It is done on somebody's word alone.")
            }
            ProofState::None => return None,
            _ if is_reported => {
                ("proved elsewhere", Tone::Idle, "Another clone says that the checks passed.")
            }
            ProofState::Current => ("verified", Good, "The checks passed on exactly these files."),
            ProofState::Landed => {
                ("landed", Good, "The checks passed, and the work is on the default branch.")
            }
            ProofState::Discarded => {
                ("work discarded", Warn, "The checks passed, but the work is gone.")
            }
            ProofState::Stale if self.is_unmerged() => {
                ("not merged", Tone::Accent, "The checks passed, on work that is not here yet.")
            }
            // Later work changes the tree under every finished task, so that is no alarm.
            ProofState::Stale if is_done => {
                ("proved earlier", Good, "The checks passed. Files have changed since.")
            }
            ProofState::Stale => {
                ("proof stale", Warn, "Files have changed since the checks passed.")
            }
        };
        let mut standing =
            Standing { badge: Badge::new(text, tone), sentence, command: self.next_command() };
        if self.first_risk().is_some() && tone > Warn {
            standing.badge = match self.proof_state() {
                ProofState::Landed => Badge::new("landed with risks", Warn),
                _ => Badge::new("proved with risks", Warn),
            };
            if self.proof_state() == ProofState::Current && !is_reported {
                standing.sentence = "It was checked on exactly these files, and needs a look.";
            }
        }
        Some(standing)
    }

    fn next_command(&self) -> Option<String> {
        let id = self.task.id;
        if matches!(self.lapse, Some(Lapse::Unmerged { .. })) {
            return self.merge_command();
        }
        match (self.proof_state(), self.task.status) {
            (_, TaskStatus::Cancelled | TaskStatus::Waived) => None,
            _ if self.elsewhere.is_some() => self.command_to_go_on(),
            (ProofState::Current | ProofState::Landed, _) if !self.closed_without_proof => None,
            (ProofState::Discarded, _) => Some(format!("pcl resume --target {id}")),
            _ => Some(prove_command(id)),
        }
    }

    /// The obstacles and risks of its last checks, less those that are listed as findings.
    pub fn concerns(&self) -> Vec<(Badge, &str)> {
        let Some(packet) = self.packet() else {
            return vec![];
        };
        let is_own = |concern: &&Concern| concern.code != ConcernCode::Finding;
        let mut concerns = Vec::new();
        for obstacle in packet.findings.obstacles.iter().filter(is_own) {
            concerns.push((Badge::new("obstacle", Tone::Bad), obstacle.message.as_str()));
        }
        for risk in packet.findings.risks.iter().filter(is_own) {
            concerns.push((Badge::new("risk", Tone::Warn), risk.message.as_str()));
        }
        concerns
    }
}
