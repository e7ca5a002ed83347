//! `pcl code search`. The index narrows the files, the guest orders them, and each result is
//! confirmed in the file itself.

use std::ops::Range;

use bstr::ByteSlice;
use clap::Args;
use pcl_base::error::{Error, Result};
use pcl_base::project::Project;
use pcl_code::index::{Index, Scope, Term, mark};
use pcl_code::scan;
use pcl_component::wit::impact::{MaskRequest, MatchStrength, SearchRequest, Usage};
use pcl_store::Store;
use rayon::prelude::*;
use regex::bytes::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::Serialize;

use crate::command::{Invocation, Run};
use crate::output::{Page, Report};

const LONGEST_QUERY: usize = 1000;
const LONGEST_SNIPPET: usize = 200;
/// Bytes on each side of a match that are masked with it. An 8,192-bit key in PEM fits.
const MASK_REACH: usize = 6500;
const MOST_LINES: usize = 20;
/// A shorter piece is inside so many names that reading the files is quicker.
const SHORTEST_PIECE: usize = 3;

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
    /// The first lines that match.
    pub lines: Vec<u32>,
    pub is_definition: bool,
    pub reason: &'static str,
    pub snapshot_consistency: &'static str,
    pub snapshot_consistency_reason: &'static str,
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
        let project = Project::find_or_place(&invocation.folder);
        let scope = Scope::new(project.config()?);
        Store::open_or_create(&project, invocation.now)?;
        let index = Index::refresh(&project, &scope, invocation.now)?;

        let (files, request) = candidates(&index, &self.query)?;
        let order = invocation.guest.call(&request)?;
        let mut results: Vec<Hit> = Vec::new();
        for batch in order.chunks(limit.clamp(32, 512)) {
            results.par_extend(
                batch.par_iter().filter_map(|&it| confirm(&index, files[it as usize], &terms)),
            );
            if results.len() >= limit {
                break;
            }
        }
        results.truncate(limit);
        let lines = results.iter_mut().map(|hit| std::mem::take(&mut hit.snippet)).collect();
        let masked = invocation.guest.call(&MaskRequest { lines })?;
        results.iter_mut().zip(masked).for_each(|(hit, text)| hit.snippet = snippet(&text, &terms));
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

fn any_case(literal: &str) -> Result<Regex> {
    let built = RegexBuilder::new(&regex::escape(literal)).case_insensitive(true).build();
    built.map_err(|cause| {
        Error::invalid_input(format!("the query is too complex: {cause}")).hint("use fewer terms")
    })
}

/// The indexed files that hold every piece of the query inside some name.
fn candidates(index: &Index, query: &str) -> Result<(Vec<u32>, SearchRequest)> {
    let mut matches = vec![Some((MatchStrength::Part, 0)); index.entries().len()];
    let pieces: Vec<_> = scan::names(query.as_bytes()).collect();
    // The longest piece is the subject of `def round_cents` or `os.makedirs`; the rest only narrow.
    let subject = pieces.iter().max_by_key(|piece| piece.len());
    for piece in
        pieces.iter().filter(|piece| piece.len() >= SHORTEST_PIECE || Some(*piece) == subject)
    {
        for (so_far, found) in matches.iter_mut().zip(files_holding(index, piece)?) {
            *so_far = so_far
                .zip(found)
                .map(|(before, now)| if Some(piece) == subject { now } else { before });
        }
    }
    let mut files = Vec::new();
    let mut request = SearchRequest {
        query: query.into(),
        paths: String::new(),
        kinds: vec![],
        strengths: vec![],
        counts: vec![],
    };
    for ((file, entry), found) in (0..).zip(index.entries()).zip(matches) {
        if let Some((text, (strength, count))) = entry.text().zip(found) {
            files.push(file);
            request.paths.extend([&entry.display_path(), "\0"]);
            request.kinds.push(text.kind);
            request.strengths.push(strength);
            request.counts.push(count);
        }
    }
    Ok((files, request))
}

/// For each file that may hold `piece`, its strongest match and about how many it has.
fn files_holding(index: &Index, piece: &[u8]) -> Result<Vec<Option<(MatchStrength, u32)>>> {
    let is_short = piece.len() < SHORTEST_PIECE;
    let pattern = any_case(&piece.to_str_lossy())?;
    let per_segment =
        index.vocabularies().into_par_iter().enumerate().flat_map_iter(|(segment, names)| {
            let holders: Vec<_> = if is_short {
                vec![piece]
            } else {
                matching_lines(&pattern, names).map(|it| it.1).collect()
            };
            holders.into_iter().flat_map(move |name| {
                let postings =
                    index.postings_in(segment, Term::of(name)).filter(|(_, it)| it.has(mark::NAME));
                postings.map(move |(file, posting)| {
                    let strength = match (posting.has(mark::DEFINED), name.len() == piece.len()) {
                        (true, true) if name == piece => MatchStrength::Defines,
                        (true, true) => MatchStrength::DefinesOtherCase,
                        (true, false) => MatchStrength::DefinesPart,
                        (false, true) => MatchStrength::Whole,
                        (false, false) => MatchStrength::Part,
                    };
                    (file, strength, u32::from(posting.count()))
                })
            })
        });
    let mut found = vec![is_short.then_some((MatchStrength::Part, 0)); index.entries().len()];
    for (file, strength, count) in per_segment.collect::<Vec<_>>() {
        let (best, total) = found[file as usize].get_or_insert((strength, 0));
        (*best, *total) = (std::cmp::max_by_key(*best, strength, |it| *it as u8), *total + count);
    }
    Ok(found)
}

/// Each line with a match: where it starts, and its text.
fn matching_lines<'a>(pattern: &Regex, text: &'a [u8]) -> impl Iterator<Item = (usize, &'a [u8])> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let found = pattern.find_at(text, end)?;
        let start = text[..found.start()].rfind_byte(b'\n').map_or(0, |newline| newline + 1);
        end = text[found.end()..]
            .find_byte(b'\n')
            .map_or(text.len(), |newline| found.end() + newline);
        Some((start, &text[start..end]))
    })
}

fn confirm(index: &Index, file: u32, terms: &[Regex]) -> Option<Hit> {
    let entry = &index.entries()[file as usize];
    let (text, kind) = (index.read(file)?, entry.text()?.kind);
    let mut found = Vec::new();
    for term in terms {
        let before = found.len();
        found.extend(matching_lines(term, &text));
        (found.len() > before).then_some(())?;
    }
    found.sort_unstable_by_key(|(start, _)| *start);

    let (mut number, mut counted) = (1, 0);
    let lines = found.chunk_by(|a, b| a.0 == b.0).map(|same| {
        let (start, line) = same[0];
        number += memchr::memchr_iter(b'\n', &text[counted..start]).count() as u32;
        counted = start;
        // 2 where the line defines exactly a term, and 1 where it defines a name that holds one.
        let mut defines = 0;
        scan::line(line, kind, |name, usage| {
            for found in
                terms.iter().filter(|_| usage == Usage::Defines).filter_map(|term| term.find(name))
            {
                defines = defines.max(1 + u8::from(found.len() == name.len()));
            }
        });
        (same.len(), defines, std::cmp::Reverse(number), start, line)
    });
    let lines: Vec<_> = lines.collect();
    let &(_, defines, std::cmp::Reverse(line), start, best) = lines.iter().max()?;
    Some(Hit {
        path: entry.display_path().into(),
        line,
        snippet: to_mask(&text, start..start + best.len(), terms),
        lines: lines.iter().take(MOST_LINES).map(|(_, _, number, ..)| number.0).collect(),
        is_definition: defines > 0,
        reason: if defines > 0 { "defines a matching name" } else { "has every term" },
        snapshot_consistency: "fresh",
        snapshot_consistency_reason: "read for this search",
    })
}

/// What the guest needs to see to mask a line: a secret is known by the name before it, or by the
/// armour on an earlier line. So the snippet is cut only afterwards.
fn to_mask(text: &[u8], line: Range<usize>, terms: &[Regex]) -> String {
    let found = line.start + first_match(&text[line.clone()], terms);
    let earliest = found.saturating_sub(MASK_REACH);
    let armour = text[earliest..found].rfind("-----BEGIN").map(|at| earliest + at);
    let start = line.start.max(earliest).min(armour.unwrap_or(found));
    text[start..line.end.min(found + MASK_REACH)].to_str_lossy().into()
}

/// The last line of `masked`, or of a long one the part around its first match.
fn snippet(masked: &str, terms: &[Regex]) -> String {
    let line = masked.rsplit('\n').next().unwrap_or(masked).trim_ascii();
    let first = first_match(line.as_bytes(), terms);
    let start =
        if line.len() > LONGEST_SNIPPET { first.saturating_sub(LONGEST_SNIPPET / 4) } else { 0 };
    line[line.ceil_char_boundary(start)..].chars().take(LONGEST_SNIPPET).collect()
}

fn first_match(line: &[u8], terms: &[Regex]) -> usize {
    terms.iter().find_map(|term| term.find(line)).map_or(0, |found| found.start())
}

impl Report for SearchReport {
    fn render(&self, page: &mut Page) {
        let Results { results, query, limit, .. } = &self.search;
        results
            .iter()
            .for_each(|hit| page.line(format!("{}:{}: {}", hit.path, hit.line, hit.snippet)));
        if results.is_empty() {
            page.line(format!("No indexed file has every term of \"{query}\"."));
        } else if results.len() == *limit {
            page.line(format!("These are the best {limit} files; --limit shows more."));
        }
    }
}
