//! `pcl index build` and `pcl index status`.

use std::collections::BTreeMap;

use clap::Args;
use pcl_base::error::Result;
use pcl_base::project::Project;
use pcl_base::threads::beside;
use pcl_base::{files, git};
use pcl_code::index::details::{self, Details};
use pcl_code::index::manifest::Manifest;
use pcl_code::index::survey::Survey;
use pcl_code::index::{Cache, Index, MANIFEST, Scope, update};
use pcl_code::language::Language;
use pcl_component::wit::receipts;
use pcl_store::event::Subject;
use pcl_store::{EventType, Store};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use crate::command::{Invocation, Run};
use crate::output::{Page, Report, first_few};

const CONTRACT: &str = "code-index/v0";
const MOST_NAMED_PATHS: usize = 5;

#[derive(Args)]
#[command(
    after_help = "`impact`, `handoff` and `code search` do this themselves.\n\nExample:\n  pcl index build"
)]
pub struct Build {
    /// List every file, indexed or not
    #[arg(long)]
    pub include_files: bool,
}

#[derive(Args)]
#[command(after_help = "Example:\n  pcl index status --include-files --json")]
pub struct Status {
    /// List every file, indexed or not
    #[arg(long)]
    pub include_files: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct BuildReport {
    pub index: Built,
}

#[derive(Serialize, JsonSchema)]
pub struct Built {
    #[serde(flatten)]
    pub summary: Summary,
    pub root_path: String,
    pub git_head: Option<String>,
    pub event_appended: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct StatusReport {
    pub index: Surveyed,
}

#[derive(Serialize, JsonSchema)]
pub struct Surveyed {
    #[serde(flatten)]
    pub summary: Summary,
    pub current_git_head: Option<String>,
    pub last_run: Option<LastRun>,
    /// Whether any file's contents differ from what the index holds.
    pub stale: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct LastRun {
    #[serde(flatten)]
    pub run: IndexRun,
    pub root_path: String,
    pub status: &'static str,
    pub file_count: usize,
    pub ignored_count: usize,
    pub indexed_bytes: u64,
}

#[derive(Serialize, JsonSchema)]
pub struct Summary {
    pub contract_version: &'static str,
    /// The cache folder.
    pub detail_path: String,
    pub file_count: usize,
    pub indexed_bytes: u64,
    /// Files that git does not ignore and the index does not hold.
    pub ignored_count: usize,
    /// Those of them that are binary, too large or not regular files.
    pub hash_skipped_count: usize,
    pub sensitive_omitted_count: usize,
    pub language_counts: BTreeMap<&'static str, usize>,
    pub staleness_warnings: Vec<String>,
    #[serde(flatten)]
    pub details: Option<Details>,
}

/// The state of the index that a result was drawn from.
#[derive(Clone, Serialize, JsonSchema)]
pub struct IndexRun {
    pub id: String,
    pub created_at: String,
    pub git_head: Option<String>,
    pub index_version: &'static str,
    pub sensitive_include_override_used: bool,
}

impl Run for Build {
    type Report = BuildReport;

    fn run(self, invocation: &Invocation) -> Result<BuildReport> {
        let project = Project::find_or_place(&invocation.folder);
        let scope = Scope::new(project.config()?);
        let store = Store::open_or_create(&project, invocation.now)?;
        let (index, git_head) = beside(
            || Index::refresh(&project, &scope, invocation.now),
            || git::resolve(&project.tree, "HEAD"),
        );
        let index = index?;
        let summary = summarize(&index.manifest, &project, self.include_files, invocation)?;
        let root_path = project.tree.to_string_lossy().into_owned();
        let payload = json!({
            "file_count": summary.file_count,
            "git_head": git_head,
            "ignored_count": summary.ignored_count,
            "index_version": CONTRACT,
            "indexed_bytes": summary.indexed_bytes,
            "root_path": root_path,
            "sensitive_omitted_count": summary.sensitive_omitted_count,
        });
        let id = IndexRun::of(&index.manifest, &scope, None).id;
        store.write(invocation.now, |tx| {
            tx.event(EventType::CodeIndexBuilt, Subject::IndexRun(&id), &payload)
        })?;
        Ok(BuildReport { index: Built { summary, root_path, git_head, event_appended: true } })
    }
}

impl Run for Status {
    type Report = StatusReport;

    fn run(self, invocation: &Invocation) -> Result<StatusReport> {
        let project = invocation.project()?;
        Store::open(&project)?;
        let (scope, cache) = (Scope::new(project.config()?), Cache::of(&project));
        let (survey, current_git_head) = beside(
            || Survey::take(&project, &scope, &cache),
            || git::resolve(&project.tree, "HEAD"),
        );
        let survey = survey?;
        let stored: Manifest = cache.load(MANIFEST).unwrap_or_default();
        let mut summary = summarize(&stored, &project, self.include_files, invocation)?;

        let edited = update::really_changed(&survey.pending, &project.tree);
        let changed: Vec<_> =
            edited.iter().map(|file| &file.path).chain(&survey.settled_changes).collect();
        let is_built = stored.generation > 0;
        if !is_built {
            summary.staleness_warnings.push("No index has been built yet.".into());
        } else if !changed.is_empty() {
            let named = first_few(&changed, MOST_NAMED_PATHS);
            summary.staleness_warnings.push(format!("Changed since the index was built: {named}."));
        }
        let stale = !summary.staleness_warnings.is_empty();
        let last_run = is_built.then(|| LastRun {
            run: IndexRun::of(&stored, &scope, current_git_head.clone()),
            root_path: project.tree.to_string_lossy().into(),
            status: "built",
            file_count: summary.file_count,
            ignored_count: summary.ignored_count,
            indexed_bytes: summary.indexed_bytes,
        });
        Ok(StatusReport { index: Surveyed { summary, current_git_head, last_run, stale } })
    }
}

/// The index of the project around the command's folder, brought up to date.
pub fn refreshed(invocation: &Invocation) -> Result<Index> {
    let project = Project::find_or_place(&invocation.folder);
    let scope = Scope::new(project.config()?);
    // This makes the folder that holds the cache, and refuses a schema that is too new.
    Store::open_or_create(&project, invocation.now)?;
    Index::refresh(&project, &scope, invocation.now)
}

fn summarize(
    manifest: &Manifest,
    project: &Project,
    with_files: bool,
    invocation: &Invocation,
) -> Result<Summary> {
    let (mut language_counts, mut indexed_bytes) = (BTreeMap::new(), 0);
    for entry in &manifest.entries {
        if let Some(text) = entry.text() {
            *language_counts.entry(Language::of(&entry.path).name).or_default() += 1;
            indexed_bytes += u64::from(text.bytes);
        }
    }
    let file_count = language_counts.values().sum();
    let cache = Cache::of(project).folder;
    Ok(Summary {
        contract_version: CONTRACT,
        detail_path: files::with_slashes(cache.strip_prefix(&project.root).unwrap_or(&cache)),
        file_count,
        indexed_bytes,
        ignored_count: manifest.entries.len() - file_count,
        hash_skipped_count: manifest.entries.iter().filter(|entry| entry.is_unusable()).count(),
        sensitive_omitted_count: manifest.sensitive_count(),
        language_counts,
        staleness_warnings: vec![],
        details: with_files
            .then(|| details::describe(manifest, &project.tree, &invocation.guest))
            .transpose()?,
    })
}

impl IndexRun {
    pub fn of(manifest: &Manifest, scope: &Scope, git_head: Option<String>) -> Self {
        Self {
            id: format!("CI-{:04}", manifest.generation),
            created_at: manifest.created_at.clone(),
            git_head,
            index_version: CONTRACT,
            sensitive_include_override_used: scope.has_overrides(),
        }
    }
}

impl From<IndexRun> for receipts::IndexRun {
    fn from(run: IndexRun) -> Self {
        Self {
            id: Some(run.id),
            created_at: Some(run.created_at),
            git_head: run.git_head,
            index_version: Some(run.index_version.into()),
            sensitive_include_override_used: Some(run.sensitive_include_override_used),
        }
    }
}

impl Report for BuildReport {
    fn render(&self, page: &mut Page) {
        self.index.summary.render(page);
    }
}

impl Report for StatusReport {
    fn render(&self, page: &mut Page) {
        self.index.summary.render(page);
        for warning in &self.index.summary.staleness_warnings {
            page.line(warning);
        }
        page.line(if self.index.stale {
            "Run `pcl index build`."
        } else {
            "The index is current."
        });
    }
}

impl Summary {
    fn render(&self, page: &mut Page) {
        let languages: Vec<_> =
            self.language_counts.iter().map(|(name, count)| format!("{name} {count}")).collect();
        page.fields([
            (
                "indexed",
                format!("{} files, {:.1} MB", self.file_count, self.indexed_bytes as f64 / 1e6),
            ),
            ("languages", languages.join(", ")),
            (
                "left out",
                format!(
                    "{} files, {} of them sensitive",
                    self.ignored_count, self.sensitive_omitted_count
                ),
            ),
        ]);
        if let Some(details) = &self.details {
            let indexed =
                details.files.iter().map(|file| [file.path.clone(), file.language.into()]);
            let left_out =
                details.ignored.iter().map(|file| [file.path.clone(), file.ignored_reason.clone()]);
            page.table(["PATH", "LANGUAGE OR REASON"], indexed.chain(left_out));
        }
    }
}
