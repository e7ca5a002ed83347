//! The files that a ranking lists whatever their score, so that none is missing without a word:
//! those that the task names, and tests or definitions that the ranking could not consider.

use std::collections::BTreeSet;

use super::borrowed::{self, BorrowedFolders};
use super::paths::{self, Area, PathParts};
use super::rank::{self, MOST_LEADS};
use crate::wit::impact::{Clue, FileKind, Lead, Name, RankRequest, Ranking, Task, Tie};

/// Past this many, named files are listed, but not ahead of the rest.
const MOST_PUT_FIRST: usize = 5;
const MOST_NAMED: usize = 15;
/// The confidence of a vendored definition that an instruction names, as a share of the best lead's.
const ADDED_SHARE: f64 = 0.25;
/// Enough, as a share of the best lead's confidence, to come before a named file too.
const PINNED_SHARE: f64 = 2.0;
const MOST_TESTS: usize = 3;
const MOST_DEFINITIONS: usize = 2;
/// The best leads whose tests are looked for, when there is no change.
const LEADS_TESTED: usize = 3;

pub fn add(request: &RankRequest, ranking: &mut Ranking) {
    let paths: Vec<&str> = request.files.paths.split_terminator('\0').collect();
    let mut list = List::new(request, &paths, std::mem::take(&mut ranking.leads));
    list.add_named_files();
    list.add_pinned_files();
    list.add_borrowed_definitions();
    list.add_unread_tests(&ranking.further_tests);
    ranking.leads = list.finish();
}

/// The files that a task pins or gives by path. One may come more than once.
pub fn asked_for(task: &Task) -> impl Iterator<Item = u32> {
    let named = task.mentions.iter().flatten().map(|mention| mention.file);
    task.pinned.iter().flatten().copied().chain(named)
}

struct List<'a> {
    request: &'a RankRequest,
    paths: &'a [&'a str],
    leads: Vec<Lead>,
    changed: BTreeSet<u32>,
    required: BTreeSet<u32>,
    best_confidence: f64,
    /// The confidence of all files together, which is 1 until some is added.
    total_confidence: f64,
}

impl<'a> List<'a> {
    fn new(request: &'a RankRequest, paths: &'a [&'a str], leads: Vec<Lead>) -> Self {
        Self {
            request,
            paths,
            changed: request.changed_files.iter().copied().collect(),
            required: BTreeSet::new(),
            best_confidence: leads.first().map_or(1.0, |lead| lead.confidence),
            total_confidence: if leads.is_empty() { 0.0 } else { 1.0 },
            leads,
        }
    }

    fn add_named_files(&mut self) {
        let Some(task) = &self.request.task else { return };
        // A report gives paths in passing, and the ranking has weighed them. An instruction means them.
        let is_instruction = rank::is_brief(task);
        let mut named = Vec::new();
        for mention in task.mentions.iter().flatten() {
            let is_listed = named.iter().any(|(file, _)| *file == mention.file);
            if !is_listed && !self.changed.contains(&mention.file) {
                let is_in_title = mention.end as usize <= task.title.len();
                named.push((mention.file, is_instruction || is_in_title));
            }
        }
        named.sort_by_key(|&(file, _)| self.place_of(file).unwrap_or(usize::MAX));
        for (count, (file, is_meant)) in named.into_iter().take(MOST_NAMED).enumerate() {
            let share = if is_meant && count < MOST_PUT_FIRST { 1.0 } else { 0.0 };
            self.require(file, Some(Tie::NamedInTask), share);
        }
    }

    fn add_pinned_files(&mut self) {
        for &file in self.request.task.iter().flat_map(|task| task.pinned.iter().flatten()) {
            if !self.changed.contains(&file) {
                self.require(file, Some(Tie::Pinned), PINNED_SHARE);
            }
        }
    }

    /// Vendored and generated files are not ranked, yet one may hold the only definition of a name
    /// in the task. That also covers a folder of source that was mistaken for one of those.
    fn add_borrowed_definitions(&mut self) {
        let is_unlisted =
            |file: u32| self.place_of(file).is_none() && !self.changed.contains(&file);
        let mut definers = Vec::new();
        for name in identifiers(self.request) {
            // Two files are a declaration and its definition. More are namesakes.
            if name.defined_in.len() <= 2 && name.defined_in.iter().all(|&it| is_unlisted(it)) {
                definers.extend(&name.defined_in);
            }
        }
        if definers.is_empty() {
            return;
        }
        let borrowed = BorrowedFolders::among(self.paths);
        definers.retain(|&file: &u32| match self.kind(file) {
            FileKind::Generated => true,
            FileKind::Withheld => false,
            _ => PathParts::given(self.paths[file as usize], &borrowed).area == Area::Borrowed,
        });
        let share =
            if self.request.task.as_ref().is_some_and(rank::is_brief) { ADDED_SHARE } else { 0.0 };
        for file in definers.into_iter().take(MOST_DEFINITIONS) {
            self.require(file, None, share);
        }
    }

    /// A test that is too large, withheld or generated is never ranked. It is listed if it is named
    /// after the code at hand, or if there is no other.
    fn add_unread_tests(&mut self, further_tests: &[String]) {
        let parts_of = |file: u32| PathParts::of(self.paths[file as usize]);
        let changed = self.request.changes.iter().map(|change| change.file);
        let leading = self.leads.iter().take(LEADS_TESTED).map(|lead| lead.file);
        let may_be_code =
            |file: &u32| !matches!(self.kind(*file), FileKind::Data | FileKind::Prose);
        let at_hand: Vec<_> = changed.chain(leading).filter(may_be_code).map(parts_of).collect();
        let has_test = !further_tests.is_empty()
            || at_hand.iter().any(PathParts::is_test)
            || self.leads.iter().any(|lead| parts_of(lead.file).named_as_test);

        let mut counterparts = Vec::new();
        let mut others = Vec::new();
        let languages: Vec<_> = at_hand.iter().map(|it| paths::family(it.extension)).collect();
        for (file, path) in (0..).zip(self.paths) {
            let is_unread = matches!(self.kind(file), FileKind::Withheld | FileKind::Generated);
            if !is_unread || !languages.contains(&paths::family(paths::extension(path))) {
                continue;
            }
            let test = parts_of(file);
            let is_listed = self.changed.contains(&file) || self.required.contains(&file);
            if is_listed || !test.is_test() || borrowed::is_doubtful(test.folder) {
                continue;
            }
            let is_its_source = |it: &&PathParts| {
                !it.is_test() && it.shares_language(&test) && it.shares_subject(&test)
            };
            match at_hand.iter().find(is_its_source) {
                Some(source) => counterparts.push((file, Tie::Counterpart(source.path.into()))),
                None if !has_test => others.push((file, Tie::OnlyTest)),
                None => {}
            }
        }
        let tests = if counterparts.is_empty() { others } else { counterparts };
        for (file, tie) in tests.into_iter().take(MOST_TESTS) {
            self.require(file, Some(tie), 0.0);
        }
    }

    /// Lists `file`, and raises its confidence by `share` of the best lead's.
    fn require(&mut self, file: u32, tie: Option<Tie>, share: f64) {
        let place = self.place_of(file).unwrap_or_else(|| {
            self.leads.push(self.new_lead(file));
            self.leads.len() - 1
        });
        let lead = &mut self.leads[place];
        if let Some(tie) = tie {
            lead.ties.retain(|other| *other != tie);
            lead.ties.insert(0, tie);
        }
        lead.confidence += share * self.best_confidence;
        self.total_confidence += share * self.best_confidence;
        self.required.insert(file);
    }

    fn new_lead(&self, file: u32) -> Lead {
        let mut clues = Vec::new();
        if self.kind(file) != FileKind::Withheld {
            for name in identifiers(self.request).filter(|name| name.used_in.contains(&file)) {
                let weight = 1.0 / name.used_in.len() as f32;
                clues.push(Clue { text: name.text.clone(), is_word: false, weight });
            }
        }
        clues.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        let path = self.paths[file as usize].into();
        Lead {
            file,
            path,
            confidence: 0.0,
            source_path: None,
            ties: Vec::new(),
            clues,
            focus: None,
            passages: None,
        }
    }

    fn finish(self) -> Vec<Lead> {
        let Self { mut leads, required, total_confidence, .. } = self;
        if required.is_empty() {
            return leads;
        }
        // A named file that had no confidence of its own now ties with the best lead, and wins.
        leads.sort_by_key(|lead| !required.contains(&lead.file));
        leads.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
        let mut room_for_others = MOST_LEADS.saturating_sub(required.len());
        let mut kept = Vec::new();
        for mut lead in leads {
            if !required.contains(&lead.file) {
                let Some(room) = room_for_others.checked_sub(1) else { continue };
                room_for_others = room;
            }
            lead.confidence =
                (lead.confidence / total_confidence.max(1.0) * 1000.0).ceil().max(1.0) / 1000.0;
            kept.push(lead);
        }
        kept
    }

    fn place_of(&self, file: u32) -> Option<usize> {
        self.leads.iter().position(|lead| lead.file == file)
    }

    fn kind(&self, file: u32) -> FileKind {
        self.request.files.kinds[file as usize]
    }
}

/// The names in the task that are shaped like code, each once.
fn identifiers(request: &RankRequest) -> impl Iterator<Item = &Name> {
    let mut ids = BTreeSet::new();
    if let Some(task) = &request.task {
        ids.extend(task.title_names.iter().chain(&task.description_names).copied());
    }
    ids.into_iter().map(|id| &request.names[id as usize]).filter(|name| name.words.len() > 1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wit::impact::{Files, History, Mention};

    const RANKED: u32 = 20;

    /// The leads after `add`, where 20 files of code are ranked and `withheld` follow them.
    fn leads(withheld: &[&str], named: &[u32]) -> Vec<Lead> {
        let mut paths: Vec<String> = (0..RANKED).map(|file| format!("src/m{file}.py")).collect();
        let lead = |file: u32| Lead {
            file,
            path: paths[file as usize].clone(),
            confidence: f64::from(RANKED - file) / 210.0,
            source_path: None,
            ties: Vec::new(),
            clues: Vec::new(),
            focus: None,
            passages: None,
        };
        let mut ranking = Ranking {
            leads: (0..RANKED).map(lead).collect(),
            further_tests: vec![],
            changed_passages: None,
            is_clear_match: None,
        };
        let mut kinds = vec![FileKind::Code; paths.len()];
        for path in withheld {
            paths.push(path.to_string());
            kinds.push(FileKind::Withheld);
        }
        let counts = vec![1; paths.len()];
        let paths = paths.join("\0") + "\0";
        let request = RankRequest {
            files: Files { paths, kinds, word_counts: counts.clone(), name_counts: counts },
            names: vec![],
            words: vec![],
            history: History { lengths: vec![], files: vec![], subject_lengths: vec![] },
            changes: vec![],
            changed_files: vec![],
            task: Some(Task {
                title: "Fix these".into(),
                description: String::new(),
                title_names: vec![],
                description_names: vec![],
                pairs: vec![],
                name_offsets: None,
                mentions: Some(named.iter().map(|&file| Mention { file, end: 0 }).collect()),
                pinned: None,
            }),
            sources: None,
        };
        add(&request, &mut ranking);
        ranking.leads
    }

    #[test]
    fn named_files_lead_a_list_that_is_no_longer_and_still_adds_up() {
        let leads = leads(&["big.csv"], &[20, 19]);
        assert_eq!(Vec::from_iter(leads.iter().take(3).map(|lead| lead.file)), [19, 20, 0]);
        assert_eq!((leads.len(), &leads[1].ties[..]), (20, &[Tie::NamedInTask][..]));
        let total: f64 = leads.iter().map(|lead| lead.confidence).sum();
        assert!((0.98..1.02).contains(&total), "{total}");
    }

    #[test]
    fn an_unread_test_of_the_code_at_hand_is_preferred_to_any_other() {
        let tests = |withheld: &[&str]| -> Vec<String> {
            let unread = leads(withheld, &[]).into_iter().filter(|lead| lead.file >= RANKED);
            unread.map(|lead| lead.path).collect()
        };
        assert_eq!(tests(&["tests/test_all.py", "tests/test_m0.py"]), ["tests/test_m0.py"]);
        assert_eq!(tests(&["tests/test_all.py", "tests/logo.png"]), ["tests/test_all.py"]);
        assert!(tests(&["vendor/test_m0.py", "web/app.test.js"]).is_empty());
    }
}
