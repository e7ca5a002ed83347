//! A made-up project, indexed as simply as will do: names are split at spaces, words at `_`.

use std::collections::BTreeSet;

use crate::impact::paths;
use crate::wit::impact::*;

#[derive(Default)]
pub struct Project {
    files: Vec<File>,
    /// Newest first: a subject, and the paths that it touched.
    commits: Vec<(String, Vec<String>)>,
    /// A path, its added line and its removed line.
    changes: Vec<(String, String, String)>,
    title: Option<String>,
}

struct File {
    path: String,
    kind: FileKind,
    /// Names. The one after a `def` is a definition.
    text: String,
}

impl Project {
    /// A project with a few files that are related to nothing, so that other names are rare.
    pub fn new() -> Self {
        let mut project = Self::default();
        for number in 0..8 {
            project.code(&format!("other{number}/filler{number}.py"), "def helper value");
        }
        project
    }

    pub fn code(&mut self, path: &str, text: &str) -> &mut Self {
        self.file(path, FileKind::Code, text)
    }

    pub fn file(&mut self, path: &str, kind: FileKind, text: &str) -> &mut Self {
        self.files.push(File { path: path.into(), kind, text: text.into() });
        self
    }

    /// Adds a commit that is newer than those before it.
    pub fn commit(&mut self, subject: &str, paths: &[&str]) -> &mut Self {
        self.commits.insert(0, (subject.into(), paths.iter().map(|&it| it.into()).collect()));
        self
    }

    pub fn change(&mut self, path: &str, added: &str, removed: &str) -> &mut Self {
        self.changes.push((path.into(), added.into(), removed.into()));
        self
    }

    pub fn task(&mut self, title: &str) -> &mut Self {
        self.title = Some(title.into());
        self
    }

    pub fn request(&self) -> RankRequest {
        let mut texts: Vec<&str> = self.title.iter().map(String::as_str).collect();
        for (path, added, removed) in &self.changes {
            texts.extend([path, added, removed].map(String::as_str));
            texts.push(&self.files[self.position(path) as usize].text);
        }
        let names = Vec::from_iter(BTreeSet::from_iter(texts.iter().flat_map(|it| names_in(it))));
        let words = Vec::from_iter(BTreeSet::from_iter(texts.iter().flat_map(|it| words_in(it))));
        let ids_of = |found: Vec<&str>| positions(&names, found);

        let mut changes = Vec::new();
        for (path, added, removed) in &self.changes {
            let file = self.position(path);
            let text = &self.files[file as usize].text;
            let line = |line: &str| ChangedLine {
                names: ids_of(names_in(line)),
                defines: ids_of(defined_in(line)),
            };
            changes.push(Change {
                file,
                old_path: None,
                deleted: false,
                path_names: ids_of(names_in(path)),
                added: vec![line(added)],
                removed: vec![line(removed)],
                context: Vec::new(),
                enclosing: Vec::new(),
                outer: Vec::new(),
                mentions: ids_of(names_in(text)),
                defines: ids_of(defined_in(text)),
                imports: Vec::new(),
            });
        }
        RankRequest {
            sources: None,
            files: Files {
                paths: self.files.iter().map(|file| format!("{}\0", file.path)).collect(),
                kinds: self.files.iter().map(|file| file.kind).collect(),
                word_counts: self.files.iter().map(|it| words_in(&it.text).len() as u32).collect(),
                name_counts: self.files.iter().map(|it| names_in(&it.text).len() as u32).collect(),
            },
            names: names.iter().map(|name| self.name(name, &words)).collect(),
            words: words.iter().map(|word| self.word(word)).collect(),
            history: self.history(),
            changed_files: changes.iter().map(|change| change.file).collect(),
            changes,
            task: self.title.as_ref().map(|title| Task {
                title: title.clone(),
                description: String::new(),
                title_names: ids_of(names_in(title)),
                description_names: Vec::new(),
                pairs: Vec::new(),
                name_offsets: None,
                mentions: None,
                pinned: None,
            }),
        }
    }

    fn name(&self, name: &str, words: &[&str]) -> Name {
        Name {
            text: name.into(),
            words: positions(words, words_in(name)),
            used_in: self.files_where(|file| names_in(&file.text).contains(&name)),
            defined_in: self.files_where(|file| defined_in(&file.text).contains(&name)),
            imported_in: Vec::new(),
        }
    }

    fn word(&self, word: &str) -> Word {
        let has = |text: &str| words_in(text).contains(&word);
        let used_in = self.files_where(|file| has(&file.text));
        let subjects = (0..).zip(&self.commits);
        Word {
            text: word.into(),
            counts: vec![1; used_in.len()],
            used_in,
            defined_in: self.files_where(|file| defined_in(&file.text).into_iter().any(has)),
            in_file_name: self.files_where(|file| has(paths::split(&file.path).1)),
            in_folder_name: self.files_where(|file| has(paths::split(&file.path).0)),
            in_subjects: subjects.filter(|(_, it)| has(&it.0)).map(|(age, _)| age).collect(),
        }
    }

    fn history(&self) -> History {
        let mut history = History { lengths: vec![], files: vec![], subject_lengths: vec![] };
        for (subject, paths) in &self.commits {
            history.lengths.push(paths.len() as u8);
            history.files.extend(paths.iter().map(|path| self.position(path)));
            history.subject_lengths.push(words_in(subject).len() as u8);
        }
        history
    }

    fn files_where(&self, test: impl Fn(&File) -> bool) -> Vec<u32> {
        (0..).zip(&self.files).filter(|(_, file)| test(file)).map(|(id, _)| id).collect()
    }

    fn position(&self, path: &str) -> u32 {
        self.files_where(|file| file.path == path)[0]
    }
}

/// Each of `files` as one line, which has those of the request's names that the file uses.
pub fn one_line_each(request: &RankRequest, files: &[u32]) -> Sources {
    let mut sources = Sources {
        names: String::new(),
        word_counts: Vec::new(),
        word_ends: Vec::new(),
        words: Vec::new(),
        files: Vec::new(),
    };
    for name in &request.names {
        sources.names += &format!("{}\0", name.text);
        sources.word_counts.push(name.words.len() as u8);
        sources.words.extend(&name.words);
        sources.word_ends.push(sources.words.len() as u32);
    }
    for &file in files {
        let used = (0..).zip(&request.names).filter(|(_, name)| name.used_in.contains(&file));
        let names: Vec<u32> = used.map(|(id, _)| id).collect();
        sources.files.push(TokenizedFile {
            file,
            line_kinds: vec![LineKind::Code],
            indents: vec![0],
            line_ends: vec![names.len() as u32],
            names,
            defined: Vec::new(),
            definitions: Vec::new(),
        });
    }
    sources
}

fn names_in(text: &str) -> Vec<&str> {
    text.split([' ', '/', '.']).filter(|name| !matches!(*name, "" | "def" | "py")).collect()
}

fn words_in(text: &str) -> Vec<&str> {
    names_in(text).into_iter().flat_map(|name| name.split('_')).collect()
}

fn defined_in(text: &str) -> Vec<&str> {
    text.split("def ").skip(1).filter_map(|rest| rest.split(' ').next()).collect()
}

fn positions(sorted: &[&str], wanted: Vec<&str>) -> Vec<u32> {
    wanted.iter().map(|text| sorted.binary_search(text).unwrap() as u32).collect()
}
