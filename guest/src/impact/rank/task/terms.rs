//! Picks out of a task's text the words and names to look for.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use crate::impact::rank::corpus::{Corpus, Query, WordPlace};
use crate::impact::rank::ids;
use crate::wit::impact::Task;

/// A word of the description counts this much beside one of the title.
const DESCRIPTION_WEIGHT: f32 = 0.4;

/// Being rare in code, these would count for a lot. They are in order, for a binary search.
const STOP_WORDS: &str = "about after all also an and any are as at be because been before being \
    but by can cannot could did do does doesn don each for from had has have how however if in \
    instead into is isn it its just may might more must no not now of on only or other our should \
    since so some still such than that the their them then there these they this those to too up us \
    use used using very via was we were what when where whether which while who why will with \
    without would you your";

/// Stems that, in a title, say that the task is about tests or about documentation.
const TEST_STEMS: &[&str] = &["test", "spec", "flaky", "coverag"];
const DOC_STEMS: &[&str] = &["doc", "documentation", "document", "readm", "typo", "changelog"];

pub struct Terms<'a> {
    /// The words of the title and the description.
    pub words: Query<'a>,
    /// The same, weighted by how well each has predicted changed files before.
    pub precise_words: Query<'a>,
    pub title: Query<'a>,
    /// Pairs of adjacent words.
    pub pairs: Query<'a>,
    /// The area that a title such as `fix(router): …` or `net/http: …` opens with.
    pub scope: Query<'a>,
    pub title_names: Vec<u32>,
    /// Names written as code: in backticks, or shaped like no English word.
    pub identifiers: Vec<u32>,
    /// Everything in the text that could be a file name.
    pub file_names: BTreeSet<&'a str>,
    pub is_about_tests: bool,
    pub is_about_docs: bool,
}

impl<'a> Terms<'a> {
    pub fn new(corpus: &Corpus<'a>, task: &'a Task) -> Self {
        let title_names = without_noise(corpus, &task.title_names);
        let description_names = without_noise(corpus, &task.description_names);
        let title = corpus.query(&[(&title_names, 1.0)]);
        let words = corpus.query(&[(&title_names, 1.0), (&description_names, DESCRIPTION_WEIGHT)]);

        let mut pairs = Query::new();
        for id in ids::distinct(&task.pairs) {
            pairs.push((&corpus.request.words[id as usize], 1.0));
        }
        let title_has =
            |stems: &[&str]| title.iter().any(|(word, _)| stems.contains(&word.text.as_str()));
        let all_names = ids::distinct(title_names.iter().chain(&description_names));
        Self {
            is_about_tests: title_has(TEST_STEMS),
            is_about_docs: title_has(DOC_STEMS),
            precise_words: corpus.weighted_by_precision(&words, WordPlace::Anywhere),
            scope: scope(corpus, task),
            identifiers: identifiers(corpus, task, all_names),
            file_names: file_names(task),
            words,
            title,
            pairs,
            title_names,
        }
    }
}

fn without_noise(corpus: &Corpus, names: &[u32]) -> Vec<u32> {
    names.iter().copied().filter(|&id| !is_noise(&corpus.name(id).text)).collect()
}

/// Whether a name is a stop word, an issue number or a commit id.
pub fn is_noise(name: &str) -> bool {
    static SORTED: LazyLock<Vec<&str>> = LazyLock::new(|| STOP_WORDS.split(' ').collect());
    SORTED.binary_search(&name.to_ascii_lowercase().as_str()).is_ok() || is_number_or_hash(name)
}

/// Short ones, such as `404` and `e2e`, often do name code.
fn is_number_or_hash(text: &str) -> bool {
    text.len() > 3
        && text.bytes().all(|byte| byte.is_ascii_hexdigit())
        && text.contains(char::is_numeric)
}

fn scope<'a>(corpus: &Corpus<'a>, task: &Task) -> Query<'a> {
    let prefix = task.title.rsplit_once(": ").map_or("", |(prefix, _)| prefix);
    let mut names = ids::distinct(&task.title_names);
    names.retain(|&id| prefix.contains(&corpus.name(id).text));
    corpus.query(&[(&names, 1.0)])
}

fn identifiers(corpus: &Corpus, task: &Task, mut names: Vec<u32>) -> Vec<u32> {
    let mut in_backticks = BTreeSet::new();
    for text in [&task.title, &task.description] {
        for code in text.split('`').skip(1).step_by(2) {
            in_backticks.extend(code.split(|c: char| !c.is_alphanumeric() && c != '_'));
        }
    }
    names.retain(|&id| {
        let name = corpus.name(id);
        name.words.len() > 1 || name.text.contains('_') || in_backticks.contains(name.text.as_str())
    });
    names
}

fn file_names(task: &Task) -> BTreeSet<&str> {
    let mut names = BTreeSet::new();
    for text in [&task.title, &task.description] {
        for piece in text.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c)) {
            // A name may end a sentence.
            names.insert(piece.trim_end_matches('.'));
        }
    }
    names
}
