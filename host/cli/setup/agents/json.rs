//! Edits a JSON config by splicing its text, so that the order and layout of everything else stay
//! as their author left them. `jsonc_parser`'s own editor would spread an object that is written on
//! one line.

use std::ops::Range;

use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};
use pcl_base::json::line;
use serde_json::Value;

/// An error says why the text cannot be edited.
pub type Edited<T = ()> = Result<T, String>;

/// A path is the names of members and the positions of items, from the root.
pub struct Document {
    text: String,
}

impl Document {
    /// An empty text stands for no file.
    pub fn parse(text: &str, allows_comments: bool) -> Edited<Self> {
        let text = if text.trim().is_empty() { "{}\n" } else { text };
        let document = Self { text: text.into() };
        // The other parser also forgives missing commas, which an agent would fail on.
        let plain = if allows_comments { without_comments(text) } else { text.into() };
        match serde_json::from_str::<Value>(&plain) {
            Ok(Value::Object(_)) => document.root().map(drop)?,
            Ok(_) => return Err("it is not a JSON object".into()),
            Err(cause) => return Err(format!("it is not plain JSON ({cause})")),
        }
        Ok(document)
    }

    /// Empty if nothing is left in it.
    pub fn into_text(self) -> String {
        let is_empty = self.text.chars().filter(|c| !c.is_whitespace()).eq("{}".chars());
        if is_empty { String::new() } else { self.text }
    }

    /// `Null` if there is nothing at `path`.
    pub fn get(&self, path: &[&str]) -> Value {
        let root = self.root().ok();
        let node = root.as_ref().and_then(|root| find(root, path));
        let text = node.map(|node| without_comments(&self.text[node.start()..node.end()]));
        text.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
    }

    /// Adds the member at `path`, and the objects around it, unless it is there.
    pub fn insert(&mut self, path: &[&str], value: &Value) -> Edited {
        let Some((name, parent)) = path.split_last() else { return Ok(()) };
        self.insert(parent, &Value::Object(Default::default()))?;
        let root = self.root()?;
        match find(&root, parent) {
            Some(object @ Node::Object(_)) if find(object, &[name]).is_some() => Ok(()),
            Some(object @ Node::Object(_)) => {
                let member = format!("{}: {}", Value::from(*name), on_one_line(value)?);
                self.text = with_child(&self.text, object, parent.len(), &member);
                Ok(())
            }
            _ => Err(format!("`{}` is not an object", parent.join("."))),
        }
    }

    /// Adds an item to the list at `path`, which is made if need be.
    pub fn push(&mut self, path: &[&str], item: &Value) -> Edited {
        self.insert(path, &Value::Array(vec![]))?;
        match find(&self.root()?, path) {
            Some(list @ Node::Array(_)) => {
                self.text = with_child(&self.text, list, path.len(), &on_one_line(item)?);
                Ok(())
            }
            _ => Err(format!("`{}` is not a list", path.join("."))),
        }
    }

    /// Takes out what is at `path`, and the objects and lists that held nothing else.
    pub fn remove(&mut self, path: &[&str]) -> Edited {
        let Some((step, parent)) = path.split_last() else { return Ok(()) };
        let root = self.root()?;
        let Some(container) = find(&root, parent) else { return Ok(()) };
        let Some(position) = position(container, step) else { return Ok(()) };
        let is_emptied = children(container).len() == 1;
        self.text = without_child(&self.text, container, position);
        if is_emptied { self.remove(parent) } else { Ok(()) }
    }

    fn root(&self) -> Edited<Node<'_>> {
        let parsed = parse_to_ast(&self.text, &CollectOptions::default(), &ParseOptions::default());
        parsed.map_err(|cause| cause.to_string())?.value.ok_or("it is not a JSON object".into())
    }
}

fn on_one_line(value: &Value) -> Edited<String> {
    line(value).map_err(|error| error.message)
}

fn find<'a>(node: &'a Node<'a>, path: &[&str]) -> Option<&'a Node<'a>> {
    let Some((step, rest)) = path.split_first() else { return Some(node) };
    let position = position(node, step)?;
    match node {
        Node::Object(object) => find(&object.properties[position].value, rest),
        Node::Array(list) => find(&list.elements[position], rest),
        _ => None,
    }
}

/// Of two members with one name, agents read the last.
fn position(container: &Node, step: &str) -> Option<usize> {
    match container {
        Node::Object(object) => object.properties.iter().rposition(|it| it.name.as_str() == step),
        Node::Array(list) => step.parse().ok().filter(|position| *position < list.elements.len()),
        _ => None,
    }
}

/// Where each member or item is in the text.
fn children(container: &Node) -> Vec<Range<usize>> {
    match container {
        Node::Object(object) => object.properties.iter().map(|it| it.start()..it.end()).collect(),
        Node::Array(list) => list.elements.iter().map(|it| it.start()..it.end()).collect(),
        _ => vec![],
    }
}

/// The text with one more child in `container`, which lies `depth` levels deep.
fn with_child(text: &str, container: &Node, depth: usize, child: &str) -> String {
    let mut indents = text.lines().map(|line| &line[..line.len() - line.trim_start().len()]);
    let step = indents.find(|indent| !indent.is_empty()).unwrap_or("  ");
    let outer = step.repeat(depth);
    let child = format!("\n{outer}{step}{child}");
    let inside = container.start() + 1..container.end() - 1;
    match children(container).last() {
        Some(last) => splice(text, last.end..last.end, &format!(",{child}")),
        None if text[inside.clone()].trim().is_empty() => {
            splice(text, inside, &format!("{child}\n{outer}"))
        }
        // It holds only comments.
        None => splice(text, inside.start..inside.start, &child),
    }
}

/// The text without one child, the space before it, and the comma that went with it.
fn without_child(text: &str, container: &Node, position: usize) -> String {
    let children = children(container);
    let child = &children[position];
    let comma_after = |child: &Range<usize>| {
        let offset = without_comments(&text[child.end..container.end()]).find(',');
        offset.map_or(child.end..child.end, |offset| child.end + offset..child.end + offset + 1)
    };
    let before = &text[..child.start];
    let mut start = before.trim_end().len();
    // The line break after a comment is what ends it.
    if without_comments(before).trim_end().len() != start {
        start = child.start;
    }
    if position == 0 {
        return splice(&splice(text, comma_after(child), ""), start..child.end, "");
    }
    splice(&splice(text, start..child.end, ""), comma_after(&children[position - 1]), "")
}

/// Spaces in place of comments, so that every position stays the same.
fn without_comments(text: &str) -> String {
    use jsonc_parser::tokens::Token;

    let mut plain = text.to_owned();
    let mut scanner = jsonc_parser::Scanner::new(text, &Default::default());
    while let Ok(Some(token)) = scanner.scan() {
        if matches!(token, Token::CommentLine(_) | Token::CommentBlock(_)) {
            let range = scanner.token_start()..scanner.token_end();
            plain.replace_range(range.clone(), &" ".repeat(range.len()));
        }
    }
    plain
}

fn splice(text: &str, old: Range<usize>, new: &str) -> String {
    [&text[..old.start], new, &text[old.end..]].concat()
}
