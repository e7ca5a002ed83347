//! Lists cut to a length that a model's context can afford, saying how much was left out.

use serde::Serialize;

use crate::output::{Page, Report};

const MOST_LISTED: usize = 50;

#[derive(Serialize)]
pub struct Shortened<R> {
    #[serde(flatten)]
    pub report: R,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub left_out: Option<usize>,
}

/// If there are too many items, keeps those with the lowest `rank` and says how many went.
pub fn shorten<T, K: Ord>(items: &mut Vec<T>, rank: impl FnMut(&T) -> K) -> Option<usize> {
    let excess = items.len().checked_sub(MOST_LISTED).filter(|excess| *excess > 0)?;
    items.sort_by_key(rank);
    items.truncate(MOST_LISTED);
    Some(excess)
}

impl<R: Report> Report for Shortened<R> {
    fn render(&self, page: &mut Page) {
        self.report.render(page);
        if let Some(count) = self.left_out {
            page.line(format_args!("{count} more were left out; narrow the list to see them."));
        }
    }
}
