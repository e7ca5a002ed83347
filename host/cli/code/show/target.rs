//! What `code show` was asked for, and the files and lines that answer to it.

use std::path::Path;

use pcl_base::error::{Error, Result};
use pcl_code::index::{Index, Term, mark};
use pcl_component::wit::impact::MatchStrength;

use crate::code::lookup;
use crate::code::search::{Holding, best_first};
use crate::command::Invocation;

pub enum Target<'a> {
    File(u32),
    Lines {
        file: u32,
        start: u32,
        end: Option<u32>,
    },
    /// `files` define the name, best first. The qualifier is its class or module.
    Name {
        files: Vec<u32>,
        name: &'a str,
        qualifier: Option<&'a str>,
    },
}

impl<'a> Target<'a> {
    pub fn parse(text: &'a str, index: &Index, invocation: &Invocation) -> Result<Self> {
        let text = text.trim();
        let located = |path: &str| lookup::from_folder(&invocation.folder, Path::new(path));
        let is_path = |path: &str| !lookup::ending_with(index, &located(path)).is_empty();
        if is_path(text) {
            return Ok(Self::File(lookup::file(index, &located(text))?));
        }
        // From the left, so that a compiler's `path:line:column` and pytest's `path::name` both work.
        let cuts = text.match_indices([':', '#']).map(|(at, _)| (&text[..at], &text[at + 1..]));
        if let Some((path, rest)) = cuts.into_iter().find(|(path, _)| is_path(path)) {
            let file = lookup::file(index, &located(path))?;
            if let Some((start, end)) = line_numbers(rest) {
                return Ok(Self::Lines { file, start, end });
            }
            let (name, qualifier) = qualified_name(rest);
            return Ok(Self::Name { files: vec![file], name, qualifier });
        }
        if text.contains(['/', '\\']) {
            let path = text.split_once(':').map_or(text, |(path, _)| path);
            return lookup::file(index, Path::new(path)).map(Self::File);
        }
        let (name, qualifier) = qualified_name(text);
        Ok(Self::Name { files: definers(name, index, invocation)?, name, qualifier })
    }
}

/// `12`, `12:5`, `12-20` or `L12-L20`.
fn line_numbers(text: &str) -> Option<(u32, Option<u32>)> {
    let number = |text: &str| text.trim_start_matches('L').parse().ok();
    let text = text.split(':').next()?;
    match text.split_once('-') {
        Some((start, end)) => Some((number(start)?, Some(number(end)?))),
        None => Some((number(text)?, None)),
    }
}

/// The last two steps of `shop.Cart.total()` or `cart::total`, the last first.
fn qualified_name(text: &str) -> (&str, Option<&str>) {
    let mut steps = text.trim_end_matches("()").rsplit(['.', ':', '#']).filter(|it| !it.is_empty());
    (steps.next().unwrap_or_default(), steps.next())
}

/// The files that may define `name`: those that the index says do, or else all that have it.
fn definers(name: &str, index: &Index, invocation: &Invocation) -> Result<Vec<u32>> {
    let mut postings = index.postings(Term::of(name.as_bytes()));
    let has_definer = postings.iter().any(|(_, posting)| posting.has(mark::DEFINED));
    postings.retain(|(_, it)| it.has(if has_definer { mark::DEFINED } else { mark::NAME }));
    let found = postings.into_iter().map(|(file, posting)| {
        (file, Holding { strength: MatchStrength::Defines, count: posting.count().into() })
    });
    best_first(&invocation.guest, index, name, found)
}

pub fn not_found(text: &str, name: &str) -> Error {
    let word = shlex::try_quote(name).unwrap_or_default();
    Error::usage("definition_not_found", format!("no definition or file answers to {text}"))
        .hint(format!("run `pcl code search {word}` to see where it is used"))
        .detail("target", text)
}
