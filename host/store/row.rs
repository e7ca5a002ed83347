//! A record is a struct whose fields are the columns of its table.

use pcl_base::error::Result;
use rusqlite::{Params, Row, ToSql};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use crate::query::failed;
use crate::{EventType, Id, Kind, Store, Transaction};

/// As text, `T-10000` would come before `T-9999`.
pub(crate) const BY_NUMBER: &str = "ORDER BY length(id), id";
pub(crate) const NEWEST_FIRST: &str = "ORDER BY length(id) DESC, id DESC";

/// How a record maps to its row. Other crates cannot name this trait.
pub trait Columns: Sized {
    /// The first is `id`.
    const FIELDS: &[&str];

    fn from_row(row: &Row) -> rusqlite::Result<Self>;
    fn values(&self) -> Vec<&dyn ToSql>;
}

pub trait Record: Columns + Serialize {
    const KIND: Kind;

    fn id(&self) -> Id;

    fn columns() -> Vec<&'static str> {
        Self::FIELDS.iter().map(|field| field.trim_start_matches("r#")).collect()
    }

    /// The record that a person named.
    fn find(store: &Store, id: &str) -> Result<Self> {
        Self::get(store, store.require(Self::KIND, id)?)
    }

    /// The record that another one refers to.
    fn get(store: &Store, id: Id) -> Result<Self> {
        Self::get_if_present(store, id)?.ok_or_else(|| failed(rusqlite::Error::QueryReturnedNoRows))
    }

    fn get_if_present(store: &Store, id: Id) -> Result<Option<Self>> {
        store.select_first("WHERE id = ?", [id])
    }

    /// Those of `ids` that exist, by number.
    fn get_each(store: &Store, ids: &[Id]) -> Result<Vec<Self>> {
        store.select_among("id", ids)
    }

    /// Every record, by number.
    fn all(store: &Store) -> Result<Vec<Self>> {
        store.select(BY_NUMBER, [])
    }

    fn newest_first(store: &Store) -> Result<Vec<Self>> {
        store.select(NEWEST_FIRST, [])
    }

    fn ids(records: &[Self]) -> Vec<Id> {
        records.iter().map(Self::id).collect()
    }

    /// Adds the record, and an event that holds its fields and those of `detail`.
    fn create<D: Serialize>(
        self,
        tx: &Transaction,
        event: EventType,
        detail: D,
    ) -> Result<Created<Self, D>> {
        self.insert(tx)?;
        let created = Created { record: self, detail };
        let mut payload = serde_json::to_value(&created)?;
        if let Some(fields) = payload.as_object_mut() {
            // The event has its own subject and time.
            fields.retain(|key, _| !["id", "created_at", "updated_at"].contains(&key.as_str()));
        }
        tx.event(event, created.record.id(), &payload)?;
        Ok(created)
    }

    fn insert(&self, tx: &Transaction) -> Result<()> {
        let (table, columns) = (Self::KIND.table(), Self::columns().join(", "));
        let slots = vec!["?"; Self::FIELDS.len()].join(", ");
        tx.execute(&format!("INSERT INTO {table} ({columns}) VALUES ({slots})"), &*self.values())?;
        Ok(())
    }

    fn save(&self, tx: &Transaction) -> Result<()> {
        let mut assignments = Vec::new();
        for (slot, column) in (1..).zip(Self::columns()).skip(1) {
            assignments.push(format!("{column} = ?{slot}"));
        }
        let (table, assignments) = (Self::KIND.table(), assignments.join(", "));
        tx.execute(&format!("UPDATE {table} SET {assignments} WHERE id = ?1"), &*self.values())?;
        Ok(())
    }
}

/// A new record, and what else there is to say about its creation.
#[derive(Serialize, JsonSchema)]
pub struct Created<R, D = ()> {
    #[serde(flatten)]
    pub record: R,
    #[serde(flatten)]
    pub detail: D,
}

impl<R> From<R> for Created<R> {
    fn from(record: R) -> Self {
        Self { record, detail: () }
    }
}

/// A `WHERE` clause in which each column is tested only if a value was given for it.
#[derive(Default)]
pub(crate) struct Filter<'a> {
    conditions: String,
    values: Vec<&'a dyn ToSql>,
}

impl<'a> Filter<'a> {
    pub(crate) fn with(mut self, column: &str, value: &'a Option<impl ToSql>) -> Self {
        if let Some(value) = value {
            self.conditions += &format!(" AND {column} = ?");
            self.values.push(value);
        }
        self
    }

    pub(crate) fn select<R: Record>(self, store: &Store, order: &str) -> Result<Vec<R>> {
        store.select(&format!("WHERE true{} {order}", self.conditions), &*self.values)
    }
}

impl Store {
    /// The records that `clauses` pick, such as `WHERE status = ? ORDER BY priority`.
    pub(crate) fn select<R: Record>(&self, clauses: &str, params: impl Params) -> Result<Vec<R>> {
        let (table, columns) = (R::KIND.table(), R::columns().join(", "));
        self.all(&format!("SELECT {columns} FROM {table} {clauses}"), params, R::from_row)
    }

    pub(crate) fn select_first<R: Record>(
        &self,
        clauses: &str,
        params: impl Params,
    ) -> Result<Option<R>> {
        Ok(self.select(&format!("{clauses} LIMIT 1"), params)?.pop())
    }

    /// The records whose `column` holds one of `values`, by number.
    pub(crate) fn select_among<R: Record>(
        &self,
        column: &str,
        values: &[impl Serialize],
    ) -> Result<Vec<R>> {
        if values.is_empty() {
            return Ok(Vec::new());
        }
        let clauses = format!("WHERE {column} IN (SELECT value FROM json_each(?)) {BY_NUMBER}");
        self.select(&clauses, [json!(values)])
    }
}

/// Declares a [`Record`] and its [`Kind`].
macro_rules! record {
    (
        $(#[$meta:meta])*
        $name:ident: Kind::$kind:ident { $($(#[$field_meta:meta])* $field:ident: $type:ty),* $(,)? }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Debug, serde::Serialize, schemars::JsonSchema)]
        pub struct $name {
            pub id: $crate::Id,
            $($(#[$field_meta])* pub $field: $type),*
        }

        impl $crate::Record for $name {
            const KIND: $crate::Kind = $crate::Kind::$kind;

            fn id(&self) -> $crate::Id {
                self.id
            }
        }

        impl $crate::row::Columns for $name {
            const FIELDS: &[&str] = &["id", $(stringify!($field)),*];

            fn from_row(row: &rusqlite::Row) -> rusqlite::Result<Self> {
                let mut column = 0;
                Ok(Self { id: row.get(0)?, $($field: { column += 1; row.get(column)? }),* })
            }

            fn values(&self) -> Vec<&dyn rusqlite::ToSql> {
                vec![&self.id, $(&self.$field),*]
            }
        }
    };
}
pub(crate) use record;
