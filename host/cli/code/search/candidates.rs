//! The files that the index says may match a query.

use bstr::ByteSlice;
use pcl_base::error::Result;
use pcl_code::index::{Index, Term, mark};
use pcl_code::scan;
use pcl_component::wit::impact::{MatchStrength, SearchRequest};
use rayon::prelude::*;

use super::matching::{any_case, matching_lines};

/// A shorter piece is inside so many names that reading the files is quicker.
const SHORTEST_PIECE: usize = 3;

/// How a file holds a piece of the query.
#[derive(Clone, Copy)]
struct Match {
    strength: MatchStrength,
    /// About how many times.
    count: u32,
}

impl Match {
    /// The index cannot tell, so the file will be read.
    const POSSIBLE: Self = Self { strength: MatchStrength::Part, count: 0 };
}

/// The files that hold every piece of the query inside some name, and the request to order them.
pub fn candidates(index: &Index, query: &str) -> Result<(Vec<u32>, SearchRequest)> {
    let mut matches = vec![Some(Match::POSSIBLE); index.entries().len()];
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

    let mut files = Vec::new();
    let mut request = SearchRequest {
        query: query.into(),
        paths: String::new(),
        kinds: vec![],
        strengths: vec![],
        counts: vec![],
    };
    for ((file, entry), found) in (0..).zip(index.entries()).zip(matches) {
        if let (Some(text), Some(found)) = (entry.text(), found) {
            files.push(file);
            request.paths += &entry.display_path();
            request.paths.push('\0');
            request.kinds.push(text.kind);
            request.strengths.push(found.strength);
            request.counts.push(found.count);
        }
    }
    Ok((files, request))
}

/// For each file that may hold `piece`, its strongest match and about how many it has.
fn files_holding(index: &Index, piece: &[u8]) -> Result<Vec<Option<Match>>> {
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
                    found.push((file, Match { strength, count: posting.count().into() }));
                }
            }
        }
        found
    };
    let per_segment: Vec<_> =
        index.vocabularies().into_par_iter().enumerate().map(search_segment).collect();

    let mut files = vec![is_short.then_some(Match::POSSIBLE); index.entries().len()];
    for (file, found) in per_segment.into_iter().flatten() {
        let total = files[file as usize].get_or_insert(Match::POSSIBLE);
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
