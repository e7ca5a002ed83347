//! Draws test cases from a repository's history: commits that modified several files of code.

use std::path::Path;

use bstr::ByteSlice;
use pcl_base::error::Result;
use pcl_base::git;
use pcl_code::language::Language;
use pcl_component::Guest;
use pcl_component::wit::impact::{ClassifyRequest, FileKind};

/// Cases come from this many of the newest commits.
const WINDOW: &str = "--max-count=1000";
const CODE_FILES: std::ops::RangeInclusive<usize> = 2..=10;

pub struct Case {
    pub commit: String,
    pub message: String,
    /// The one file whose change is shown to the ranking. It is never a test.
    pub shown: String,
    /// Every file of code that the commit modified, `shown` among them.
    pub code: Vec<String>,
    /// The docs and data that it modified. They are not scored, but the fit learns from them.
    pub other: Vec<String>,
}

/// Up to `count` cases, oldest first. A smaller count gives a subset of a larger one.
pub fn draw(tree: &Path, guest: &Guest, count: usize, seed: u64) -> Result<Vec<Case>> {
    let selection = ["log", "--min-parents=1", "--max-parents=1", WINDOW, "--no-show-signature"];
    let format = [
        "-z",
        "--name-status",
        "--no-renames",
        "--relative",
        "--format=%x00%x01%H%n%B",
        "HEAD",
        "--",
    ];
    let printed = git::output(tree, [&selection[..], &format].concat())?;
    let mut commits: Vec<_> = printed.split_str(b"\0\x01").skip(1).enumerate().collect();
    let mut random = fastrand::Rng::with_seed(seed);
    random.shuffle(&mut commits);

    let mut cases = Vec::new();
    for (age, record) in commits {
        if cases.len() == count {
            break;
        }
        if let Some(case) = case(&record.to_str_lossy(), guest, &mut random)? {
            cases.push((age, case));
        }
    }
    cases.sort_by_key(|(age, _)| std::cmp::Reverse(*age));
    Ok(cases.into_iter().map(|(_, case)| case).collect())
}

fn case(record: &str, guest: &Guest, random: &mut fastrand::Rng) -> Result<Option<Case>> {
    let fields: Vec<_> = record.split('\0').collect();
    let (commit, message) = fields[0].split_once('\n').unwrap_or((fields[0], ""));
    let modified = fields[1..]
        .chunks_exact(2)
        .filter(|pair| pair[0].trim() == "M" && !pair[1].contains('\u{FFFD}'));
    let request = ClassifyRequest { paths: modified.map(|pair| pair[1].into()).collect() };
    let classes = guest.call(&request)?;
    let authored = request.paths.into_iter().zip(classes).filter(|(_, class)| !class.is_borrowed);
    let (code, other): (Vec<_>, Vec<_>) = authored.partition(|(path, _)| is_code(path));
    let sources: Vec<_> =
        code.iter().filter(|(_, class)| !class.is_test).map(|(path, _)| path).collect();
    // The choice comes first, since a seed's later draws depend on it.
    let Some(shown) = random.choice(sources).cloned() else { return Ok(None) };
    if !CODE_FILES.contains(&code.len()) {
        return Ok(None);
    }
    Ok(Some(Case {
        commit: commit.into(),
        message: message.trim().into(),
        shown,
        code: code.into_iter().map(|(path, _)| path).collect(),
        other: other.into_iter().map(|(path, _)| path).collect(),
    }))
}

pub fn is_code(path: &str) -> bool {
    Language::of(path.as_bytes()).kind == FileKind::Code
}
