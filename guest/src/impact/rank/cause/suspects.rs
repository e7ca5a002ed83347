//! Which files to consider for a task, and which of those to read.

use super::roles::Roles;
use super::triage::Triage;
use crate::impact::rank::Shortlisted;
use crate::impact::rank::corpus::Corpus;
use crate::impact::rank::scores::{Scored, best};
use crate::wit::impact::{FileKind, Task};

/// Tests and docs can fill a shortlist. With this many source files, it holds about 39 in 40 of
/// the right ones in the fitting data.
const FEWEST_SOURCES: usize = 80;
/// Bounds on the files that are ranked because the task names them, or what they define.
const MOST_POINTED_AT: usize = 24;
const MOST_DEFINERS: usize = 3;

const MOST_SOURCES_READ: usize = 16;
const MOST_TESTS_READ: usize = 3;
const MOST_CHANGED_READ: usize = 4;
/// The first files are read whatever their size, and the others while all have fewer words than this.
const ALWAYS_READ: usize = 8;
const MOST_WORDS: u32 = 150_000;

/// The files that belong in a task's shortlist whatever their score: the best source, those that
/// it gives by path, and those that define a rare name of its title.
pub fn to_consider(corpus: &Corpus, task: &Task, related: &[Scored]) -> Vec<usize> {
    let mut pointed_at = task.pinned.clone().unwrap_or_default();
    pointed_at.extend(task.mentions.iter().flatten().map(|mention| mention.file));
    for name in task.title_names.iter().map(|&id| corpus.name(id)) {
        if name.defined_in.len() <= MOST_DEFINERS && name.words.len() > 1 {
            pointed_at.extend(&name.defined_in);
        }
    }
    let mut files = Vec::new();
    for file in pointed_at.into_iter().map(|file| file as usize) {
        let is_code = corpus.kind(file) == FileKind::Code && corpus.is_authored(file);
        if is_code && corpus.is_candidate(file) && !files.contains(&file) {
            files.push(file);
        }
    }
    files.truncate(MOST_POINTED_AT);

    let roles = Roles::new(corpus);
    let sources = related.iter().copied().filter(|scored| roles.is_source(scored.id));
    files.extend(best(sources.collect(), FEWEST_SOURCES).iter().map(|scored| scored.id));
    files
}

/// The best source and the best tests, the pinned files, and the main changed ones.
pub fn to_read(corpus: &Corpus, task: &Task, shortlist: &[Shortlisted]) -> Vec<u32> {
    let triage = Triage::new(corpus, task, shortlist);
    let (mut files, mut words) = (Vec::new(), 0);
    for source in triage.sources.iter().take(MOST_SOURCES_READ) {
        let size = corpus.request.files.word_counts[source.file];
        if files.len() < ALWAYS_READ || words + size <= MOST_WORDS {
            files.push(source.file as u32);
            words += size;
        }
    }

    let is_code = |file: &u32| corpus.kind(*file as usize) == FileKind::Code;
    let mut ranked: Vec<&Shortlisted> = shortlist.iter().collect();
    ranked.sort_by(|a, b| b.probability.total_cmp(&a.probability));
    let listed = ranked.iter().map(|entry| entry.file as u32).filter(is_code);
    let tests = listed.clone().filter(|&file| triage.of(file).is_none());
    files.extend(tests.take(MOST_TESTS_READ));
    for file in listed.filter(|file| task.pinned.iter().flatten().any(|it| it == file)) {
        if !files.contains(&file) {
            files.push(file);
        }
    }
    let changed = corpus.request.changes.iter().map(|change| change.file);
    files.extend(changed.filter(is_code).take(MOST_CHANGED_READ));
    files
}
