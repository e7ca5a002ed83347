//! Other schema versions, built here by SQL. CI also runs the real Python releases.

use std::fs;

use crate::support::{NOW, Repo};

/// A project whose database has only the first `version` migrations.
fn at_schema(version: u32) -> Repo {
    let repo = Repo::calc();
    repo.write(".project-loop/events.jsonl", "");
    let mut sql = String::from("BEGIN;");
    for (number, (_, migration)) in (1..=version).zip(pcl_migrations::MIGRATIONS) {
        sql += migration;
        sql += &format!("INSERT INTO schema_migrations VALUES ({number}, 'n', 'c', '{NOW}');");
    }
    sql += &format!("INSERT INTO metadata VALUES ('schema_version', '{version}'); COMMIT");
    repo.database().execute_batch(&sql).unwrap();
    repo
}

pub fn at_schema_8() -> Repo {
    let repo = at_schema(7);
    let sql = "DROP TABLE events;
        CREATE TABLE events (id TEXT PRIMARY KEY, sequence INTEGER NOT NULL UNIQUE, event_type TEXT,
          entity_type TEXT, entity_id TEXT, payload_json TEXT, created_at TEXT);
        CREATE TABLE outbox_records (id TEXT PRIMARY KEY, event_id TEXT REFERENCES events(id),
          sink TEXT, idempotency_key TEXT UNIQUE, status TEXT, attempts INTEGER, next_attempt_at TEXT,
          last_error TEXT, created_at TEXT NOT NULL, updated_at TEXT NOT NULL, delivered_at TEXT);
        INSERT INTO schema_migrations VALUES (8, 'event_outbox', 'c', 't');
        UPDATE metadata SET value = '8'";
    repo.database().execute_batch(sql).unwrap();
    repo
}

/// Three pieces of evidence, two of them tied to T-0001 by the column alone.
fn schema_6_with_evidence() -> Repo {
    let repo = at_schema(6);
    repo.json(&["task", "create", "--title", "Old"]);
    for _ in 0..3 {
        repo.json(&["evidence", "add", "--file", "src/calc.py", "--summary", "s"]);
    }
    let sql = "UPDATE evidence SET linked_task_id = 'T-0001' WHERE id != 'E-0002'";
    repo.database().execute_batch(sql).unwrap();
    repo
}

fn database_bytes(repo: &Repo) -> Vec<u8> {
    fs::read(repo.path(".project-loop/project.db")).unwrap()
}

#[test]
fn every_old_schema_migrates_to_7() {
    for version in 1..=5 {
        let repo = at_schema(version);
        repo.error(&["task", "list"], 2, "migration_required");
        assert_eq!(repo.run(&["validate"]).status, Some(1));
        assert_eq!(repo.json(&["migrate"])["applied"][0]["version"], version + 1);
        repo.json(&["task", "create", "--title", "New"]);
        repo.json(&["validate", "--strict"]);
    }
}

#[test]
fn a_first_release_without_a_ledger_migrates() {
    let repo = at_schema(1);
    repo.database().execute_batch("DROP TABLE schema_migrations").unwrap();
    assert_eq!(repo.json(&["migrate"])["applied"][0]["version"], 2);
    assert_eq!(repo.json(&["migrate", "status"])["consistent"], true);
    repo.json(&["task", "create", "--title", "New"]);
    repo.json(&["validate", "--strict"]);
}

#[test]
fn schema_6_is_used_as_found_but_takes_no_links() {
    let repo = schema_6_with_evidence();
    let add =
        ["evidence", "add", "--file", "src/calc.py", "--copy", "--summary", "s", "--task", "T-1"];
    repo.error(&add, 2, "evidence_links_requires_migration");
    assert!(!repo.path(".project-loop/evidence/adhoc-files/e-0004").exists());
    assert_eq!(repo.json(&["evidence", "list", "--task", "T-0001"])["evidence"][1]["id"], "E-0003");
    assert_eq!(repo.json(&["validate"])["findings"][0]["code"], "migrations_pending");
    assert_eq!(repo.run(&["validate", "--strict"]).status, Some(1));
    assert_eq!(repo.count("schema_migrations"), 6);
    assert_eq!(repo.count("sqlite_schema WHERE name = 'pcl_tasks_number'"), 1);
}

#[test]
fn migrating_from_6_backfills_links_once_and_leaves_the_pack_as_it_was() {
    let repo = schema_6_with_evidence();
    let linked = || {
        repo.json(&["context", "pack", "--task", "T-0001"])["context_pack"]["linked_evidence"]
            .take()
    };
    let before = linked();
    assert_eq!(before.as_array().unwrap().len(), 2);
    repo.json(&["migrate"]);
    assert_eq!(repo.count("evidence_links"), 2);
    assert_eq!(
        repo.count("evidence_links WHERE link_role = 'supporting' AND target_id = 'T-0001'"),
        2
    );
    assert_eq!(linked(), before);

    let migrated = database_bytes(&repo);
    assert_eq!(repo.json(&["migrate"])["applied"], serde_json::json!([]));
    assert!(database_bytes(&repo) == migrated);
    repo.json(&["validate", "--strict"]);
}

#[test]
fn a_migration_that_fails_part_way_leaves_no_trace() {
    let repo = schema_6_with_evidence();
    let sql = "CREATE TRIGGER refuse BEFORE INSERT ON events BEGIN SELECT RAISE(ABORT, 'no'); END";
    repo.database().execute_batch(sql).unwrap();
    let before = database_bytes(&repo);
    repo.error(&["migrate"], 4, "data_store_error");
    assert!(database_bytes(&repo) == before);
}

#[test]
fn migrate_corrects_a_misstated_version() {
    let repo = Repo::project();
    let sql = "UPDATE metadata SET value = '5' WHERE key = 'schema_version'";
    repo.database().execute_batch(sql).unwrap();
    assert_eq!(repo.json(&["migrate", "--status"])["consistent"], false);
    assert_eq!(repo.json(&["migrate"])["metadata_repair"]["to_schema_version"], 7);
    repo.json(&["validate", "--strict"]);
}

#[test]
fn schema_8_gets_numbered_events_and_delivered_outbox_rows() {
    let repo = at_schema_8();
    repo.json(&["task", "create", "--title", "One"]);
    // As a kill between the commit and the log leaves it.
    repo.write(".project-loop/events.jsonl", "");
    repo.database().execute_batch("UPDATE outbox_records SET status = 'pending'").unwrap();
    repo.json(&["validate", "--strict"]);

    repo.json(&["task", "create", "--title", "Two"]);
    let log = repo.read(".project-loop/events.jsonl");
    let sequence =
        |line| serde_json::from_str::<serde_json::Value>(line).unwrap()["sequence"].take();
    assert_eq!(log.lines().map(sequence).collect::<Vec<_>>(), [1, 2]);
    let delivered = "status = 'delivered' AND idempotency_key = 'jsonl:' || event_id";
    assert_eq!(repo.count(&format!("outbox_records WHERE {delivered}")), 2);
    assert_eq!(repo.json(&["migrate"])["latest_version"], 8);
}

#[test]
fn a_newer_schema_is_refused_before_anything_is_written() {
    let repo = Repo::project();
    fs::remove_file(repo.path("AGENTS.md")).unwrap();
    repo.database()
        .execute_batch("INSERT INTO schema_migrations VALUES (9, 'n', 'c', 't')")
        .unwrap();
    let files = || repo.git(&["status", "--porcelain", "-uall", "--ignored"]);
    let before = (database_bytes(&repo), files());
    for command in [
        "init",
        "migrate",
        "migrate status",
        "validate",
        "doctor",
        "audit repair --apply",
        "task list",
        "task create --title x",
        "evidence add --file src/calc.py --copy --summary x",
        "context pack --task T-0001",
        "handoff --new x",
        "index build",
        "code search round",
        "impact --diff",
        "start x",
        "next",
        "resume",
        "finish --emit-packet --task T-0001",
        "report validation",
        "report kpi",
        "export csv",
        "render",
    ] {
        repo.error(&command.split(' ').collect::<Vec<_>>(), 4, "schema_version_ahead");
    }
    assert!((database_bytes(&repo), files()) == before);
}
