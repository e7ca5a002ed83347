//! Definitions as tree-sitter finds them.

use pcl_component::wit::pack::Definition;
use tree_sitter::{Language, Node, Parser};

use crate::syntax::parse_within;

/// Nodes whose children may be definitions too.
const CONTAINERS: &[&str] = &[
    "abstract_class_declaration",
    "class_declaration",
    "class_definition",
    "class_specifier",
    "enum_declaration",
    "impl_item",
    "interface_declaration",
    "internal_module",
    "mod_item",
    "namespace_definition",
    "record_declaration",
    "struct_specifier",
    "trait_item",
];

/// Definitions that are not looked into.
const UNITS: &[&str] = &[
    "annotation_type_declaration",
    "constructor_declaration",
    "enum_item",
    "enum_specifier",
    "function_declaration",
    "function_definition",
    "function_item",
    "generator_function_declaration",
    "macro_definition",
    "method_declaration",
    "method_definition",
    "preproc_function_def",
    "struct_item",
    "type_alias_declaration",
    "type_declaration",
    "type_definition",
    "union_item",
];

/// Nodes that add lines to the definition they hold.
const WRAPPERS: &[&str] = &["decorated_definition", "export_statement", "template_declaration"];

/// Statements that count as definitions when they span lines: tables, assigned functions, tests.
const STATEMENTS: &[&str] = &[
    "const_declaration",
    "const_item",
    "declaration",
    "expression_statement",
    "field_declaration",
    "lexical_declaration",
    "macro_invocation",
    "public_field_definition",
    "static_item",
    "var_declaration",
    "variable_declaration",
];

/// Deeper than people nest classes, modules and test suites.
const DEEPEST: usize = 32;
/// The parser reports once per 100 steps. Real code needs under a tenth of this for the largest
/// text it is given; text that sends it in circles is left to indentation.
const MOST_PROGRESS_REPORTS: usize = 5000;

pub fn language(path: &str) -> Option<Language> {
    let grammar = match path.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
        "py" | "pyi" => tree_sitter_python::LANGUAGE,
        "ts" | "mts" | "cts" => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        "tsx" | "js" | "jsx" | "mjs" | "cjs" => tree_sitter_typescript::LANGUAGE_TSX,
        "rs" => tree_sitter_rust::LANGUAGE,
        "go" => tree_sitter_go::LANGUAGE,
        "java" => tree_sitter_java::LANGUAGE,
        "c" | "h" | "cc" | "cpp" | "cxx" | "hh" | "hpp" | "hxx" => tree_sitter_cpp::LANGUAGE,
        _ => return None,
    };
    Some(grammar.into())
}

pub fn definitions(language: &Language, text: &str) -> Vec<Definition> {
    let mut parser = Parser::new();
    let mut found = Vec::new();
    if text.trim().is_empty() || parser.set_language(language).is_err() {
        return found;
    }
    if let Some(tree) = parse_within(&mut parser, text, MOST_PROGRESS_REPORTS) {
        collect(tree.root_node(), text, 0, &mut found);
    }
    found
}

fn collect(parent: Node, text: &str, depth: usize, found: &mut Vec<Definition>) {
    if depth > DEEPEST {
        return;
    }
    for node in parent.named_children(&mut parent.walk()) {
        let kind = node.kind();
        let first = if WRAPPERS.contains(&parent.kind()) { parent } else { node };
        let name =
            node.child_by_field_name("name").or_else(|| node.child_by_field_name("declarator"));
        let definition = Definition {
            start: first.start_position().row as u32 + 1,
            head: name.unwrap_or(node).start_position().row as u32 + 1,
            // A node that takes in its line break ends at the start of the next line.
            end: node.end_position().row as u32 + u32::from(node.end_position().column > 0),
        };
        let source = &text[node.byte_range()];
        let is_docstring = source.starts_with(['"', '\'']);
        let is_statement = STATEMENTS.contains(&kind);
        let is_unit = UNITS.contains(&kind);
        if is_unit
            || CONTAINERS.contains(&kind)
            || (is_statement && definition.end > definition.start && !is_docstring)
        {
            found.push(definition);
        }
        let is_suite =
            ["describe", "suite", "namespace "].iter().any(|word| source.starts_with(word));
        if !is_unit && (!is_statement || is_suite) {
            collect(node, text, depth + 1, found);
        }
    }
}
