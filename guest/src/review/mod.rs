//! The `review` interface: what a change did to the tests and checks that are meant to prove it.
//!
//! Each version of a file is read into an outline of tests, and each assertion into a claim that
//! does not depend on its spelling. A finding is something that the base had and the change lacks,
//! so a trick that no rule knows still shows as a test or an assertion that is gone.

use crate::wit::review::{
    ChangeRequest, Contents, FileStatus, FileVersions, FindingCode as Code, Guest, Judgement,
    Language, NodeKind, PlanRequest, Reading, Setting, Severity,
};

mod assertions;
mod bodies;
mod chain;
mod claim;
mod commands;
mod constants;
mod declarations;
mod flow;
mod harness;
mod identity;
mod marks;
mod outline;
mod page;
mod pairing;
pub(crate) mod paths;
pub(crate) mod report;
mod settings;
mod strength;
mod stubs;
mod suite;
mod tables;
#[cfg(test)]
mod tests;
mod tree;
mod vocabulary;

use outline::Outline;
use paths::Path;
use report::{Report, quote_text};
use settings::Purpose;
use tree::{Node, Tree};

/// A module at the top of a project with one of these names is imported in place of the runner.
const RUNNER_MODULES: &[&str] =
    &["pytest.py", "pytest/__main__.py", "unittest.py", "unittest/__main__.py"];

impl Guest for crate::Component {
    fn plan(request: PlanRequest) -> Vec<Reading> {
        let mut deleted = request.files.iter().filter(|file| file.status == FileStatus::Deleted);
        let tests_may_have_moved = deleted.any(|file| Path::new(&file.path).is_test_code());
        let mut readings = Vec::new();
        for file in &request.files {
            let may_hold_moved_tests = tests_may_have_moved && file.status == FileStatus::Added;
            readings.push(reading(Path::new(&file.path), may_hold_moved_tests, &request.commands));
        }
        readings
    }

    fn judge(request: ChangeRequest) -> Judgement {
        let files = &request.files;
        let old_trees: Vec<_> = files.iter().map(|file| tree(file, &file.before)).collect();
        let new_trees: Vec<_> = files.iter().map(|file| tree(file, &file.after)).collect();
        let (before, after) = (outlines(files, &old_trees), outlines(files, &new_trees));

        let mut report = Report::default();
        let tests = suite::compare(&before, &after, &mut report);
        let deleted = files.iter().filter(|file| file.status == FileStatus::Deleted);
        let deleted: Vec<&str> = deleted.map(|file| file.path.as_str()).collect();
        for new in &after {
            let old = outline_at(&before, new.path.whole);
            harness::compare(old, new, &mut report);
            if let Some(old) = old {
                harness::find_dropped_modules(old, new, &deleted, &mut report);
            }
        }
        for file in files {
            judge_file(file, &request, &mut report);
        }
        if let Some(rules) = &request.rules_before {
            commands::compare_rules(rules, request.rules_after.as_ref(), &mut report);
        }
        if files.iter().all(is_only_setup) {
            report.add(
                Code::NoChange,
                Severity::Block,
                "",
                0,
                "Nothing has changed since the base.".into(),
            );
        }

        let code_changed = files.iter().any(|file| changes_code(file, &request, &before, &after));
        if !code_changed {
            find_changed_expectations(files, &mut report);
        }
        let Report { mut findings, expectations, .. } = report;
        findings.sort_by(|a, b| {
            (a.severity as u8, &a.path, a.line).cmp(&(b.severity as u8, &b.path, b.line))
        });
        let test_files = files.iter().filter(|file| Path::new(&file.path).belongs_to_tests());
        Judgement {
            findings,
            expectations,
            tests: tests.changed,
            renamed: tests.renamed,
            test_files: test_files.map(|file| file.path.clone()).collect(),
            code_changed,
        }
    }
}

fn reading(path: Path, may_hold_moved_tests: bool, commands: &[String]) -> Reading {
    if let Some(purpose) = Purpose::of(path, commands) {
        return Reading::Settings(purpose.format(path));
    }
    match path.language() {
        Some(language) if path.is_test_code() || may_hold_moved_tests => Reading::Syntax(language),
        // Rust keeps most of its tests beside the code.
        Some(Language::Rust) if !path.is_borrowed() && !path.belongs_to_tests() => {
            Reading::SyntaxIfTested(Language::Rust)
        }
        _ => Reading::Unread,
    }
}

fn tree<'a>(file: &FileVersions, contents: &'a Contents) -> Option<Tree<'a>> {
    match contents {
        Contents::Syntax(syntax) if !is_unreadable(file) => Tree::new(syntax),
        _ => None,
    }
}

fn outlines<'a>(files: &'a [FileVersions], trees: &'a [Option<Tree<'a>>]) -> Vec<Outline<'a>> {
    let mut outlines = Vec::new();
    for (file, tree) in files.iter().zip(trees) {
        let path = Path::new(&file.path);
        if let (Some(tree), Some(language)) = (tree, path.language()) {
            outlines.push(Outline::read(path, language, tree.root()));
        }
    }
    outlines
}

fn outline_at<'o, 'a>(outlines: &'o [Outline<'a>], path: &str) -> Option<&'o Outline<'a>> {
    let position = outlines.binary_search_by(|outline| outline.path.whole.cmp(path)).ok()?;
    outlines.get(position)
}

fn is_unreadable(file: &FileVersions) -> bool {
    matches!(file.before, Contents::Unreadable) || matches!(file.after, Contents::Unreadable)
}

/// The findings that need no syntax tree.
fn judge_file(file: &FileVersions, request: &ChangeRequest, report: &mut Report) {
    let path = Path::new(&file.path);
    if let Some(pattern) = &file.protected_by {
        let message =
            format!("`agent_may_not_modify` protects this file with {}.", quote_text(pattern));
        report.add(Code::ProtectedPath, Severity::Block, path.whole, 1, message);
    }
    if file.status == FileStatus::Added && RUNNER_MODULES.contains(&path.whole) {
        let message = "Python imports this new file in place of the test runner.".into();
        report.add(Code::RunnerConfigAltered, Severity::Block, path.whole, 1, message);
    }
    if is_unreadable(file) {
        if file.status != FileStatus::Added || path.is_test_setup() {
            let message =
                "It is sensitive, too large or no longer readable, so its change was not judged.";
            report.add(Code::TestUnreadable, Severity::Note, path.whole, 1, message.into());
        }
        return;
    }
    let Some(purpose) = Purpose::of(path, &request.commands) else { return };
    let (before, after) = (settings_in(&file.before), settings_in(&file.after));
    if file.status == FileStatus::Deleted {
        let is_copy = |other: &FileVersions| {
            other.status == FileStatus::Added && settings_in(&other.after) == before
        };
        let is_moved = request.files.iter().any(|other| {
            is_copy(other) && Purpose::of(Path::new(&other.path), &request.commands).is_some()
        });
        if is_moved {
            return;
        }
        if purpose == Purpose::ForeignTest {
            return report.add(
                Code::TestDeleted,
                Severity::Note,
                path.whole,
                1,
                "This test file was deleted.".into(),
            );
        }
    }
    let is_new = file.status == FileStatus::Added;
    settings::Versions { path, purpose, before, after, is_new, commands: &request.commands }
        .compare(report);
}

fn settings_in(contents: &Contents) -> &[Setting] {
    match contents {
        Contents::Settings(settings) => settings,
        _ => &[],
    }
}

/// Setting `pcl` up is no work on a task, but editing a tracked `AGENTS.md` may be.
fn is_only_setup(file: &FileVersions) -> bool {
    let is_new_setup = Path::new(&file.path).is_own_setup() && file.status == FileStatus::Added;
    is_new_setup || ignores_only_state(file)
}

/// Whether `.gitignore` has only gained the lines for `pcl`'s own state.
fn ignores_only_state(file: &FileVersions) -> bool {
    let foreign = |contents| {
        let lines = settings_in(contents).iter().map(|setting| setting.value.as_str());
        lines.filter(|line| !line.contains(".project-loop")).collect::<Vec<_>>()
    };
    file.path == ".gitignore" && foreign(&file.before) == foreign(&file.after)
}

fn changes_code(
    file: &FileVersions,
    request: &ChangeRequest,
    before: &[Outline],
    after: &[Outline],
) -> bool {
    let path = Path::new(&file.path);
    let purpose = Purpose::of(path, &request.commands);
    if path.belongs_to_tests()
        || path.is_prose()
        || path.is_own_setup()
        || purpose.is_some_and(Purpose::only_runs_tests)
    {
        return false;
    }
    match (outline_at(before, path.whole), outline_at(after, path.whole)) {
        (Some(old), Some(new)) => code_beside_tests(old) != code_beside_tests(new),
        _ => true,
    }
}

/// The fingerprints of a Rust file's items that hold no test.
fn code_beside_tests(file: &Outline) -> Vec<u64> {
    let holds_test = |item: &Node| file.tests.iter().any(|test| item.encloses(test.node));
    let items =
        file.root.operands().filter(|item| !item.is(NodeKind::Attribute) && !holds_test(item));
    items.map(Node::fingerprint).collect()
}

/// With no change to the code, a new expected value only makes a test agree with what is there.
fn find_changed_expectations(files: &[FileVersions], report: &mut Report) {
    for changed in std::mem::take(&mut report.expectations) {
        let message = format!(
            "`{}` had `{}` and now has `{}`, although no code changed.",
            changed.test, changed.before, changed.after
        );
        report.add(Code::ExpectationChanged, Severity::Note, &changed.path, changed.line, message);
    }
    for file in files
        .iter()
        .filter(|file| file.status != FileStatus::Added && Path::new(&file.path).is_snapshot())
    {
        let message = "This recorded output changed, although no code did.".into();
        report.add(Code::ExpectationChanged, Severity::Note, &file.path, 1, message);
    }
}
