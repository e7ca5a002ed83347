//! The kinds of words in an English prompt. In another language every word is a subject, so there
//! the ranking decides nearly alone.

use std::collections::BTreeMap;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Says nothing of what is wanted.
    Filler,
    /// Speaks of the user or the agent.
    Person,
    /// Asks for code to be changed.
    Edit,
    /// Is said of code and its faults.
    Jargon,
    /// As a prompt's first verb, asks for something that needs no reading of code.
    Errand,
    /// Belongs to talk about branches, trackers, the agent itself, or life.
    OffTopic,
    Subject,
}

const FILLER: &str = "a about above actually after again ago ah ahead all almost already also \
    alright always am an and another any anything anyway are aren around as at away awesome back bad \
    be because been before being best better bit both but by came can cannot come cool could couldn \
    did didn do does doesn doing don done down each easy either else enough even ever every \
    everything exactly far few fine finish first follow for from get give go gone good got great \
    guess had has have haven help here hey hi hm hmm how idea if in instead into is isn it its just \
    keep kind know last later least let like little ll long look lot made make many maybe mean might \
    mind more most much must need never new next nice no none nope not nothing now of off oh ok okay \
    on once one only or other out over own perfect please point pretty probably proceed put quick \
    quite re ready really rest right said same second see seem should shouldn show since so some \
    something sorry sound start step still stop stuff such sure take than that the their them then \
    there these they thing think this those though thought three through time to too try two um umm \
    until up us use using ve very wait want was wasn way we well went were what when where whether \
    which while who whole why will with without won wonder work worth would wouldn wow yeah yep yes yet";
const PERSON: &str = "i me my myself our you your yourself";
const EDIT: &str = "add adjust change convert debug delete deprecate disable drop enable extend \
    extract fix handle implement improve inline invert migrate modify move optimise optimize prevent \
    refactor remove rename replace rewrite simplify sort speed split support update validate";
const JARGON: &str = "api argument assert broken bug cache class code compile config constant crash \
    default dependency docs duplicate endpoint error exception fail failure field flag function \
    handler helper implementation import interface leak lint logic method module null panic param \
    parameter parse parser query regression return schema script string struct test traceback type \
    variable warning wrong";
const ERRAND: &str = "ask checkout commit continue deploy install launch merge publish pull push \
    rebase recommend reply rerun respond retry run say squash stash summarise summarize translate";
const OFF_TOPIC: &str = "birthday branch bye claude codex coffee conflict dinner draft essay evening feedback \
    funny gh git github gitlab goodbye haiku hello holiday issue jira joke linear lol lunch morning \
    movie night opus plan plugin poem pr recipe recommendation replies review sonnet skill slack song story subagent \
    thank ticket today tomorrow tonight weather weekend yesterday";

/// Spelt like identifiers, and no part of anybody's code.
const BRANDS: [&str; 12] = [
    "ChatGPT",
    "GitHub",
    "GitLab",
    "JavaScript",
    "LinkedIn",
    "Node.js",
    "OpenAI",
    "TypeScript",
    "YouTube",
    "iOS",
    "iPhone",
    "macOS",
];
const SOURCE_EXTENSIONS: &str = "c cc cpp cs css dart ex go h hpp html java js json jsx kt lua php py rb \
    rs scala sh sql svelte swift toml ts tsx vue yaml yml zig";

pub struct Lexicon(BTreeMap<&'static str, Kind>);

impl Lexicon {
    pub fn new() -> Self {
        let mut kinds = BTreeMap::new();
        for (list, kind) in [
            (FILLER, Kind::Filler),
            (PERSON, Kind::Person),
            (EDIT, Kind::Edit),
            (JARGON, Kind::Jargon),
            (ERRAND, Kind::Errand),
            (OFF_TOPIC, Kind::OffTopic),
        ] {
            kinds.extend(list.split(' ').map(|word| (word, kind)));
        }
        Self(kinds)
    }

    /// `word` is in lower case.
    pub fn kind(&self, word: &str) -> Kind {
        if let Some(kind) = self.0.get(word) {
            return *kind;
        }
        for ending in ["s", "es", "d", "ed", "ing"] {
            match word.strip_suffix(ending).and_then(|stem| self.0.get(stem)) {
                // "The changes" and "it was removed" ask for nothing.
                Some(Kind::Edit) => return Kind::Filler,
                Some(Kind::Errand) => return Kind::OffTopic,
                Some(kind) => return *kind,
                None => {}
            }
        }
        if word.len() < 3 { Kind::Filler } else { Kind::Subject }
    }
}

/// Whether a stretch of text without spaces holds an identifier or the name of a source file.
pub fn names_code(token: &str) -> bool {
    let is_part_of_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.');
    let mut names = token.split(|c| !is_part_of_name(c)).map(|name| name.trim_matches(['.', '_']));
    token.contains("()") || names.any(is_identifier_or_file)
}

fn is_identifier_or_file(name: &str) -> bool {
    if BRANDS.contains(&name) {
        return false;
    }
    let is_snake_case = name.contains('_');
    let has_hump = |pair: &[u8]| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase();
    let is_camel_case = name.as_bytes().windows(2).any(has_hump);
    let extension = name.rsplit_once('.').map(|(_, extension)| extension);
    is_snake_case || is_camel_case || SOURCE_EXTENSIONS.split(' ').any(|it| Some(it) == extension)
}
