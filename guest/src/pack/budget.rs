//! Which sections fit. The title, the required sections and the head of the target always do.

use std::cmp::Reverse;

use sha2::{Digest, Sha256};

use super::cost::{self, Cost};
use super::profile;
use crate::markdown;
use crate::wit::pack::{Held, RoleProfile, SectionCost, SectionName, Shortfall};

const TRUNCATION_NOTE: &str = "_Cut to fit the token budget; raise `--max-tokens` for the rest._\n";
const SHORTENED_NOTE: &str = "Shortened; the rest is in";

/// A description that must be cut anyway leaves up to one part in this many to other sections.
const SHARE_LEFT_BY_DESCRIPTION: u32 = 3;

#[derive(Clone)]
pub struct Section {
    name: SectionName,
    text: String,
    rule: Rule,
    /// Of all that it has to say, shown or not.
    digest: String,
    pub is_shown: bool,
    pub is_shortened: bool,
}

#[derive(Clone)]
enum Rule {
    Required,
    /// Shown whole or not at all.
    Optional,
    /// Its text is always shown, and as much of `Body` as fits.
    Target(Body),
}

/// The part of the target's section that may be cut.
#[derive(Clone)]
pub struct Body {
    pub notes: String,
    pub description: String,
    /// The command that prints all of it.
    pub read_command: String,
}

pub struct Layout {
    title: String,
    sections: Vec<Section>,
    /// What is not yet spent.
    pub room: Cost,
    pub is_truncated: bool,
}

impl Layout {
    /// Keeps everything if it fits, and otherwise goes by falling priority, skipping what does not.
    /// `set_aside` is kept for a last section, as far as the parts that are never dropped allow.
    pub fn fit(
        title: String,
        mut sections: Vec<Section>,
        role: RoleProfile,
        budget: Cost,
        set_aside: Cost,
    ) -> Result<Self, Shortfall> {
        let title_cost = Cost::of(&title);
        let fixed = title_cost + sections.iter().map(Section::fixed_cost).sum();
        let mut wanted: Cost = sections.iter().map(Section::further_cost).sum();
        let whole = fixed + wanted;
        let least = fixed + cost_of_cutting(&sections);
        // Saying that a pack was cut may cost more than what would be cut.
        let cutting_saves_nothing = whole.fits_in(least) && whole.fits_in(budget);
        let is_truncated =
            !whole.fits_in(budget.saturating_sub(set_aside)) && !cutting_saves_nothing;
        let reserve = if is_truncated { least } else { fixed };
        if reserve.tokens > budget.tokens {
            return Err(shortfall(&sections, title_cost.tokens, reserve.min(whole).tokens));
        }
        let spare = budget.saturating_sub(if is_truncated { reserve } else { whole });
        let set_aside = set_aside.min(spare);
        let mut room = budget.saturating_sub(reserve + set_aside);

        // The sort is stable, so a tie goes to the section that is shown first.
        let mut by_priority: Vec<&mut Section> = sections.iter_mut().collect();
        by_priority.sort_by_key(|section| Reverse(profile::priority(role, section.name)));
        for section in by_priority {
            let cost = section.further_cost();
            wanted -= cost;
            if cost.fits_in(room) {
                room -= cost;
                section.show_whole();
            } else if let Rule::Target(body) = &section.rule {
                let left_for_others = (room / SHARE_LEFT_BY_DESCRIPTION).min(wanted);
                let kept = body.within(room - left_for_others);
                room -= Cost::of(&kept);
                section.text += &(kept + &body.shortened_note());
                section.is_shortened = true;
            }
        }
        Ok(Self { title, sections, room: room + set_aside, is_truncated })
    }

    /// Adds a last section, if it fits.
    pub fn append(&mut self, mut section: Section) {
        let cost = section.further_cost();
        if cost.fits_in(self.room) {
            self.room -= cost;
            section.show_whole();
        }
        self.sections.push(section);
    }

    pub fn names(&self, test: impl Fn(&Section) -> bool) -> Vec<SectionName> {
        self.sections.iter().filter(|it| test(it)).map(|it| it.name).collect()
    }

    pub fn has_text(&self, name: SectionName) -> bool {
        self.sections.iter().any(|it| it.name == name && it.is_shown && !it.text.is_empty())
    }

    /// The digests of the sections that a later pack need not repeat.
    pub fn digests(&self) -> Vec<String> {
        let is_held = |it: &&Section| it.is_shown && !it.is_required() && !it.digest.is_empty();
        self.sections.iter().filter(is_held).map(|section| section.digest.clone()).collect()
    }

    pub fn markdown(&self) -> String {
        let mut text = self.title.clone();
        for section in &self.sections {
            if section.is_shown {
                text += &section.text;
            }
        }
        if self.is_truncated {
            text += TRUNCATION_NOTE;
        }
        format!("{}\n", text.trim_end())
    }
}

/// The cost of the notes that say a pack was cut.
fn cost_of_cutting(sections: &[Section]) -> Cost {
    let mut cost = Cost::of(TRUNCATION_NOTE);
    for section in sections {
        if let Rule::Target(body) = &section.rule {
            cost += Cost::of(&body.shortened_note());
        }
    }
    cost
}

fn shortfall(sections: &[Section], title_token_count: u32, least: u32) -> Shortfall {
    let mut required_sections = Vec::new();
    let mut target_token_count = 0;
    for section in sections {
        let tokens = section.fixed_cost().tokens;
        if section.is_required() {
            required_sections.push(SectionCost { name: section.name, tokens });
        } else {
            target_token_count += tokens;
        }
    }
    Shortfall {
        estimated_min_max_tokens: least,
        required_sections,
        title_token_count,
        target_token_count,
        truncation_note_token_count: cost_of_cutting(sections).tokens,
    }
}

impl Section {
    pub fn required(name: SectionName, heading: &str, text: &str) -> Self {
        Self { rule: Rule::Required, is_shown: true, ..Self::optional(name, heading, text) }
    }

    /// With no text it takes no room, not even for its heading.
    pub fn optional(name: SectionName, heading: &str, text: &str) -> Self {
        let digest =
            if name == SectionName::CodeContextSource { String::new() } else { digest(text) };
        let text = match text {
            "" => String::new(),
            text => format!("## {heading}\n\n{}", paragraph(text)),
        };
        Self { name, text, digest, rule: Rule::Optional, is_shown: false, is_shortened: false }
    }

    pub fn target(name: SectionName, heading: &str, head: &str, body: Body) -> Self {
        let digest = digest(&body.whole());
        Self { rule: Rule::Target(body), digest, ..Self::required(name, heading, head) }
    }

    /// Empties it, as far as its rule allows, if one of these packs held it.
    pub fn drop_if_in(&mut self, earlier: &[Held]) {
        if !earlier.iter().any(|held| held.sections.contains(&self.digest)) {
            return;
        }
        match &mut self.rule {
            Rule::Required => {}
            Rule::Optional => self.text.clear(),
            Rule::Target(body) => {
                body.notes.clear();
                body.description.clear();
            }
        }
    }

    pub fn is_required(&self) -> bool {
        matches!(self.rule, Rule::Required)
    }

    /// The cost of what is shown whatever the budget.
    fn fixed_cost(&self) -> Cost {
        if matches!(self.rule, Rule::Optional) { Cost::ZERO } else { Cost::of(&self.text) }
    }

    /// The cost of showing the rest.
    pub fn further_cost(&self) -> Cost {
        match &self.rule {
            Rule::Required => Cost::ZERO,
            Rule::Optional => Cost::of(&self.text),
            Rule::Target(body) => Cost::of(&body.whole()),
        }
    }

    fn show_whole(&mut self) {
        self.is_shown = true;
        if let Rule::Target(body) = &self.rule {
            self.text += &body.whole();
        }
    }
}

impl Body {
    fn whole(&self) -> String {
        paragraph(&self.notes) + &quoted(&self.description)
    }

    /// The notes if they are cheap, and the start of the description.
    fn within(&self, room: Cost) -> String {
        let mut notes = paragraph(&self.notes);
        if !Cost::of(&notes).fits_in(room / 2) {
            notes.clear();
        }
        let room = room - Cost::of(&notes);
        // Cleaning the text and fencing it add to its cost, by an amount known only afterwards.
        let mut allowed = room;
        loop {
            let start = quoted(cost::prefix(&self.description, allowed));
            let excess = Cost::of(&start).saturating_sub(room);
            if excess == Cost::ZERO {
                return notes + &start;
            }
            allowed -= excess.min(allowed.half_rounded_up());
        }
    }

    fn shortened_note(&self) -> String {
        paragraph(&format!("_{SHORTENED_NOTE} {}._", markdown::code(&self.read_command)))
    }
}

/// Empty for no text.
fn digest(text: &str) -> String {
    if text.is_empty() {
        return String::new();
    }
    Sha256::digest(text)[..6].iter().map(|byte| format!("{byte:02x}")).collect()
}

fn quoted(text: &str) -> String {
    if text.trim().is_empty() { String::new() } else { paragraph(&markdown::fenced(text)) }
}

fn paragraph(text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("{}\n\n", text.trim_end()) }
}
