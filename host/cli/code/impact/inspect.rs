//! Looks inside the ranked files for the guest's clues.

use pcl_code::index::Index;
use pcl_code::scan;
use pcl_code::scan::words::Splitter;
use pcl_component::wit::impact::{FileKind, Focus, InspectedLead, Lead, Relation, Sighting, Usage};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// Per clue and file. Definitions are always kept.
const MOST_SIGHTINGS: u32 = 60;

/// `texts` are those of the files that have been read already.
pub fn inspect(index: &Index, leads: Vec<Lead>, texts: &[(u32, String)]) -> Vec<InspectedLead> {
    let inspect_one = |lead: Lead| {
        if !matches!(lead.focus, Some(Focus { relation: Relation::Uses(_), .. })) {
            return inspect_file(index, lead);
        }
        // The guest checks the line for a secret before it quotes a name from it.
        let text = texts.iter().find(|(file, _)| *file == lead.file).map(|(_, text)| text.clone());
        InspectedLead { lead, sightings: Vec::new(), text }
    };
    leads.into_par_iter().with_max_len(1).map(inspect_one).collect()
}

fn inspect_file(index: &Index, lead: Lead) -> InspectedLead {
    let bytes = if lead.clues.is_empty() { None } else { index.read(lead.file) };
    let bytes = bytes.unwrap_or_default();
    let sightings = sightings(index, &lead, &bytes);
    let text = (!sightings.is_empty()).then(|| String::from_utf8_lossy(&bytes).into());
    InspectedLead { lead, sightings, text }
}

fn sightings(index: &Index, lead: &Lead, text: &[u8]) -> Vec<Sighting> {
    let kind = index.text(lead.path.as_bytes()).map_or(FileKind::Data, |text| text.kind);
    let clue = |text: &[u8], is_word| {
        lead.clues.iter().position(|clue| clue.is_word == is_word && clue.text.as_bytes() == text)
    };
    let has_words = lead.clues.iter().any(|clue| clue.is_word);
    let mut splitter = Splitter::default();
    let mut clues_in = FxHashMap::<&[u8], Vec<usize>>::default();
    let mut counts = vec![0; lead.clues.len()];
    let mut sightings = Vec::new();
    scan::text(text, kind, |line, name, usage| {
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
                });
            }
        }
    });
    sightings
}
