//! What each grammar's nodes are in the terms that all languages share.

use pcl_component::wit::review::{Language, NodeKind as Kind, NodeRole as Role};
use tree_sitter::Node;

pub enum Shape {
    Parent(Kind),
    /// Its text is all that counts.
    Leaf(Kind),
    /// Its children take its place.
    Wrapper,
    Dropped,
    /// Ruby's `<<~TEXT`, which stands for the text that follows its line.
    HeredocStart,
    HeredocBody,
}

pub fn is_punctuation(token: &str) -> bool {
    matches!(
        token,
        "" | "("
            | ")"
            | "["
            | "]"
            | "{"
            | "}"
            | ","
            | ";"
            | ":"
            | "."
            | "::"
            | "\n"
            | "end"
            | "do"
            | "then"
    )
}

pub fn role(field: &str) -> Option<Role> {
    Some(match field {
        "name" | "key" => Role::Name,
        "condition" => Role::Condition,
        "body" | "consequence" => Role::Body,
        "alternative" => Role::Otherwise,
        "left" | "pattern" => Role::Target,
        "right" | "value" => Role::Value,
        _ => return None,
    })
}

pub fn shape(language: Language, node: Node, field: Option<&str>, text: &str) -> Shape {
    use Shape::{Dropped, Leaf, Parent, Wrapper};
    match (language, node.kind()) {
        (_, _) if field == Some("handler") => Parent(Kind::Handler),
        (Language::Go, "comment")
            if text.starts_with("//go:build") || text.starts_with("// +build") =>
        {
            Leaf(Kind::Directive)
        }
        (Language::Python, "attribute") => Parent(Kind::Member),
        (Language::Python, "lambda") => Parent(Kind::Function),
        (Language::Rust, "attribute") => Wrapper,
        (Language::Ruby, "block" | "do_block") => Parent(Kind::Function),
        (Language::Ruby, "heredoc_beginning") => Shape::HeredocStart,
        (Language::Ruby, "heredoc_body") => Shape::HeredocBody,
        (Language::Ruby, "in") => Wrapper,
        (Language::Go, "expression_list") => Wrapper,
        (Language::Csharp, "attribute_argument" | "argument")
            if node.child_by_field_name("name").is_some() =>
        {
            Parent(Kind::Pair)
        }
        (Language::Csharp, "preproc_if" | "preproc_else" | "preproc_elif" | "preproc_endif") => {
            Leaf(Kind::Directive)
        }
        (Language::Csharp, "file_scoped_namespace_declaration" | "namespace_declaration") => {
            Parent(Kind::Block)
        }
        (
            _,
            "comment" | "line_comment" | "block_comment" | "empty_statement" | "line_continuation",
        ) => Dropped,
        (_, "optional_chain") => Dropped,
        (_, kind) if is_string(kind) => {
            Leaf(if is_interpolated(node) { Kind::Other } else { Kind::Text })
        }
        (_, kind) => shared_shape(kind),
    }
}

fn is_string(kind: &str) -> bool {
    matches!(
        kind,
        "string"
            | "template_string"
            | "string_literal"
            | "raw_string_literal"
            | "interpreted_string_literal"
            | "verbatim_string_literal"
            | "char_literal"
            | "character_literal"
            | "rune_literal"
            | "regex"
            | "simple_symbol"
            | "delimited_symbol"
            | "bare_string"
            | "bare_symbol"
    )
}

fn is_interpolated(string: Node) -> bool {
    let mut cursor = string.walk();
    let mut parts = string.named_children(&mut cursor);
    parts.any(|part| matches!(part.kind(), "interpolation" | "template_substitution"))
}

fn shared_shape(kind: &str) -> Shape {
    use Shape::{Leaf, Parent, Wrapper};
    match kind {
        "identifier"
        | "property_identifier"
        | "field_identifier"
        | "type_identifier"
        | "package_identifier"
        | "constant"
        | "instance_variable"
        | "shorthand_property_identifier"
        | "hash_key_symbol"
        | "this"
        | "self"
        | "super"
        | "shorthand_property_identifier_pattern"
        | "private_property_identifier" => Leaf(Kind::Name),
        "integer"
        | "float"
        | "number"
        | "int_literal"
        | "float_literal"
        | "integer_literal"
        | "real_literal"
        | "decimal_integer_literal"
        | "hex_integer_literal"
        | "decimal_floating_point_literal" => Leaf(Kind::Number),
        "true" | "false" | "boolean_literal" => Leaf(Kind::Boolean),
        "none" | "null" | "nil" | "undefined" | "null_literal" => Leaf(Kind::Null),
        "modifier" | "visibility_modifier" => Leaf(Kind::Token),

        "expression_statement"
        | "parenthesized_expression"
        | "parenthesized_statements"
        | "decorated_definition"
        | "statement_list"
        | "modifiers"
        | "attribute_list"
        | "argument"
        | "attribute_argument"
        | "literal_element"
        | "range_clause"
        | "with_clause"
        | "with_item"
        | "lexical_declaration"
        | "variable_declaration"
        | "local_declaration_statement"
        | "var_declaration"
        | "const_declaration"
        | "export_statement"
        | "collection_element"
        | "expression_element"
        | "function_modifiers"
        | "global_statement"
        | "member_binding_expression"
        | "dotted_name" => Wrapper,

        "block"
        | "statement_block"
        | "body_statement"
        | "block_body"
        | "class_body"
        | "declaration_list"
        | "constructor_body"
        | "then"
        | "else"
        | "else_clause"
        | "begin"
        | "do"
        | "ensure"
        | "arrow_expression_clause" => Parent(Kind::Block),
        "function_definition"
        | "function_declaration"
        | "function_expression"
        | "arrow_function"
        | "generator_function"
        | "method_definition"
        | "method_declaration"
        | "func_literal"
        | "function_item"
        | "closure_expression"
        | "macro_definition"
        | "lambda_expression"
        | "constructor_declaration"
        | "method"
        | "singleton_method"
        | "local_function_statement"
        | "anonymous_method_expression" => Parent(Kind::Function),
        "class_definition" | "class_declaration" | "class" | "module" | "mod_item" => {
            Parent(Kind::Container)
        }
        "decorator"
        | "attribute_item"
        | "inner_attribute_item"
        | "annotation"
        | "marker_annotation"
        | "attribute" => Parent(Kind::Attribute),
        "call"
        | "call_expression"
        | "method_invocation"
        | "invocation_expression"
        | "macro_invocation" => Parent(Kind::Call),
        "member_expression"
        | "subscript_expression"
        | "selector_expression"
        | "field_expression"
        | "field_access"
        | "scoped_identifier"
        | "scope_resolution"
        | "member_access_expression"
        | "qualified_name"
        | "generic_function" => Parent(Kind::Member),
        // C# puts the name of `Assert.Throws<E>` one level down.
        "generic_name" => Wrapper,
        "argument_list"
        | "arguments"
        | "annotation_argument_list"
        | "attribute_argument_list"
        | "token_tree"
        | "superclass"
        | "base_list" => Parent(Kind::Arguments),
        "parameters" | "formal_parameters" | "parameter_list" | "method_parameters"
        | "block_parameters" | "closure_parameters" | "lambda_parameters" => {
            Parent(Kind::Parameters)
        }
        "list"
        | "tuple"
        | "set"
        | "dictionary"
        | "array"
        | "object"
        | "hash"
        | "string_array"
        | "symbol_array"
        | "literal_value"
        | "array_expression"
        | "tuple_expression"
        | "array_initializer"
        | "element_value_array_initializer"
        | "initializer_expression"
        | "collection_expression" => Parent(Kind::Collection),
        "pair" | "keyword_argument" | "keyed_element" | "element_value_pair" => Parent(Kind::Pair),
        "binary"
        | "binary_expression"
        | "binary_operator"
        | "boolean_operator"
        | "comparison_operator"
        | "instanceof_expression" => Parent(Kind::Binary),
        "unary"
        | "unary_expression"
        | "unary_operator"
        | "not_operator"
        | "prefix_unary_expression"
        | "reference_expression" => Parent(Kind::Unary),
        "assignment"
        | "assignment_expression"
        | "assignment_statement"
        | "short_var_declaration"
        | "var_spec"
        | "const_spec"
        | "variable_declarator"
        | "let_declaration"
        | "const_item"
        | "static_item" => Parent(Kind::Assignment),
        "if"
        | "unless"
        | "elsif"
        | "if_modifier"
        | "unless_modifier"
        | "conditional"
        | "if_statement"
        | "elif_clause"
        | "if_expression"
        | "ternary_expression"
        | "conditional_expression" => Parent(Kind::Branch),
        "for"
        | "while"
        | "until"
        | "while_modifier"
        | "for_statement"
        | "for_in_statement"
        | "while_statement"
        | "enhanced_for_statement"
        | "foreach_statement"
        | "for_expression"
        | "while_expression"
        | "loop_expression" => Parent(Kind::Loop),
        "with_statement" => Parent(Kind::GuardedBlock),
        "except_clause" | "catch_clause" | "rescue" => Parent(Kind::Handler),
        "return"
        | "next"
        | "break"
        | "return_statement"
        | "break_statement"
        | "continue_statement"
        | "return_expression"
        | "break_expression"
        | "continue_expression" => Parent(Kind::Jump),
        "raise_statement" | "throw_statement" => Parent(Kind::Raise),
        "assert_statement" => Parent(Kind::Assertion),
        "await" | "await_expression" => Parent(Kind::Wait),
        "import_statement"
        | "import_from_statement"
        | "import_declaration"
        | "use_declaration"
        | "using_directive" => Parent(Kind::UseOfModule),
        "aliased_import" | "import_specifier" | "use_as_clause" | "pair_pattern" => {
            Parent(Kind::Alias)
        }
        _ => Parent(Kind::Other),
    }
}
