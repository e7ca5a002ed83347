//! Chooses the tests worth running, as commands for the project's own runner.
//!
//! A command must really run its test. Where that is not certain of a narrowed command, the
//! project's whole test command is suggested.

use crate::wit::impact::{ExplainRequest, TestRun, TestsStatus};
use crate::wording::listed_up_to;

mod cargo;
mod configured;
mod go;
mod javascript;
mod jvm;
mod python;
mod run;
mod script;
mod test_file;

#[cfg(test)]
mod tests;

use configured::Configured;
use run::Run;
use script::Call;
use test_file::{Language, TestFile};

/// Ranked tests are added to the changed ones until there are this many.
const ENOUGH_TEST_FILES: usize = 6;
/// A ranked test with less than this share of the best test's confidence is not worth the wait.
const WEAKEST_SHARE: f64 = 0.15;

pub fn choose(request: &ExplainRequest) -> (Vec<TestRun>, TestsStatus) {
    let files = files_to_test(request);
    let configured = request.test_command.as_deref().map(Configured::parse);

    let mut runs: Vec<(Run, Vec<&str>)> = Vec::new();
    for file in &files {
        let run = match &configured {
            Some(configured) => configured.run_for(file),
            None => run_for(file, None),
        };
        let Some(run) = run else { continue };
        match runs.iter_mut().find(|(earlier, _)| earlier.has_same_program(&run)) {
            Some((earlier, covered)) => {
                earlier.add_tests_of(run);
                covered.push(file.path());
            }
            None => runs.push((run, vec![file.path()])),
        }
    }

    let mut suggestions = Vec::new();
    for (run, covered) in &runs {
        let mut command = run.command();
        // An agent's shell stays in the folder where its last command left it.
        if runs.len() > 1 && run.changes_folder() {
            command = format!("({command})");
        }
        let reason = format!("covers {}", listed_up_to(ENOUGH_TEST_FILES, covered));
        suggestions.push(TestRun { command, reason });
    }
    if suggestions.is_empty()
        && let Some(command) = request.test_command.clone()
    {
        suggestions.push(TestRun { command, reason: "the test command in pcl.yaml".into() });
    }
    (suggestions, status(request, &files))
}

/// How the file's runner selects it. `call` is how the project's test command starts that runner;
/// without one, the manifests above the file decide.
fn run_for(file: &TestFile, call: Option<&Call>) -> Option<Run> {
    match file.language() {
        Language::Python => Some(python::run(file, call)),
        Language::JavaScript => javascript::run(file, call),
        Language::Rust => cargo::run(file, call),
        Language::Go => go::run(file, call),
        Language::Jvm => jvm::run(file, call),
        Language::Other => make(file),
    }
}

fn make(file: &TestFile) -> Option<Run> {
    for makefile in file.above("Makefile") {
        for target in ["test", "check"] {
            let rule = format!("{target}:");
            if makefile.text.lines().any(|line| line.starts_with(&rule)) {
                return Some(Run::all(format!("make {target}")).in_folder(makefile.folder));
            }
        }
    }
    None
}

/// Changed tests, then ranked ones. Rust keeps tests inside its source files, so those count too.
fn files_to_test(request: &ExplainRequest) -> Vec<TestFile<'_>> {
    let file = |path| TestFile::new(path, &request.manifests);

    let mut files = Vec::new();
    for path in starting_paths(request) {
        let candidate = file(path);
        if candidate.holds_tests() || candidate.language() == Language::Rust {
            files.push(candidate);
        }
    }

    let mut related = Vec::new();
    let mut best_confidence = None;
    for lead in request.leads.iter().map(|inspected| &inspected.lead) {
        if file(&lead.path).holds_tests() {
            let best = *best_confidence.get_or_insert(lead.confidence);
            if lead.confidence >= best * WEAKEST_SHARE {
                related.push(&lead.path);
            }
        }
    }
    if related.is_empty() {
        related.extend(request.further_tests.iter().filter(|path| file(path).holds_tests()));
    }
    for path in related {
        let is_new = files.iter().all(|taken| taken.path() != path);
        if is_new && files.len() < ENOUGH_TEST_FILES {
            files.push(file(path));
        }
    }
    files
}

/// The changed files that still exist, or for work not yet begun the best ranked one.
fn starting_paths(request: &ExplainRequest) -> Vec<&String> {
    if request.changed.is_empty() {
        return request.leads.iter().take(1).map(|inspected| &inspected.lead.path).collect();
    }
    request.changed.iter().filter(|file| !file.deleted).map(|file| &file.path).collect()
}

fn status(request: &ExplainRequest, files: &[TestFile]) -> TestsStatus {
    let changed = &request.changed;
    let has_inline_tests = changed.iter().any(|it| it.says_test && it.path.ends_with(".rs"));
    if has_inline_tests || files.iter().any(TestFile::holds_tests) {
        TestsStatus::Found
    } else if changed.is_empty() || changed.iter().any(|it| it.indexed || it.deleted) {
        TestsStatus::NoTestsFound
    } else {
        TestsStatus::NotIndexed
    }
}
