//! Whether a task may close, and what a reviewer should know if it does.

use std::collections::BTreeSet;

use super::disturbance::{Effect, paths_with};
use super::{findings, runner_options};
use crate::comparison::need::names_every_failure;
use crate::comparison::tests_with;
use crate::wit::comparison::TestStatus;
use crate::wit::drift::FindingCode as DriftCode;
use crate::wit::proof::{
    CheckOrigin, CheckRun, CheckStatus, Concern, ConcernCode as Code, EarlierProof, Outcome,
    Verdict, VerdictRequest,
};
use crate::wit::review::{Finding, Severity};
use crate::wording::{listed, shorten};

#[derive(Default)]
struct Concerns {
    obstacles: Vec<Concern>,
    risks: Vec<Concern>,
}

pub fn judge(request: &VerdictRequest) -> Verdict {
    let mut findings = request.findings.clone().unwrap_or_default();
    findings.extend(findings::from_running(&request.checks));
    if let Some(earlier) = &request.renews {
        findings.extend(findings::lost_evidence(&request.checks, &earlier.turned_green));
    }

    let mut concerns = Concerns::default();
    concerns.weigh_checks(request);
    concerns.weigh_disturbed_files(request);
    concerns.weigh_findings(&findings);
    concerns.weigh_circumstances(request);
    concerns.weigh_records(request);
    let Concerns { obstacles, risks } = concerns;
    let outcome = match (obstacles.is_empty(), risks.is_empty()) {
        (false, _) => Outcome::IncompleteValidation,
        (true, false) => Outcome::CompletedWithRisk,
        (true, true) => Outcome::CompletedVerified,
    };
    Verdict {
        outcome,
        statuses: request.checks.iter().map(status).collect(),
        obstacles,
        risks,
        byproducts: paths_with(Effect::Byproduct, &request.disturbed),
        findings,
    }
}

/// A failed test fails its check, also where something swallowed the runner's exit code.
fn status(check: &CheckRun) -> CheckStatus {
    let has_failed_test = check.report.as_ref().is_some_and(|report| report.counts.failed > 0);
    if check.timed_out {
        CheckStatus::TimedOut
    } else if check.exit_code == Some(0) && !has_failed_test {
        CheckStatus::Passed
    } else {
        CheckStatus::Failed
    }
}

impl Concerns {
    fn obstacle(&mut self, code: Code, message: String) {
        self.obstacles.push(Concern { code, message });
    }

    fn risk(&mut self, code: Code, message: String) {
        let risk = Concern { code, message };
        if !self.risks.contains(&risk) {
            self.risks.push(risk);
        }
    }

    fn weigh_checks(&mut self, request: &VerdictRequest) {
        if request.checks.is_empty() {
            self.obstacle(Code::NoChecks, "no check ran".into());
        }
        for check in request.checks.iter().filter(|check| status(check) != CheckStatus::Passed) {
            self.weigh_failure(check, request.renews.as_ref());
        }
        for name in request.lost_checks.iter().flatten() {
            let message =
                format!("the task began with another command for {name}, which did not run");
            self.risk(Code::CheckReplaced, message);
        }
        if request.checks.iter().any(|check| check.origin == Some(CheckOrigin::Late)) {
            let message = "the checks were chosen after the task began".into();
            self.risk(Code::ChecksChosenLate, message);
        }
    }

    fn weigh_failure(&mut self, check: &CheckRun, earlier: Option<&EarlierProof>) {
        let name = &check.name;
        let newly_failing = check.differences.as_ref().map_or(&[][..], |it| &it.newly_failing);
        if !newly_failing.is_empty() {
            let tests = listed(newly_failing);
            self.obstacle(Code::CheckFailed, format!("{name} has new failures: {tests}"));
        } else if let Some(tests) = only_old_failures(check, earlier) {
            let stopped_early = check.report.as_ref().is_some_and(|report| report.stopped_early);
            let rest = if stopped_early || check.has_later_steps == Some(true) {
                ", and whatever it runs after them did not run"
            } else {
                ""
            };
            let message =
                format!("{name} has failures that the base has too{rest}: {}", listed(&tests));
            self.risk(Code::TestsAlreadyFailing, message);
        } else if check.origin == Some(CheckOrigin::Replaced) {
            // The task may have been to replace the tool that the old command runs.
            self.risk(Code::CheckReplaced, how_it_ended(check));
        } else if check.timed_out {
            self.obstacle(Code::CheckTimedOut, how_it_ended(check));
        } else {
            self.obstacle(Code::CheckFailed, how_it_ended(check));
        }
    }

    fn weigh_disturbed_files(&mut self, request: &VerdictRequest) {
        let tracked = paths_with(Effect::TrackedChange, &request.disturbed);
        if !tracked.is_empty() {
            let message =
                format!("tracked files changed while the checks ran: {}", listed(&tracked));
            self.obstacle(Code::TrackedFilesChanged, message);
        }
        // After a failure there was no second run, so these may well be the checks' own.
        let unchecked = paths_with(Effect::Unchecked, &request.disturbed);
        if !unchecked.is_empty() && self.obstacles.is_empty() {
            let message =
                format!("files were written while the checks ran: {}", listed(&unchecked));
            self.obstacle(Code::UntrackedFilesChanged, message);
        }
    }

    fn weigh_findings(&mut self, findings: &[Finding]) {
        for Finding { severity, path, line, message, .. } in findings {
            let message = match line {
                _ if path.is_empty() => message.clone(),
                0 | 1 => format!("{path}: {message}"),
                _ => format!("{path}:{line}: {message}"),
            };
            match severity {
                Severity::Block => self.obstacle(Code::Finding, message),
                Severity::Note => self.risk(Code::Finding, message),
            }
        }
    }

    /// What was typed around the command. None of it may hide a risk.
    fn weigh_circumstances(&mut self, request: &VerdictRequest) {
        for (variable, value) in request.runner_options.iter().flatten() {
            if let Some(option) = runner_options::filter_in(variable, value) {
                let message = format!("{variable} has `{option}`, which may leave tests out");
                self.risk(Code::TestsFiltered, message);
            }
        }
        if let Some(base) = &request.chosen_base {
            let message =
                format!("nothing changed since the task began; this is the change since {base}");
            self.risk(Code::BaseChosen, message);
        }
        if request.has_no_base == Some(true) {
            let message = "there is no commit to compare with, so the change was not judged".into();
            self.risk(Code::ChangeNotJudged, message);
        }
        for command in request.unaccepted_checks.iter().flatten() {
            let message = format!(
                "the check `{}` came from another clone and did not run; `pcl task accept` lets it",
                shorten(command)
            );
            self.risk(Code::CheckNotAccepted, message);
        }
        for risk in request.renews.iter().flat_map(|earlier| &earlier.risks) {
            if matches!(risk.code, Code::ProvedElsewhere | Code::JudgedElsewhere) {
                let message = "the checks ran here, but the change was judged in another clone";
                self.risk(Code::JudgedElsewhere, message.into());
            } else if is_about_the_change(risk.code) {
                self.risk(risk.code, risk.message.clone());
            }
        }
    }

    fn weigh_records(&mut self, request: &VerdictRequest) {
        for assessment in &request.evidence {
            for finding in &assessment.findings {
                if assessment.intact || assessment.uncopied == Some(true) {
                    self.risk(Code::EvidenceDrifted, finding.message.clone());
                } else if finding.code != DriftCode::SourceDrifted {
                    self.obstacle(Code::EvidenceDamaged, finding.message.clone());
                }
            }
        }
        for decision in &request.open_decisions {
            let message = format!("{decision} blocks the task and is still open");
            self.obstacle(Code::DecisionOpen, message);
        }
        for task in &request.unmet_dependencies {
            let message = format!("it depends on {task}, which is not finished");
            self.risk(Code::DependencyUnmet, message);
        }
    }
}

/// The failing tests, if every one of them is known to have failed at the base.
fn only_old_failures(check: &CheckRun, earlier: Option<&EarlierProof>) -> Option<Vec<String>> {
    let report = check.report.as_ref().filter(|report| names_every_failure(report))?;
    let old = match earlier {
        Some(earlier) => &earlier.already_failing,
        None => &check.differences.as_ref()?.already_failing,
    };
    let old: BTreeSet<&String> = old.iter().collect();
    let failing = tests_with(TestStatus::Failed, report);
    failing.iter().all(|test| old.contains(test)).then_some(failing)
}

fn how_it_ended(check: &CheckRun) -> String {
    let name = &check.name;
    let ending = match check.exit_code {
        _ if check.timed_out => format!("{name} reached its time limit"),
        Some(0) => format!("{name} exited with 0, although tests failed"),
        Some(code) => format!("{name} exited with {code}"),
        None => format!("{name} was ended by a signal"),
    };
    match check.report.as_ref().map(|report| tests_with(TestStatus::Failed, report)) {
        Some(failing) if !failing.is_empty() => format!("{ending}: {}", listed(&failing)),
        _ => ending,
    }
}

/// These stay true of a change however often its checks pass afterwards.
fn is_about_the_change(code: Code) -> bool {
    matches!(
        code,
        Code::Finding
            | Code::CheckReplaced
            | Code::ChecksChosenLate
            | Code::TestsFiltered
            | Code::BaseChosen
            | Code::ChangeNotJudged
    )
}
