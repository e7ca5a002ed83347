//! Notations that need a parser.

use pcl_component::wit::review::{Language, NodeKind, Setting, SyntaxNode};
use quick_xml::events::{BytesStart, Event};
use toml_edit::{Item, TableLike, Value};

use super::{DEEPEST, setting, unquoted};
use crate::syntax;

struct Collector {
    line_breaks: Vec<usize>,
    keys: Vec<String>,
    settings: Vec<Setting>,
}

impl Collector {
    fn new(text: &str) -> Self {
        let line_breaks = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
        Self { line_breaks, keys: Vec::new(), settings: Vec::new() }
    }

    fn add(&mut self, value: &str, offset: usize) {
        let line = self.line_breaks.partition_point(|at| *at < offset) + 1;
        self.settings.push(setting(&self.keys, value, line as u32));
    }

    fn table(&mut self, table: &dyn TableLike) {
        for (key, item) in table.iter() {
            self.keys.push(key.into());
            match item {
                Item::Value(value) => self.value(value),
                Item::Table(table) => self.table(table),
                Item::ArrayOfTables(tables) => {
                    for table in tables {
                        self.table(table);
                    }
                }
                Item::None => {}
            }
            self.keys.pop();
        }
    }

    fn value(&mut self, value: &Value) {
        let offset = value.span().map_or(0, |span| span.start);
        match value {
            Value::InlineTable(table) => self.table(table),
            Value::Array(items) => {
                for item in items {
                    self.value(item);
                }
            }
            Value::String(text) => self.add(text.value(), offset),
            Value::Integer(number) => self.add(&number.value().to_string(), offset),
            Value::Float(number) => self.add(&number.value().to_string(), offset),
            Value::Boolean(flag) => self.add(&flag.value().to_string(), offset),
            Value::Datetime(time) => self.add(&time.value().to_string(), offset),
        }
    }

    fn element(&mut self, element: &BytesStart, offset: usize) {
        self.keys.push(element.local_name().as_ref().into());
        for attribute in element.attributes().flatten() {
            self.keys.push(attribute.key.as_ref().into());
            self.add(&attribute.value, offset);
            self.keys.pop();
        }
    }
}

pub fn toml(text: &str) -> Option<Vec<Setting>> {
    let document = toml_edit::Document::parse(text).ok()?;
    let mut collector = Collector::new(text);
    collector.table(document.as_table());
    Some(collector.settings)
}

/// An element that has an `artifactId` goes by that, so that Maven's plugins can be told apart.
pub fn xml(text: &str) -> Option<Vec<Setting>> {
    let mut reader = quick_xml::Reader::from_str(text);
    let mut collector = Collector::new(text);
    loop {
        let offset = reader.buffer_position() as usize;
        match reader.read_event().ok()? {
            Event::Start(element) => collector.element(&element, offset),
            Event::Empty(element) => {
                collector.element(&element, offset);
                collector.keys.pop();
            }
            Event::End(_) => drop(collector.keys.pop()),
            Event::Text(_) | Event::CData(_) => {
                let value = text.get(offset..reader.buffer_position() as usize)?.trim();
                if let [.., owner, key] = &mut collector.keys[..]
                    && key == "artifactId"
                {
                    *owner = value.into();
                } else if !value.is_empty() {
                    collector.add(value, offset);
                }
            }
            Event::Eof => return Some(collector.settings),
            _ => {}
        }
    }
}

/// The keys and values of every object literal. JSON is one such literal.
pub fn objects(text: &str) -> Option<Vec<Setting>> {
    let source =
        if text.trim_start().starts_with('{') { format!("({text}\n)") } else { text.into() };
    let tree = syntax::read(Language::Javascript, false, source)?;
    let text_at = |node: &SyntaxNode| {
        tree.source.get(node.start as usize..node.end as usize).unwrap_or_default()
    };
    let mut collector = Collector::new(&tree.source);
    // For each open key, the position after its pair.
    let mut ends: Vec<usize> = Vec::new();
    let mut position = 0;
    while let Some(node) = tree.nodes.get(position) {
        while ends.pop_if(|end| *end <= position).is_some() {
            collector.keys.pop();
        }
        let end = position + 1 + node.descendants as usize;
        position += 1;
        if node.kind == NodeKind::Pair && ends.len() < DEEPEST {
            let key = tree.nodes.get(position)?;
            collector.keys.push(unquoted(text_at(key)).into());
            ends.push(end);
            position += 1 + key.descendants as usize;
        } else if !ends.is_empty() && node.kind != NodeKind::Collection {
            let value = text_at(node);
            let decoded: Option<String> = serde_json::from_str(value).ok();
            collector.add(decoded.as_deref().unwrap_or(value), node.start as usize);
            position = end;
        }
    }
    Some(collector.settings)
}
