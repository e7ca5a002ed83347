//! How records are shown: one by `read`, many by `list`, and a new one by its id.

use std::borrow::Cow;
use std::marker::PhantomData;

use clap::Args;
use pcl_base::clock::Now;
use pcl_base::error::Result;
use pcl_store::event::StatusChanged;
use pcl_store::sharing::Overruled;
use pcl_store::{Created, Id, Moved, Record, Store, Vocabulary};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::command::{Invocation, Run};
use crate::output::{Page, Report, first_few};

/// A record with whatever is shown beside it.
pub trait View: Sized + Serialize + JsonSchema + 'static {
    type Record: Record;
    /// The JSON keys of one and of a list.
    const KEYS: (&str, &str);

    fn of(record: Self::Record, store: &Store, now: Now) -> Result<Self>;

    fn of_all(records: Vec<Self::Record>, store: &Store, now: Now) -> Result<Vec<Self>> {
        records.into_iter().map(|record| Self::of(record, store, now)).collect()
    }

    fn table(views: &[Self], page: &mut Page) {
        for view in views {
            view.describe(page);
        }
    }

    fn list(views: &[Self], page: &mut Page) {
        match views {
            [] => page.line(format_args!("No {}.", Self::KEYS.1.replace('_', " "))),
            _ => Self::table(views, page),
        }
    }

    fn describe(&self, page: &mut Page) {
        self.describe_fields(page, &[]);
    }

    /// Every field that has a value, the record's own first. Long texts follow under headings.
    fn describe_fields(&self, page: &mut Page, left_out: &[&str]) {
        let Value::Object(mut fields) = json!(self) else { return };
        fields.retain(|name, _| !left_out.contains(&name.as_str()));
        let columns = Self::Record::columns();
        let is_also_parsed =
            |name: &str| name.strip_suffix("_json").is_some_and(|it| fields.contains_key(it));
        let mut fields: Vec<_> = fields.iter().filter(|(name, _)| !is_also_parsed(name)).collect();
        fields.sort_by_key(|(name, _)| {
            columns.iter().position(|it| it == name).unwrap_or(usize::MAX)
        });
        let (mut short, mut long) = (Vec::new(), Vec::new());
        for (name, value) in fields {
            let (label, text) = (name.replace('_', " "), cell(value));
            if text.contains('\n') {
                long.push((label, text));
            } else {
                short.push((label, text));
            }
        }
        page.fields(short.iter().map(|(label, text)| (label.as_str(), text.clone())));
        for (label, text) in long {
            page.heading(label);
            page.block(&text);
        }
    }
}

/// Makes a record its own [`View`]: its JSON keys, then the fields that a list shows.
macro_rules! listed {
    ($record:ident, $one:literal, $many:literal: $($field:ident),+) => {
        impl $crate::records::common::View for $record {
            type Record = Self;
            const KEYS: (&str, &str) = ($one, $many);

            fn of(record: Self, _: &pcl_store::Store, _: pcl_base::clock::Now) -> pcl_base::error::Result<Self> {
                Ok(record)
            }

            fn table(records: &[Self], page: &mut $crate::output::Page) {
                let header = [$(stringify!($field)),+]
                    .map(|field| field.trim_start_matches("r#").trim_end_matches("_id").to_uppercase());
                let row = |record: &Self| [$($crate::records::common::cell(&record.$field)),+];
                page.table(header.each_ref().map(String::as_str), records.iter().map(row));
            }
        }
    };
}
pub(crate) use listed;

/// A value as a person reads it. A related record is shown by its id.
pub fn cell(value: impl Serialize) -> String {
    match json!(value) {
        Value::Null => String::new(),
        Value::String(text) => text,
        Value::Object(fields) if fields.is_empty() => String::new(),
        Value::Array(items) => items.iter().map(cell).collect::<Vec<_>>().join(", "),
        Value::Object(fields) if fields.contains_key("id") => cell(&fields["id"]),
        other => other.to_string(),
    }
}

/// A text after the day of `time`, with its further lines indented to match.
pub fn dated(page: &mut Page, time: &str, text: &str) {
    let mut lead = time.split('T').next().unwrap_or_default();
    let width = lead.len();
    for line in text.lines() {
        page.line(format!("{lead:width$}  {line}").trim_end());
        lead = "";
    }
}

pub fn list_overruled(page: &mut Page, overruled: &[Overruled]) {
    if !overruled.is_empty() {
        page.heading("overruled by another clone");
    }
    for Overruled { at, field, value, by } in overruled {
        dated(page, at, &format!("{field}: {value} ({by})"));
    }
}

/// The first few ids, and how many more there are.
pub fn first_ids(ids: &[Id]) -> String {
    const MOST_NAMED: usize = 10;
    first_few(ids, MOST_NAMED)
}

#[derive(Args)]
pub struct Read<V: View> {
    /// The record to show
    pub id: String,
    #[arg(skip)]
    view: PhantomData<V>,
}

impl<V: View> Read<V> {
    pub fn new(id: String) -> Self {
        Self { id, view: PhantomData }
    }
}

impl<V: View> Run for Read<V> {
    type Report = One<V>;

    fn run(self, invocation: &Invocation) -> Result<One<V>> {
        let store = invocation.snapshot()?;
        V::of(V::Record::find(&store, &self.id)?, &store, invocation.now).map(One)
    }
}

pub struct One<V>(pub V);

pub struct Many<V>(pub Vec<V>);

impl<V: View> Many<V> {
    /// The records that `select` finds.
    pub fn load(
        invocation: &Invocation,
        select: impl FnOnce(&Store) -> Result<Vec<V::Record>>,
    ) -> Result<Self> {
        let store = invocation.snapshot()?;
        V::of_all(select(&store)?, &store, invocation.now).map(Self)
    }
}

impl<V: View> Report for One<V> {
    fn render(&self, page: &mut Page) {
        self.0.describe(page);
    }
}

impl<V: View> Report for Many<V> {
    fn render(&self, page: &mut Page) {
        V::list(&self.0, page);
    }
}

/// Makes a wrapper's JSON an object with one key, which its view names.
macro_rules! keyed {
    ($wrapper:ident, $key:tt, $inner:ty) => {
        impl<V: View> Serialize for $wrapper<V> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_map([(V::KEYS.$key, &self.0)])
            }
        }

        impl<V: View> JsonSchema for $wrapper<V> {
            fn schema_name() -> Cow<'static, str> {
                format!("{}{}", stringify!($wrapper), V::schema_name()).into()
            }

            fn json_schema(generator: &mut SchemaGenerator) -> Schema {
                let (key, inner) = (V::KEYS.$key, generator.subschema_for::<$inner>());
                json_schema!({"type": "object", "properties": {key: inner}, "required": [key]})
            }
        }
    };
}
keyed!(One, 0, V);
keyed!(Many, 1, Vec<V>);

impl<S: Vocabulary, D: Serialize> Report for Moved<S, D> {
    fn render(&self, page: &mut Page) {
        let StatusChanged { previous_status, status, .. } = self.change;
        if self.changed {
            page.line(format_args!("{} is now {status} (was {previous_status})", self.id));
        } else {
            page.line(format_args!("{} is already {status}", self.id));
        }
    }
}

/// Its text is the id alone, for scripts to capture.
impl<R: Record, D: Serialize> Report for Created<R, D> {
    fn render(&self, page: &mut Page) {
        page.line(self.record.id());
    }
}
