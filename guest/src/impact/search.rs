//! The order of search results.

use std::cmp::Reverse;

use super::borrowed;
use super::paths::{Area, PathParts};
use crate::wit::impact::{FileKind, MatchStrength, SearchRequest};

/// Where a match is, from the most useful place to the least.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Source,
    OtherCode,
    Prose,
    Data,
    Borrowed,
}

pub fn order(request: &SearchRequest) -> Vec<u32> {
    let query = request.query.trim();
    let files = PathParts::of_all(&request.paths).into_iter().zip(&request.kinds);
    let matches = request.strengths.iter().zip(&request.counts);
    let mut keys = Vec::new();
    for (position, ((file, &kind), (&strength, count))) in (0..).zip(files.zip(matches)) {
        let defines = strength >= MatchStrength::DefinesOtherCase;
        let names_file = file.subject.eq_ignore_ascii_case(query);
        keys.push((!defines, place(&file, kind), Reverse((strength, names_file, count)), position));
    }
    keys.sort_unstable();
    keys.into_iter().map(|(.., position)| position).collect()
}

fn place(file: &PathParts, kind: FileKind) -> Place {
    match (kind, file.area) {
        (FileKind::Generated, _) | (_, Area::Borrowed) => Place::Borrowed,
        // Only the matching files are here, which is too few to judge a folder by.
        (FileKind::Code, Area::Source) if !borrowed::is_doubtful(file.folder) => Place::Source,
        (FileKind::Code, _) => Place::OtherCode,
        (FileKind::Prose, _) => Place::Prose,
        _ => Place::Data,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn definitions_lead_then_source_then_tests_then_prose() {
        let request = SearchRequest {
            query: "cart".into(),
            paths: "README.md\0tests/test_a.py\0src/a.py\0src/b.py\0".into(),
            kinds: vec![FileKind::Prose, FileKind::Code, FileKind::Code, FileKind::Code],
            strengths: [[MatchStrength::Whole; 3].as_slice(), &[MatchStrength::Defines]].concat(),
            counts: vec![9, 9, 9, 1],
        };
        assert_eq!(order(&request), [3, 2, 1, 0]);
    }
}
