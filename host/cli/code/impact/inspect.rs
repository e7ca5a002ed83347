//! Looks inside the ranked files for the guest's clues, and finds the manifests above them.

use std::collections::BTreeSet;

use pcl_code::index::Index;
use pcl_code::scan::words::Splitter;
use pcl_code::scan::{self};
use pcl_component::wit::impact::{FileKind, InspectedLead, Lead, Manifest, Sighting, Usage};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// Per clue and file. Definitions are always kept.
const MOST_SIGHTINGS: u32 = 60;
const LINE_MARGIN: usize = 150;
const MANIFESTS: [&str; 15] = [
    "Cargo.toml",
    "Makefile",
    "build.gradle",
    "build.gradle.kts",
    "go.mod",
    "gradlew",
    "manage.py",
    "mvnw",
    "package.json",
    "pom.xml",
    "pyproject.toml",
    "pytest.ini",
    "runtests.py",
    "setup.cfg",
    "tox.ini",
];

pub fn inspect(index: &Index, leads: Vec<Lead>) -> Vec<InspectedLead> {
    let inspected = leads
        .into_par_iter()
        .with_max_len(1)
        .map(|lead| InspectedLead { sightings: sightings(index, &lead), lead });
    inspected.collect()
}

fn sightings(index: &Index, lead: &Lead) -> Vec<Sighting> {
    let text =
        (!lead.clues.is_empty()).then(|| index.read(lead.file)).flatten().unwrap_or_default();
    let kind = index.entries()[lead.file as usize].text().map_or(FileKind::Data, |text| text.kind);
    let clue = |text: &[u8], is_word| {
        lead.clues.iter().position(|clue| clue.is_word == is_word && clue.text.as_bytes() == text)
    };
    let has_words = lead.clues.iter().any(|clue| clue.is_word);
    let mut splitter = Splitter::default();
    let mut clues_in = FxHashMap::<&[u8], Vec<usize>>::default();
    let mut counts = vec![0; lead.clues.len()];
    let mut sightings = Vec::new();
    let lines: Vec<_> = scan::lines(&text).collect();
    scan::text(&text, kind, |line, name, usage| {
        let found = clues_in.entry(name).or_insert_with(|| {
            let mut found = Vec::from_iter(clue(name, false));
            if has_words {
                splitter.words(name, |word| found.extend(clue(word, true)));
            }
            found
        });
        for &clue in found.iter() {
            counts[clue] += 1;
            // A compound name is a better sighting of a word than the word alone, so it has more room.
            let room =
                MOST_SIGHTINGS * if usage == Usage::Defines || found.len() > 1 { 5 } else { 1 };
            if counts[clue] <= room {
                sightings.push(Sighting {
                    clue: clue as u32,
                    line,
                    name: String::from_utf8_lossy(name).into(),
                    usage,
                    text: around(lines[line as usize - 1], name),
                });
            }
        }
    });
    sightings
}

/// The part of `line` near `name`, which is a slice of it.
fn around(line: &[u8], name: &[u8]) -> String {
    let start = line.element_offset(&name[0]).unwrap_or_default();
    let end = line.len().min(start + name.len() + LINE_MARGIN);
    String::from_utf8_lossy(&line[start.saturating_sub(LINE_MARGIN)..end]).into()
}

pub fn manifests<'a>(index: &Index, paths: impl Iterator<Item = &'a str>) -> Vec<Manifest> {
    let above = |path: &'a str| path.match_indices('/').map(|(slash, _)| &path[..=slash]);
    let folders: BTreeSet<_> = paths.flat_map(above).chain([""]).collect();
    let candidates =
        folders.iter().flat_map(|folder| MANIFESTS.map(|name| format!("{folder}{name}")));
    let found = candidates.filter_map(|path| {
        let text = index.read(index.position(path.as_bytes())?)?;
        Some(Manifest { text: String::from_utf8_lossy(&text).into(), path })
    });
    found.collect()
}
