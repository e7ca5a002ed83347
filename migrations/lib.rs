//! The schema as text. It is a crate so that a packaged store can reach this folder.

/// Each migration's file stem and SQL. The first is version 1.
pub const MIGRATIONS: [(&str, &str); 7] = [
    ("001_initial", include_str!("001_initial.sql")),
    ("002_tasks", include_str!("002_tasks.sql")),
    ("003_agent_registry", include_str!("003_agent_registry.sql")),
    ("004_code_index", include_str!("004_code_index.sql")),
    ("005_verification_feedback", include_str!("005_verification_feedback.sql")),
    ("006_evidence_task_link", include_str!("006_evidence_task_link.sql")),
    ("007_evidence_links", include_str!("007_evidence_links.sql")),
];

/// Indexes that belong to no version.
pub const INDEXES: &str = include_str!("indexes.sql");
