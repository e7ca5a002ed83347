use std::fs;

use crate::support::{Repo, utf16};

const START: &str = "<!-- project-loop-harness:start -->";

#[test]
fn a_new_project_is_at_schema_7_and_passes_strict_validation() {
    let repo = Repo::calc();
    assert_eq!(repo.json(&["init"])["created"], true);
    assert_eq!(repo.json(&["migrate", "status"])["current_schema_version"], 7);
    assert_eq!(repo.count("evidence_links"), 0);
    assert_eq!(repo.text(&["validate", "--strict"]), "OK\n");
    let untracked = repo.git(&["status", "--porcelain", "-uall"]);
    assert!(untracked.contains("workflows/") && !untracked.contains("project.db"), "{untracked}");
}

#[test]
fn a_second_init_changes_nothing() {
    let repo = Repo::project();
    let events = repo.count("events");
    let again = repo.json(&["init"]);
    assert_eq!((&again["created"], &again["event_appended"]), (&false.into(), &false.into()));
    assert_eq!(repo.count("events"), events);
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_dry_run_names_the_files_and_writes_none() {
    let repo = Repo::folder();
    assert!(repo.text(&["init", "--dry-run"]).contains("AGENTS.md"));
    assert_eq!(fs::read_dir(&repo.root).unwrap().count(), 0);
}

#[test]
fn what_people_wrote_is_kept_in_its_own_encoding() {
    let spellings: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| format!("\u{FEFF}{text}").into(),
        |text| utf16(&text.replace('\n', "\r\n")),
    ];
    let names = ["AGENTS.md", "CLAUDE.md", ".gitignore", "pcl.yaml"];
    let written = spellings.map(|spell| {
        let repo = Repo::folder();
        for name in names {
            repo.write(name, spell("# Café\n# no final newline"));
        }
        repo.json(&["init"]);
        repo.json(&["init", "--force"]);
        names.map(|name| fs::read(repo.path(name)).unwrap())
    });
    let plain = written[0].clone().map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(plain.iter().all(|text| text.starts_with("# Café\n# no final newline")));
    assert_eq!(plain.each_ref().map(|text| text.matches(START).count()), [1, 1, 0, 0]);
    assert_eq!(plain[3], "# Café\n# no final newline");
    for (spell, files) in spellings.iter().zip(&written) {
        assert_eq!(*files, plain.each_ref().map(|text| spell(text)));
    }
}

#[test]
fn git_sees_only_the_workflows_whichever_command_made_the_state() {
    for first in [&["init"][..], &["start", "Round up"]] {
        let repo = Repo::calc();
        repo.json(first);
        repo.json(&["init"]);
        repo.write(".project-loop/stray.txt", "");
        let offered = repo.git(&["ls-files", "--others", "--exclude-standard", ".project-loop"]);
        assert_eq!(offered.lines().count(), 4, "{offered}");
        assert!(offered.lines().all(|path| path.starts_with(".project-loop/workflows/")));
    }
}

#[test]
fn force_rewrites_only_the_inside_of_the_block() {
    let repo = Repo::folder();
    let old = format!("before\n{START}\nstale\n<!-- project-loop-harness:end -->\nafter\n");
    repo.write("AGENTS.md", &old);
    repo.json(&["init", "--no-claude"]);
    assert_eq!(repo.read("AGENTS.md"), old);
    assert!(!repo.path("CLAUDE.md").exists());

    repo.json(&["init", "--force"]);
    let new = repo.read("AGENTS.md");
    assert!(new.starts_with("before\n") && new.ends_with("after\n") && !new.contains("stale"));

    repo.write("AGENTS.md", format!("{START}\nmy own notes\n"));
    repo.error(&["init", "--force"], 2, "invalid_input");
    assert!(repo.read("AGENTS.md").contains("my own notes"));
}

#[cfg(unix)]
#[test]
fn a_linked_instruction_file_stays_a_link_and_gets_one_block() {
    for target_exists in [true, false] {
        let repo = Repo::folder();
        if target_exists {
            repo.write("AGENTS.md", "Ours.\n");
        }
        std::os::unix::fs::symlink("./AGENTS.md", repo.path("CLAUDE.md")).unwrap();
        repo.json(&["init"]);
        assert!(repo.path("CLAUDE.md").is_symlink());
        assert_eq!(repo.read("CLAUDE.md").matches(START).count(), 1);
    }
}

#[test]
fn a_new_instruction_file_hides_no_other() {
    let repo = Repo::folder();
    repo.write("AGENTS.md", "Use tabs.\n");
    for args in [&["init"][..], &["init"], &["init", "--force"]] {
        repo.json(args);
        assert_eq!(repo.read("CLAUDE.md"), "@AGENTS.md\n");
    }

    let repo = Repo::folder();
    repo.write("CLAUDE.md", "Use tabs, whatever `@AGENTS.md` says.\n");
    repo.json(&["init"]);
    assert!(repo.read("AGENTS.md").starts_with("This project's instructions are in CLAUDE.md."));
    assert!(repo.read("CLAUDE.md").contains(START));
}

#[test]
fn a_claude_file_that_imports_the_block_gets_no_second_one() {
    let repo = Repo::folder();
    repo.write("AGENTS.md", "Use tabs.\n");
    repo.write("CLAUDE.md", "See @./AGENTS.md first.\r\n");
    repo.json(&["init"]);
    assert_eq!(repo.read("CLAUDE.md"), "See @./AGENTS.md first.\r\n");
}

#[test]
fn a_claude_file_that_holds_only_the_block_is_made_to_import() {
    let repo = Repo::folder();
    repo.json(&["init"]);
    let block = repo.read("AGENTS.md");
    let edited = block.replace("Run it first.", "Ours.");
    for (old, new) in [(&block, String::new()), (&edited, format!("{edited}\n"))] {
        repo.write("CLAUDE.md", old);
        repo.json(&["init"]);
        assert_eq!(repo.read("CLAUDE.md"), new + "@AGENTS.md\n");
    }
}

#[test]
fn a_target_is_taken_from_the_root() {
    let repo = Repo::calc();
    repo.json(&["--root", "src", "init", "--target", "."]);
    assert!(repo.path("src/pcl.yaml").exists() && !repo.path("pcl.yaml").exists());
    repo.json(&["--root", "src/new", "init"]);
    assert!(repo.path("src/new/pcl.yaml").exists());
}

#[test]
fn the_block_teaches_the_five_commands_briefly() {
    let repo = Repo::folder();
    repo.json(&["init"]);
    let block = repo.read("AGENTS.md");
    for command in ["start", "next", "handoff", "finish", "resume"] {
        assert!(block.contains(&format!("`pcl {command}")), "{command}");
    }
    // Under 300 tokens even at two bytes a token; English averages four.
    assert!(block.len() < 600, "{}", block.len());
}
