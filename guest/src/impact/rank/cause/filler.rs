//! The passages that a pack leaves out, however much room it has.
//!
//! The model gives every passage some chance, since fixes do turn up anywhere. A reader gains
//! nothing from code that has no tie to the task, or from a manual in a comment.

use super::evidence::{Evidence, Suspect};

/// A long comment must match the task this well, beside the best passage of its file.
const LEAST_COMMENT_MATCH: f32 = 0.35;
/// About one common word, or one use by a passage that fits.
const LEAST_FIT: f32 = 0.005;
const LEAST_USE: f32 = 0.1;
/// Within about ten lines of one that the task gives.
const LEAST_NEARNESS: f32 = 0.55;

/// For each passage, whether it is filler.
pub fn find(suspect: &Suspect) -> Vec<bool> {
    let passages = &suspect.passages;
    let is_tied = |it: &Evidence| {
        let nearness = it.pointing.near_given_line.max(it.pointing.near_frame);
        it.fit() > LEAST_FIT || it.links.from_source > LEAST_USE || nearness > LEAST_NEARNESS
    };
    let mut tied_definitions = vec![false; suspect.lines.0.definitions.len()];
    for owner in passages.iter().filter(|it| is_tied(it)).filter_map(|it| it.passage.owner) {
        tied_definitions[owner] = true;
    }
    let has_tie = passages.iter().any(is_tied);
    let best_match = passages.iter().map(|it| it.text.in_file).fold(0.0, f32::max);

    let is_filler = |evidence: &Evidence| {
        let passage = &evidence.passage;
        if passage.is_comment {
            return evidence.text.in_file <= LEAST_COMMENT_MATCH * best_match;
        }
        if passage.lines.iter().all(|&line| suspect.lines.names(line).is_empty()) {
            return true;
        }
        let is_in_tied_definition = passage.owner.is_some_and(|owner| tied_definitions[owner]);
        // Where only its path speaks for a file, the model's guess is all that there is.
        let is_guess = !has_tie && suspect.trust == 1.0;
        let is_needed_import = passage.is_imports && has_tie;
        !(is_tied(evidence) || is_in_tied_definition || is_needed_import || is_guess)
    };
    passages.iter().map(is_filler).collect()
}
