//! Commands that the manual shows and that `pcl` suggests.

use std::fs;

use clap::Parser;
use pcl::{Cli, is_placeholder};

#[test]
fn every_example_in_the_manual_is_a_valid_command_line() {
    let checkout = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut text = fs::read_to_string(checkout.join("README.md")).unwrap();
    for entry in fs::read_dir(checkout.join("docs")).unwrap() {
        let page = entry.unwrap().path();
        if page.extension().is_some_and(|it| it == "md") {
            text += &fs::read_to_string(page).unwrap();
        }
    }
    let text = text.replace("\r\n", "\n").replace("\\\n", "");
    let lines = text.lines().map(|line| line.trim_start_matches([' ', '$']));
    let examples: Vec<&str> = lines.filter(|line| line.starts_with("pcl ")).collect();
    assert!(examples.len() > 150);
    for line in examples {
        let words = shlex::split(line).unwrap();
        let words = words.iter().take_while(|word| !["|", ">"].contains(&word.as_str()));
        Cli::try_parse_from(words).unwrap_or_else(|refusal| panic!("{line}\n{refusal}"));
    }
}

#[test]
fn ordinary_text_with_angle_brackets_is_no_placeholder() {
    for text in [
        "<div>",
        "<thead>",
        "<input disabled>",
        "<the choice> is shown unescaped",
        "<why>because</why>",
        "Vec<T>",
        "a < b > c",
        "<ada@example.com>",
        "<none>",
        "Wait...",
    ] {
        assert!(!is_placeholder(text), "{text}");
    }
}

#[test]
fn every_placeholder_that_a_command_suggests_is_refused() {
    let quoted = regex::Regex::new("'<[a-z][^'<>]*>'").unwrap();
    let sources =
        ["host/cli", "guest/src"].map(|it| format!("{}/{it}", env!("CARGO_MANIFEST_DIR")));
    let mut count = 0;
    for entry in sources.iter().flat_map(walkdir::WalkDir::new) {
        let text = std::fs::read_to_string(entry.unwrap().path()).unwrap_or_default();
        for found in quoted.find_iter(&text) {
            assert!(is_placeholder(found.as_str()), "{}", found.as_str());
            count += 1;
        }
    }
    assert!(count > 15, "{count}");
}
