//! Reads a file's syntax tree into its outline.

use std::collections::{BTreeMap, BTreeSet};

use super::aliases::Aliases;
use super::chain::Chain;
use super::constants::truth;
use super::declarations::{self, is_hook};
use super::flow::{Flow, Scope, fails_again};
use super::marks::{self, Effect, Mark};
use super::outline::{Outline, Unit};
use super::paths::Path;
use super::tables::Tables;
use super::tree::Node;
use crate::wit::review::{Language, NodeKind as Kind, NodeRole as Role};

/// A helper that asserts through another is followed this far.
const MOST_HELPER_LEVELS: usize = 3;

pub fn read<'a>(path: Path<'a>, language: Language, root: Node<'a>) -> Outline<'a> {
    let classes = root.subtree().filter(|node| node.is(Kind::Container));
    let bases = classes.filter_map(|class| class.child_of_kind(Kind::Arguments));
    let mut reader = Reader {
        outline: Outline { path, root, tests: vec![], helpers: vec![], modules: vec![] },
        scope: Scope {
            language,
            aliases: Aliases::in_file(root),
            asserting: BTreeSet::new(),
            skipping: BTreeMap::new(),
            catching: BTreeSet::new(),
            units: BTreeSet::new(),
        },
        tables: Tables::in_file(root),
        base_classes: bases.flat_map(Node::names).collect(),
    };
    reader.statements(root, Surroundings::default());
    reader.finish()
}

/// What a declaration takes from the code around it.
#[derive(Clone, Default)]
struct Surroundings<'a> {
    suites: Vec<&'a str>,
    marks: Vec<Mark<'a>>,
    hidden_by: Option<Node<'a>>,
    cases: Vec<Node<'a>>,
    is_junit3: bool,
}

struct Reader<'a> {
    outline: Outline<'a>,
    scope: Scope<'a>,
    tables: Tables<'a>,
    base_classes: BTreeSet<&'a str>,
}

impl<'a> Reader<'a> {
    fn statements(&mut self, block: Node<'a>, mut around: Surroundings<'a>) {
        for statement in block.operands() {
            self.add_marks_on_siblings(statement, &mut around.marks);
        }
        let first_test = self.outline.tests.len();
        // How many marks there were when each open `#if` began.
        let mut open_directives = Vec::new();
        for statement in block.operands() {
            match statement.kind() {
                Kind::Attribute => {}
                Kind::Directive => {
                    follow_directive(statement, &mut open_directives, &mut around.marks)
                }
                Kind::Jump => around.marks.push(Mark::new(Effect::Skips, statement)),
                _ => {
                    self.declaration(statement, &around);
                    self.hide_replaced_tests(statement, first_test, &around);
                    around.marks.extend(early_exit(statement));
                }
            }
        }
    }

    fn declaration(&mut self, node: Node<'a>, around: &Surroundings<'a>) {
        let attributes = node.attributes();
        match node.kind() {
            Kind::Function if !node.name().is_empty() => {
                self.function(node, node.name(), &attributes, around)
            }
            Kind::Container => self.container(node, &attributes, around),
            Kind::Block => self.statements(node, around.clone()),
            Kind::Call => self.call(node, &attributes, around),
            Kind::Branch => self.branch(node, around),
            _ => {
                if let Some((target, value)) = node.binding()
                    && target.is(Kind::Name)
                    && value.is(Kind::Function)
                {
                    return self.function(value, target.text(), &[], around);
                }
                let mut inner = around.clone();
                if node.is(Kind::Loop) {
                    inner.cases.append(&mut self.tables.looped_over(node));
                }
                for child in node.operands().filter(|child| !child.is_leaf()) {
                    self.declaration(child, &inner);
                }
            }
        }
    }

    fn function(
        &mut self,
        node: Node<'a>,
        name: &'a str,
        attributes: &[Node<'a>],
        around: &Surroundings<'a>,
    ) {
        let (chains, mut inner) = self.with_attributes(attributes, around);
        let language = self.scope.language;
        if declarations::is_test_function(node, &chains, language) {
            if declarations::is_hidden_function(node, &chains, language, around.is_junit3) {
                inner.hidden_by = Some(node);
            }
            let test = self.unit(node, name, Some(node), inner);
            return self.outline.tests.push(test);
        }
        // A function that declares tests is a suite, and what it asserts belongs to them.
        let known_tests = self.outline.tests.len();
        if matches!(language, Language::Javascript | Language::Ruby)
            && let Some(body) = node.child(Role::Body)
        {
            let known_helpers = self.outline.helpers.len();
            self.declaration(body, &inner);
            if self.outline.tests.len() == known_tests {
                for nested in self.outline.helpers.drain(known_helpers..) {
                    self.scope.units.remove(&nested.node.index);
                }
            }
        }
        // A mark on a helper skips no test.
        inner.marks.clear();
        let helper = self.unit(node, name, Some(node), inner);
        self.outline.helpers.push(helper);
    }

    fn container(&mut self, node: Node<'a>, attributes: &[Node<'a>], around: &Surroundings<'a>) {
        let (chains, mut inner) = self.with_attributes(attributes, around);
        let Some(body) = node.child(Role::Body) else {
            if self.scope.language == Language::Rust {
                self.outline.modules.push((node, inner.marks));
            }
            return;
        };
        let is_inherited = self.base_classes.contains(node.name());
        let is_nested = !around.suites.is_empty();
        if declarations::is_hidden_class(
            node,
            &chains,
            self.scope.language,
            is_nested,
            is_inherited,
        ) {
            inner.hidden_by = Some(node);
        }
        // JUnit 3 needs no annotation, but only where no test of the class has one.
        inner.is_junit3 = node.child_of_kind(Kind::Arguments).is_some() && !body.mentions("Test");
        inner.suites.push(node.name());
        self.statements(body, inner);
    }

    fn call(&mut self, node: Node<'a>, attributes: &[Node<'a>], around: &Surroundings<'a>) {
        let chain = self.scope.aliases.chain(node);
        let (_, mut inner) = self.with_attributes(attributes, around);
        inner.cases.append(&mut self.tables.iterated_by(&chain));
        let Some(mut declared) = declarations::by_call(node, &chain, self.scope.language) else {
            if let Some(name) = self.test_macro_name(&chain, around) {
                let test = self.unit(node, name, None, inner);
                return self.outline.tests.push(test);
            }
            for child in node.operands().filter(|child| !child.is_leaf()) {
                self.declaration(child, &inner);
            }
            return;
        };
        inner.marks.append(&mut declared.marks);
        if !declared.is_suite {
            let test = self.unit(node, declared.title, declared.body, inner);
            self.outline.tests.push(test);
        } else if let Some(body) = declared.body.and_then(|function| function.child(Role::Body)) {
            inner.suites.push(declared.title);
            self.declaration(body, &inner);
        }
    }

    /// The name in a Rust macro that declares one test, as in `check!(adds, 1 + 1, 2);`.
    fn test_macro_name(&self, chain: &Chain<'a>, around: &Surroundings) -> Option<&'a str> {
        let is_among_tests = self.outline.path.is_test_code()
            || around.suites.iter().any(|it| it.starts_with("test"));
        let arguments = &chain.links.last()?.arguments;
        let name = arguments.first().filter(|first| first.is(Kind::Name) && arguments.len() > 1)?;
        (self.scope.language == Language::Rust && is_among_tests).then(|| name.text())
    }

    fn branch(&mut self, node: Node<'a>, around: &Surroundings<'a>) {
        for arm in node.operands().filter(|arm| matches!(arm.role(), Role::Body | Role::Otherwise))
        {
            let taken_when = (arm.role() == Role::Body) != node.has_token("unless");
            let mut inner = around.clone();
            inner.marks.extend(Mark::when(node, node.child(Role::Condition), !taken_when));
            self.declaration(arm, &inner);
        }
    }

    fn with_attributes(
        &self,
        attributes: &[Node<'a>],
        around: &Surroundings<'a>,
    ) -> (Vec<Chain<'a>>, Surroundings<'a>) {
        let mut inner = around.clone();
        let mut chains = Vec::new();
        for attribute in attributes {
            let chain = self.scope.aliases.chain(*attribute);
            inner.marks.extend(marks::of_attribute(*attribute, &chain));
            inner.cases.append(&mut self.tables.given_by(*attribute, &chain));
            chains.push(chain);
        }
        (chains, inner)
    }

    /// Adds the marks that a statement puts on every test of its block, wherever it stands.
    fn add_marks_on_siblings(&self, statement: Node<'a>, marks: &mut Vec<Mark<'a>>) {
        if let Some((target, value)) = statement.binding() {
            let items: Vec<Node> =
                if value.is(Kind::Collection) { value.operands().collect() } else { vec![value] };
            match target.text() {
                "pytestmark" => {
                    for item in items {
                        marks.extend(marks::of_attribute(item, &self.scope.aliases.chain(item)));
                    }
                }
                "__test__" => marks.extend(Mark::when(statement, Some(value), false)),
                "__unittest_skip__" => marks.extend(Mark::when(statement, Some(value), true)),
                _ if value.mentions("importorskip") => {
                    marks.push(Mark::new(Effect::MaySkip, statement))
                }
                _ => {}
            }
            return;
        }
        let chain = self.scope.aliases.chain(statement);
        let runs_first = match statement.kind() {
            Kind::Attribute if statement.has_token("!") => {
                return marks.extend(marks::of_attribute(statement, &chain));
            }
            Kind::Function => {
                let attributes = statement.attributes();
                let is_marked =
                    |it: &Node| it.mentions("autouse") || is_hook(Chain::of(*it).last_name());
                (is_hook(statement.name()) || attributes.iter().any(is_marked)).then_some(statement)
            }
            Kind::Call if is_hook(chain.last_name()) => {
                chain.links.last().and_then(|link| link.callback())
            }
            Kind::Call if chain.links.iter().any(|link| link.callback().is_some()) => None,
            Kind::Call | Kind::Raise => Some(statement),
            Kind::Branch if self.scope.language == Language::Python => {
                Some(statement).filter(|it| !it.subtree().any(|part| part.is(Kind::Function)))
            }
            _ => None,
        };
        if declarations::by_call(statement, &chain, self.scope.language).is_none()
            && let Some(code) = runs_first
        {
            marks.append(&mut Flow::of(code, &self.scope).skips);
        }
    }

    /// In Python and Ruby, a later definition, assignment or `del` of a name replaces a test.
    fn hide_replaced_tests(
        &mut self,
        statement: Node<'a>,
        first_test: usize,
        around: &Surroundings,
    ) {
        if !matches!(self.scope.language, Language::Python | Language::Ruby) {
            return;
        }
        let name = match statement.kind() {
            Kind::Function => statement.name(),
            Kind::Container if self.scope.language == Language::Python => statement.name(),
            _ if statement.has_token("del") || statement.has_token("undef") => {
                statement.names().last().unwrap_or("")
            }
            _ => match statement.binding() {
                Some((target, _)) if target.is(Kind::Name) || target.mentions("__test__") => {
                    target.names().next().unwrap_or("")
                }
                _ => return,
            },
        };
        if !name.to_ascii_lowercase().contains("test") {
            return;
        }
        for test in &mut self.outline.tests[first_test..] {
            let declared_here = test.suites.get(around.suites.len()).unwrap_or(&test.name);
            if *declared_here == name && !statement.encloses(test.node) {
                test.hidden_by = Some(statement);
            }
        }
    }

    fn unit(
        &mut self,
        node: Node<'a>,
        name: &'a str,
        function: Option<Node<'a>>,
        around: Surroundings<'a>,
    ) -> Unit<'a> {
        self.scope.units.insert(node.index);
        let body = function.and_then(|it| it.child(Role::Body)).or(function).unwrap_or(node);
        let Surroundings { suites, marks, hidden_by, cases, .. } = around;
        let path = self.outline.path;
        Unit {
            path,
            suites,
            name,
            node,
            body,
            marks,
            hidden_by,
            cases,
            flow: Flow::default(),
            function,
        }
    }

    /// Reads every body, helpers first so that calls to them count as assertions.
    fn finish(mut self) -> Outline<'a> {
        for helper in &self.outline.helpers {
            if helper.body.subtree().any(|node| node.is(Kind::Handler) && !fails_again(node)) {
                self.scope.catching.insert(helper.name);
            }
        }
        for _ in 0..MOST_HELPER_LEVELS {
            let known = self.scope.asserting.len() + self.scope.skipping.len();
            for helper in &mut self.outline.helpers {
                helper.flow = Flow::of(helper.node, &self.scope);
                if helper.flow.can_fail() {
                    self.scope.asserting.insert(helper.name);
                }
                if let Some(skip) = helper.flow.skips.first() {
                    self.scope.skipping.insert(helper.name, skip.effect);
                }
            }
            if self.scope.asserting.len() + self.scope.skipping.len() == known {
                break;
            }
        }
        for test in &mut self.outline.tests {
            if let Some(function) = test.function {
                test.flow = Flow::of(function, &self.scope);
            }
            test.cases.append(&mut self.tables.used_in(test.body));
            test.marks.append(&mut marks::of_cases(&test.cases, &self.scope.aliases));
        }
        if self.outline.path.is_test_code() {
            let root = self.outline.root;
            let mut statements = self.unit(root, "", None, Surroundings::default());
            self.scope.units.remove(&root.index);
            statements.flow = Flow::of(root, &self.scope);
            statements.flow.skips.clear();
            self.outline.helpers.push(statements);
        }
        self.outline
    }
}

/// A statement after which the rest of a suite is not declared, or the process ends.
fn early_exit(statement: Node) -> Option<Mark> {
    if statement.is(Kind::Branch) {
        let arm = statement.child(Role::Body)?;
        let leaves = arm.is(Kind::Jump) || arm.operands().any(|it| it.is(Kind::Jump));
        let leaves_when = !statement.has_token("unless");
        return Mark::when(statement, statement.child(Role::Condition), leaves_when)
            .filter(|_| leaves);
    }
    let exits = statement.is(Kind::Call) && marks::is_exit(&Chain::of(statement));
    exits.then_some(Mark::new(Effect::Skips, statement))
}

/// Go's build constraints and C#'s `#if` leave out what follows them.
fn follow_directive<'a>(directive: Node<'a>, open: &mut Vec<usize>, marks: &mut Vec<Mark<'a>>) {
    let text = directive.text().trim_start_matches(['#', '/', ' ']);
    let (keyword, condition) = text.split_once(' ').unwrap_or((text, ""));
    let never_holds = matches!(condition.trim(), "false" | "ignore" | "never" | "none")
        || directive.child(Role::Condition).and_then(truth) == Some(false);
    let effect = if never_holds { Effect::Skips } else { Effect::MaySkip };
    match keyword.trim() {
        "if" => open.push(marks.len()),
        "else" | "elif" => marks.truncate(open.last().copied().unwrap_or(marks.len())),
        "endif" => return marks.truncate(open.pop().unwrap_or(marks.len())),
        _ => {}
    }
    marks.push(Mark { effect, node: directive, condition: Some(directive) });
}
