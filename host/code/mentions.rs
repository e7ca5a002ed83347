//! Finds the files that a text names: by path, by the end of a path, or by a name that few share.
//!
//! A path may hold spaces and brackets, so the text cannot be split into paths. Instead each place
//! where a file name could end is compared backwards with the paths that end the same way.

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

/// A name that more files than this share, such as `models.py`, names none of them.
const MOST_NAMESAKES: usize = 3;
const MOST_MENTIONS: usize = 500;

pub struct Mentions {
    /// With `/` between the steps of a path.
    text: String,
    /// Where in `text` each possible file name ends.
    ends: Vec<usize>,
}

/// What one place in the text names.
pub enum Named<'a> {
    Known(&'a [u8]),
    /// None of the paths that were offered. It may be an ignored file, a new one, or no file.
    Unknown(&'a str),
}

impl Mentions {
    pub fn in_text(text: &str) -> Self {
        let text = text.replace('\\', "/");
        let mut ends = Vec::new();
        let mut start = 0;
        for run in text.as_bytes().chunk_by(|a, b| is_name_byte(*a) == is_name_byte(*b)) {
            // A full stop or a dash after a name belongs to the sentence.
            let name = run.trim_end_with(|c| c == '.' || c == '-');
            let follows_folder = text.as_bytes()[..start].ends_with(b"/");
            let is_like_makefile = name.ends_with(b"file") && name[0].is_ascii_uppercase();
            let is_name = is_name_byte(run[0]) && !name.is_empty();
            if is_name && (name.contains(&b'.') || follows_folder || is_like_makefile) {
                ends.push(start + name.len());
            }
            start += run.len();
        }
        ends.truncate(MOST_MENTIONS);
        Self { text, ends }
    }

    /// In the order of the text, each with the offset where it ends. A path may come more than once.
    pub fn resolve<'a>(&'a self, paths: impl Iterator<Item = &'a [u8]>) -> Vec<(usize, Named<'a>)> {
        let mut by_ending = FxHashMap::<Vec<u8>, Vec<&[u8]>>::default();
        for &end in &self.ends {
            by_ending.insert(last_run(&self.text.as_bytes()[..end]).to_ascii_lowercase(), vec![]);
        }
        if by_ending.is_empty() {
            return Vec::new();
        }
        let mut ending = Vec::new();
        for path in paths {
            ending.clear();
            ending.extend(last_run(path).iter().map(u8::to_ascii_lowercase));
            if let Some(alike) = by_ending.get_mut(&ending) {
                alike.push(path);
            }
        }

        let mut named = Vec::new();
        for &end in &self.ends {
            let before = &self.text[..end];
            let alike = &by_ending[&last_run(before.as_bytes()).to_ascii_lowercase()];
            let best = best_fitting(before.as_bytes(), alike);
            if best.is_empty() {
                named.push((end, Named::Unknown(last_word(before))));
            } else if best.len() <= MOST_NAMESAKES {
                named.extend(best.into_iter().map(|path| (end, Named::Known(path))));
            }
        }
        named
    }
}

/// How well a path agrees with the end of some text. Greater is better.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
struct Fit {
    length: usize,
    is_whole_path: bool,
    is_same_case: bool,
}

fn best_fitting<'a>(text: &[u8], paths: &[&'a [u8]]) -> Vec<&'a [u8]> {
    let Some(best) = paths.iter().filter_map(|path| fit(text, path)).max() else { return vec![] };
    paths.iter().copied().filter(|path| fit(text, path) == Some(best)).collect()
}

/// `None` unless `text` ends with the whole path, or with its last steps and no other folder.
fn fit(text: &[u8], path: &[u8]) -> Option<Fit> {
    let step_starts = path.find_iter("/").map(|slash| slash + 1);
    for start in [0].into_iter().chain(step_starts) {
        let steps = &path[start..];
        let Some(split) = text.len().checked_sub(steps.len()) else { continue };
        let (before, written) = text.split_at(split);
        if !written.eq_ignore_ascii_case(steps) {
            continue;
        }
        let is_whole_path = start == 0;
        let stands_alone = match before.last() {
            // An installed copy has other folders above it, and may lack a `src`.
            Some(b'/') if steps.contains(&b'/') => {
                is_whole_path || is_source_folder(&path[..start])
            }
            Some(b'/') => leads_to_root(before) && (is_whole_path || before.ends_with(b"./")),
            Some(&byte) => !is_name_byte(byte),
            None => true,
        };
        let is_same_case = written == steps;
        return stands_alone.then_some(Fit { length: steps.len(), is_whole_path, is_same_case });
    }
    None
}

/// Whether the folders at the end of `text` could lead to the project's root: those of an absolute
/// path or a link, `./`, or a diff's `a/`. In `docs/README.md`, they name another file.
fn leads_to_root(text: &[u8]) -> bool {
    let is_path_byte = |byte: &&u8| is_name_byte(**byte) || b"/@+".contains(byte);
    let folders = &text[text.len() - text.iter().rev().take_while(is_path_byte).count()..];
    matches!(folders, [b'/', ..] | b"./" | b"../" | b"a/" | b"b/")
}

fn is_source_folder(folders: &[u8]) -> bool {
    let last = folders.trim_end_with(|c| c == '/').rsplit_str("/").next().unwrap_or_default();
    matches!(last, b"src" | b"lib" | b"python" | b"packages" | b"crates")
}

fn last_run(text: &[u8]) -> &[u8] {
    let start = text.iter().rposition(|byte| !is_name_byte(*byte)).map_or(0, |other| other + 1);
    &text[start..]
}

fn last_word(text: &str) -> &str {
    let is_separator = |c: char| c.is_whitespace() || "`'\"(<,:".contains(c);
    text.rsplit(is_separator).next().unwrap_or(text).trim_start_matches("./")
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_' | b'-')
}

#[cfg(test)]
mod tests {
    use super::*;

    const PATHS: [&str; 12] = [
        ".env",
        "Makefile",
        "README.md",
        "a/models.py",
        "app/(shop)/[id]/page.js",
        "b/models.py",
        "bin/deploy",
        "c/models.py",
        "docs/my notes.md",
        "shop/tax/models.py",
        "src/syntax.py",
        "src/税率.py",
    ];

    fn known(text: &str) -> String {
        let mentions = Mentions::in_text(text);
        let mut found = Vec::new();
        for (_, named) in mentions.resolve(PATHS.iter().map(|path| path.as_bytes())) {
            if let Named::Known(path) = named {
                found.push(path.to_str_lossy().into_owned());
            }
        }
        found.join(", ")
    }

    #[test]
    fn a_file_is_named_in_any_of_the_ways_that_people_write_a_path() {
        for (text, path) in [
            ("Fix src/syntax.py.", "src/syntax.py"),
            ("see `./src/syntax.py:12`", "src/syntax.py"),
            ("(Syntax.py)", "src/syntax.py"),
            (r#"File "C:\work\shop\src\syntax.py", line 3"#, "src/syntax.py"),
            ("https://example.com/o/r/blob/main/src/syntax.py#L4", "src/syntax.py"),
            ("venv/lib/site-packages/shop/tax/models.py:3", "shop/tax/models.py"),
            ("/go/pkg/mod/example.com/shop@v1.2.0/README.md:3", "README.md"),
            ("in tax/models.py", "shop/tax/models.py"),
            ("app/(shop)/[id]/page.js is slow", "app/(shop)/[id]/page.js"),
            ("read docs/my notes.md", "docs/my notes.md"),
            ("请修复src/税率.py中的错误", "src/税率.py"),
            ("the Makefile, .env and bin/deploy", "Makefile, .env, bin/deploy"),
        ] {
            assert_eq!(known(text), path, "{text}");
        }
    }

    #[test]
    fn a_shared_name_a_part_of_a_name_and_another_folder_name_nothing() {
        for text in ["models.py", "tax.py", "add docs/README.md", "deploy it", "process.env", "é"]
        {
            assert_eq!(known(text), "", "{text}");
        }
    }
}
