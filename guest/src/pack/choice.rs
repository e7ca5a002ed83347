//! Chooses among the files' excerpts, the best value per token first.

use super::cost::Cost;
use super::excerpts::{Excerpt, Worth};
use super::listing::Listing;

/// Each line of a listing starts with a number or a gap, so none can close this.
pub const FENCE: &str = "```";

/// Added to each cost in judging value, so that scattered lines and tiny functions do not always win.
const COST_OF_LINE: f64 = 40.0;
const COST_OF_PASSAGE: f64 = 100.0;
/// Puts weights beside chances: the definition around the best range of the best file, at 200
/// tokens, is taken as soon as a passage with a chance of one in four.
const CHANCE_PER_WEIGHT: f64 = 0.013;
/// Making a definition whole adds this share of the chance of its lines that are already taken.
const COMPLETION_BONUS: f64 = 0.15;
/// The closest test may take one part in this many of the room, whatever its chance.
const PARTS_FOR_TEST: u32 = 10;

/// A file that may be quoted.
pub struct Quote<'a> {
    pub listing: Listing<'a>,
    /// The heading and the opening fence.
    opening: String,
    offers: Vec<Excerpt>,
    /// For each line, the chance that it has to change.
    chances: Vec<f64>,
    /// The further cost and the value of each offer.
    prices: Vec<(Cost, f64)>,
    pub is_test: bool,
    /// Whether any offer has been taken, which pays for the heading.
    pub is_open: bool,
}

/// Takes offers greedily, until none fits or has `least_density` of a chance for each token.
pub fn choose(quotes: &mut [&mut Quote], mut room: Cost, least_density: f64) {
    if let Some(test) = quotes.iter_mut().find(|quote| quote.is_test) {
        room -= test.take_example(room / PARTS_FOR_TEST);
    }
    loop {
        let mut best: Option<(f64, usize, usize, Cost)> = None;
        for (file, quote) in quotes.iter().enumerate() {
            let frame = quote.frame_cost();
            for (offer, &(cost, value)) in quote.prices.iter().enumerate() {
                let total = cost + frame;
                let tokens = f64::from(total.tokens);
                let density = match quote.offers[offer].worth {
                    // Twice the lines tell more, but not twice as much.
                    Worth::Weight(_) => CHANCE_PER_WEIGHT * value / (tokens + COST_OF_LINE).sqrt(),
                    _ => value / (tokens + COST_OF_PASSAGE),
                };
                let is_possible = value > 0.0 && total.fits_in(room);
                if is_possible && density > best.map_or(least_density, |(most, ..)| most) {
                    best = Some((density, file, offer, total));
                }
            }
        }
        let Some((_, file, offer, cost)) = best else { return };
        quotes[file].take(offer);
        room -= cost;
    }
}

impl<'a> Quote<'a> {
    pub fn new(
        listing: Listing<'a>,
        opening: String,
        offers: Vec<Excerpt>,
        chances: Vec<f64>,
        is_test: bool,
    ) -> Self {
        let prices = Vec::new();
        let mut quote = Self { listing, opening, offers, chances, prices, is_test, is_open: false };
        quote.reprice();
        quote
    }

    pub fn framed(&self, listing: &str) -> String {
        format!("{}{listing}{FENCE}\n\n", self.opening)
    }

    /// Takes the likeliest passage, or its first line if `room` is too small, and returns the cost.
    fn take_example(&mut self, room: Cost) -> Cost {
        let is_passage = |offer: &Excerpt| matches!(offer.worth, Worth::Chance);
        let Some(passage) = self.offers.iter().position(is_passage) else { return Cost::ZERO };
        let opening = self.offers[passage].opening(&self.listing.text);
        self.offers.push(opening);
        self.reprice();
        for offer in [passage, self.offers.len() - 1] {
            let cost = self.prices[offer].0 + self.frame_cost();
            if cost.fits_in(room) {
                self.take(offer);
                return cost;
            }
        }
        Cost::ZERO
    }

    fn frame_cost(&self) -> Cost {
        if self.is_open { Cost::ZERO } else { Cost::of(&self.framed("")) }
    }

    fn take(&mut self, offer: usize) {
        self.is_open = true;
        self.listing.take(&self.offers[offer]);
        self.reprice();
    }

    fn reprice(&mut self) {
        self.prices = self.offers.iter().map(|offer| self.price(offer)).collect();
    }

    fn price(&self, offer: &Excerpt) -> (Cost, f64) {
        let cost = self.listing.further_cost(offer);
        let (mut new, mut taken) = (0.0, 0.0);
        for number in offer.spans.iter().flat_map(|span| span.start..=span.end) {
            let total = if self.listing.is_taken(number) { &mut taken } else { &mut new };
            *total += self.chances[number as usize - 1];
        }
        let value = match offer.worth {
            _ if cost == Cost::ZERO => 0.0,
            Worth::Weight(weight) => weight,
            Worth::Secondary if !self.is_open => 0.0,
            Worth::Chance | Worth::Secondary => new,
            Worth::Completing => new + COMPLETION_BONUS * taken,
        };
        (cost, value)
    }
}
