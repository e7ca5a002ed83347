//! Turns the files that may hold a task's cause into numbers, for the guest to compare with it.
//!
//! Splitting text into names is most of that work, and here it runs on every core.

use pcl_component::wit::impact::{
    DefinedName, FileKind, LineKind, RankRequest, Sources, TokenizedFile, Usage,
};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::outline;
use crate::scan::{self, words::Splitter};

/// Each text comes with its file's position in the request.
pub fn sources(request: &RankRequest, texts: &[(u32, String)]) -> Sources {
    let tokenized: Vec<_> =
        texts.par_iter().with_max_len(1).map(|(file, text)| tokenize(*file, text)).collect();

    let mut all = Numbering::default();
    for name in &request.names {
        all.push(name.text.as_bytes());
    }
    let mut files = Vec::new();
    for (mut file, own) in tokenized {
        let shared_ids: Vec<u32> = own.names.iter().map(|name| all.id(name)).collect();
        let defined = file.defined.iter_mut().map(|defined| &mut defined.name);
        for name in file.names.iter_mut().chain(defined) {
            *name = shared_ids[*name as usize];
        }
        files.push(file);
    }

    let word_ids: FxHashMap<&[u8], u32> =
        request.words.iter().map(|word| word.text.as_bytes()).zip(0..).collect();
    let mut sources = Sources {
        names: String::new(),
        word_counts: Vec::new(),
        word_ends: Vec::new(),
        words: Vec::new(),
        files,
    };
    let mut splitter = Splitter::default();
    for name in all.names {
        let mut count = 0u8;
        splitter.words(name, |word| {
            count = count.saturating_add(1);
            sources.words.extend(word_ids.get(word));
        });
        sources.names.extend([&String::from_utf8_lossy(name), "\0"]);
        sources.word_counts.push(count);
        sources.word_ends.push(sources.words.len() as u32);
    }
    sources
}

#[derive(Default)]
struct Numbering<'a> {
    ids: FxHashMap<&'a [u8], u32>,
    names: Vec<&'a [u8]>,
}

impl<'a> Numbering<'a> {
    fn id(&mut self, name: &'a [u8]) -> u32 {
        self.ids.get(name).copied().unwrap_or_else(|| self.push(name))
    }

    fn push(&mut self, name: &'a [u8]) -> u32 {
        let id = self.names.len() as u32;
        self.ids.insert(name, id);
        self.names.push(name);
        id
    }
}

/// The file, with its names numbered as in the numbering that comes with it.
fn tokenize(file: u32, text: &str) -> (TokenizedFile, Numbering<'_>) {
    let lines: Vec<&str> = text.lines().collect();
    let definitions = outline::by_indentation(&lines);
    let mut heads: Vec<u32> = definitions.iter().map(|definition| definition.head).collect();
    heads.sort_unstable();
    let mut tokenized = TokenizedFile {
        file,
        line_kinds: Vec::with_capacity(lines.len()),
        indents: Vec::with_capacity(lines.len()),
        line_ends: Vec::with_capacity(lines.len()),
        names: Vec::new(),
        defined: Vec::new(),
        definitions,
    };
    let mut numbering = Numbering::default();
    for ((number, line), is_comment) in (1..).zip(&lines).zip(outline::comment_lines(&lines)) {
        let bytes = line.as_bytes();
        let mut defined = None;
        let read_as = if is_comment { FileKind::Prose } else { FileKind::Code };
        scan::line(bytes, read_as, |name, usage| {
            if usage == Usage::Defines {
                defined = Some(name);
            }
            if scan::is_distinctive(name) {
                tokenized.names.push(numbering.id(name));
            }
        });
        if defined.is_none() && !is_comment && heads.binary_search(&number).is_ok() {
            defined = outline::name_in_head(line).map(str::as_bytes);
        }
        if let Some(name) = defined {
            tokenized.defined.push(DefinedName { line: number, name: numbering.id(name) });
        }
        let indent = bytes.len() - bytes.trim_ascii_start().len();
        tokenized.line_kinds.push(line_kind(bytes.trim_ascii(), is_comment));
        tokenized.indents.push(indent.min(255) as u8);
        tokenized.line_ends.push(tokenized.names.len() as u32);
    }
    (tokenized, numbering)
}

fn line_kind(code: &[u8], is_comment: bool) -> LineKind {
    if is_comment {
        LineKind::Comment
    } else if code.is_empty() {
        LineKind::Blank
    } else if scan::is_import(code) {
        LineKind::Import
    } else if memchr::memchr3(b'"', b'\'', b'`', code).is_some() {
        LineKind::Literal
    } else {
        LineKind::Code
    }
}
