//! What `validate`, `doctor` and `audit` ask the database. Each answer is a list of sentences.

use pcl_base::error::Result;

use crate::{Kind, Store};

pub mod records;

/// How much of the database SQLite checks.
#[derive(Clone, Copy)]
pub enum Pages {
    /// That every page is well formed.
    Alone,
    /// Also that each index agrees with its table, which takes ten times as long.
    WithIndexes,
}

/// What SQLite's own check finds.
pub fn damaged_pages(store: &Store, pages: Pages) -> Result<Vec<String>> {
    let check = match pages {
        Pages::Alone => "quick_check",
        Pages::WithIndexes => "integrity_check",
    };
    let sql = format!("SELECT {check} FROM pragma_{check}(5) WHERE {check} != 'ok'");
    store.all(&sql, [], |row| Ok(format!("the database is damaged: {}", row.get::<_, String>(0)?)))
}

pub fn foreign_key_violations(store: &Store) -> Result<Vec<String>> {
    store.all("SELECT \"table\", rowid, parent FROM pragma_foreign_key_check", [], |row| {
        let (table, rowid, parent): (String, i64, String) = row.try_into()?;
        Ok(format!("row {rowid} of `{table}` points at a missing row of `{parent}`"))
    })
}

/// Links with a missing end. Those to a type of target that we do not know are tolerated.
pub fn dangling_links(store: &Store) -> Result<Vec<String>> {
    let sql = "SELECT DISTINCT target_type FROM evidence_links";
    let target_types: Vec<String> = store.all(sql, [], |row| row.get(0))?;
    let mut found = Vec::new();
    for kind in Kind::ALL {
        if target_types.iter().any(|name| name == kind.entity()) {
            let of_kind = format!("target_type = '{}'", kind.entity());
            found.extend(links_missing(store, "target_id", *kind, &of_kind)?);
        }
    }
    found.extend(links_missing(store, "evidence_id", Kind::Evidence, "true")?);
    Ok(found)
}

/// The links that meet `condition` and whose `column` names no record of `kind`.
fn links_missing(store: &Store, column: &str, kind: Kind, condition: &str) -> Result<Vec<String>> {
    let sql = format!(
        "SELECT evidence_id, target_type, target_id, {column} FROM evidence_links
         WHERE {condition} AND {column} NOT IN (SELECT id FROM {})",
        kind.table()
    );
    store.all(&sql, [], |row| {
        let (evidence, kind, target, missing): (String, String, String, String) = row.try_into()?;
        Ok(format!("{evidence} is linked to {kind} {target}, but {missing} does not exist"))
    })
}
