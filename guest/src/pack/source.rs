//! Spends what is left of the budget on code, taking the best value per token first.

use super::budget::{Layout, Section};
use super::cost::Cost;
use super::excerpts::{Excerpt, File};
use super::listing::Listing;
use super::markdown::{code, inline};
use super::tokens;
use super::topic::Topic;
use crate::receipts::{self, Freshness, LISTED_CANDIDATES, Selection};
use crate::secrets;
use crate::wit::pack::{LeftOut, LeftOutReason, QuotedFile, SourceFacts, SourceReport};
use crate::wit::receipts::{Candidate, LineRange};

const SECTION: &str = "code_context_source";
const HEADING: &str = "Source";
const LEGEND: &str = "Numbered excerpts; `…` marks skipped code. Open a file for the rest.";

/// A changed file's weight, where the best ranked file's is 1.
const CHANGED_WEIGHT: f64 = 4.0;
/// A few tests show the way; more of them should not crowd out the code they test.
const TEST_WEIGHT: f64 = 0.6;
/// An excerpt worth less than this is a distraction, however much room is left.
const LEAST_WORTH: f64 = 0.08;
/// Added to each cost in judging value, so that scattered single lines do not always win.
const COST_OF_ATTENTION: u32 = 40;
/// Each line of a listing starts with a number or a gap, so none can close this.
const FENCE: &str = "```";
/// How much text is compared with the task's words, best file first.
const TOPIC_BYTES: usize = 500_000;
/// Changed ranges named in a file's heading.
const RANGES_NAMED: usize = 8;

/// A file that may be quoted.
struct Quote<'a> {
    listing: Listing<'a>,
    /// The heading and the opening fence.
    opening: String,

    offers: Vec<Excerpt>,
    /// The further cost of each offer.
    costs: Vec<Cost>,
    is_test: bool,
    is_open: bool,
}

/// Adds the source section to `layout`. `wording` is the target's own text.
pub fn quote(
    selection: &Selection,
    facts: &SourceFacts,
    wording: &str,
    layout: &mut Layout,
) -> SourceReport {
    let mut report =
        SourceReport { quoted: Vec::new(), left_out: Vec::new(), estimated_token_count: 0 };
    let Some(chosen) = selection.intact() else { return report };
    let candidates = &chosen.receipt.included_candidate_context;
    let freshness = receipts::freshness(chosen.stored, chosen.receipt);
    let topic = Topic::of(wording);
    let known = secrets::KnownSecrets::default();
    let mut unread = TOPIC_BYTES;

    let ranked = candidates.iter().filter(|candidate| !is_changed(candidate));
    let best =
        ranked.filter_map(|candidate| candidate.confidence).fold(f64::MIN_POSITIVE, f64::max);
    let prepare = |(place, candidate): (usize, &Candidate)| {
        let source = facts.files.iter().find(|file| file.path == candidate.path);
        let source = match (source, freshness[place]) {
            _ if chosen.bound_to_other.is_some() => Err(LeftOutReason::BoundToOtherTarget),
            _ if facts.sensitive.contains(&candidate.path) => Err(LeftOutReason::Sensitive),
            (_, Freshness::Changed(_)) => Err(LeftOutReason::ChangedSinceReceipt),
            (Some(source), Freshness::Same) if !source.text.trim().is_empty() => Ok(source),
            _ => Err(LeftOutReason::NotRead),
        }?;
        let listing = Listing::new(&source.path, &source.text, &known);
        let file = File { text: &listing.text, definitions: &source.definitions };
        let left = unread.checked_sub(source.text.len());
        unread = left.unwrap_or(unread);
        let mut offers = file.excerpts(candidate, is_changed(candidate), left.map(|_| &topic));
        offers.iter_mut().for_each(|offer| offer.worth *= weight(candidate, best));
        offers.retain(|offer| offer.worth >= LEAST_WORTH);
        Ok(Quote {
            opening: format!(
                "### {}\n\n{FENCE}{}\n",
                heading(candidate, place),
                language(candidate)
            ),
            costs: offers.iter().map(|offer| listing.further_cost(offer)).collect(),
            is_test: candidate.is_test == Some(true),
            is_open: false,
            offers,
            listing,
        })
    };
    let mut quotes: Vec<Result<Quote, LeftOutReason>> =
        candidates.iter().enumerate().map(prepare).collect();

    let empty = Section::optional(SECTION, HEADING, LEGEND);
    let mut usable: Vec<&mut Quote> = quotes.iter_mut().flatten().collect();
    choose(&mut usable, layout.room.saturating_sub(empty.further_cost()));
    usable.sort_by_key(|quote| quote.is_test);
    let listings: String = usable
        .iter()
        .filter(|quote| quote.is_open)
        .map(|quote| quote.framed(&quote.listing.print()))
        .collect();
    if !listings.is_empty() {
        report.estimated_token_count = tokens::estimate(&listings);
        layout.append(Section::optional(SECTION, HEADING, &format!("{LEGEND}\n\n{listings}")));
    }
    for (candidate, quote) in candidates.iter().zip(&quotes) {
        account_for(candidate, quote, &mut report);
    }
    report
}

/// Takes offers greedily. Value grows with the square root of size: twice the lines tell more,
/// but not twice as much.
fn choose(quotes: &mut [&mut Quote], mut room: Cost) {
    loop {
        let mut best: Option<(f64, usize, usize, Cost)> = None;
        for (file, quote) in quotes.iter().enumerate() {
            let frame = quote.frame_cost();
            for (offer, &cost) in quote.costs.iter().enumerate() {
                let total = cost + frame;
                let density =
                    quote.offers[offer].worth / f64::from(total.tokens + COST_OF_ATTENTION).sqrt();
                let is_possible = cost != Cost::ZERO && total.fits_in(room);
                if is_possible && best.is_none_or(|(most, ..)| density > most) {
                    best = Some((density, file, offer, total));
                }
            }
        }
        let Some((_, file, offer, cost)) = best else { return };
        quotes[file].take(offer);
        room -= cost;
    }
}

impl Quote<'_> {
    fn frame_cost(&self) -> Cost {
        if self.is_open { Cost::ZERO } else { Cost::of(&self.framed("")) }
    }

    fn take(&mut self, offer: usize) {
        self.is_open = true;
        self.listing.take(&self.offers[offer]);
        self.costs = self.offers.iter().map(|offer| self.listing.further_cost(offer)).collect();
    }

    fn framed(&self, listing: &str) -> String {
        format!("{}{listing}{FENCE}\n\n", self.opening)
    }
}

fn account_for(
    candidate: &Candidate,
    quote: &Result<Quote, LeftOutReason>,
    report: &mut SourceReport,
) {
    let path = candidate.path.clone();
    let mut lines = candidate.ranges.clone().unwrap_or_default();
    if let Ok(Quote { listing, is_open: true, .. }) = quote {
        let taken = listing.taken();
        let withheld =
            taken.iter().flat_map(|run| run.start..=run.end).filter(|&it| listing.is_withheld(it));
        let withheld_line_count = withheld.count() as u32;
        report.quoted.push(QuotedFile { path: path.clone(), lines: taken, withheld_line_count });
        lines.retain(|range| !listing.shows(*range));
        if lines.is_empty() {
            return;
        }
    }
    let reason = quote.as_ref().err().copied().unwrap_or(LeftOutReason::OverBudget);
    report.left_out.push(LeftOut { path, reason, lines });
}

fn is_changed(candidate: &Candidate) -> bool {
    candidate.role != "likely_impacted"
}

/// The square root keeps a confident ranking from giving the whole budget to its first file.
fn weight(candidate: &Candidate, best_confidence: f64) -> f64 {
    let share = candidate.confidence.map_or(1.0, |confidence| confidence / best_confidence);
    let weight = if is_changed(candidate) { CHANGED_WEIGHT } else { share.sqrt() };
    if candidate.is_test == Some(true) { weight * TEST_WEIGHT } else { weight }
}

/// The path, with whatever the list of files above does not already say.
fn heading(candidate: &Candidate, place: usize) -> String {
    let path = code(&candidate.path);
    let ranges = candidate.ranges.as_deref().unwrap_or_default();
    if is_changed(candidate) && !ranges.is_empty() {
        let spell = |range: &LineRange| match range.end > range.start {
            true => format!("{}-{}", range.start, range.end),
            false => range.start.to_string(),
        };
        let mut named: Vec<String> = ranges.iter().take(RANGES_NAMED).map(spell).collect();
        named.extend((ranges.len() > RANGES_NAMED).then(|| "…".into()));
        format!("{path}, changed at {}", named.join(", "))
    } else if place >= LISTED_CANDIDATES {
        format!("{path}: {}", inline(&secrets::mask(&candidate.reason)))
    } else {
        path
    }
}

fn language(candidate: &Candidate) -> &str {
    let is_name = |name: &&str| *name != "text" && name.chars().all(|c| c.is_ascii_alphanumeric());
    candidate.language.as_deref().filter(is_name).unwrap_or_default()
}
