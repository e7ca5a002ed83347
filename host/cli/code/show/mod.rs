//! `pcl code show`: a definition's body, some lines of a file, or its outline.

use clap::Args;
use pcl_base::error::{Error, Result};
use pcl_base::terminal::shortened;
use pcl_code::index::Index;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use crate::command::{Invocation, Run};
use crate::output::{Page, Report};

mod file;
mod target;

use file::{Cut, File};
use target::Target;

/// Further definitions of a name are only listed, and past the second bound only counted.
const MOST_PRINTED: usize = 3;
const MOST_LISTED: usize = 30;
const MOST_FILES_READ: usize = 300;
/// Less than an agent's shell shows of a command's output.
const MOST_BYTES: usize = 27_000;
const LONGEST_LINE: usize = 500;

#[derive(Args)]
#[command(
    after_help = "Examples:\n  pcl code show Invoice.total\n  pcl code show src/tax.py\n  pcl code show tax.py:120\n  pcl code show tax.py:100-160"
)]
pub struct Show {
    /// NAME or CLASS.NAME for a definition; PATH for an outline; PATH:LINE, PATH:FIRST-LAST or PATH:NAME
    pub target: String,
}

#[derive(Serialize, JsonSchema)]
pub struct ShowReport {
    pub show: Shown,
}

#[derive(Serialize, JsonSchema)]
pub struct Shown {
    pub contract_version: &'static str,
    pub target: String,
    /// Best first.
    pub parts: Vec<Part>,
    /// Further definitions of the name, as `path:line`.
    pub others: Vec<String>,
    /// How many more files may define it.
    pub unlisted_count: usize,
}

#[derive(Serialize, JsonSchema)]
pub struct Part {
    pub path: String,
    pub line: u32,
    /// Whether `lines` holds only the first line of each definition.
    pub is_outline: bool,
    pub lines: Vec<Line>,
    /// The lines that did not fit, as `path:first-last`.
    pub rest: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Line {
    pub number: u32,
    /// With any secret masked.
    pub text: String,
}

impl Run for Show {
    type Report = ShowReport;

    fn run(self, invocation: &Invocation) -> Result<ShowReport> {
        let index = super::index::refreshed(invocation)?;
        let (mut found, unread_count) = self.find(&index, invocation)?;

        let mut others = Vec::new();
        let mut room = MOST_PRINTED;
        for (file, cuts) in &mut found {
            let further = cuts.split_off(cuts.len().min(room));
            others.extend(further.iter().map(|cut| format!("{}:{}", file.path, cut.line)));
            room -= cuts.len();
        }
        found.retain(|(_, cuts)| !cuts.is_empty());
        let texts = found.iter_mut().map(|(file, _)| (file.path.as_str(), &mut file.text));
        invocation.guest.mask_files(texts.collect())?;

        let mut parts = Vec::new();
        let mut bytes_left = MOST_BYTES;
        for (file, cuts) in &found {
            parts.extend(cuts.iter().map(|cut| Part::of(file, cut, &mut bytes_left)));
        }
        let unlisted_count = unread_count + others.len().saturating_sub(MOST_LISTED);
        others.truncate(MOST_LISTED);
        let (contract_version, target) = ("code-show/v1", self.target);
        Ok(ShowReport { show: Shown { contract_version, target, parts, others, unlisted_count } })
    }
}

/// Each file with its parts, and how many more files went unread.
type Found = (Vec<(File, Vec<Cut>)>, usize);

impl Show {
    fn find(&self, index: &Index, invocation: &Invocation) -> Result<Found> {
        let read = |file| {
            File::read(index, file).ok_or_else(|| target::not_found(&self.target, &self.target))
        };
        let (file, cut) = match Target::parse(&self.target, index, invocation)? {
            Target::File(file) => {
                let file = read(file)?;
                let cut = file.outline();
                (file, cut)
            }
            Target::Lines { file, start, end } => {
                let file = read(file)?;
                let cut = lines_of(&file, start, end)?;
                (file, cut)
            }
            Target::Name { files, name, qualifier } => {
                let most = if qualifier.is_some() { MOST_FILES_READ } else { MOST_LISTED };
                let definitions_in = |&position: &u32| {
                    let file = File::read(index, position)?;
                    let cuts = file.definitions_of(name, qualifier);
                    (!cuts.is_empty()).then_some((file, cuts))
                };
                let found: Vec<_> =
                    files.par_iter().take(most).filter_map(definitions_in).collect();
                if found.is_empty() || name.is_empty() {
                    return Err(target::not_found(&self.target, name));
                }
                return Ok((found, files.len().saturating_sub(most)));
            }
        };
        Ok((vec![(file, vec![cut])], 0))
    }
}

fn lines_of(file: &File, start: u32, end: Option<u32>) -> Result<Cut> {
    let length = file.length();
    if !(1..=length).contains(&start) || end.is_some_and(|end| end < start) {
        return Err(Error::invalid_input(format!("{} has lines 1 to {length}", file.path))
            .hint("give a line in the file, or a range from its first line to its last")
            .detail("line_count", length));
    }
    let Some(end) = end else { return Ok(file.around(start)) };
    Ok(Cut { line: start, numbers: (start..=end.min(length)).collect(), is_outline: false })
}

impl Part {
    fn of(file: &File, cut: &Cut, bytes_left: &mut usize) -> Self {
        const BYTES_OF_NUMBER: usize = 7;
        let texts: Vec<&str> = file.text.lines().collect();
        let (mut lines, mut rest) = (Vec::new(), None);
        for &number in &cut.numbers {
            let whole = texts.get(number as usize - 1).map_or("", |text| text.trim_end());
            let text = shortened(whole, LONGEST_LINE);
            let Some(left) = bytes_left.checked_sub(text.len() + BYTES_OF_NUMBER) else {
                let last = cut.numbers.last().unwrap_or(&number);
                rest = Some(format!("{}:{number}-{last}", file.path));
                break;
            };
            *bytes_left = left;
            lines.push(Line { number, text });
        }
        Self { path: file.path.clone(), line: cut.line, is_outline: cut.is_outline, lines, rest }
    }
}

impl Report for ShowReport {
    fn render(&self, page: &mut Page) {
        let Shown { parts, others, unlisted_count, .. } = &self.show;
        for part in parts {
            let kind = if part.is_outline { ", in outline" } else { "" };
            page.heading(format!("{}:{}{kind}", part.path, part.line));
            let mut listing = String::new();
            for (place, Line { number, text }) in part.lines.iter().enumerate() {
                let skips = part.lines.get(place + 1).is_some_and(|next| next.number > number + 1);
                let mark = if skips && !part.is_outline { " …" } else { "" };
                listing += format!("{number}\t{text}{mark}").trim_end();
                listing.push('\n');
            }
            page.block(&listing);
            if let Some(rest) = &part.rest {
                page.line(format!("Cut short; the rest is at {rest}"));
            }
        }
        if !others.is_empty() {
            page.heading("Also defined at");
        }
        for place in others {
            page.line(place);
        }
        if *unlisted_count > 0 {
            page.line(format!(
                "About {unlisted_count} more; narrow it with CLASS.NAME or PATH:NAME."
            ));
        }
    }
}
