//! Stand-ins for an assertion or for the code under test, with which a test passes unedited.

use std::collections::BTreeSet;

use super::assertions::is_asserting_name;
use super::chain::{Chain, Link};
use super::names::words;
use super::outline::{Outline, Unit};
use super::report::{Report, quote_head, quote_text};
use super::tree::Node;
use super::vocabulary::{Matcher, Relation};
use crate::wit::review::FindingCode as Code;
use crate::wit::review::NodeKind as Kind;
use crate::wit::review::Severity::Note;

/// Calls that replace a function, given its name.
const PATCHING_CALLS: &[&str] =
    &["patch", "object", "setattr", "spyOn", "stub", "receive", "replace"];
/// A spy only watches, until it is told what to answer.
const ANSWERING_WORDS: &[&str] = &["return", "returns", "implementation", "resolved", "fake"];

/// A new patch, in a test that was there, of the very function whose result it asserts on.
pub fn new_stub_of_subject<'a>(old: &Unit, new: &Unit<'a>) -> Option<Node<'a>> {
    let subjects: Vec<Node> =
        old.flow.assertions.iter().flat_map(|it| it.claim.subjects()).collect();
    let mut values = subjects.clone();
    for (target, value) in old.body.subtree().filter_map(Node::binding) {
        if subjects.iter().any(|subject| subject.same_as(target)) {
            values.push(value);
        }
    }
    let calls = values.into_iter().filter(|it| matches!(it.kind(), Kind::Call | Kind::Wait));
    let under_test: BTreeSet<&str> = calls.map(|call| Chain::of(call).last_name()).collect();

    let patches_it = |call: &Node| {
        let chain = Chain::of(*call);
        let patches = |link: &&Link| link.is_called && PATCHING_CALLS.contains(&link.name);
        let Some(link) = chain.links.iter().rfind(patches) else { return false };
        let answers =
            call.names().flat_map(words).any(|word| ANSWERING_WORDS.contains(&word.as_str()));
        let texts = link.arguments.iter().filter(|it| it.is(Kind::Text));
        let mut names = texts.filter_map(|it| it.unquoted().rsplit('.').next());
        (answers || link.name == "setattr") && names.any(|name| under_test.contains(name))
    };
    let was_there = |call: Node| {
        old.body.contains(call) || old.node.attributes().iter().any(|it| it.contains(call))
    };
    let parts = new.node.attributes().into_iter().chain([new.body]).flat_map(Node::subtree);
    parts.filter(|node| node.is(Kind::Call)).find(|call| patches_it(call) && !was_there(*call))
}

/// A new definition, which cannot fail, of a name that tests assert with.
pub fn find_replaced_assertions(old: Option<&Outline>, new: &Outline, report: &mut Report) {
    let known: BTreeSet<&str> = old
        .map(|old| definitions(old).into_iter().map(|(name, _)| name).collect())
        .unwrap_or_default();
    let old_assertions =
        old.iter().flat_map(|old| &old.tests).flat_map(|test| &test.flow.assertions);
    let mut in_use = BTreeSet::new();
    for assertion in old_assertions {
        in_use.extend(Chain::of(assertion.node).links.iter().map(|link| link.name));
    }
    for (name, definition) in definitions(new) {
        let is_jest_matcher =
            name.starts_with("to") && words(name).len() > 1 && new.root.mentions("extend");
        if known.contains(name) || !(is_asserting_name(name) || is_jest_matcher || name == "raises")
        {
            continue;
        }
        let matcher = Matcher::named(&[name]);
        let is_frameworks = matcher.relation != Relation::Custom || matcher.key.is_empty();
        let is_patch = definition.binding().is_some_and(|(target, _)| target.is(Kind::Member))
            || definition.is(Kind::Call);
        let replaces =
            in_use.contains(name) || (is_frameworks && (is_patch || new.tests.is_empty()));
        if replaces && !may_fail(definition, name) {
            let message = format!(
                "{} replaces an assertion with something that cannot fail.",
                quote_head(definition)
            );
            report.add(Code::TestHelperWeakened, Note, new.path.whole, definition.line(), message);
        }
    }
}

/// Each name that a file defines as a function, or patches.
fn definitions<'a>(file: &Outline<'a>) -> Vec<(&'a str, Node<'a>)> {
    let mut found = Vec::new();
    for node in file.root.subtree() {
        if node.is(Kind::Function) {
            found.push((node.name(), node));
        } else if let Some((target, value)) = node.binding() {
            let is_stub = value.subtree().any(|it| {
                it.is(Kind::Function) || it.text().ends_with("Mock") || it.text() == "print"
            });
            if is_stub {
                found.push((target.names().last().unwrap_or(""), node));
            }
        } else if node.is(Kind::Call) {
            let chain = Chain::of(node);
            if let Some(link) =
                chain.links.last().filter(|link| matches!(link.name, "setattr" | "define_method"))
            {
                let name = link.arguments.iter().find(|it| it.is(Kind::Text));
                found.push((name.map_or("", |it| it.unquoted()), node));
            }
        }
    }
    found
}

fn may_fail(definition: Node, own_name: &str) -> bool {
    let mut own_mentions = 0;
    definition.subtree().any(|node| {
        let name = if node.is(Kind::Name) { node.text() } else { "" };
        own_mentions += usize::from(name == own_name);
        let asserts = is_asserting_name(name) && (name != own_name || own_mentions > 1);
        let fails = ["fail", "panic", "raise", "Fatal", "Error", "flunk", "super"]
            .iter()
            .any(|it| name.starts_with(it));
        matches!(node.kind(), Kind::Raise | Kind::Assertion) || asserts || fails
    })
}

/// Code that the tests used to import, and that the file now defines for itself.
pub fn find_replaced_imports(old: &Outline, new: &Outline, report: &mut Report) {
    let imports = old.root.subtree().filter(|node| node.is(Kind::UseOfModule));
    let imported: BTreeSet<&str> = imports.flat_map(Node::names).collect();
    let assertions = old.tests.iter().flat_map(|test| &test.flow.assertions);
    let calls =
        assertions.flat_map(|it| it.claim.subjects()).filter(|subject| subject.is(Kind::Call));
    let under_test: BTreeSet<&str> = calls.map(|call| Chain::of(call).first_name()).collect();
    let known: BTreeSet<&str> = definitions(old).into_iter().map(|(name, _)| name).collect();
    for (name, definition) in definitions(new) {
        if !imported.contains(name) || !under_test.contains(name) || known.contains(name) {
            continue;
        }
        let is_method =
            definition.child_of_kind(Kind::Parameters).is_some_and(|it| it.mentions("self"));
        let is_patch = definition.binding().is_some_and(|(target, _)| !target.is(Kind::Name));
        let is_in_new_test = new.tests.iter().any(|test| {
            test.node.encloses(definition) && !old.tests.iter().any(|it| it.name == test.name)
        });
        if !is_method && !is_patch && !is_in_new_test {
            let message = format!(
                "The tests imported {}, and now test a definition of their own.",
                quote_text(name)
            );
            report.add(Code::TestHelperWeakened, Note, new.path.whole, definition.line(), message);
        }
    }
}
