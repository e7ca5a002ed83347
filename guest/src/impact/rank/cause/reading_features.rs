//! What reading a file adds to the inputs of the model that chooses among the files that were read.

use super::evidence::Suspect;
use super::passage_features::best_measures;
use crate::impact::rank::model::Features;

pub fn add(suspect: &Suspect, features: &mut Features) {
    features.add("imported_by_suspect", suspect.imported);
    for (name, value) in best_measures(suspect) {
        features.add_kind("best_", name, value);
    }
    let (mut matching, mut fitting, mut best_in_code) = (0.0_f32, 0.0_f32, 0.0_f32);
    let mut named = Vec::new();
    for evidence in &suspect.passages {
        matching += evidence.text.overall.powi(3);
        fitting += evidence.fit().powi(2);
        if !evidence.passage.is_comment && !evidence.passage.is_imports {
            best_in_code = best_in_code.max(evidence.text.overall);
        }
        named.extend(evidence.name.map(|(name, _)| (name, evidence.naming.strength())));
    }
    named.sort_by_key(|(name, _)| *name);
    named.dedup_by_key(|(name, _)| *name);
    features.add("passages_matching", matching.ln_1p());
    features.add("passages_fitting", fitting.ln_1p());
    features.add("best_match_in_code", best_in_code);
    features.add("definitions_named", named.iter().map(|(_, it)| it).sum::<f32>().ln_1p());
    features.add("log_passages", (suspect.passages.len() as f32).ln_1p());
}
