//! Reads what people call a diff: git's patches, `diff -u`, and `--name-status` lists.
//!
//! No library reads all three, or keeps file names that are not UTF-8.

use bstr::{BString, ByteSlice};

/// Twice the files of the Linux kernel. Reading stops just past it.
pub const MOST_FILES: usize = 200_000;
/// Lines past this many in one file still count in its ranges, but their text is dropped.
const MOST_LINES: usize = 1500;
const NO_FILE: &[u8] = b"/dev/null";

#[derive(Default, Debug, PartialEq)]
pub struct FileChange {
    pub path: BString,
    /// Git's letter: `A`, `M`, `D`, `R`, `C`, `T` or `U`.
    pub status: char,
    pub old_path: Option<BString>,
    /// The name on the `---` line of a patch that git did not write, where it differs.
    pub other_name: Option<BString>,
    pub is_untracked: bool,
    pub added: Lines,
    pub removed: Lines,
    pub context: Lines,
    /// Changed lines of the new file, from 1 and inclusive; a pure removal marks the line after it.
    pub ranges: Vec<(u32, u32)>,
}

/// The first lines of some text, in one allocation.
#[derive(Default, Debug, PartialEq)]
pub struct Lines {
    text: BString,
    pub count: usize,
}

impl Lines {
    pub fn push(&mut self, line: &[u8]) {
        if self.count < MOST_LINES {
            self.text.extend_from_slice(line);
            self.text.push(b'\n');
            self.count += 1;
        }
    }

    fn extend<'a>(&mut self, lines: impl Iterator<Item = &'a [u8]>) {
        for line in lines {
            self.push(line);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        self.text.lines()
    }
}

/// The files that these lines change; none if they are not a diff.
pub fn parse<'a>(lines: impl Iterator<Item = &'a [u8]>) -> Vec<FileChange> {
    let mut files: Vec<FileChange> = Vec::new();
    let mut listed = Vec::new();
    // A git header has named the file, so its `---` and `+++` lines add nothing.
    let mut is_named = false;
    let mut lines = lines.peekable();
    while let Some(line) = lines.next() {
        if files.len() > MOST_FILES || listed.len() > MOST_FILES {
            break;
        }
        let after = |prefix: &str| line.strip_prefix(prefix.as_bytes());
        if let Some(names) = after("diff --git ") {
            files.push(FileChange::new(git_header_path(names), 'M'));
            is_named = true;
        } else if let Some(name) = after("diff --cc ").or(after("diff --combined ")) {
            files.push(FileChange::new(unquote(name), 'U'));
            is_named = true;
        } else if let Some(name) = after("* Unmerged path ") {
            files.push(FileChange::new(name.into(), 'U'));
        } else if let Some(old) = after("--- ")
            && let Some(new) = lines.next_if(|next| next.starts_with(b"+++ "))
        {
            if !is_named {
                files.push(plain_header(header_name(old), header_name(&new[4..])));
            }
            is_named = false;
        } else if let Some(file) = files.last_mut() {
            match after("@@ -").and_then(hunk_header) {
                Some(hunk) => file.read_hunk(hunk, &mut lines),
                None if is_named => file.read_git_header(line),
                None => {}
            }
        } else {
            listed.extend(name_status(line));
        }
    }
    if files.is_empty() { listed } else { files }
}

struct Hunk {
    old_lines: u32,
    new_start: u32,
    new_lines: u32,
}

impl FileChange {
    pub fn new(path: BString, status: char) -> Self {
        Self { path, status, ..Self::default() }
    }

    fn read_git_header(&mut self, line: &[u8]) {
        let after = |prefix: &str| line.strip_prefix(prefix.as_bytes()).map(unquote);
        if line.starts_with(b"new file mode") {
            self.status = 'A';
        } else if line.starts_with(b"deleted file mode") {
            self.status = 'D';
        } else if let Some(old) = after("rename from ") {
            self.old_path = Some(old);
        } else if let Some(new) = after("rename to ") {
            (self.path, self.status) = (new, 'R');
        } else if let Some(new) = after("copy to ") {
            (self.path, self.status) = (new, 'C');
        }
    }

    /// Takes as many lines as the header promises, so that content is never mistaken for a header.
    fn read_hunk<'a>(
        &mut self,
        hunk: Hunk,
        lines: &mut std::iter::Peekable<impl Iterator<Item = &'a [u8]>>,
    ) {
        let Hunk { old_lines: mut old_left, new_lines: mut new_left, new_start } = hunk;
        // A hunk that only removes gives the line before the removal.
        let mut number = if new_left == 0 { new_start.saturating_add(1) } else { new_start };
        let is_body =
            |line: &&[u8]| matches!(line.first(), None | Some(b' ' | b'+' | b'-' | b'\\'));
        while old_left > 0 || new_left > 0 {
            let Some(line) = lines.next_if(is_body) else { break };
            // Editors and mail strip the space from an empty context line.
            let (&sign, text) = line.split_first().unwrap_or((&b' ', b""));
            match sign {
                b'+' => self.added.push(text),
                b'-' => self.removed.push(text),
                b' ' => self.context.push(text),
                _ => continue,
            }
            if sign != b' ' {
                self.mark_changed(number);
            }
            if sign != b'+' {
                old_left = old_left.saturating_sub(1);
            }
            if sign != b'-' {
                new_left = new_left.saturating_sub(1);
                number = number.saturating_add(1);
            }
        }
    }

    pub(crate) fn mark_changed(&mut self, number: u32) {
        match self.ranges.last_mut() {
            Some((start, end)) if (*start..=end.saturating_add(1)).contains(&number) => {
                *end = number
            }
            _ => self.ranges.push((number, number)),
        }
    }

    /// Treats all of `text` as added.
    pub fn add_whole(&mut self, text: &[u8]) {
        self.added.extend(text.lines());
        self.ranges = vec![(1, text.lines().count().max(1) as u32)];
    }

    /// Takes in a later change to the same path.
    pub(super) fn absorb(&mut self, later: Self) {
        self.status = match (self.status, later.status) {
            // Git shows a file that became a link, or the reverse, as deleted and then added.
            ('D', 'A') => 'T',
            // An untracked file that git shows as deleted was only taken out of the index.
            (_, 'D') if !self.is_untracked => 'D',
            (earlier, _) => earlier,
        };
        self.added.extend(later.added.iter());
        self.removed.extend(later.removed.iter());
        self.context.extend(later.context.iter());
        self.ranges.extend(later.ranges);
    }
}

/// Reads `12,3 +14,5 @@`.
fn hunk_header(header: &[u8]) -> Option<Hunk> {
    let span = |text: &[u8]| {
        let text = text.to_str().ok()?;
        let (start, length) = text.split_once(',').unwrap_or((text, "1"));
        Some((start.parse().ok()?, length.parse().ok()?))
    };
    let (old, rest) = header.split_once_str(" +")?;
    let ((_, old_lines), (new_start, new_lines)) =
        (span(old)?, span(rest.split_once_str(" @@")?.0)?);
    Some(Hunk { old_lines, new_start, new_lines })
}

/// The path in `a/x y b/x y`: the names are equal but for their prefixes, which may be anything or
/// nothing. A rename's names differ, and its later header lines give them.
fn git_header_path(names: &[u8]) -> BString {
    // Prefixes differ little in length, so the separating space is near the middle.
    let near_middle = names.find_iter(" ").filter(|space| space.abs_diff(names.len() / 2) < 64);
    for space in near_middle {
        if let Some(path) = common_path(&unquote(&names[..space]), &unquote(&names[space + 1..])) {
            return path;
        }
    }
    let new = unquote(names.rsplit_str(" ").next().unwrap_or(names));
    new.strip_prefix(b"b/").unwrap_or(&new).into()
}

fn common_path(old: &[u8], new: &[u8]) -> Option<BString> {
    if old == new {
        return Some(new.into());
    }
    let (old, new) = (old.split_once_str("/")?.1, new.split_once_str("/")?.1);
    (old == new).then(|| new.into())
}

fn plain_header(old: BString, new: BString) -> FileChange {
    let without = |prefix: &[u8], name: &BString| name.strip_prefix(prefix).unwrap_or(name).into();
    if old == NO_FILE {
        FileChange::new(without(b"b/", &new), 'A')
    } else if new == NO_FILE {
        FileChange::new(without(b"a/", &old), 'D')
    } else if let Some(path) = common_path(&old, &new) {
        FileChange::new(path, 'M')
    } else {
        FileChange { other_name: Some(old), ..FileChange::new(new, 'M') }
    }
}

/// A tab separates the name from its timestamp.
fn header_name(rest: &[u8]) -> BString {
    unquote(rest.split_str("\t").next().unwrap_or(rest).trim_ascii_end())
}

/// Reads `M\tpath` or `R087\told\tnew`.
fn name_status(line: &[u8]) -> Option<FileChange> {
    let mut fields = line.split_str("\t");
    let (&letter, score) = fields.next()?.split_first()?;
    let (first, second) = (unquote(fields.next()?), fields.next().map(unquote));
    let is_status =
        b"AMDRCTU".contains(&letter) && score.iter().all(u8::is_ascii_digit) && !first.is_empty();
    is_status.then(|| match second {
        Some(new) => FileChange {
            old_path: (letter == b'R').then_some(first),
            ..FileChange::new(new, letter.into())
        },
        None => FileChange::new(first, letter.into()),
    })
}

/// Undoes git's C-style quoting, whose escapes are octal.
fn unquote(name: &[u8]) -> BString {
    let [b'"', quoted @ .., b'"'] = name else { return name.into() };
    let (mut rest, mut bytes) = (quoted, Vec::new());
    loop {
        let (byte, length) = match *rest {
            [] => return bytes.into(),
            [b'\\', high @ b'0'..=b'3', middle @ b'0'..=b'7', low @ b'0'..=b'7', ..] => {
                ((high - b'0') * 64 + (middle - b'0') * 8 + (low - b'0'), 4)
            }
            [b'\\', letter, ..] => (escaped_by(letter), 2),
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

fn escaped_by(letter: u8) -> u8 {
    match letter {
        b'a' => 0x07,
        b'b' => 0x08,
        b't' => b'\t',
        b'n' => b'\n',
        b'v' => 0x0B,
        b'f' => 0x0C,
        b'r' => b'\r',
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn paths(patch: &str) -> Vec<String> {
        parse(patch.as_bytes().lines())
            .iter()
            .map(|file| format!("{} {}", file.status, file.path))
            .collect()
    }

    #[test]
    fn prefixes_are_dropped_and_real_folders_kept() {
        assert_eq!(paths("diff --git a/a/m.py b/a/m.py\n"), ["M a/m.py"]);
        assert_eq!(paths("diff --git a/m.py a/m.py\n"), ["M a/m.py"]);
        assert_eq!(paths("diff --git i/my b/file.py w/my b/file.py\n"), ["M my b/file.py"]);
        assert_eq!(
            paths("--- old/x.py\t2026-01-01 10:00:00\n+++ new/x.py\t2026-01-02\n"),
            ["M x.py"]
        );
    }

    #[test]
    fn quoted_names_are_decoded() {
        assert_eq!(
            paths(r#"diff --git "a/\346\227\245 \"q\n.py" "b/\346\227\245 \"q\n.py""#),
            ["M 日 \"q\n.py"]
        );
    }

    #[test]
    fn content_is_never_taken_for_a_header() {
        let patch =
            "--- a/q.sql\n+++ b/q.sql\n@@ -4,3 +4,3 @@\n A\ttool for sums\n--- old\n+++ new\n\n";
        let files = parse(patch.as_bytes().lines());
        assert_eq!((files.len(), &files[0].ranges), (1, &vec![(5, 5)]));
    }

    const PIECES: [&str; 18] = [
        "diff --git ",
        "--- ",
        "+++ ",
        "@@ -1,2 +4294967295,3 @@",
        "@@ -0,0 +1 @@",
        "rename to ",
        "a/x",
        "/dev/null",
        "\"",
        "\\3",
        "\n",
        "\n",
        "\n+",
        "\n-",
        " ",
        "\t",
        "R9",
        "é",
    ];

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 2000,
            rng_seed: RngSeed::Fixed(3),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_mix_of_patch_pieces_parses_to_ordered_ranges(
            pieces in prop::collection::vec(select(&PIECES[..]), 0..40),
        ) {
            for file in parse(pieces.concat().as_bytes().lines()) {
                prop_assert!(file.ranges.iter().all(|(start, end)| start <= end));
            }
        }
    }

    #[test]
    fn name_status_lists_are_diffs_and_prose_is_not() {
        assert_eq!(paths("M\tmy file.py\nR090\ta.py\tb.py\n"), ["M my file.py", "R b.py"]);
        assert!(paths("A tool for sums\n--- \nthanks\n").is_empty());
    }
}
