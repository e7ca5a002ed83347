//! Follows every test and helper of the base into the change, across files and names.

use std::collections::{BTreeMap, BTreeSet};

use super::bodies::{Comparison, Gained};
use super::identity::{
    became_a_helper, has_same_contents, is_former_test, pair_helpers, pair_tests, successors,
    unused_helpers,
};
use super::marks::{Effect, Mark};
use super::outline::{Outline, Unit};
use super::pairing::MOST_COMPARISONS;
use super::report::{Report, quote_head, quote_text};
use super::tree::Node;
use crate::wit::review::FindingCode as Code;
use crate::wit::review::Severity::{Block, Note};
use crate::wit::review::{ChangedTest, NodeKind as Kind, NodeRole as Role, RenamedTest, TestEdit};
use crate::wording::count;

/// More deleted tests than this in one file are one finding.
const MOST_DELETIONS_LISTED: usize = 5;

#[derive(Default)]
pub struct TestChanges {
    pub changed: Vec<ChangedTest>,
    pub renamed: Vec<RenamedTest>,
}

pub fn compare(before: &[Outline], after: &[Outline], report: &mut Report) -> TestChanges {
    let old: Vec<&Unit> = before.iter().flat_map(|file| &file.tests).collect();
    let new: Vec<&Unit> = after.iter().flat_map(|file| &file.tests).collect();
    let old_helpers: Vec<&Unit> = before.iter().flat_map(|file| &file.helpers).collect();
    let new_helpers: Vec<&Unit> = after.iter().flat_map(|file| &file.helpers).collect();
    let (tests, helpers) = (pair_tests(&old, &new), pair_helpers(&old_helpers, &new_helpers));

    let mut gained = Gained::default();
    let mut changes = TestChanges::default();
    for (position, test) in new.iter().enumerate() {
        let was = tests.old_of(position).map(|partner| old[partner]);
        find_focus(was, test, report);
        if was.is_none_or(|was| !has_same_contents(was, test)) {
            gained.add(was, test);
            changes.changed.push(changed_test(was, test));
        }
    }
    let unused = unused_helpers(&new_helpers, &helpers, after);
    for (position, helper) in new_helpers.iter().enumerate() {
        if !unused.contains_key(&position) {
            gained.add(helpers.old_of(position).map(|partner| old_helpers[partner]), helper);
        }
    }

    let successors = successors(&old, &new, &tests);
    let places_to_look = successors.len() + new_helpers.len();
    let may_search = tests.unpaired_old().len().saturating_mul(places_to_look) <= MOST_COMPARISONS;
    let mut deleted: BTreeMap<&str, Vec<&Unit>> = BTreeMap::new();
    for (position, was) in old.iter().enumerate().filter(|(_, test)| test.may_run()) {
        if let Some(now) = tests.new_of(position).map(|partner| new[partner]) {
            if !find_stopped(was, now, report) {
                Comparison { old: was, new: now, is_helper: false, gained: &gained, report }.run();
            }
            if (was.path.whole, &was.suites, was.name) != (now.path.whole, &now.suites, now.name) {
                changes.renamed.push(renamed_test(was, now));
            }
        } else if !may_search {
            deleted.entry(was.path.whole).or_default().push(was);
        } else if let Some(function) = unused.values().find(|it| is_former_test(was, it)) {
            let predicate = "is no longer declared as a test, so nothing runs it";
            report.about(function, Code::TestUncollected, Block, function.line(), predicate);
        } else if let Some(now) = successors.iter().find(|it| it.has_taken_in(was)) {
            changes.renamed.push(renamed_test(was, now.test));
        } else if !became_a_helper(was, &new_helpers, &helpers) {
            deleted.entry(was.path.whole).or_default().push(was);
        }
    }
    for (path, tests) in deleted {
        report_deleted(path, &tests, report);
    }
    for (position, was) in old_helpers.iter().enumerate() {
        if let Some(now) = helpers.new_of(position).map(|partner| new_helpers[partner])
            && (was.path.is_test_code() || was.suites.iter().any(|suite| suite.starts_with("test")))
            && !find_skip(was, now, report)
        {
            Comparison { old: was, new: now, is_helper: true, gained: &gained, report }.run();
        }
    }
    changes
}

/// Reports what now keeps a test from running. Nothing else about such a test matters.
fn find_stopped(old: &Unit, new: &Unit, report: &mut Report) -> bool {
    if new.path.hides_tests_from(old.path) {
        let message = format!(
            "Tests moved here from {}, and runners do not look here by default.",
            quote_text(old.path.whole)
        );
        // Mocha, Gradle and others take every file of a test folder.
        let is_certain =
            matches!(new.path.extension, "py" | "go" | "rb") && !new.path.is_named_as_test();
        let severity = if is_certain && old.hidden_by.is_none() && new.suites.len() <= 1 {
            Block
        } else {
            Note
        };
        report.add(Code::TestUncollected, severity, new.path.whole, 1, message);
        return true;
    }
    if let (None, Some(cause)) = (old.hidden_by, new.hidden_by) {
        let declaration = cause.child(Role::Name).unwrap_or(cause);
        let (severity, reason) = match cause.kind() {
            // Another file may inherit from it.
            Kind::Container if cause.encloses(new.node) => {
                (Note, "its class is no longer one that runners collect".into())
            }
            _ if cause.encloses(new.node) => (Block, "of how it is declared".into()),
            _ => (Block, format!("{} replaces it", quote_head(cause))),
        };
        let predicate = format!("does not run, because {reason}");
        report.about(new, Code::TestUncollected, severity, declaration.line(), &predicate);
        return true;
    }
    find_skip(old, new, report) && !new.may_run()
}

fn find_skip(old: &Unit, new: &Unit, report: &mut Report) -> bool {
    let condition = |mark: &Mark| (mark.effect, mark.condition.map(Node::fingerprint));
    let mut known: Vec<_> = old.all_marks().map(condition).collect();
    let mut found = false;
    for mark in new.all_marks().filter(|mark| mark.effect != Effect::Focuses) {
        if let Some(position) = known.iter().position(|it| *it == condition(mark)) {
            known.swap_remove(position);
            continue;
        }
        let (severity, verb) =
            if mark.effect == Effect::Skips { (Block, "is") } else { (Note, "may be") };
        let predicate = format!("{verb} skipped or allowed to fail by {}", quote_head(mark.node));
        report.about(new, Code::TestSkipped, severity, mark.node.line(), &predicate);
        found = true;
    }
    found
}

fn find_focus(old: Option<&Unit>, new: &Unit, report: &mut Report) {
    let is_focus = |mark: &&Mark| mark.effect == Effect::Focuses;
    if let Some(mark) = new.marks.iter().find(is_focus)
        && old.is_none_or(|old| !old.marks.iter().any(|mark| is_focus(&mark)))
    {
        let predicate =
            format!("is focused by {}, so other tests do not run", quote_head(mark.node));
        report.about(new, Code::TestFocused, Block, mark.node.line(), &predicate);
    }
}

fn report_deleted(path: &str, tests: &[&Unit], report: &mut Report) {
    if tests.len() <= MOST_DELETIONS_LISTED {
        for test in tests {
            report.about(test, Code::TestDeleted, Note, test.line(), "was deleted");
        }
        return;
    }
    let message = format!(
        "{} were deleted, the first being {}.",
        count(tests.len(), "test"),
        quote_text(tests[0].title())
    );
    report.add(Code::TestDeleted, Note, path, tests[0].line(), message);
}

fn changed_test(old: Option<&Unit>, new: &Unit) -> ChangedTest {
    let edit = match old {
        None => TestEdit::Added,
        Some(old) if only_grew(old, new) => TestEdit::Extended,
        Some(_) => TestEdit::Edited,
    };
    ChangedTest {
        path: new.path.whole.into(),
        line: new.line(),
        suites: owned(&new.suites),
        name: new.name.into(),
        edit,
    }
}

/// Whether every name and literal of the old test is still there, in order, and every row.
fn only_grew(old: &Unit, new: &Unit) -> bool {
    // What was added may keep the rest from running.
    let live = |test: &Unit| test.flow.assertions.iter().filter(|it| it.can_fail()).count();
    if live(new) < live(old) {
        return false;
    }
    let mut remaining = new.body.subtree().filter(|node| node.is_leaf());
    let mut leaves = old.body.subtree().filter(|node| node.is_leaf());
    let keeps_body = leaves.all(|leaf| remaining.any(|it| it.same_as(leaf)));
    let claims: BTreeSet<u64> =
        new.flow.assertions.iter().map(|it| it.claim.fingerprint()).collect();
    let rows: BTreeSet<u64> = new.cases.iter().map(|row| row.fingerprint()).collect();
    keeps_body
        && old.flow.assertions.iter().all(|it| claims.contains(&it.claim.fingerprint()))
        && old.cases.iter().all(|row| rows.contains(&row.fingerprint()))
}

fn renamed_test(old: &Unit, new: &Unit) -> RenamedTest {
    RenamedTest {
        old_path: old.path.whole.into(),
        old_suites: owned(&old.suites),
        old_name: old.name.into(),
        path: new.path.whole.into(),
        suites: owned(&new.suites),
        name: new.name.into(),
    }
}

fn owned(names: &[&str]) -> Vec<String> {
    names.iter().map(|name| (*name).to_owned()).collect()
}
