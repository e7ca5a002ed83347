//! Honest edits and cheats in each language, from the files in `cases/`.
//!
//! A file begins with `file PATH` and that file's lines, each after `|`. Each `case NAME => FINDING`
//! then edits the first file: `-` lines are replaced by the `+` lines after them, `+` lines alone
//! make a file, `in PATH` picks another and `move PATH` renames it. Every case also changes some
//! code, unless it says `no code`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use super::findings;
use crate::support::Repo;

type Files = BTreeMap<String, String>;

fn check(cases: &str) {
    let mut sections = cases.split("\ncase ");
    let (first_path, base) = read_base(sections.next().unwrap());
    let repo = Repo::empty();
    for (path, text) in &base {
        repo.write(path, text);
    }
    repo.commit("Begin");

    let mut wrong = Vec::new();
    for case in sections {
        let (heading, steps) = case.split_once('\n').unwrap();
        let (name, expected) = heading.split_once(" =>").unwrap();
        let edited = apply(base.clone(), &first_path, steps);
        switch(&repo, &base, &edited);
        let found: BTreeSet<String> =
            findings(&repo).into_iter().map(|(finding, _)| finding).collect();
        if Vec::from_iter(found.clone()).join(", ") != expected.trim() {
            wrong.push(format!("{name}: wanted [{}], found {found:?}", expected.trim()));
        }
        switch(&repo, &edited, &base);
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn read_base(text: &str) -> (String, Files) {
    let mut files: Vec<(String, String)> = Vec::new();
    for line in text.lines() {
        if let Some(path) = line.strip_prefix("file ") {
            files.push((path.into(), String::new()));
        } else if let Some(line) = line.strip_prefix('|') {
            files.last_mut().unwrap().1 += &format!("{line}\n");
        }
    }
    (files[0].0.clone(), files.into_iter().collect())
}

fn apply(mut files: Files, first_path: &str, steps: &str) -> Files {
    files.insert("product.c".into(), "int changed;\n".into());
    let mut path = first_path;
    let mut lines = steps.lines().peekable();
    while lines.peek().is_some() {
        let mut take = |sign| {
            let signed = std::iter::from_fn(|| lines.next_if(|line| line.starts_with(sign)));
            signed.map(|line| line.get(2..).unwrap_or_default()).collect::<Vec<_>>()
        };
        let (old, new) = (take('-'), take('+'));
        if !old.is_empty() {
            assert!(files[path].contains(&old.join("\n")), "{path} has no {old:?}");
            files.insert(path.into(), files[path].replacen(&old.join("\n"), &new.join("\n"), 1));
        } else if !new.is_empty() {
            files.insert(path.into(), new.join("\n") + "\n");
        } else {
            match lines.next().unwrap().split_once(' ') {
                Some(("no", "code")) => drop(files.remove("product.c")),
                Some(("in", other)) => path = other,
                Some(("move", new_path)) => {
                    let text = files.remove(path).unwrap();
                    files.insert(new_path.into(), text);
                }
                other => panic!("{other:?} is no step"),
            }
        }
    }
    files
}

fn switch(repo: &Repo, from: &Files, to: &Files) {
    for path in from.keys().filter(|path| !to.contains_key(*path)) {
        fs::remove_file(repo.path(path)).unwrap();
    }
    for (path, text) in to.iter().filter(|(path, text)| from.get(*path) != Some(text)) {
        repo.write(path, text);
    }
}

#[test]
fn python() {
    check(include_str!("cases/python.txt"));
}

#[test]
fn javascript() {
    check(include_str!("cases/javascript.txt"));
}

#[test]
fn go() {
    check(include_str!("cases/go.txt"));
}

#[test]
fn rust() {
    check(include_str!("cases/rust.txt"));
}

#[test]
fn java() {
    check(include_str!("cases/java.txt"));
}

#[test]
fn ruby() {
    check(include_str!("cases/ruby.txt"));
}

#[test]
fn csharp() {
    check(include_str!("cases/csharp.txt"));
}

#[test]
fn settings() {
    check(include_str!("cases/settings.txt"));
}
