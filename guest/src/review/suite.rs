//! Follows every test and helper of the base into the change, across files and names.

use std::collections::{BTreeMap, BTreeSet};

use super::bodies::{Comparison, Gained};
use super::chain::words;
use super::marks::{Effect, Mark};
use super::outline::{Outline, Unit};
use super::pairing::{MOST_COMPARISONS, Pairing};
use super::report::{Report, count, quote_head, quote_text};
use super::tree::{Node, Parts};
use crate::wit::review::FindingCode as Code;
use crate::wit::review::Severity::{Block, Note};
use crate::wit::review::{ChangedTest, NodeKind as Kind, NodeRole as Role, RenamedTest, TestEdit};

// These shares were set on the commits that docs/review.md names as tuned to.
/// Two tests in the same place are one, renamed and edited, if the likeness of their bodies and
/// half that of their titles come to this.
const ALIKE_IN_PLACE: f32 = 0.5;
/// Bodies less alike than this are different tests, whatever their titles.
const BARELY_ALIKE: f32 = 0.2;
/// Tests in different places must have bodies this alike, as neighbours often differ in one value.
const ALIKE_ELSEWHERE: f32 = 0.85;
/// The share of a test's names that another must use, with all its literals, to have taken it in.
const NAMES_TAKEN_IN: f32 = 0.7;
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
    let may_search =
        tests.unpaired_old().len() * (successors.len() + new_helpers.len()) <= MOST_COMPARISONS;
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

fn pair_tests(old: &[&Unit], new: &[&Unit]) -> Pairing {
    let mut pairing = Pairing::new(old.len(), new.len());
    let is_named = |test: &&Unit| !test.name.is_empty();
    pairing.by_key(old, new, |test| Some((place(test), test.body.fingerprint())));
    pairing.by_key(old, new, |test| is_named(test).then(|| (test.name, test.body.fingerprint())));
    pairing.by_key(old, new, |test| is_named(test).then(|| place(test)));

    let likenesses = |tests: &[&Unit], unpaired: Vec<usize>| -> BTreeMap<usize, (Parts, Parts)> {
        let parts = |test: &Unit| (Parts::of([test.body]), title_words(test));
        unpaired.into_iter().map(|position| (position, parts(tests[position]))).collect()
    };
    let (old_parts, new_parts) =
        (likenesses(old, pairing.unpaired_old()), likenesses(new, pairing.unpaired_new()));
    pairing.by_score(|in_place, before, after| {
        let ((old_body, old_title), (new_body, new_title)) =
            (&old_parts[&before], &new_parts[&after]);
        let (body, title) = (old_body.similarity(new_body), old_title.similarity(new_title));
        let same_name = is_named(&old[before]) && old[before].name == new[after].name;
        let is_same_test = if in_place {
            same_name || (body >= BARELY_ALIKE && body + title / 2.0 >= ALIKE_IN_PLACE)
        } else {
            body >= ALIKE_ELSEWHERE || (same_name && body >= BARELY_ALIKE)
        };
        is_same_test.then_some(body + title / 2.0 + if in_place { 0.2 } else { 0.0 })
    });
    // What is left when there were too many to compare each with each.
    pairing.by_key(old, new, |test| Some(test.body.fingerprint()));
    pairing
}

fn place<'a>(unit: &Unit<'a>) -> (&'a str, Vec<&'a str>, &'a str) {
    (unit.path.whole, unit.suites.clone(), unit.name)
}

fn title_words(test: &Unit) -> Parts {
    let mut words = words(test.name);
    words.retain(|word| !matches!(word.as_str(), "test" | "should" | "it" | "a" | "an" | "the"));
    Parts::of_words(&words)
}

fn pair_helpers(old: &[&Unit], new: &[&Unit]) -> Pairing {
    let mut pairing = Pairing::new(old.len(), new.len());

    let parameters =
        |helper: &&Unit| helper.node.child_of_kind(Kind::Parameters).map(Node::fingerprint);
    pairing.by_key(old, new, |helper| Some((place(helper), helper.body.fingerprint())));
    pairing.by_key(old, new, |helper| Some((place(helper), parameters(helper))));
    pairing.by_key(old, new, |helper| Some(place(helper)));
    pairing
}

fn has_same_contents(old: &Unit, new: &Unit) -> bool {
    let rows = |test: &Unit| test.cases.iter().map(|row| row.fingerprint()).collect::<Vec<_>>();
    old.body.same_as(new.body) && rows(old) == rows(new)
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
        report.about(
            new,
            Code::TestUncollected,
            severity,
            declaration.line(),
            &format!("does not run, because {reason}"),
        );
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

/// The new functions that no changed file mentions apart from their definition, by position.
fn unused_helpers<'u, 'a>(
    helpers: &[&'u Unit<'a>],
    pairing: &Pairing,
    files: &[Outline],
) -> BTreeMap<usize, &'u Unit<'a>> {
    let mut new: BTreeMap<usize, &Unit> =
        pairing.unpaired_new().into_iter().map(|it| (it, helpers[it])).collect();
    new.retain(|_, helper| !helper.name.is_empty());
    if new.is_empty() {
        return new;
    }
    let mut mentions: BTreeMap<&str, usize> = new.values().map(|helper| (helper.name, 0)).collect();
    for node in files.iter().flat_map(|file| file.root.subtree()).filter(|node| node.is(Kind::Name))
    {
        if let Some(count) = mentions.get_mut(node.text()).filter(|_| !node.is_foreign_member()) {
            *count += 1;
        }
    }
    // Many functions of one name, each in its own class, are definitions and no uses.
    for helper in new.values() {
        mentions.entry(helper.name).and_modify(|count| *count = count.saturating_sub(1));
    }
    new.retain(|_, helper| mentions[helper.name] == 0);
    new
}

fn is_former_test(test: &Unit, function: &Unit) -> bool {
    let keeps_name = function.name.to_ascii_lowercase().trim_start_matches('_')
        == test.name.to_ascii_lowercase();
    let is_alike =
        || Parts::of([test.body]).similarity(&Parts::of([function.body])) >= ALIKE_ELSEWHERE;
    test.path.whole == function.path.whole && (keeps_name || is_alike())
}

fn became_a_helper(test: &Unit, helpers: &[&Unit], pairing: &Pairing) -> bool {
    let mut new_helpers = pairing.unpaired_new().into_iter().map(|position| helpers[position]);
    new_helpers.any(|helper| !helper.name.is_empty() && helper.body.same_as(test.body))
}

/// A new or changed test, which may have taken others in as statements or as rows of a table.
struct Successor<'s, 'a> {
    test: &'s Unit<'a>,
    parts: Parts,
    parts_before: Parts,
}

fn successors<'s, 'a>(
    old: &[&'s Unit<'a>],
    new: &[&'s Unit<'a>],
    pairing: &Pairing,
) -> Vec<Successor<'s, 'a>> {
    let parts = |test: &Unit| Parts::of(test.cases.iter().copied().chain([test.body]));
    let mut successors = Vec::new();
    for (position, test) in new.iter().enumerate() {
        let was = pairing.old_of(position).map(|partner| old[partner]);
        if test.may_run()
            && test.flow.can_fail()
            && was.is_none_or(|was| !has_same_contents(was, test))
        {
            successors.push(Successor {
                test,
                parts: parts(test),
                parts_before: was.map_or(Parts::of([]), parts),
            });
        }
    }
    successors
}

impl Successor<'_, '_> {
    fn has_taken_in(&self, gone: &Unit) -> bool {
        let covers = |parts: &Parts| {
            let mut literals = gone.body.subtree().filter(|node| node.is_literal());
            if !literals.all(|literal| parts.has(literal)) {
                return false;
            }
            let names: BTreeMap<&str, Node> = gone
                .body
                .subtree()
                .filter(|it| it.is(Kind::Name))
                .map(|it| (it.text(), it))
                .collect();
            names.values().filter(|name| parts.has(**name)).count() as f32
                >= NAMES_TAKEN_IN * names.len().max(1) as f32
        };
        let has_room = !self.test.cases.is_empty()
            || self.test.flow.assertions.len() >= gone.flow.assertions.len();
        has_room && covers(&self.parts) && !covers(&self.parts_before)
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
    let keeps_body = old
        .body
        .subtree()
        .filter(|node| node.is_leaf())
        .all(|leaf| remaining.any(|it| it.same_as(leaf)));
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
