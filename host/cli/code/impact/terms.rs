//! The names and words of a change or a task, and where else they occur.

use bstr::{BString, ByteSlice};
use pcl_code::diff::FileChange;
use pcl_code::diff::patch::Lines;
use pcl_code::history::Traced;
use pcl_code::index::{Index, Term, mark};
use pcl_code::language::Language;
use pcl_code::scan::{self, is_distinctive, words};
use pcl_component::wit::impact::{self as wit, FileKind, Usage};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::TaskText;

/// Per list of names. More only slows the ranking, as a name's weight falls with its company.
const MOST_NAMES: usize = 1500;
const MOST_NAMES_ON_A_LINE: usize = 100;

/// Numbers each distinct name and word in order of appearance.
#[derive(Default)]
pub struct Terms {
    names: Numbering,
    words: Numbering,
    /// For each name, its words; `None` while it has only been seen around a change.
    name_words: Vec<Option<Vec<u32>>>,
    splitter: words::Splitter,
}

#[derive(Default)]
struct Numbering {
    ids: FxHashMap<BString, u32>,
    texts: Vec<BString>,
}

impl Numbering {
    fn id(&mut self, text: &[u8]) -> u32 {
        if let Some(&id) = self.ids.get(text.as_bstr()) {
            return id;
        }
        let id = self.texts.len() as u32;
        self.ids.insert(text.into(), id);
        self.texts.push(text.into());
        id
    }
}

impl Terms {
    fn name(&mut self, text: &[u8]) -> u32 {
        let id = self.names.id(text);
        self.name_words.resize(self.names.texts.len(), None);
        id
    }

    /// A name whose words are searched for too.
    fn query_name(&mut self, text: &[u8]) -> u32 {
        let id = self.name(text);
        if self.name_words[id as usize].is_none() {
            let mut ids = Vec::new();
            self.splitter.words(text, |word| ids.push(self.words.id(word)));
            self.name_words[id as usize] = Some(ids);
        }
        id
    }

    fn query_names(&mut self, text: &[u8]) -> Vec<u32> {
        scan::names(text)
            .filter(|name| is_distinctive(name))
            .take(MOST_NAMES)
            .map(|name| self.query_name(name))
            .collect()
    }

    pub fn change(&mut self, change: &FileChange, file: u32, index: &Index) -> wit::Change {
        let kind = Language::of(&change.path).kind;
        let (mut mentions, mut defines, mut imports) = (Vec::new(), Vec::new(), Vec::new());
        let text = index.read(file).unwrap_or_default();
        scan::text(&text, kind, |_, name, usage| match usage {
            Usage::Defines => defines.push(name),
            Usage::Imports => imports.push(name),
            _ => mentions.push(name),
        });
        let (enclosing, outer) = definitions_around(&text, kind, &change.ranges);
        let mut path_names = self.query_names(without_extension(&change.path));
        if let Some(old_path) = &change.old_path {
            path_names.extend(self.query_names(without_extension(old_path)));
        }
        wit::Change {
            path_names,
            file,
            old_path: change.old_path.as_ref().map(ToString::to_string),
            deleted: change.status == 'D',
            added: self.changed_lines(&change.added, kind),
            removed: self.changed_lines(&change.removed, kind),
            enclosing: enclosing.iter().map(|name| self.query_name(name)).collect(),
            outer: self.distinct(outer),
            context: self.distinct(change.context.iter().flat_map(scan::names)),
            mentions: self.distinct(imports.iter().copied().chain(mentions)),
            defines: self.distinct(defines),
            imports: self.distinct(imports),
        }
    }

    fn changed_lines(&mut self, lines: &Lines, kind: FileKind) -> Vec<wit::ChangedLine> {
        let limit = self.names.texts.len() + MOST_NAMES;
        let mut scanned = Vec::with_capacity(lines.count);
        for line in lines.iter() {
            let mut found = wit::ChangedLine { names: vec![], defines: vec![] };
            scan::line(line, kind, |name, usage| {
                let has_room =
                    self.names.texts.len() < limit && found.names.len() < MOST_NAMES_ON_A_LINE;
                if has_room && is_distinctive(name) {
                    let id = self.query_name(name);
                    found.names.push(id);
                    if usage == Usage::Defines {
                        found.defines.push(id);
                    }
                }
            });
            scanned.push(found);
        }
        scanned
    }

    fn distinct<'a>(&mut self, names: impl IntoIterator<Item = &'a [u8]>) -> Vec<u32> {
        let mut seen = rustc_hash::FxHashSet::default();
        let fresh = names.into_iter().filter(|name| is_distinctive(name) && seen.insert(*name));
        fresh.take(MOST_NAMES).map(|name| self.name(name)).collect()
    }

    /// Leaves the task's mentions and pins for the caller, who knows the files.
    pub fn task(&mut self, task: &TaskText) -> wit::Task {
        let (mut title_names, mut description_names, mut offsets) = (vec![], vec![], vec![]);
        let title = task.title.as_bytes();
        let in_title =
            scan::spans(title).filter(|&(start, end)| is_distinctive(&title[start..end]));
        for (start, end) in in_title.take(MOST_NAMES) {
            title_names.push(self.query_name(&title[start..end]));
            offsets.push(start as u32);
        }
        for (start, name) in scan::prose_names(&task.description).into_iter().take(MOST_NAMES) {
            description_names.push(self.query_name(name));
            offsets.push((title.len() + "\n".len() + start) as u32);
        }
        let words_of = |id: &u32| self.name_words[*id as usize].clone().unwrap_or_default();
        let sequence: Vec<_> =
            title_names.iter().chain(&description_names).flat_map(words_of).collect();
        let (mut pairs, mut pair) = (Vec::new(), Vec::new());
        for &[first, second] in sequence.array_windows() {
            let texts = &self.words.texts;
            words::pair(&texts[first as usize], &texts[second as usize], &mut pair);
            pairs.push(self.words.id(&pair));
        }
        wit::Task {
            title: task.title.clone(),
            description: task.description.clone(),
            title_names,
            description_names,
            pairs,
            name_offsets: Some(offsets),
            mentions: None,
            pinned: None,
        }
    }

    pub fn name_facts(&self, index: &Index) -> Vec<wit::Name> {
        let names = self.names.texts.par_iter().zip(&self.name_words).with_min_len(64);
        let facts = names.map(|(text, words)| {
            let postings = index.postings(Term::of(text));
            let with = |mark| {
                postings.iter().filter(|(_, it)| it.has(mark)).map(|(file, _)| *file).collect()
            };
            wit::Name {
                text: text.to_string(),
                words: words.clone().unwrap_or_default(),
                used_in: with(mark::NAME),
                defined_in: with(mark::DEFINED),
                imported_in: with(mark::IMPORTED),
            }
        });
        facts.collect()
    }

    pub fn word_facts(&self, index: &Index, commits: &[Traced]) -> Vec<wit::Word> {
        let mut in_subjects: FxHashMap<_, _> =
            self.words.texts.iter().map(|text| (Term::of(text), vec![])).collect();
        for (age, commit) in (0..).zip(commits).filter(|(_, commit)| !commit.files.is_empty()) {
            for term in commit.subject {
                if let Some(ages) = in_subjects.get_mut(term) {
                    ages.push(age);
                }
            }
        }
        let facts = self.words.texts.par_iter().with_min_len(64).map(|text| {
            let term = Term::of(text);
            let postings = index.postings(term);
            let with = |mark| postings.iter().filter(move |(_, it)| it.has(mark));
            let files = |mark| with(mark).map(|(file, _)| *file).collect();
            wit::Word {
                text: text.to_string(),
                used_in: files(mark::WORD),
                counts: with(mark::WORD).map(|(_, posting)| posting.count()).collect(),
                defined_in: files(mark::WORD_OF_DEFINED),
                in_file_name: files(mark::WORD_OF_FILE_NAME),
                in_folder_name: files(mark::WORD_OF_FOLDER),
                in_subjects: in_subjects[&term].clone(),
            }
        });
        facts.collect()
    }
}

fn without_extension(path: &[u8]) -> &[u8] {
    path.rsplit_once_str(".").map_or(path, |(stem, _)| stem)
}

/// The innermost definition around each changed line, then those further out, by indentation.
fn definitions_around<'a>(
    text: &'a [u8],
    kind: FileKind,
    ranges: &[(u32, u32)],
) -> (Vec<&'a [u8]>, Vec<&'a [u8]>) {
    let (mut enclosing, mut outer) = (Vec::new(), Vec::new());
    let mut open: Vec<(usize, &[u8])> = Vec::new();
    let mut ranges = ranges.iter().peekable();
    for (number, line) in (1..).zip(text.lines()) {
        while ranges.peek().is_some_and(|(_, end)| *end < number) {
            ranges.next();
        }
        let Some((start, _)) = ranges.peek() else { break };
        let is_changed = *start <= number;
        let code = line.trim_ascii_start();
        let indent = line.len() - code.len();
        if may_end_definition(code, indent) {
            open.retain(|(depth, _)| *depth < indent);
        }
        scan::line(line, kind, |name, usage| {
            if usage == Usage::Defines {
                open.push((indent, name));
            }
        });
        let Some(((_, innermost), further_out)) = open.split_last() else { continue };
        if is_changed && enclosing.last() != Some(innermost) && enclosing.len() < MOST_NAMES {
            enclosing.push(*innermost);
            outer.extend(further_out.iter().map(|(_, name)| *name));
        }
    }
    (enclosing, outer)
}

/// Braces, labels, directives and the tail of a signature sit at a definition's own depth, and are
/// still inside it.
fn may_end_definition(code: &[u8], indent: usize) -> bool {
    let is_label = indent == 0 && code.ends_with(b":") && !code.contains(&b' ');
    code.first().is_some_and(u8::is_ascii_alphabetic) && !is_label
}
