//! Ids such as `T-kxqpzmwvtnlo`, which are the same in every clone.

use std::collections::BTreeMap;
use std::fmt;

use pcl_base::error::{Error, Result};
use pcl_base::files;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::tables;
use crate::event::Event;
use crate::records::Source;
use crate::{EventType, Id, Kind, Store, Transaction};

/// Stand for the hex digits, so that a shared id can never be read as a number.
const LETTERS: &[u8; 16] = b"klmnopqrstuvwxyz";
const LENGTH: usize = 12;
const SHORTEST_PREFIX: usize = 4;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct SharedId(String);

impl SharedId {
    pub fn kind(&self) -> Kind {
        if self.0.starts_with(Kind::Goal.prefix()) { Kind::Goal } else { Kind::Task }
    }

    /// Whether `text` has the form of one, or of the start of one.
    pub fn is_spelled(text: &str) -> bool {
        spell(text).is_some()
    }

    pub(super) fn as_str(&self) -> &str {
        &self.0
    }

    /// A record has one from its first sync on.
    pub fn of(store: &Store, record: Id) -> Result<Option<Self>> {
        if !tables::exist(store)? {
            return Ok(None);
        }
        Self::stored(store, record)
    }

    pub fn of_all(store: &Store) -> Result<BTreeMap<Id, Self>> {
        if !tables::exist(store)? {
            return Ok(BTreeMap::new());
        }
        let sql = "SELECT id, shared_id FROM pcl_shared_records";
        Ok(store.all(sql, [], |row| Ok((row.get(0)?, Self(row.get(1)?))))?.into_iter().collect())
    }

    /// The record's number in this clone.
    pub fn local(&self, store: &Store) -> Result<Option<Id>> {
        let sql = "SELECT id FROM pcl_shared_records WHERE shared_id = ?";
        store.first(sql, [&self.0], |row| row.get(0))
    }

    /// The record's id, which is made if it has none.
    ///
    /// It follows from the record's first event, so copies of one database agree on it, or from
    /// its source, so clones that import the same item get one task.
    pub(super) fn assign(tx: &Transaction, record: Id) -> Result<Self> {
        if let Some(known) = Self::stored(tx, record)? {
            return Ok(known);
        }
        let events = Event::about(tx, &[record])?;
        let import = events.iter().find(|event| event.is(EventType::TaskImported));
        let mut seed = match import.and_then(Event::payload::<Source>) {
            Some(source) => source.key,
            None => String::new(),
        };
        if seed.is_empty() || Self::derive(record.kind, &seed).local(tx)?.is_some() {
            seed = match events.first() {
                Some(first) => format!("{} {} {record}", first.id, first.created_at),
                None => crate::event::random_id("")?,
            };
        }
        let id = Self::derive(record.kind, &seed);
        id.bind(tx, record)?;
        Ok(id)
    }

    pub(super) fn bind(&self, tx: &Transaction, record: Id) -> Result<()> {
        // The number may be that of a row which was deleted by hand.
        let sql = "INSERT OR REPLACE INTO pcl_shared_records (id, shared_id) VALUES (?, ?)";
        tx.execute(sql, (record, &self.0)).map(drop)
    }

    fn stored(store: &Store, record: Id) -> Result<Option<Self>> {
        let sql = "SELECT shared_id FROM pcl_shared_records WHERE id = ?";
        store.first(sql, [record], |row| row.get(0).map(Self))
    }

    fn derive(kind: Kind, seed: &str) -> Self {
        let mut id = format!("{}-", kind.prefix());
        for digit in files::sha256(seed.as_bytes()).chars().take(LENGTH) {
            id.push(LETTERS[digit.to_digit(16).unwrap_or(0) as usize].into());
        }
        Self(id)
    }
}

/// A shared id or the start of one, in the letter case in which it is stored.
fn spell(text: &str) -> Option<String> {
    let (prefix, letters) = text.trim().split_once('-')?;
    let kind =
        [Kind::Goal, Kind::Task].into_iter().find(|it| it.prefix().eq_ignore_ascii_case(prefix))?;
    let letters = letters.to_ascii_lowercase();
    let is_valid = (SHORTEST_PREFIX..=LENGTH).contains(&letters.len())
        && letters.bytes().all(|letter| LETTERS.contains(&letter));
    is_valid.then(|| format!("{}-{letters}", kind.prefix()))
}

impl TryFrom<String> for SharedId {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text.len() == "T-".len() + LENGTH && spell(&text).is_some_and(|it| it == text) {
            return Ok(Self(text));
        }
        Err("not a shared id")
    }
}

impl fmt::Display for SharedId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Store {
    /// The id that a person typed: a number, or a shared id or enough of its start.
    pub fn resolve(&self, text: &str) -> Result<Option<Id>> {
        let Some(start) = spell(text) else { return Ok(Id::parse(text)) };
        let mut found: Vec<Id> = Vec::new();
        if tables::exist(self)? {
            let sql = "SELECT id FROM pcl_shared_records
                       WHERE shared_id >= ?1 AND shared_id < ?1 || '~' LIMIT 2";
            found = self.all(sql, [&start], |row| row.get(0))?;
        }
        match found[..] {
            [id] => Ok(Some(id)),
            [] => Err(Error::invalid_input(format!("{start} is not in this clone"))
                .hint("run `pcl sync`")
                .detail("value", text)),
            _ => Err(Error::invalid_input(format!("several ids begin with {start}"))
                .hint("give more of its letters")
                .detail("value", text)),
        }
    }

    /// As [`Store::resolve`], for an id of one kind. The record need not exist.
    pub fn resolve_as(&self, kind: Kind, text: &str) -> Result<Id> {
        match self.resolve(text)? {
            Some(id) if id.kind == kind => Ok(id),
            _ => kind.parse(text),
        }
    }
}
