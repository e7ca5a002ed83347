//! `pcl migrate`: reports the schema, or brings it to the current one in a single transaction.

use pcl_base::error::Result;
use pcl_store::event::Subject;
use pcl_store::schema::{self, Migration};
use pcl_store::{EventType, Store, Transaction};
use schemars::JsonSchema;
use serde::Serialize;

use crate::command::{Invocation, Run};
use crate::output::{Page, Report};

#[derive(clap::Args)]
pub struct Migrate {
    /// Apply what is pending, or only report it
    #[arg(value_enum, default_value = "apply")]
    pub action: Action,
    /// The same as `pcl migrate status`
    #[arg(long, conflicts_with = "action")]
    pub status: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Action {
    Apply,
    Status,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Migrated {
    Status(SchemaStatus),
    Applied(Applied),
}

#[derive(Default, Serialize, JsonSchema)]
pub struct SchemaStatus {
    pub applied_versions: Vec<u32>,
    pub pending: Vec<Migration>,
    /// Whether the stated version is the highest applied, with none skipped.
    pub consistent: bool,
    pub current_schema_version: Option<u32>,
    pub metadata_schema_version: Option<u32>,
    pub max_applied_version: Option<u32>,
    pub latest_version: u32,
    pub has_migrations_table: bool,
    pub warnings: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Applied {
    pub applied: Vec<Migration>,
    pub pending_before: Vec<Migration>,
    pub latest_version: u32,
    pub metadata_repaired: bool,
    pub metadata_repair: Option<MetadataRepair>,
}

#[derive(Serialize, JsonSchema)]
pub struct MetadataRepair {
    pub from_schema_version: Option<u32>,
    pub to_schema_version: u32,
    pub reason: &'static str,
    pub schema_migration_applied: bool,
}

impl Run for Migrate {
    type Report = Migrated;

    fn run(self, invocation: &Invocation) -> Result<Migrated> {
        let project = invocation.project();
        if self.status || self.action == Action::Status {
            return Ok(Migrated::Status(match project {
                Ok(project) => SchemaStatus::of(&Store::open_unmigrated(&project)?)?,
                Err(absent) => SchemaStatus {
                    pending: schema::after(0),
                    latest_version: schema::CURRENT,
                    warnings: vec![absent.message],
                    ..SchemaStatus::default()
                },
            }));
        }
        Store::open_unmigrated(&project?)?.write(invocation.now, |tx| {
            let applied = schema::migrate(tx)?;
            let metadata_repair = repair_metadata(tx)?;
            Ok(Migrated::Applied(Applied {
                pending_before: applied.clone(),
                applied,
                latest_version: tx.version(),
                metadata_repaired: metadata_repair.is_some(),
                metadata_repair,
            }))
        })
    }
}

fn repair_metadata(tx: &Transaction) -> Result<Option<MetadataRepair>> {
    let stated = schema::stated_version(tx)?;
    if stated == Some(tx.version()) {
        return Ok(None);
    }
    let repair = MetadataRepair {
        from_schema_version: stated,
        to_schema_version: tx.version(),
        reason: "the stated version was not the highest applied migration",
        schema_migration_applied: false,
    };
    schema::write_metadata(tx)?;
    tx.event(EventType::SchemaMetadataRepaired, Subject::SchemaVersion, &repair)?;
    Ok(Some(repair))
}

impl SchemaStatus {
    pub fn of(store: &Store) -> Result<Self> {
        let ledger = schema::applied_versions(store)?;
        let has_migrations_table = ledger.is_some();
        let applied_versions = ledger.unwrap_or_default();
        let (version, stated) = (store.version(), schema::stated_version(store)?);
        let mut warnings = vec![];
        if stated != Some(version) {
            warnings.push(format!("the metadata table does not state schema {version}"));
        }
        if let Some(gap) = (1..=version).find(|number| !applied_versions.contains(number)) {
            warnings.push(format!("migration {gap} is not recorded as applied"));
        }
        Ok(Self {
            pending: schema::after(version),
            consistent: warnings.is_empty(),
            current_schema_version: stated,
            metadata_schema_version: stated,
            max_applied_version: applied_versions.last().copied(),
            latest_version: schema::CURRENT.max(version),
            applied_versions,
            has_migrations_table,
            warnings,
        })
    }
}

impl Report for Migrated {
    fn render(&self, page: &mut Page) {
        match self {
            Self::Status(status) => {
                if let Some(version) = status.max_applied_version {
                    page.line(format_args!("Schema {version}."));
                    for it in &status.pending {
                        page.line(format!("Pending: {}", it.filename));
                    }
                }
                for it in &status.warnings {
                    page.line(format_args!("Warning: {it}"));
                }
            }
            Self::Applied(done) => {
                for it in &done.applied {
                    page.line(format!("Applied {}", it.filename));
                }
                if done.metadata_repaired {
                    page.line("Corrected the version in the metadata table.");
                }
                page.line(format_args!("The project is at schema {}.", done.latest_version));
            }
        }
    }
}
