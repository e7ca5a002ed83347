//! The `review-page` interface: one verdict, and the Markdown that backs it.

use crate::impact::paths::PathParts;
use crate::markdown::{code, fenced, inline};
use crate::review::names::words;
use crate::secrets;
use crate::wit::proof::{CheckStatus, Outcome, ProofState};
use crate::wit::review::{FileStatus, Finding, FindingCode, Severity, TestEdit};
use crate::wit::review_page::{
    CheckSummary, Guest, Page, PageRequest, ReviewVerdict, RunSummary, Surroundings, UntouchedFile,
};
use crate::wording::{count, shorten};

/// With these, a page stays below the 65,536 characters of a comment on GitHub.
const MOST_FINDINGS: usize = 40;
const MOST_ITEMS: usize = 25;
const MOST_FILES: usize = 60;
const MOST_UNTOUCHED: usize = 5;
const SHORT_ID_CHARS: usize = 10;

impl Guest for crate::Component {
    fn write(request: PageRequest) -> Page {
        let findings = all_findings(&request);
        let verdict = verdict(&findings, request.run.as_ref());
        let untouched = untouched(&request);
        let mut sections = vec![heading(verdict, &findings, &request)];
        sections.push(list("Findings", findings.iter().map(finding_item).collect(), MOST_FINDINGS));
        if let Some(run) = &request.run {
            sections.append(&mut run_sections(run));
        }
        sections.append(&mut change_sections(&request));
        let untouched_items =
            untouched.iter().map(|file| format!("{}: {}", code(&file.path), prose(&file.reason)));
        sections.push(list(
            "Likely impacted, and not touched",
            untouched_items.collect(),
            MOST_UNTOUCHED,
        ));
        sections.retain(|section| !section.is_empty());
        Page { verdict, findings, untouched, markdown: sections.join("\n\n") + "\n" }
    }
}

/// Whether a run speaks for the files as they are now.
fn is_current(run: &RunSummary) -> bool {
    matches!(run.state, None | Some(ProofState::Current))
}

fn all_findings(request: &PageRequest) -> Vec<Finding> {
    let mut findings = request.judgement.findings.clone();
    for finding in request.run.iter().filter(|run| is_current(run)).flat_map(|run| &run.findings) {
        if !findings.contains(finding) {
            findings.push(finding.clone());
        }
    }
    findings.sort_by_key(|finding| finding.severity == Severity::Note);
    findings
}

fn verdict(findings: &[Finding], run: Option<&RunSummary>) -> ReviewVerdict {
    let outcome = run.filter(|run| is_current(run)).map(|run| run.outcome);
    let is_blocked = findings.iter().any(|finding| finding.severity == Severity::Block);
    match outcome {
        _ if is_blocked => ReviewVerdict::Blocked,
        Some(Outcome::IncompleteValidation) => ReviewVerdict::Blocked,
        _ if !findings.is_empty() => ReviewVerdict::NeedsReview,
        Some(Outcome::CompletedWithRisk) => ReviewVerdict::NeedsReview,
        Some(Outcome::CompletedVerified) => ReviewVerdict::Verified,
        None => ReviewVerdict::Unproved,
    }
}

fn heading(verdict: ReviewVerdict, findings: &[Finding], request: &PageRequest) -> String {
    let title = match verdict {
        ReviewVerdict::Blocked => "Blocked",
        ReviewVerdict::NeedsReview => "Needs a look",
        ReviewVerdict::Unproved => "No findings, and not proved",
        ReviewVerdict::Verified => "Verified",
    };
    let blocking = findings.iter().filter(|finding| finding.severity == Severity::Block).count();
    let found = match (blocking, findings.len() - blocking) {
        (0, 0) => "No test or check was found weakened.".to_owned(),
        (0, notes) => format!("{} to read.", count(notes, "note")),
        (blocking, 0) => format!("{}.", count(blocking, "blocking finding")),
        (blocking, notes) => {
            format!("{} and {}.", count(blocking, "blocking finding"), count(notes, "note"))
        }
    };
    let base: String = request.base.chars().take(SHORT_ID_CHARS).collect();
    let mut text = format!("## {title}\n\n{found} {}\n\n", proof_sentence(request.run.as_ref()));
    if let Some(task) = &request.task {
        text += &format!("- Task {}: {}\n", inline(&task.id), prose(&task.title));
    }
    text + &format!("- {} changed since {}", count(request.files.len(), "file"), code(&base))
}

fn proof_sentence(run: Option<&RunSummary>) -> &'static str {
    let Some(run) = run else { return "The checks were not run." };
    let all_passed = run.checks.iter().all(|check| check.status == CheckStatus::Passed);
    let is_reported = run.is_reported == Some(true);
    match (run.state, run.outcome) {
        (Some(ProofState::Current), _) if is_reported => {
            "Another clone reports that it proved these files. The checks have not run here."
        }
        (Some(ProofState::Stale | ProofState::Landed | ProofState::Discarded), _)
            if is_reported =>
        {
            "Another clone reports that it proved this task, but the files here differ from its own. \
             The checks have not run here."
        }
        (None | Some(ProofState::Current), _) if run.checks.is_empty() => {
            "There are no checks to run."
        }
        (None, Outcome::IncompleteValidation) => "The checks did not prove these files.",
        (None | Some(ProofState::Current), _) if all_passed => {
            "The checks passed on exactly these files."
        }
        (None | Some(ProofState::Current), _) => {
            "On these files, only tests that already failed still fail."
        }
        (Some(ProofState::Failed), _) => "The last attempt to prove the task did not pass.",
        (Some(ProofState::Damaged), _) => "The task's proof was lost or altered.",
        (Some(_), _) => "The checks passed on other files than these.",
    }
}

fn finding_item(finding: &Finding) -> String {
    let severity = if finding.severity == Severity::Block { "**block**" } else { "note" };
    let place = match (finding.path.as_str(), finding.line) {
        ("", _) => String::new(),
        (path, 0) => format!(" {}", code(path)),
        (path, line) => format!(" {}", code(&format!("{path}:{line}"))),
    };
    format!("{severity} {}{place}: {}", code_name(finding.code), prose(&finding.message))
}

/// The code as JSON spells it.
fn code_name(code: FindingCode) -> String {
    let debugged = format!("{code:?}");
    words(debugged.rsplit(':').next().unwrap_or_default()).join("_")
}

fn run_sections(run: &RunSummary) -> Vec<String> {
    // A damaged packet may say anything.
    if run.state == Some(ProofState::Damaged) {
        return Vec::new();
    }
    let title = if run.is_reported == Some(true) {
        "Checks, as another clone reports them"
    } else if is_current(run) {
        "Checks"
    } else {
        "Checks, when they last ran"
    };
    let mut sections = vec![list(title, run.checks.iter().map(check_item).collect(), MOST_ITEMS)];
    let failed = run.checks.iter().find_map(|check| check.output_tail.as_ref());
    sections.extend(failed.map(|tail| fenced(tail)));

    let is_finding = |concern: &&String| {
        run.findings.iter().any(|it| concern.contains(it.message.trim_end_matches('.')))
    };
    let concerns = |sentences: &[String]| -> Vec<String> {
        let others = sentences.iter().filter(|concern| !is_current(run) || !is_finding(concern));
        others.map(|concern| prose(concern)).collect()
    };
    sections.push(list("Obstacles", concerns(&run.obstacles), MOST_ITEMS));
    sections.push(list("Risks", concerns(&run.risks), MOST_ITEMS));

    let mut green = Vec::new();
    for check in &run.checks {
        green.extend(check.turned_green.iter().map(|test| code(test)));
        for test in &check.green_by_building {
            green.push(format!("{} (does not build on the base)", code(test)));
        }
    }
    sections.push(list("Tests that fail on the base and pass with the change", green, MOST_ITEMS));
    sections
}

fn check_item(check: &CheckSummary) -> String {
    let status = match check.status {
        CheckStatus::Passed => "passed",
        CheckStatus::Failed => "**failed**",
        CheckStatus::TimedOut => "**timed out**",
    };
    let seconds = check.duration_ms as f64 / 1000.0;
    let mut item = format!(
        "{} {status} in {seconds:.1} s: {}",
        inline(&check.name),
        code(&shorten(&check.command))
    );
    if let Some((passed, failed, skipped)) = check.tests {
        item += &format!(" ({passed} passed, {failed} failed, {skipped} skipped)");
    }
    item
}

fn change_sections(request: &PageRequest) -> Vec<String> {
    let mut expectations = Vec::new();
    for changed in &request.judgement.expectations {
        let place = code(&format!("{}:{}", changed.path, changed.line));
        expectations.push(format!(
            "{place}: {} is now {}",
            code(&changed.before),
            code(&changed.after)
        ));
    }
    let mut tests = Vec::new();
    for test in &request.judgement.tests {
        let edit = match test.edit {
            TestEdit::Added => "new",
            TestEdit::Extended => "extended",
            TestEdit::Edited => "edited",
        };
        let name = if test.name.is_empty() {
            test.suites.last().unwrap_or(&test.name)
        } else {
            &test.name
        };
        tests.push(format!("{edit}: {} in {}", code(&shorten(name)), code(&test.path)));
    }
    let mut files = Vec::new();
    for file in &request.files {
        let status = match file.status {
            FileStatus::Added => "added",
            FileStatus::Modified => "modified",
            FileStatus::Deleted => "deleted",
        };
        files.push(format!("{status} {}", code(&file.path)));
    }
    vec![
        list("Expected values that changed with the code", expectations, MOST_ITEMS),
        list("New and changed tests", tests, MOST_ITEMS),
        list("Files changed", files, MOST_FILES),
    ]
}

fn untouched(request: &PageRequest) -> Vec<UntouchedFile> {
    let paths = match &request.surroundings {
        Surroundings::Ranked(files) => return files.iter().take(MOST_UNTOUCHED).cloned().collect(),
        Surroundings::Namesakes(paths) => paths,
    };
    let changed: Vec<PathParts> =
        request.files.iter().map(|file| PathParts::of(&file.path)).collect();
    let mut found = Vec::new();
    for candidate in paths.iter().map(|path| PathParts::of(path)).filter(|it| it.named_as_test) {
        let is_tested = |file: &&PathParts| {
            !file.is_test() && file.shares_subject(&candidate) && file.shares_language(&candidate)
        };
        if let Some(source) = changed.iter().find(is_tested) {
            let reason = format!("is named as a test of `{}`", source.path);
            found.push((
                candidate.closeness(source),
                UntouchedFile { path: candidate.path.into(), reason },
            ));
        }
    }
    found.sort_by(|a, b| b.0.total_cmp(&a.0));
    found.into_iter().take(MOST_UNTOUCHED).map(|(_, file)| file).collect()
}

/// A section with a list, or nothing if the list is empty.
fn list(title: &str, items: Vec<String>, most: usize) -> String {
    if items.is_empty() {
        return String::new();
    }
    let mut text = format!("### {title}\n");
    for item in items.iter().take(most) {
        text += &format!("\n- {item}");
    }
    if items.len() > most {
        text += &format!("\n- and {} more", items.len() - most);
    }
    text
}

/// A sentence whose code spans stay code, and whose other text can open no tag or link.
fn prose(sentence: &str) -> String {
    let sentence = secrets::mask(sentence);
    let parts: Vec<&str> = sentence.split('`').collect();
    if parts.len().is_multiple_of(2) || parts.iter().skip(1).step_by(2).any(|span| span.is_empty())
    {
        return inline(&sentence).replace('`', "\\`");
    }
    let mut text = String::new();
    for (position, part) in parts.iter().enumerate() {
        if position % 2 == 1 {
            text += &code(part);
            continue;
        }
        // `inline` drops the spaces that set a code span apart.
        let words = inline(part);
        if part.starts_with(char::is_whitespace) {
            text.push(' ');
        }
        text += &words;
        if part.ends_with(char::is_whitespace) && !words.is_empty() {
            text.push(' ');
        }
    }
    text
}
