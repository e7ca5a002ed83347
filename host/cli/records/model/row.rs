//! A record is a struct whose fields are the columns of its table.

use pcl_base::error::Result;
use rusqlite::{Params, Row, ToSql};
use serde::Serialize;
use serde_json::json;

use super::Created;
use crate::id::{Id, Kind};
use crate::store::{Change, Store};

/// As text, `T-10000` would come before `T-9999`.
pub const BY_NUMBER: &str = "ORDER BY length(id), id";
pub const NEWEST_FIRST: &str = "ORDER BY length(id) DESC, id DESC";

pub trait Record: Sized + Serialize {
    const KIND: Kind;
    /// The first is `id`.
    const FIELDS: &[&str];

    fn id(&self) -> Id;
    fn from_row(row: &Row) -> rusqlite::Result<Self>;
    fn values(&self) -> Vec<&dyn ToSql>;

    fn columns() -> Vec<&'static str> {
        Self::FIELDS.iter().map(|field| field.trim_start_matches("r#")).collect()
    }

    /// The record that a person named.
    fn find(store: &Store, id: &str) -> Result<Self> {
        Self::get(store, store.require(Self::KIND, id)?)
    }

    /// The record that another one refers to.
    fn get(store: &Store, id: Id) -> Result<Self> {
        let found = Self::first(store, "WHERE id = ?", [id])?;
        Ok(found.ok_or(rusqlite::Error::QueryReturnedNoRows)?)
    }

    /// The records that `clauses` pick, such as `WHERE status = ? ORDER BY priority`.
    fn select(store: &Store, clauses: &str, params: impl Params) -> Result<Vec<Self>> {
        let (table, columns) = (Self::KIND.table(), Self::columns().join(", "));
        store.all(&format!("SELECT {columns} FROM {table} {clauses}"), params, Self::from_row)
    }

    fn first(store: &Store, clauses: &str, params: impl Params) -> Result<Option<Self>> {
        Ok(Self::select(store, &format!("{clauses} LIMIT 1"), params)?.pop())
    }

    /// The records whose columns have the given values. A column without a value is not tested.
    fn matching(
        store: &Store,
        filters: &[(&str, Option<String>)],
        order: &str,
    ) -> Result<Vec<Self>> {
        let given = filters.iter().filter_map(|(column, value)| Some((column, value.as_ref()?)));
        let tests: String = given.clone().map(|(column, _)| format!(" AND {column} = ?")).collect();
        let values = rusqlite::params_from_iter(given.map(|(_, value)| value));
        Self::select(store, &format!("WHERE true{tests} {order}"), values)
    }

    /// The records whose `column` holds one of `values`, by number.
    fn among(store: &Store, column: &str, values: &[impl Serialize]) -> Result<Vec<Self>> {
        let clauses = format!("WHERE {column} IN (SELECT value FROM json_each(?)) {BY_NUMBER}");
        Self::select(store, &clauses, [json!(values)])
    }

    fn ids(records: &[Self]) -> Vec<Id> {
        records.iter().map(Self::id).collect()
    }

    /// Adds the record, and an event that holds its fields and any that `more` has.
    fn create(self, change: &Change, event: &str, more: impl Serialize) -> Result<Created<Self>> {
        Ok(Created { record: self.create_with(change, event, more)?.record, detail: () })
    }

    /// As `create`, with `detail` in the report as well.
    fn create_with<D: Serialize>(
        self,
        change: &Change,
        event: &str,
        detail: D,
    ) -> Result<Created<Self, D>> {
        self.insert(change)?;
        let created = Created { record: self, detail };
        let mut payload = serde_json::to_value(&created)?;
        if let Some(fields) = payload.as_object_mut() {
            // The event has its own subject and time.
            fields.retain(|key, _| !["id", "created_at", "updated_at"].contains(&key.as_str()));
        }
        change.event(event, created.record.id(), &payload)?;
        Ok(created)
    }

    fn insert(&self, change: &Change) -> Result<()> {
        let (table, columns) = (Self::KIND.table(), Self::columns().join(", "));
        let slots = vec!["?"; Self::FIELDS.len()].join(", ");
        let sql = format!("INSERT INTO {table} ({columns}) VALUES ({slots})");
        change.prepare_cached(&sql)?.execute(&*self.values())?;
        Ok(())
    }

    fn save(&self, change: &Change) -> Result<()> {
        let columns = Self::columns().into_iter().zip(1..).skip(1);
        let sets: Vec<_> = columns.map(|(column, slot)| format!("{column} = ?{slot}")).collect();
        let sql = format!("UPDATE {} SET {} WHERE id = ?1", Self::KIND.table(), sets.join(", "));
        change.prepare_cached(&sql)?.execute(&*self.values())?;
        Ok(())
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
            pub id: $crate::id::Id,
            $($(#[$field_meta])* pub $field: $type),*
        }

        impl $crate::records::model::Record for $name {
            const KIND: $crate::id::Kind = $crate::id::Kind::$kind;
            const FIELDS: &[&str] = &["id", $(stringify!($field)),*];

            fn id(&self) -> $crate::id::Id {
                self.id
            }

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
