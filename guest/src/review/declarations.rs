//! How each language declares a test, a suite and a hook.

use super::chain::{Chain, Link};
use super::marks::{self, Effect, Mark};
use super::names::starts_with_word;
use super::tree::Node;
use crate::wit::review::{Language, NodeKind as Kind};

const TEST_CALLS: &[&str] =
    &["it", "test", "specify", "example", "scenario", "its", "It", "Specify", "Entry"];
const SUITE_CALLS: &[&str] = &[
    "describe",
    "context",
    "suite",
    "feature",
    "shared_examples",
    "shared_examples_for",
    "shared_context",
    "Describe",
    "Context",
    "When",
    "DescribeTable",
];
/// RSpec runs a shared group of examples with these.
const INCLUDING_CALLS: &[&str] = &["it_behaves_like", "include_examples", "it_should_behave_like"];
const NAMESPACES: &[&str] = &["RSpec", "Deno", "QUnit", "ginkgo", "t", "vitest", "Bun"];
const HOOKS: &[&str] = &[
    "before",
    "beforeeach",
    "beforeall",
    "beforeclass",
    "around",
    "setup",
    "setupclass",
    "setupmodule",
    "setupmethod",
    "setupfunction",
    "asyncsetup",
    "setuptest",
    "setupsuite",
    "testmain",
    "testinitialize",
];

/// A test or suite that is declared by a call, as in `it("adds", () => {})`.
pub struct CallDeclaration<'a> {
    pub is_suite: bool,
    pub title: &'a str,
    pub body: Option<Node<'a>>,
    pub marks: Vec<Mark<'a>>,
}

pub fn by_call<'a>(
    node: Node<'a>,
    chain: &Chain<'a>,
    language: Language,
) -> Option<CallDeclaration<'a>> {
    if !matches!(language, Language::Javascript | Language::Ruby | Language::Go) {
        return None;
    }
    let is_namespaced = NAMESPACES.contains(&chain.first_name());
    let links = chain.links.get(usize::from(is_namespaced)..).filter(|_| chain.root.is_none())?;
    let (head, last) = (links.first()?, links.last()?);
    let title = last.arguments.first().filter(|first| !first.is(Kind::Function));
    let body = last.callback();
    let (name, prefix_effect) = without_prefix(head.name, language, body.is_some());
    let is_included = INCLUDING_CALLS.contains(&name);
    let is_suite = SUITE_CALLS.contains(&name)
        || (name == "test" && links.iter().any(|it| it.name == "describe"));
    let is_test = TEST_CALLS.contains(&name) && links[1..].iter().all(is_modifier);
    let has_title = title.is_some_and(|title| title.is(Kind::Text));
    // `test.skip(condition)` inside a test is a statement, and declares nothing.
    if !(is_included || ((is_suite || is_test) && (body.is_some() || has_title))) {
        return None;
    }
    let mut marks = marks::of_declaration(node, links);
    marks.extend(prefix_effect.map(|effect| Mark::new(effect, node)));
    if is_test && last.arguments.len() == 1 && has_title {
        // A test with a title and no body is pending.
        marks.push(Mark::new(Effect::Skips, node));
    }
    Some(CallDeclaration {
        is_suite,
        title: title.map_or("", |title| title.unquoted()),
        body,
        marks,
    })
}

/// `xit` is `it`, skipped, and `fit` is `it`, focused.
fn without_prefix(name: &str, language: Language, has_body: bool) -> (&str, Option<Effect>) {
    if language == Language::Ruby && has_body {
        match name {
            "skip" | "pending" => return ("it", Some(Effect::Skips)),
            "focus" => return ("it", Some(Effect::Focuses)),
            _ => {}
        }
    }
    let Some((prefix, rest)) = name.split_at_checked(1) else { return (name, None) };
    if !TEST_CALLS.contains(&rest) && !SUITE_CALLS.contains(&rest) {
        return (name, None);
    }
    match prefix {
        "x" | "X" | "P" => (rest, Some(Effect::Skips)),
        "f" | "F" => (rest, Some(Effect::Focuses)),
        _ => (name, None),
    }
}

/// Playwright's `test.step` and `test.beforeEach` are no tests.
fn is_modifier(link: &Link) -> bool {
    let is_hook = ["before", "after"].iter().any(|word| starts_with_word(link.name, word));
    !is_hook && !matches!(link.name, "step" | "use" | "extend")
}

/// Whether a function is a test, by its name or its attributes.
pub fn is_test_function(function: Node, attributes: &[Chain], language: Language) -> bool {
    let name = function.name();
    let mut attributes = attributes.iter().map(Chain::last_name);
    match language {
        Language::Python => {
            name.starts_with("test") && !attributes.any(|it| matches!(it, "fixture" | "property"))
        }
        Language::Ruby => name.starts_with("test_"),
        Language::Go => {
            let starts_with = |word| name.starts_with(word) && starts_with_word(name, word);
            name != "TestMain" && (starts_with("Test") || starts_with("Fuzz"))
        }
        Language::Rust => {
            attributes.any(|it| it.ends_with("test") || matches!(it, "test_case" | "quickcheck"))
        }
        Language::Java => {
            let is_junit3 = name.starts_with("test") && function.has_token("public");
            is_junit3 || attributes.any(is_java_test_annotation)
        }
        Language::Csharp => attributes.any(|it| {
            let is_kind = ["Fact", "Theory", "TestMethod"].iter().any(|kind| it.ends_with(kind));
            is_kind || matches!(it, "Test" | "TestCase" | "TestCaseSource")
        }),
        Language::Javascript => false,
    }
}

fn is_java_test_annotation(name: &str) -> bool {
    (name.ends_with("Test") && !matches!(name, "BeforeTest" | "AfterTest")) || name == "TestFactory"
}

/// Whether a test function is one that its runner would not call.
pub fn is_hidden_function(
    function: Node,
    attributes: &[Chain],
    language: Language,
    in_junit3: bool,
) -> bool {
    match language {
        Language::Java => {
            let is_annotated = attributes.iter().map(Chain::last_name).any(is_java_test_annotation);
            function.has_token("private")
                || function.has_token("static")
                || !(is_annotated || in_junit3)
        }
        // The body of a generator does not run when it is called.
        Language::Python => {
            let mut statements =
                function.child_of_kind(Kind::Block).into_iter().flat_map(Node::operands);
            statements.any(|statement| statement.has_token("yield"))
        }
        _ => false,
    }
}

/// Whether a class is one whose tests its runner would not collect. `is_inherited` says that
/// another class in the file builds on it.
pub fn is_hidden_class(
    class: Node,
    attributes: &[Chain],
    language: Language,
    is_nested: bool,
    is_inherited: bool,
) -> bool {
    let bases = class.child_of_kind(Kind::Arguments);
    let has_base = bases.is_some_and(|bases| bases.names().any(|name| name != "object"));
    let has_attribute = |name| attributes.iter().any(|attribute| attribute.last_name() == name);
    if is_inherited {
        return false;
    }
    match language {
        Language::Python => {
            let mut members = class.child_of_kind(Kind::Block).into_iter().flat_map(Node::operands);
            let has_constructor = members.any(|member| member.name() == "__init__");
            !has_base && (!class.name().starts_with("Test") || has_constructor)
        }
        Language::Ruby => class.has_token("class") && !has_base,
        Language::Java => {
            class.has_token("abstract")
                || (is_nested && !class.has_token("static") && !has_attribute("Nested"))
        }
        Language::Csharp => {
            let needs_attribute = class.mentions("TestMethod") && !has_attribute("TestClass");
            let is_class = class.has_token("class");
            is_class
                && (class.has_token("abstract")
                    || needs_attribute
                    || !(class.has_token("public") || class.has_token("partial")))
        }
        _ => false,
    }
}

/// Whether a function, attribute or call with this name runs before the tests around it.
pub fn is_hook(name: &str) -> bool {
    // The length only saves work: this runs for every call in a file.
    name.len() < 20 && HOOKS.contains(&name.replace('_', "").to_ascii_lowercase().as_str())
}
