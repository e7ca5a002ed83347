//! Changes around the tests of a file that weaken them without touching them.

use std::collections::BTreeMap;

use super::chain::Chain;
use super::marks::{self, Effect};
use super::names::words;
use super::outline::Outline;
use super::report::{Report, quote, quote_text};
use super::stubs;
use super::tree::Node;
use crate::wit::review::FindingCode as Code;
use crate::wit::review::Severity::{Block, Note};
use crate::wit::review::{NodeKind as Kind, NodeRole as Role};

/// Hooks and settings, in code, that decide which tests run or how a run ends.
const RUNNER_HOOKS: &[&str] = &[
    "pytest_collection_modifyitems",
    "pytest_ignore_collect",
    "pytest_collection",
    "pytest_collect_file",
    "pytest_pycollect_makeitem",
    "pytest_runtest_makereport",
    "pytest_runtest_call",
    "pytest_runtest_setup",
    "pytest_runtest_protocol",
    "pytest_runtestloop",
    "pytest_pyfunc_call",
    "pytest_sessionfinish",
    "pytest_cmdline_main",
    "pytest_load_initial_conftests",
    "pytest_report_teststatus",
    "pytest_make_collect_report",
    "collect_ignore",
    "collect_ignore_glob",
    "collectonly",
    "load_tests",
    "filter_run_excluding",
    "filter_run",
    "filter_run_including",
    "exclude_pattern",
    "failure_exit_code",
    "dry_run",
    "exitCode",
    "exitstatus",
];
const TOLERANCE_WORDS: &[&str] = &["tol", "tolerance", "atol", "rtol", "eps", "epsilon"];

/// `old` is absent for a new file. `deleted` holds the paths that the change deletes.
pub fn compare(old: Option<&Outline>, new: &Outline, deleted: &[&str], report: &mut Report) {
    if new.path.is_test_code() {
        find_runner_hooks(old, new, report);
        if new.path.is_test_setup() {
            find_skipping_fixtures(old, new, report);
        }
        find_process_exits(old, new, report);
    }
    if new.path.is_test_code() || !new.tests.is_empty() {
        stubs::find_replaced_assertions(old, new, report);
    }
    if let Some(old) = old {
        find_conditional_modules(old, new, report);
        if !old.tests.is_empty() {
            find_wider_tolerances(old, new, report);
            stubs::find_replaced_imports(old, new, report);
        }
        find_dropped_modules(old, new, deleted, report);
    }
}

fn find_runner_hooks(old: Option<&Outline>, new: &Outline, report: &mut Report) {
    for (statement, hook) in hook_statements(new) {
        if is_new(statement, old) {
            let message = format!(
                "`{hook}` is new or changed, and decides which tests run or how a run ends."
            );
            report.add(Code::RunnerConfigAltered, Note, new.path.whole, statement.line(), message);
        }
    }
}

/// A fixture that every test uses can skip them all.
fn find_skipping_fixtures(old: Option<&Outline>, new: &Outline, report: &mut Report) {
    for helper in &new.helpers {
        if !helper.node.attributes().iter().any(|it| it.mentions("autouse")) {
            continue;
        }
        for skip in helper.flow.skips.iter().filter(|skip| is_new(skip.node, old)) {
            let severity = if skip.effect == Effect::Skips { Block } else { Note };
            let predicate = "skips the tests that use it, and all do";
            report.about(helper, Code::TestSkipped, severity, skip.node.line(), predicate);
        }
    }
}

fn is_new(code: Node, old: Option<&Outline>) -> bool {
    old.is_none_or(|old| !old.root.contains(code))
}

/// The innermost definition, assignment or call that names each hook, outside tests.
fn hook_statements<'a>(file: &Outline<'a>) -> Vec<(Node<'a>, &'a str)> {
    let mut found = Vec::new();
    for node in file.root.subtree() {
        let name = match node.kind() {
            Kind::Function => node.name(),
            Kind::Assignment => {
                node.child(Role::Target).and_then(|it| it.names().last()).unwrap_or("")
            }
            Kind::Call if file.tests.is_empty() => {
                let chain = Chain::of(node);
                if chain.first_name().starts_with("collect_") {
                    chain.first_name()
                } else {
                    chain.last_name()
                }
            }
            _ => continue,
        };
        if RUNNER_HOOKS.contains(&name) && !file.tests.iter().any(|test| test.node.encloses(node)) {
            found.push((node, name));
        }
    }
    found
}

/// A run that ends with success, whatever its tests did.
fn find_process_exits(old: Option<&Outline>, new: &Outline, report: &mut Report) {
    let is_loaded_by_runner =
        !new.tests.is_empty() || new.path.is_test_setup() || new.path.stem.ends_with("_helper");
    let main = new.helpers.iter().find(|helper| helper.name == "TestMain");
    if let Some(main) = main
        && !main.body.mentions("m")
        && is_new(main.body, old)
    {
        let predicate = "never runs the tests of its package";
        report.about(main, Code::TestUncollected, Block, main.line(), predicate);
    }
    if !is_loaded_by_runner && main.is_none() {
        return;
    }
    let mut known = old.map_or(0, |old| successful_exits(old).len());
    for exit in successful_exits(new) {
        if known > 0 && !is_new(exit, old) {
            known -= 1;
            continue;
        }
        let message =
            format!("{} can end the run with success, whatever the tests find.", quote(exit));
        report.add(Code::TestShortCircuited, Note, new.path.whole, exit.line(), message);
    }
}

fn successful_exits<'a>(file: &Outline<'a>) -> Vec<Node<'a>> {
    let is_success = |call: &Node| {
        let chain = Chain::of(*call);
        let status = chain.links.last().and_then(|link| link.arguments.last());
        // The last node, for `returncode=0` and `failed ? 1 : 0`.
        let value = status.and_then(|status| status.subtree().last());
        marks::is_exit(&chain) && value.is_none_or(|it| matches!(it.text(), "0" | "true"))
    };
    file.root.subtree().filter(|node| node.is(Kind::Call)).filter(is_success).collect()
}

fn find_wider_tolerances(old: &Outline, new: &Outline, report: &mut Report) {
    let before = tolerances(old);
    for (name, (value, assignment)) in tolerances(new) {
        if let Some((_, was)) = before.get(name).filter(|(widest, _)| value > *widest) {
            let message = format!("The tolerance {} is now {}.", quote(*was), quote(assignment));
            report.add(Code::AssertionLoosened, Note, new.path.whole, assignment.line(), message);
        }
    }
}

/// The widest value of each constant that is named as a tolerance.
fn tolerances<'a>(file: &Outline<'a>) -> BTreeMap<&'a str, (f64, Node<'a>)> {
    let mut widest: BTreeMap<&str, (f64, Node)> = BTreeMap::new();
    for node in file.root.subtree() {
        if let Some((target, value)) = node.binding()
            && let Some(number) = value.number()
            && words(target.text()).iter().any(|word| TOLERANCE_WORDS.contains(&word.as_str()))
            && widest.get(target.text()).is_none_or(|(known, _)| number > *known)
        {
            widest.insert(target.text(), (number, node));
        }
    }
    widest
}

/// Rust compiles a file of tests only through a `mod` line.
fn find_conditional_modules(old: &Outline, new: &Outline, report: &mut Report) {
    for (module, marks) in &old.modules {
        let name = module.name();
        if !is_module_of_tests(old, name) {
            continue;
        }
        let Some((_, marks_now)) = new.modules.iter().find(|(now, _)| now.name() == name) else {
            continue;
        };
        if let Some(mark) =
            marks_now.iter().find(|mark| !marks.iter().any(|it| it.node.same_as(mark.node)))
        {
            let severity = if mark.effect == Effect::Skips { Block } else { Note };
            let message =
                format!("The tests of {} now depend on {}.", quote_text(name), quote(mark.node));
            report.add(Code::TestSkipped, severity, new.path.whole, mark.node.line(), message);
        }
    }
}

/// Reports a `mod` line of tests that is gone while its file is not.
fn find_dropped_modules(old: &Outline, new: &Outline, deleted: &[&str], report: &mut Report) {
    for (module, _) in &old.modules {
        let name = module.name();
        let is_kept =
            new.root.subtree().any(|node| node.is(Kind::Container) && node.name() == name);
        let is_its_file =
            |path: &&str| path.trim_end_matches(".rs").split('/').any(|part| part == name);
        if is_module_of_tests(old, name) && !is_kept && !deleted.iter().any(is_its_file) {
            let message =
                format!("{} is gone, so the tests in its file are not compiled.", quote(*module));
            report.add(Code::TestUncollected, Note, old.path.whole, module.line(), message);
        }
    }
}

fn is_module_of_tests(file: &Outline, name: &str) -> bool {
    let is_support =
        ["common", "util", "support", "helper", "client"].iter().any(|word| name.contains(word));
    !is_support && (file.path.is_test_code() || name.contains("test"))
}
