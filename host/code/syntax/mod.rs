//! Turns source code into the flat, language-neutral tree that the guest reads tests from.
//!
//! It knows what a call or a branch looks like in each grammar, and nothing of tests.

use std::collections::VecDeque;
use std::ops::ControlFlow;

use pcl_component::wit::review::{Language, NodeKind, NodeRole, SyntaxNode, SyntaxTree};
use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree, TreeCursor};

mod shapes;

use shapes::Shape;

/// Anything nested deeper becomes one node, which bounds recursion here and in the guest.
const DEEPEST: usize = 150;
/// A Rust macro's arguments are parsed again as code, through this many macros in macros.
const DEEPEST_MACRO: usize = 3;
/// The parser reports once per 100 steps, and real code takes under one step a byte. Text that
/// sends it in circles is given up on.
const BYTES_PER_REPORT: usize = 20;
const FREE_REPORTS: usize = 200;

/// `None` if the parser gave up. `has_jsx` picks between the two readings of `<T>` in TypeScript.
pub fn read(language: Language, has_jsx: bool, source: String) -> Option<SyntaxTree> {
    let mut parser = Parser::new();
    parser.set_language(&grammar(language, has_jsx)).ok()?;
    let tree = parse(&mut parser, &source)?;
    let mut flattener = Flattener {
        language,
        parser,
        source: &source,
        nodes: Vec::new(),
        open_heredocs: VecDeque::new(),
    };
    let root = flattener.open(NodeKind::Block, NodeRole::Plain, 0, source.len());
    flattener.children(&mut tree.walk(), NodeRole::Plain, Position::default());
    flattener.close(root);
    let nodes = flattener.nodes;
    Some(SyntaxTree { source, nodes })
}

fn grammar(language: Language, has_jsx: bool) -> tree_sitter::Language {
    match language {
        Language::Python => tree_sitter_python::LANGUAGE,
        Language::Javascript if has_jsx => tree_sitter_typescript::LANGUAGE_TSX,
        Language::Javascript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        Language::Go => tree_sitter_go::LANGUAGE,
        Language::Rust => tree_sitter_rust::LANGUAGE,
        Language::Java => tree_sitter_java::LANGUAGE,
        Language::Ruby => tree_sitter_ruby::LANGUAGE,
        Language::Csharp => tree_sitter_c_sharp::LANGUAGE,
    }
    .into()
}

fn parse(parser: &mut Parser, text: &str) -> Option<Tree> {
    parse_within(parser, text, FREE_REPORTS + text.len() / BYTES_PER_REPORT)
}

/// Gives up once the parser has reported its progress this many times.
pub(crate) fn parse_within(parser: &mut Parser, text: &str, most_reports: usize) -> Option<Tree> {
    let mut reports_left = most_reports;
    let mut progress = |_: &ParseState| {
        reports_left = reports_left.saturating_sub(1);
        if reports_left == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let options = ParseOptions::new().progress_callback(&mut progress);
    let mut input = |offset: usize, _| text.as_bytes().get(offset..).unwrap_or_default();
    parser.reset();
    parser.parse_with_options(&mut input, None, Some(options))
}

#[derive(Clone, Copy, Default)]
struct Position {
    depth: usize,
    macro_depth: usize,
    /// Where in the source the text of the tree being walked begins.
    offset: usize,
}

struct Flattener<'a> {
    language: Language,
    parser: Parser,
    source: &'a str,
    nodes: Vec<SyntaxNode>,
    /// Ruby's heredocs whose text is still to come, further down.
    open_heredocs: VecDeque<usize>,
}

impl Flattener<'_> {
    /// Adds the children of the cursor's node. Those with no role of their own take `role`.
    fn children(&mut self, cursor: &mut TreeCursor, role: NodeRole, at: Position) {
        let in_macro = cursor.node().kind() == "macro_invocation";
        if !cursor.goto_first_child() {
            return;
        }
        let at = Position { depth: at.depth + 1, ..at };
        loop {
            let is_macro_body = in_macro && cursor.node().kind() == "token_tree";
            if !is_macro_body || self.macro_body(cursor.node(), at).is_none() {
                self.node(cursor, role, at);
            }
            if !cursor.goto_next_sibling() {
                break;
            }
        }
        cursor.goto_parent();
    }

    fn node(&mut self, cursor: &mut TreeCursor, inherited: NodeRole, at: Position) {
        let node = cursor.node();
        let (start, end) = (at.offset + node.start_byte(), at.offset + node.end_byte());
        let text = self.source.get(start..end).unwrap_or_default();
        if !node.is_named() {
            if !shapes::is_punctuation(text) {
                self.open(NodeKind::Token, NodeRole::Plain, start, end);
            }
            return;
        }
        let field = cursor.field_name();
        let role = field.and_then(shapes::role).unwrap_or(inherited);
        match shapes::shape(self.language, node, field, text) {
            Shape::Dropped => {}
            Shape::Leaf(kind) => drop(self.open(kind, role, start, end)),
            Shape::HeredocStart => {
                let index = self.open(NodeKind::Text, role, start, end);
                self.open_heredocs.push_back(index);
            }
            Shape::HeredocBody => {
                if let Some(index) = self.open_heredocs.pop_front() {
                    (self.nodes[index].start, self.nodes[index].end) = (start as u32, end as u32);
                }
            }
            _ if at.depth >= DEEPEST => drop(self.open(NodeKind::Other, role, start, end)),
            Shape::Wrapper => self.children(cursor, role, at),
            Shape::Parent(kind) => {
                let index = self.open(kind, role, start, end);
                self.children(cursor, NodeRole::Plain, at);
                self.close(index);
            }
        }
    }

    /// The grammar leaves what a macro is given as tokens. This adds it as code, if it is that.
    fn macro_body(&mut self, tokens: Node, at: Position) -> Option<()> {
        let (start, end) = (at.offset + tokens.start_byte(), at.offset + tokens.end_byte());
        let text = self.source.get(start..end).filter(|_| at.macro_depth < DEEPEST_MACRO)?;
        // Parentheses need a name before them to be arguments, and a space keeps the others level.
        let is_call = text.starts_with('(');
        let tree = parse(&mut self.parser, &format!("{}{text};", if is_call { 'f' } else { ' ' }))?;
        // A block of tests is worth reading even with syntax of its own in it.
        if tree.root_node().has_error() && !(text.starts_with('{') && text.contains("#[")) {
            return None;
        }
        let at = Position { macro_depth: at.macro_depth + 1, offset: start.checked_sub(1)?, ..at };
        let expression = tree.root_node().child(0)?.child(0)?;
        if is_call {
            self.node(&mut expression.child(1)?.walk(), NodeRole::Plain, at);
        } else {
            let arguments = self.open(NodeKind::Arguments, NodeRole::Plain, start, end);
            self.node(&mut expression.walk(), NodeRole::Plain, at);
            self.close(arguments);
        }
        Some(())
    }

    fn open(&mut self, kind: NodeKind, role: NodeRole, start: usize, end: usize) -> usize {
        let (start, end) = (start as u32, end as u32);
        self.nodes.push(SyntaxNode { kind, role, start, end, descendants: 0 });
        self.nodes.len() - 1
    }

    fn close(&mut self, index: usize) {
        self.nodes[index].descendants = (self.nodes.len() - index - 1) as u32;
    }
}
