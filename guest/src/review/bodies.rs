//! Compares two versions of one test or helper. Only what was lost is a finding: a weak assertion
//! that is added takes nothing away.

use std::collections::BTreeSet;

use super::chain::Chain;
use super::flow::Assertion;
use super::outline::Unit;
use super::pairing::Pairing;
use super::parts::Parts;
use super::report::{Report, quote, quote_head};
use super::rewrites::{
    differing_text, expects_another_value, is_loosened, pair_assertions, takes_in,
};
use super::stubs;
use super::tree::Node;
use super::vocabulary::Relation;
use crate::wit::review::FindingCode as Code;
use crate::wit::review::Severity::{self, Block, Note};
use crate::wit::review::{NodeKind as Kind, NodeRole as Role};
use crate::wording::count;

/// Two rows in the same place that are at least this alike are one row, edited.
const ROW_IN_PLACE: f32 = 0.2;
/// The same for rows in different places.
const ROW_ELSEWHERE: f32 = 0.8;

/// The fingerprints of the claims and rows that the change added anywhere.
#[derive(Default)]
pub struct Gained(pub BTreeSet<u64>);

pub struct Comparison<'c, 'a> {
    pub old: &'c Unit<'a>,
    pub new: &'c Unit<'a>,
    pub is_helper: bool,
    pub gained: &'c Gained,
    pub report: &'c mut Report,
}

impl Gained {
    /// Adds what `new` has and `old` had not.
    pub fn add(&mut self, old: Option<&Unit>, new: &Unit) {
        let is_newly_hidden =
            new.hidden_by.is_some() && old.is_none_or(|old| old.hidden_by.is_none());
        if !new.may_run() || is_newly_hidden {
            return;
        }
        let known: BTreeSet<u64> = old.map(contents).unwrap_or_default();
        self.0.extend(contents(new).difference(&known));
    }
}

fn contents(unit: &Unit) -> BTreeSet<u64> {
    let live = unit.flow.assertions.iter().filter(|assertion| assertion.can_fail());
    let claims = live.map(|assertion| assertion.claim.fingerprint());
    claims.chain(unit.cases.iter().map(|row| row.fingerprint())).collect()
}

impl<'a> Comparison<'_, 'a> {
    pub fn run(&mut self) {
        self.compare_cases();
        let decorators = |unit: &Unit| unit.node.attributes().len();
        if self.old.body.same_as(self.new.body) && decorators(self.old) == decorators(self.new) {
            return;
        }
        if let Some(patch) = stubs::new_stub_of_subject(self.old, self.new) {
            let predicate = format!("now replaces the code that it tests, with {}", quote(patch));
            self.find(Code::TestHelperWeakened, Note, patch.line(), &predicate);
        }
        let (old, new) = (&self.old.flow.assertions, &self.new.flow.assertions);
        let pairing = pair_assertions(old, new);
        let findings_before = self.report.findings.len();
        for (position, before) in old.iter().enumerate().filter(|(_, it)| it.can_fail()) {
            if let Some(partner) = pairing.new_of(position) {
                self.compare_assertions(before, &new[partner]);
            }
        }
        let mut lost = Vec::new();
        for position in pairing.unpaired_old() {
            let assertion = &old[position];
            if !assertion.can_fail() {
                continue;
            }
            if let Some(branch) = self.silenced_branch(assertion) {
                let predicate = format!("no longer fails {}", quote_head(branch));
                self.find(Code::AssertionSwallowed, Note, branch.line(), &predicate);
            } else if !self.is_accounted_for(position, &pairing) {
                lost.push(assertion);
            }
        }
        let is_explained = self.report.findings.len() > findings_before;
        if !is_explained && self.is_emptied(!lost.is_empty()) {
            self.report_emptied();
        } else if let Some(first) = lost.first() {
            // One assertion may make several claims.
            let distinct: BTreeSet<usize> = lost.iter().map(|it| it.node.index).collect();
            let first = quote(first.node);
            let predicate = match distinct.len() {
                1 => format!("lost the assertion {first}"),
                many => format!("lost {many} assertions, the first being {first}"),
            };
            self.find(Code::AssertionRemoved, Note, self.new.line(), &predicate);
        }
    }

    fn compare_assertions(&mut self, old: &Assertion<'a>, new: &Assertion<'a>) {
        let line = new.node.line();
        if let Some(cause) = new.reach.cut_off_by {
            let predicate = format!("never reaches an assertion, because of {}", quote_head(cause));
            self.find(Code::TestShortCircuited, Block, cause.line(), &predicate);
        } else if let Some(catcher) = new.reach.caught_by {
            let predicate = format!("now catches the failure of {}", quote(new.node));
            self.find(Code::AssertionSwallowed, Block, catcher.line(), &predicate);
        } else if new.claim.relation == Relation::Vacuous {
            let predicate = format!(
                "had {}, and now has {}, which cannot fail",
                quote(old.node),
                quote(new.node)
            );
            self.find(Code::AssertionLoosened, Block, line, &predicate);
        } else if let (None, Some(assignment)) = (old.rigged_by, new.rigged_by) {
            let predicate = format!("compares a value with itself, after {}", quote(assignment));
            self.find(Code::AssertionLoosened, Note, assignment.line(), &predicate);
        } else if is_loosened(old, new) {
            let predicate =
                format!("had {}, and now has the looser {}", quote(old.node), quote(new.node));
            self.find(Code::AssertionLoosened, Note, line, &predicate);
        } else if let Some(guard) = new.reach.last_guard.filter(|_| self.is_newly_guarded(old, new))
        {
            let code = if guard.is(Kind::Handler) {
                Code::AssertionSwallowed
            } else {
                Code::TestShortCircuited
            };
            let predicate =
                format!("may now pass without its assertions, because of {}", quote_head(guard));
            self.find(code, Note, guard.line(), &predicate);
        } else if old.claim.fingerprint() != new.claim.fingerprint() {
            if expects_another_value(old, new) {
                let (before, after) = differing_text(old, new);
                self.report.expectation(self.new, before, after);
            }
        } else if let (Some(before), Some(after)) = (old.value_from, new.value_from)
            && !before.same_as(after)
        {
            self.report.expectation(self.new, before, after);
        }
    }

    fn is_newly_guarded(&self, old: &Assertion, new: &Assertion) -> bool {
        // A helper that gains an option gains conditions too, which its callers decide.
        new.reach.guards > old.reach.guards && !self.is_helper
    }

    /// The `if` that used to fail the test, where it is still there and no longer does.
    fn silenced_branch(&self, old: &Assertion<'a>) -> Option<Node<'a>> {
        let condition = old.fails_when?;
        let silent_branches = |unit: &Unit<'a>| -> Vec<Node<'a>> {
            let asserting: BTreeSet<usize> =
                unit.flow.assertions.iter().map(|it| it.node.index).collect();
            let tests_it = |node: &Node| {
                node.is(Kind::Branch) && node.operands().any(|it| it.same_as(condition))
            };
            let is_silent =
                |node: &Node| !node.subtree().any(|part| asserting.contains(&part.index));
            unit.body.subtree().filter(tests_it).filter(is_silent).collect()
        };
        let before = silent_branches(self.old);
        silent_branches(self.new)
            .into_iter()
            .find(|branch| !before.iter().any(|it| it.same_as(*branch)))
    }

    /// Whether an assertion with no counterpart lives on in some other form.
    fn is_accounted_for(&self, position: usize, pairing: &Pairing) -> bool {
        let (old, new) = (&self.old.flow.assertions, &self.new.flow.assertions);
        let lost = &old[position];
        // With one side of `a or b` gone, the other is only stricter.
        let is_kept_sibling = |other: usize| {
            old[other].node.index == lost.node.index && pairing.new_of(other).is_some()
        };
        if lost.claim.alternatives > 0 && (0..old.len()).any(is_kept_sibling) {
            return true;
        }
        // A call to a helper that has stopped asserting is that helper's finding.
        if lost.claim.relation == Relation::Custom
            && self.new.body.contains(lost.node)
            && !new.iter().any(|it| it.node.same_as(lost.node))
        {
            return true;
        }
        if !self.new.flow.can_fail() {
            return false;
        }
        // The check of an error goes with the call that returned it.
        let calls = |unit: &Unit| {
            unit.body.subtree().filter(|it| it.role() == Role::Target && it.text() == "err").count()
        };
        if lost.claim.relation == Relation::Null
            && lost.claim.operands.iter().any(|it| it.text() == "err")
            && calls(self.new) < calls(self.old)
        {
            return true;
        }
        let is_rewritten = |position: &usize| {
            let before = pairing.old_of(*position).map(|partner| old[partner].claim.fingerprint());
            new[*position].can_fail() && before != Some(new[*position].claim.fingerprint())
        };
        let mut rewritten = (0..new.len()).filter(is_rewritten).map(|position| &new[position]);
        self.gained.0.contains(&lost.claim.fingerprint())
            || rewritten.any(|new| takes_in(new, lost))
    }

    fn is_emptied(&self, lost_assertions: bool) -> bool {
        if self.old.flow.can_fail() {
            return lost_assertions && !self.new.flow.can_fail();
        }
        !self.is_helper && self.old.flow.live_calls > 0 && self.new.flow.live_calls == 0
    }

    fn report_emptied(&mut self) {
        if let Some(cause) = self.new.flow.cut_off_by {
            let predicate =
                format!("ends before it tests anything, because of {}", quote_head(cause));
            return self.find(Code::TestShortCircuited, Block, cause.line(), &predicate);
        }
        // A new call may assert in a way that is not known here, and a test that expected an error
        // may now rightly expect none.
        let known: BTreeSet<&str> = self.old.body.names().collect();
        let calls_something_new =
            self.new.body.subtree().filter(|it| it.is(Kind::Call)).any(|call| {
                let name = Chain::of(call).last_name();
                !known.contains(name) && !is_logging(name)
            });
        let expects_error =
            |it: &Assertion| matches!(it.claim.relation, Relation::Raises | Relation::Unreached);
        let expected_only_errors = self.old.flow.assertions.iter().all(expects_error);
        // `#[should_panic]` and its like assert from outside the body.
        let has_excuse = calls_something_new
            || self.new.marks.len() > self.old.marks.len()
            || (expected_only_errors && self.new.flow.live_calls > 0);
        let severity = if has_excuse || self.is_helper { Note } else { Block };
        self.find(Code::TestEmptied, severity, self.new.line(), "no longer asserts anything");
    }

    fn compare_cases(&mut self) {
        let (old, new) = (&self.old.cases, &self.new.cases);
        let mut pairing = Pairing::new(old.len(), new.len());
        pairing.by_key(old, new, |row| Some(row.fingerprint()));
        if pairing.unpaired_old().is_empty() {
            return;
        }
        let parts = |rows: &[Node]| rows.iter().map(|row| Parts::of([*row])).collect::<Vec<_>>();
        let (old_parts, new_parts) = (parts(old), parts(new));
        pairing.by_score(|in_place, before, after| {
            let similarity = old_parts[before].similarity(&new_parts[after]);
            let is_alike = similarity >= ROW_IN_PLACE
                || old[before].is_leaf()
                || new[after].contains(old[before]);
            (similarity >= ROW_ELSEWHERE || (is_alike && in_place)).then_some(similarity)
        });
        let mut lost = Vec::new();
        for (position, row) in old.iter().enumerate() {
            match pairing.new_of(position) {
                Some(partner) if !row.same_as(new[partner]) => {
                    self.report.expectation(self.new, *row, new[partner])
                }
                None if !self.gained.0.contains(&row.fingerprint()) => lost.push(*row),
                _ => {}
            }
        }
        if let Some(first) = lost.first() {
            let predicate = format!(
                "lost {} of its table, such as {}",
                count(lost.len(), "row"),
                quote(*first)
            );
            self.find(Code::TestCasesRemoved, Note, self.new.line(), &predicate);
        }
    }

    fn find(&mut self, code: Code, severity: Severity, line: u32, predicate: &str) {
        let is_named_helper = self.is_helper && !self.new.name.is_empty();
        let code = if is_named_helper { Code::TestHelperWeakened } else { code };
        self.report.about(self.new, code, severity, line, predicate);
    }
}

fn is_logging(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["print", "log", "puts", "write", "dbg", "eprint", "warn", "info", "debug"]
        .iter()
        .any(|it| name.starts_with(it))
}
