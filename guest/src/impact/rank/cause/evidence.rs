//! Everything that ties a report to the files that were read, passage by passage.

use super::links::{self, Links};
use super::naming::{self, Naming, Pointing};
use super::passages::{self, Lines, Passage};
use super::query::Weights;
use super::text_match::{self, Matcher, TextMatch};
use super::vocabulary::Vocabulary;
use crate::impact::rank::corpus::Corpus;
use crate::impact::rank::indicator;
use crate::impact::report::{Reference, Report};
use crate::wit::impact::TokenizedFile;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Source,
    /// It has uncommitted changes.
    Changed,
    Test,
}

/// A file that was read.
pub struct Suspect<'a> {
    pub lines: Lines<'a>,
    pub module: &'a str,
    pub role: Role,
    /// How far what fits the report in it counts for other files, from 0 to 1.
    pub trust: f32,
    /// The trust in the best other file that imports it.
    pub imported: f32,
    pub references: Vec<&'a Reference>,
    /// In order of their lines.
    pub passages: Vec<Evidence>,
}

pub struct Evidence {
    pub passage: Passage,
    /// The name that it goes by, and the line that defines that.
    pub name: Option<(u32, u32)>,
    pub text: TextMatch,
    pub naming: Naming,
    pub container_naming: Naming,
    /// Whether the report has its name after that of its class or module.
    pub is_qualified: bool,
    pub pointing: Pointing,
    pub links: Links,
    pub container_links: Links,
}

/// A file to read, and what is known of it beforehand.
pub struct Unread<'a> {
    pub file: &'a TokenizedFile,
    pub role: Role,
    pub trust: f32,
}

/// The tests come last in `files`.
pub fn gather<'a>(
    files: &[Unread<'a>],
    corpus: &Corpus<'a>,
    report: &'a Report,
    weights: &Weights,
    vocabulary: &Vocabulary,
) -> Vec<Suspect<'a>> {
    let cuts: Vec<Vec<Passage>> = files.iter().map(|it| passages::cut(it.file)).collect();
    let mut matcher = Matcher::new(report, weights, vocabulary);
    let mut matches = Vec::new();
    for (unread, passages) in files.iter().zip(&cuts) {
        let measure = |passage| matcher.measure(Lines(unread.file), passage);
        matches.push(passages.iter().map(measure).collect::<Vec<_>>());
    }
    text_match::score_words(&mut matches, weights);
    text_match::scale(&mut matches, files.iter().filter(|it| it.role != Role::Test).count());

    let mut suspects = Vec::new();
    for ((unread, passages), matches) in files.iter().zip(cuts).zip(matches) {
        let file = unread.file.file;
        let mut suspect = Suspect {
            lines: Lines(unread.file),
            module: corpus.paths[file as usize].module,
            role: unread.role,
            trust: unread.trust,
            imported: 0.0,
            references: report.references.iter().filter(|it| it.file == file).collect(),
            passages: Vec::with_capacity(passages.len()),
        };
        let module = corpus.name_id(suspect.module);
        for (passage, text) in passages.into_iter().zip(matches) {
            let name = naming::passage_name(suspect.lines, &passage, weights);
            let id = name.map(|(id, _)| id);
            let container = passage.container.and_then(|it| suspect.lines.name_of(it));
            let qualified = container.or(module).zip(id);
            suspect.passages.push(Evidence {
                naming: Naming::of(id, weights, vocabulary),
                container_naming: Naming::of(container, weights, vocabulary),
                is_qualified: qualified.is_some_and(|pair| weights.members.contains(&pair)),
                pointing: Pointing::at(
                    &passage,
                    id.map(|id| vocabulary.text(id)),
                    &suspect.references,
                ),
                links: Links::default(),
                container_links: Links::default(),
                passage,
                name,
                text,
            });
        }
        suspects.push(suspect);
    }
    links::follow(&mut suspects, vocabulary);
    suspects
}

pub const MEASURE_COUNT: usize = 42;

impl Evidence {
    /// How plainly the passage is what the report is about, from 0 to 1. No model is needed for it.
    pub fn fit(&self) -> f32 {
        let named = self.naming.strength() * (0.6 + 0.4 * self.text.overall);
        let pointed = self.pointing.deep_in_trace.max(self.pointing.has_given_line);
        (0.8 * self.text.overall.powi(2)).max(named).max(pointed)
    }

    /// What both models see of a passage.
    pub fn measures(&self) -> [(&'static str, f32); MEASURE_COUNT] {
        let Self { text, naming, container_naming: container, pointing, links, .. } = self;
        [
            ("title_bm25", text.title),
            ("prose_bm25", text.prose),
            ("code_bm25", text.code),
            ("error_bm25", text.error),
            ("overall_bm25", text.overall),
            ("in_file_bm25", text.in_file),
            ("title_coverage", text.title_coverage),
            ("spelled_names", text.spelled),
            ("title_names", text.title_names.ln_1p()),
            ("written_names", text.written_names.ln_1p()),
            ("pasted_names", text.pasted_names.ln_1p()),
            ("rarest_name", text.rarest_rarity),
            ("quoted_prose", text.quoted_prose.ln_1p()),
            ("quoted_code", text.quoted_code.ln_1p()),
            ("quoted_message", text.quoted_message.ln_1p()),
            ("name_in_title", naming.in_title),
            ("name_as_code", naming.as_code),
            ("name_in_prose", naming.in_prose),
            ("name_in_pasted_text", naming.in_pasted_text),
            ("name_count", naming.log_count),
            ("name_title_words", naming.title_words),
            ("name_share_in_title", naming.share_in_title),
            ("name_report_words", naming.report_words),
            ("name_is_qualified", indicator(self.is_qualified)),
            ("container_in_title", container.in_title),
            ("container_named", container.strength()),
            ("container_title_words", container.title_words),
            ("container_report_words", container.report_words),
            ("named_and_matching", naming.strength() * text.overall),
            ("container_named_and_matching", container.strength() * text.overall),
            ("in_trace", pointing.in_trace),
            ("deep_in_trace", pointing.deep_in_trace),
            ("near_frame", pointing.near_frame),
            ("near_given_line", pointing.near_given_line),
            ("has_given_line", pointing.has_given_line),
            ("used_from_source", links.from_source),
            ("used_from_other_file", links.from_other_file),
            ("used_from_test", links.from_test),
            ("used_in_total", links.total),
            ("container_used", self.container_links.total),
            ("used_and_matching", links.total * text.overall),
            ("fit", self.fit()),
        ]
    }
}
