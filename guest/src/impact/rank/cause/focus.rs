//! Says why a passage was chosen, by the plainest fact that a person can check.

use super::evidence::Evidence;
use super::text_match::FoundName;
use super::vocabulary::Vocabulary;
use crate::wit::impact::{Focus, Relation};

/// About four names in a row, or fewer rare ones.
const CLEARLY_QUOTED: f32 = 1.2;
/// Below these, a name or a link is too common to be a reason.
const CLEARLY_NAMED: f32 = 0.3;
const RARE_NAME: f32 = 0.3;
const CLEARLY_USED: f32 = 0.3;
const CLEARLY_SIMILAR: f32 = 0.25;

/// Words alone are a clear match with about two rare ones that are a fair share of the task's, or
/// with many.
const ENOUGH_RARITY: f32 = 0.6;
const ENOUGH_COVERAGE: f32 = 0.4;
const PLENTY_OF_RARITY: f32 = 2.5;

/// Whether a passage has more in common with the task than any passage might have by chance.
pub fn is_clear(evidence: &Evidence) -> bool {
    let Evidence { text, pointing, naming, .. } = evidence;
    let is_pointed_at = pointing.has_given_line > 0.0 || pointing.in_trace > 0.0;
    let has_name = naming.as_code >= CLEARLY_NAMED || rare_name(evidence).is_some();
    let is_quoted = text.quoted_code.max(text.quoted_message) >= CLEARLY_QUOTED;
    let has_words = text.shared_rarity >= PLENTY_OF_RARITY
        || (text.shared_rarity >= ENOUGH_RARITY && text.coverage >= ENOUGH_COVERAGE);
    is_pointed_at || has_name || is_quoted || (has_words && !evidence.passage.is_comment)
}

fn rare_name(evidence: &Evidence) -> Option<FoundName> {
    evidence.text.telling_name.filter(|found| found.rarity >= RARE_NAME)
}

pub fn of(evidence: &Evidence, vocabulary: &Vocabulary) -> Option<Focus> {
    let Evidence { text, pointing, links, .. } = evidence;
    let head = evidence.name.map_or(evidence.passage.lines[0], |(_, line)| line);
    let user = links.user.filter(|_| links.from_source >= CLEARLY_USED);
    let (relation, line) = if pointing.has_given_line > 0.0 {
        (Relation::AtGivenLine, evidence.passage.lines[0])
    } else if pointing.in_trace > 0.0 {
        (Relation::InTrace, head)
    } else if evidence.is_qualified || evidence.naming.strength() >= CLEARLY_NAMED {
        (Relation::Named, head)
    } else if text.quoted_code.max(text.quoted_message) >= CLEARLY_QUOTED {
        (Relation::Quoted, text.quoted_line)
    } else if let Some(FoundName { name, line, .. }) = rare_name(evidence) {
        (Relation::Uses(vocabulary.text(name).into()), line)
    } else if let Some(user) = user {
        (Relation::UsedBy(vocabulary.text(user).into()), head)
    } else if text.overall >= CLEARLY_SIMILAR {
        (Relation::Similar, head)
    } else {
        return None;
    };
    let name = evidence.name.map(|(name, _)| vocabulary.text(name).into());
    Some(Focus { name, line, relation })
}
