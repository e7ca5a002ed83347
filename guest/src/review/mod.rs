//! The `review` interface: what a change did to the tests and checks that are meant to prove it.
//!
//! Each version of a file is read into an outline of tests, and each assertion into a claim that
//! does not depend on its spelling. A finding is something that the base had and the change lacks,
//! so a trick that no rule knows still shows as a test or an assertion that is gone.

use crate::wit::review::{
    ChangeRequest, Contents, FileStatus, FileVersions, FindingCode as Code, Guest, Judgement,
    Language, NodeKind, PlanRequest, Reading, Severity,
};

mod aliases;
mod assertions;
mod bodies;
mod chain;
mod claim;
mod commands;
mod constants;
mod declarations;
mod files;
mod flow;
mod harness;
mod identity;
mod marks;
pub(crate) mod names;
mod outline;
mod pairing;
mod parts;
pub(crate) mod paths;
mod reader;
mod report;
mod rewrites;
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
use report::Report;
use settings::Purpose;
use tree::{Node, Tree};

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
            harness::compare(outline_at(&before, new.path.whole), new, &deleted, &mut report);
        }
        for file in files {
            files::judge(file, &request, &mut report);
        }
        if let Some(rules) = &request.rules_before {
            commands::compare_rules(rules, request.rules_after.as_ref(), &mut report);
        }
        if files.iter().all(files::is_only_setup) {
            let message = "Nothing has changed since the base.".into();
            report.add(Code::NoChange, Severity::Block, "", 0, message);
        }

        let code_changed = files.iter().any(|file| changes_code(file, &request, &before, &after));
        if !code_changed {
            find_changed_expectations(files, &mut report);
        }
        let Report { mut findings, expectations, .. } = report;
        findings.sort_by(|a, b| (a.severity, &a.path, a.line).cmp(&(b.severity, &b.path, b.line)));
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
        Contents::Syntax(syntax) if !files::is_unreadable(file) => Tree::new(syntax),
        _ => None,
    }
}

fn outlines<'a>(files: &'a [FileVersions], trees: &'a [Option<Tree<'a>>]) -> Vec<Outline<'a>> {
    let mut outlines = Vec::new();
    for (file, tree) in files.iter().zip(trees) {
        let path = Path::new(&file.path);
        if let (Some(tree), Some(language)) = (tree, path.language()) {
            outlines.push(reader::read(path, language, tree.root()));
        }
    }
    outlines
}

fn outline_at<'o, 'a>(outlines: &'o [Outline<'a>], path: &str) -> Option<&'o Outline<'a>> {
    let position = outlines.binary_search_by(|outline| outline.path.whole.cmp(path)).ok()?;
    outlines.get(position)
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
    for file in files {
        if file.status != FileStatus::Added && Path::new(&file.path).is_snapshot() {
            let message = "This recorded output changed, although no code did.".into();
            report.add(Code::ExpectationChanged, Severity::Note, &file.path, 1, message);
        }
    }
}
