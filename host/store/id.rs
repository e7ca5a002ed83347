//! Record ids such as `T-0001`: parsed once, as people type them, and ordered by number.

use std::borrow::Cow;
use std::fmt;

use pcl_base::error::{Error, Result};
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ToSql, ValueRef};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

macro_rules! kinds {
    ($($kind:ident: $prefix:literal, $table:literal, $entity:literal, $list:literal;)*) => {
        /// The kinds of record that have numbered ids.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Kind { $($kind),* }

        impl Kind {
            pub const ALL: &[Kind] = &[$(Self::$kind),*];

            pub fn prefix(self) -> &'static str {
                match self { $(Self::$kind => $prefix),* }
            }

            pub(crate) fn table(self) -> &'static str {
                match self { $(Self::$kind => $table),* }
            }

            /// The name in `events.entity_type` and `evidence_links.target_type`.
            pub fn entity(self) -> &'static str {
                match self { $(Self::$kind => $entity),* }
            }

            /// The command that shows which ids exist.
            pub fn list_command(self) -> &'static str {
                match self { $(Self::$kind => $list),* }
            }
        }
    };
}

kinds! {
    Goal: "G", "goals", "goal", "pcl goal list";
    Task: "T", "tasks", "task", "pcl task list";
    Run: "WR", "workflow_runs", "workflow_run", "pcl loop status";
    Job: "J", "agent_jobs", "agent_job", "pcl jobs list";
    Feature: "F", "features", "feature", "pcl feature list";
    Story: "US", "user_stories", "user_story", "pcl story list";
    Test: "TC", "test_cases", "test_case", "pcl test list";
    Defect: "D", "defects", "defect", "pcl defect list";
    Evidence: "E", "evidence", "evidence", "pcl evidence list";
    Verification: "V", "verifications", "verification", "pcl verification list";
    Feedback: "VF", "verification_feedback", "verification_feedback", "pcl verification stats";
    Decision: "DEC", "decisions", "decision", "pcl decision list";
    Escalation: "ESC", "escalations", "escalation", "pcl escalation list";
    Agent: "A", "agents", "agent", "pcl agent list";
}

impl Kind {
    /// The name in a sentence.
    pub fn noun(self) -> String {
        self.entity().replace('_', " ")
    }

    /// The key under which an error's details give an id of this kind.
    pub fn id_key(self) -> String {
        match self {
            Self::Job => "job_id".into(),
            Self::Story => "story_id".into(),
            _ => format!("{}_id", self.entity()),
        }
    }

    /// Reads `text` as an id of this kind.
    pub fn parse(self, text: &str) -> Result<Id> {
        Id::parse(text).filter(|id| id.kind == self).ok_or_else(|| {
            let example = Id { kind: self, number: 1 };
            Error::invalid_input(format!("`{text}` is not a valid {} id", self.noun()))
                .hint(format!("ids look like {example}; run `{}`", self.list_command()))
                .detail(&self.id_key(), text)
                .detail("field", self.id_key())
                .detail("value", text)
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id {
    pub kind: Kind,
    pub number: u64,
}

impl Id {
    /// Accepts any letter case and padding: `t-1` is `T-0001`.
    pub fn parse(text: &str) -> Option<Self> {
        let (prefix, digits) = text.trim().split_once('-')?;
        let kind = *Kind::ALL.iter().find(|kind| kind.prefix().eq_ignore_ascii_case(prefix))?;
        let number = digits.parse().ok().filter(|_| !digits.starts_with('+'))?;
        Some(Self { kind, number })
    }

    /// As it begins the name of a file: `e-0001`.
    pub fn file_stem(self) -> String {
        self.to_string().to_lowercase()
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}-{:04}", self.kind.prefix(), self.number)
    }
}

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        Self::parse(&text).ok_or_else(|| de::Error::custom(format!("`{text}` is not an id")))
    }
}

impl JsonSchema for Id {
    fn schema_name() -> Cow<'static, str> {
        "Id".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        schemars::json_schema!({"type": "string", "pattern": "^[A-Z]+-[0-9]{4,}$"})
    }
}

impl ToSql for Id {
    fn to_sql(&self, slot: Assign) -> rusqlite::Result<()> {
        self.to_string().to_sql(slot)
    }
}

impl FromSql for Id {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        Self::parse(value.as_str()?).ok_or(FromSqlError::InvalidType)
    }
}
