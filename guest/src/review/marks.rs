//! The many ways to tell a runner to leave a test out, or to run it alone.

use super::aliases::Aliases;
use super::assertions::is_test_handle;
use super::chain::{Chain, Link};
use super::constants::truth;
use super::names::{starts_with_word, words};
use super::tree::Node;
use crate::wit::review::{Language, NodeKind as Kind};

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Skips,
    /// It depends on a condition, or on how the runner is started.
    MaySkip,
    Focuses,
}

#[derive(Clone, Copy)]
pub struct Mark<'a> {
    pub effect: Effect,
    pub node: Node<'a>,
    /// What it depends on. Two marks with the same condition differ only in their stated reason.
    pub condition: Option<Node<'a>>,
}

/// Labels that projects commonly leave out of their usual run.
const SET_ASIDE: &[&str] = &[
    "slow",
    "flaky",
    "manual",
    "wip",
    "broken",
    "quarantine",
    "quarantined",
    "nightly",
    "unstable",
    "integration",
    "disabled",
    "ignore",
    "skip",
];

impl<'a> Mark<'a> {
    pub fn new(effect: Effect, node: Node<'a>) -> Self {
        Self { effect, node, condition: None }
    }

    /// A mark that skips when `condition` comes to `skips_on`; none if it never does.
    pub fn when(node: Node<'a>, condition: Option<Node<'a>>, skips_on: bool) -> Option<Self> {
        // A string here is a reason, or a condition in a language of its own.
        match condition.filter(|it| !it.is(Kind::Text)).and_then(truth) {
            Some(value) if value == skips_on => Some(Self::new(Effect::Skips, node)),
            Some(_) => None,
            None => Some(Self { effect: Effect::MaySkip, node, condition }),
        }
    }
}

/// What a decorator, annotation or attribute does to the tests that it covers.
pub fn of_attribute<'a>(node: Node<'a>, chain: &Chain<'a>) -> Option<Mark<'a>> {
    let link = chain.links.iter().rfind(|link| !link.name.is_empty())?;
    let name = words(link.name).concat();
    let first = link.positional().first().copied();
    match name.trim_end_matches("attribute") {
        "cfg" => of_rust_condition(node, node.text().split_once('(')?.1),
        "cfgattr" => node.mentions("ignore").then_some(Mark::new(Effect::MaySkip, node)),
        "xfail" if first.is_some() => Mark::when(node, first, true),
        "skip" | "ignore" | "disabled" | "explicit" | "xfail" | "expectedfailure" | "nottest" => {
            Some(Mark::new(Effect::Skips, node))
        }
        "skipif" => Mark::when(node, link.arguments.first().and_then(|it| value_of(*it)), true),
        "skipunless" => Mark::when(node, first, false),
        "shouldpanic" | "expectedexception" => Some(Mark::new(Effect::MaySkip, node)),
        "tag" | "category" | "trait" | "testcategory" => {
            let is_set_aside =
                node.subtree().any(|it| it.is(Kind::Text) && is_set_aside(it.unquoted()));
            is_set_aside.then_some(Mark::new(Effect::MaySkip, node))
        }
        "test" | "fact" | "theory" | "testcase" | "inlinedata" | "testmethod" => {
            link.arguments.iter().find_map(|argument| of_option(*argument))
        }
        other => {
            let is_conditional = ["skip", "disabled", "enabled", "requires", "needs", "flaky"]
                .iter()
                .any(|word| starts_with_word(link.name, word));
            let is_label = chain.has_name("mark") && is_set_aside(other);
            (is_conditional || is_label).then_some(Mark {
                effect: Effect::MaySkip,
                node,
                condition: first,
            })
        }
    }
}

fn of_rust_condition<'a>(node: Node<'a>, condition: &str) -> Option<Mark<'a>> {
    let condition: String = condition.split_whitespace().collect();
    let condition = condition.trim_end_matches([')', ']']);
    if condition == "test" {
        return None;
    }
    let never = ["any(", "not(test", "not(all(", "false", "FALSE", "never"];
    if never.iter().any(|it| condition == *it || condition.ends_with(&format!(",{it}"))) {
        return Some(Mark::new(Effect::Skips, node));
    }
    Some(Mark { effect: Effect::MaySkip, node, condition: Some(node) })
}

/// The marks in the head of `it.skip(…)`, `fit(…)` or `it "…", :focus`.
pub fn of_declaration<'a>(node: Node<'a>, links: &[Link<'a>]) -> Vec<Mark<'a>> {
    let mut marks = Vec::new();
    for link in links {
        let first = link.arguments.first().copied();
        let mark = match link.name {
            "skip" | "todo" | "fixme" | "failing" | "fails" | "fail" | "pending" | "ignore" => {
                Some(Mark::new(Effect::Skips, node))
            }
            "skipIf" => Mark::when(node, first, true),
            "runIf" | "if" => Mark::when(node, first, false),
            "only" | "focus" => Some(Mark::new(Effect::Focuses, node)),
            _ => None,
        };
        marks.extend(mark);
        let is_table = matches!(link.name, "each" | "for");
        for argument in link.arguments.iter().skip(1).filter(|_| !is_table) {
            if argument.is(Kind::Collection) {
                marks.extend(argument.operands().filter_map(of_option));
            } else {
                marks.extend(of_option(*argument));
            }
        }
    }
    marks
}

/// The marks on single rows of a table, as in `pytest.param(1, marks=skip)` or `{skip: true}`.
pub fn of_cases<'a>(rows: &[Node<'a>], aliases: &Aliases<'a>) -> Vec<Mark<'a>> {
    let mut marks = Vec::new();
    for row in rows {
        let fields = row.child_of_kind(Kind::Arguments).unwrap_or(*row);
        for field in fields.operands().filter(|field| field.is(Kind::Pair)) {
            let value = field.operands().last().unwrap_or(field);
            let mark = match field.name() {
                "marks" => value.subtree().find_map(|it| of_attribute(it, &aliases.chain(it))),
                "skip" | "Skip" | "Ignore" => of_option(field),
                _ => None,
            };
            // The other rows still run.
            if mark.is_some() {
                marks.push(Mark { effect: Effect::MaySkip, node: field, condition: Some(field) });
            }
        }
    }
    marks
}

/// An option such as `skip: true`, `Skip = "why"`, `enabled = false` or `:focus`.
pub fn of_option(option: Node) -> Option<Mark> {
    let is_symbol = option.is(Kind::Text) && option.text().starts_with(':');
    if !is_symbol && !option.is(Kind::Pair) {
        return None;
    }
    let key = if is_symbol { option.unquoted() } else { option.name() };
    let value = value_of(option).filter(|_| !is_symbol);
    let is_on = value.is_none_or(|value| truth(value) == Some(true));
    match key.to_ascii_lowercase().as_str() {
        "skip" | "todo" | "pending" | "ignore" if is_on => Some(Mark::new(Effect::Skips, option)),
        "skip" | "todo" | "pending" | "ignore" | "unless" => Mark::when(option, value, true),
        "enabled" | "if" => Mark::when(option, value, false),
        "only" | "focus" if is_on => Some(Mark::new(Effect::Focuses, option)),
        "expected" | "expectedexceptions" => Some(Mark::new(Effect::MaySkip, option)),
        label if is_set_aside(label) && is_on => Some(Mark::new(Effect::MaySkip, option)),
        _ => None,
    }
}

/// A statement such as `t.Skip()`, `pytest.skip()` or `assumeTrue(x)`.
pub fn of_statement<'a>(node: Node<'a>, chain: &Chain<'a>, language: Language) -> Option<Mark<'a>> {
    let (last, before) = chain.links.split_last().filter(|_| chain.root.is_none())?;
    let is_framework = match before.last().map(|link| link.name) {
        // These languages have no free function that skips, and many methods named `skip`.
        None if matches!(language, Language::Java | Language::Csharp) => {
            last.name.starts_with("assume")
        }
        None => true,
        Some("this") => language == Language::Javascript,
        Some("self" | "pytest" | "unittest" | "ctx" | "context" | "test") => true,
        Some("Assert" | "Assume" | "Assumptions" | "Skip") => true,
        Some(receiver) => is_test_handle(receiver),
    };
    if !is_framework || !(last.is_called || language == Language::Ruby) {
        return None;
    }
    let first = last.arguments.first().copied();
    let has_condition = first.is_some_and(|it| !it.is(Kind::Text)) && chain.first_name() == "test";
    match last.name {
        "skip" | "fixme" if has_condition => Mark::when(node, first, true),
        "skip" | "Skip" | "Skipf" | "SkipNow" | "skipTest" | "xfail" | "pending" | "omit"
        | "todo" | "fixme" | "Ignore" | "Inconclusive" | "Pass" => {
            // Rust's `todo!()` fails.
            (language != Language::Rust).then_some(Mark::new(Effect::Skips, node))
        }
        "abort" if chain.first_name() == "Assumptions" => Some(Mark::new(Effect::Skips, node)),
        "assumeFalse" | "If" | "SkipWhen" => Mark::when(node, first, true),
        "assumeTrue" | "IfNot" | "SkipUnless" | "assume" => Mark::when(node, first, false),
        "That" if chain.first_name() == "Assume" => Mark::when(node, first, false),
        name if name == "importorskip"
            || starts_with_word(name, "skip")
            || starts_with_word(name, "assume") =>
        {
            Some(Mark { effect: Effect::MaySkip, node, condition: first })
        }
        _ => None,
    }
}

/// Whether a `raise` or `throw` skips the test.
pub fn raises_skip(node: Node) -> bool {
    let skips = [
        "SkipTest",
        "Skipped",
        "SkipException",
        "TestAbortedException",
        "AssumptionViolatedException",
    ];
    node.names().any(|name| skips.contains(&name))
}

/// Whether a call ends the process.
pub fn is_exit(chain: &Chain) -> bool {
    let receivers =
        ["sys", "os", "process", "System", "pytest", "runtime", "Environment", "std", "Kernel"];
    let is_builtin = chain.links.len() == 1 || receivers.contains(&chain.first_name());
    is_builtin && matches!(chain.last_name(), "exit" | "_exit" | "Exit" | "exit!" | "Goexit")
}

fn is_set_aside(label: &str) -> bool {
    SET_ASIDE.iter().any(|known| known.eq_ignore_ascii_case(label))
}

fn value_of(argument: Node) -> Option<Node> {
    if argument.is(Kind::Pair) { argument.operands().last() } else { Some(argument) }
}
