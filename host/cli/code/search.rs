//! `pcl code search`. The index narrows the files, the guest orders them, and each result is
//! confirmed in the file itself.

use clap::Args;
use pcl_base::error::{Error, Result};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use crate::command::{Invocation, Run};
use crate::output::{Page, Report};

mod candidates;
mod confirm;
mod matching;

use candidates::candidates;
pub use candidates::{Holding, best_first};
use confirm::{Confirmed, Role, confirm};
use matching::any_case;

const LONGEST_QUERY: usize = 1000;
const MOST_LINES_OF_FILE: usize = 5;
/// Past about this many lines in all, each further file shows only its best.
const MOST_LINES: usize = 120;

#[derive(Args)]
#[command(
    after_help = "Terms match in any letter case, also inside longer names.\n\nExample:\n  pcl code search round_cents"
)]
pub struct Search {
    /// Terms separated by spaces
    pub query: String,
    /// The most files to list
    #[arg(long, default_value_t = 50, allow_negative_numbers = true)]
    pub limit: i64,
}

#[derive(Serialize, JsonSchema)]
pub struct SearchReport {
    pub search: Results,
}

#[derive(Serialize, JsonSchema)]
pub struct Results {
    pub contract_version: &'static str,
    pub query: String,
    pub limit: usize,
    pub result_count: usize,
    pub results: Vec<Hit>,
    /// Always null: the index is refreshed first.
    pub git_head_warning: Option<String>,
    /// Always empty, for the same reason.
    pub staleness_warnings: Staleness,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Staleness {
    count: usize,
    affected_paths: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Hit {
    pub path: String,
    /// The best matching line, and its text.
    pub line: u32,
    pub snippet: String,
    /// Its definitions, then its calls and other uses. The first is the best line.
    pub matches: Vec<Match>,
    /// How many more such lines the file has.
    pub unshown_count: usize,
    /// The first lines that match.
    pub lines: Vec<u32>,
    pub is_definition: bool,
    pub reason: &'static str,
    pub snapshot_consistency: &'static str,
    pub snapshot_consistency_reason: &'static str,
}

#[derive(Serialize, JsonSchema)]
pub struct Match {
    pub line: u32,
    pub role: Role,
    pub snippet: String,
}

impl Run for Search {
    type Report = SearchReport;

    fn run(self, invocation: &Invocation) -> Result<SearchReport> {
        let limit =
            usize::try_from(self.limit).ok().filter(|limit| *limit > 0).ok_or_else(|| {
                Error::invalid_input("--limit must be at least 1")
                    .hint("leave it out for 50")
                    .detail("limit", self.limit)
            })?;
        if self.query.trim().is_empty() || self.query.len() > LONGEST_QUERY {
            return Err(Error::invalid_input(format!(
                "the query must have 1 to {LONGEST_QUERY} bytes of text"
            ))
            .hint("search for a name or a few words")
            .detail("query", &self.query));
        }
        let terms = self.query.split_whitespace().map(any_case).collect::<Result<Vec<_>>>()?;
        let index = super::index::refreshed(invocation)?;

        let files = candidates(&invocation.guest, &index, &self.query)?;
        let mut confirmed: Vec<Confirmed> = Vec::new();
        for batch in files.chunks(limit.clamp(32, 512)) {
            let read = |&file: &u32| confirm(&index, file, &terms, MOST_LINES_OF_FILE);
            confirmed.par_extend(batch.par_iter().filter_map(read));
            if confirmed.len() >= limit {
                break;
            }
        }
        confirmed.truncate(limit);

        let mut contexts = Vec::new();
        for file in &mut confirmed {
            if contexts.len() >= MOST_LINES {
                file.keep_best_line();
            }
            contexts.extend(file.shown.iter_mut().map(|it| (file.path.as_str(), &mut it.context)));
        }
        invocation.guest.mask_files(contexts)?;
        let results: Vec<Hit> = confirmed.into_iter().map(|file| file.into_hit(&terms)).collect();
        Ok(SearchReport {
            search: Results {
                contract_version: "code-search/v0",
                query: self.query,
                limit,
                result_count: results.len(),
                results,
                git_head_warning: None,
                staleness_warnings: Staleness::default(),
            },
        })
    }
}

impl Report for SearchReport {
    fn render(&self, page: &mut Page) {
        let Results { results, query, limit, .. } = &self.search;
        for shows_definitions in [true, false] {
            for hit in results {
                let is_due = |it: &&Match| (it.role == Role::Defines) == shows_definitions;
                for found in hit.matches.iter().filter(is_due) {
                    page.line(format!("{}:{}: {}", hit.path, found.line, found.snippet));
                }
                if !shows_definitions && hit.unshown_count > 0 && hit.matches.len() > 1 {
                    page.line(format!("{}: {} more", hit.path, hit.unshown_count));
                }
            }
        }
        if results.is_empty() {
            page.line(format!("No indexed file has every term of \"{query}\"."));
        } else if results.len() == *limit {
            page.line(format!("These are the best {limit} files; --limit shows more."));
        }
    }
}
