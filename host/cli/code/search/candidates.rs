//! The files that the index says may match a query.

use bstr::ByteSlice;
use pcl_base::error::Result;
use pcl_code::index::{Index, Term, mark};
use pcl_code::scan;
use pcl_component::Guest;
use pcl_component::wit::impact::{MatchStrength, SearchRequest};
use rayon::prelude::*;

use super::matching::{any_case, matching_lines};

/// A shorter piece is inside so many names that reading the files is quicker.
const SHORTEST_PIECE: usize = 3;

/// How a file holds a piece of the query.
#[derive(Clone, Copy)]
pub struct Holding {
    pub strength: MatchStrength,
    /// About how many times.
    pub count: u32,
}

impl Holding {
    /// The index cannot tell, so the file will be read.
    const POSSIBLE: Self = Self { strength: MatchStrength::Part, count: 0 };
}

/// The files that hold every piece of the query inside some name, best first.
pub fn candidates(guest: &Guest, index: &Index, query: &str) -> Result<Vec<u32>> {
    let mut matches = vec![Some(Holding::POSSIBLE); index.entries().len()];
    let pieces: Vec<&[u8]> = scan::names(query.as_bytes()).collect();
    // The longest piece is the subject of `def round_cents` or `os.makedirs`; the rest only narrow.
    let subject = pieces.iter().max_by_key(|piece| piece.len());
    for piece in &pieces {
        if piece.len() < SHORTEST_PIECE && Some(piece) != subject {
            continue;
        }
        for (so_far, found) in matches.iter_mut().zip(files_holding(index, piece)?) {
            if so_far.is_some() && (found.is_none() || Some(piece) == subject) {
                *so_far = found;
            }
        }
    }

    let found = (0..).zip(matches).filter_map(|(file, found)| Some((file, found?)));
    best_first(guest, index, query, found)
}

/// Puts files that match `query` in order. Those with no text are left out.
pub fn best_first(
    guest: &Guest,
    index: &Index,
    query: &str,
    found: impl Iterator<Item = (u32, Holding)>,
) -> Result<Vec<u32>> {
    let mut files = Vec::new();
    let mut request = SearchRequest {
        query: query.into(),
        paths: String::new(),
        kinds: vec![],
        strengths: vec![],
        counts: vec![],
    };
    for (file, Holding { strength, count }) in found {
        let entry = &index.entries()[file as usize];
        let Some(text) = entry.text() else { continue };
        files.push(file);
        request.paths.extend([&entry.display_path(), "\0"]);
        request.kinds.push(text.kind);
        request.strengths.push(strength);
        request.counts.push(count);
    }
    Ok(guest.call(&request)?.into_iter().map(|place| files[place as usize]).collect())
}

/// For each file that may hold `piece`, its strongest match and about how many it has.
fn files_holding(index: &Index, piece: &[u8]) -> Result<Vec<Option<Holding>>> {
    let is_short = piece.len() < SHORTEST_PIECE;
    let pattern = any_case(&piece.to_str_lossy())?;
    let search_segment = |(segment, vocabulary): (usize, &[u8])| {
        let names = if is_short {
            vec![piece]
        } else {
            matching_lines(&pattern, vocabulary).into_iter().map(|name| &vocabulary[name]).collect()
        };
        let mut found = Vec::new();
        for name in names {
            for (file, posting) in index.postings_in(segment, Term::of(name)) {
                if posting.has(mark::NAME) {
                    let strength = strength(piece, name, posting.has(mark::DEFINED));
                    found.push((file, Holding { strength, count: posting.count().into() }));
                }
            }
        }
        found
    };
    let per_segment: Vec<_> =
        index.vocabularies().into_par_iter().enumerate().map(search_segment).collect();

    let mut files = vec![is_short.then_some(Holding::POSSIBLE); index.entries().len()];
    for (file, found) in per_segment.into_iter().flatten() {
        let total = files[file as usize].get_or_insert(Holding::POSSIBLE);
        total.strength = std::cmp::max_by_key(total.strength, found.strength, |it| *it as u8);
        total.count += found.count;
    }
    Ok(files)
}

fn strength(piece: &[u8], name: &[u8], is_defined: bool) -> MatchStrength {
    match (is_defined, name.len() == piece.len()) {
        (true, true) if name == piece => MatchStrength::Defines,
        (true, true) => MatchStrength::DefinesOtherCase,
        (true, false) => MatchStrength::DefinesPart,
        (false, true) => MatchStrength::Whole,
        (false, false) => MatchStrength::Part,
    }
}
