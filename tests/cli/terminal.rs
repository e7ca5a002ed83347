//! Help, colour, pipes, and what is generated from the command definitions.

use std::{env, fs, io};

use clap::CommandFactory;
use pcl::Cli;

use crate::support::{Ran, Repo};

#[test]
fn help_all_gives_every_command_a_group() {
    let repo = Repo::folder();
    let all = repo.text(&["help", "--all"]);
    assert!(!all.contains("\nMore:"), "name the new command in help::GROUPS\n{all}");
    for command in Cli::command().get_subcommands().filter(|it| !it.is_hide_set()) {
        assert!(all.contains(&format!("\n  {} ", command.get_name())), "{all}");
    }
    assert!(all.contains("--record-calls"), "{all}");
    assert_eq!(repo.text(&["--help", "--all"]), all);
    assert_eq!(repo.text(&["help", "checkpoint"]), repo.text(&["checkpoint", "--help"]));
}

#[test]
fn no_two_commands_share_a_summary() {
    let mut pcl = Cli::command();
    pcl.build();
    let (mut pending, mut summaries) = (vec![&pcl], std::collections::BTreeSet::new());
    while let Some(command) = pending.pop() {
        let summary = command.get_about().unwrap().to_string();
        assert!(summaries.insert(summary.clone()), "{}: {summary}", command.get_name());
        pending.extend(command.get_subcommands().filter(|it| it.get_name() != "help"));
    }
}

#[test]
fn help_fits_one_screen_and_leads_with_the_short_path() {
    let repo = Repo::folder();
    let help = repo.text(&["--help"]);
    assert!(help.lines().count() <= 40 && help.lines().all(|line| line.len() <= 80), "{help}");
    assert_eq!(help.lines().find(|line| line.ends_with(':')), Some("The short path:"));
    assert!(help.contains("pcl help --all") && !help.contains("checkpoint"), "{help}");
    let rows = help.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    for name in rows.filter(|word| *word != "pcl" && !word.starts_with('-')) {
        assert!(Cli::command().find_subcommand(name).is_some(), "{name}");
    }
    assert!(help.contains("--json"), "{help}");
    assert_eq!(repo.text(&["help"]), help);
    let bare = Ran::from(repo.command(&[]).env_remove("PCL_NOW").output().unwrap());
    assert!(bare.status == Some(2) && bare.stderr.contains("The short path:"), "{bare:?}");
    assert!(!repo.text(&["task", "--help"]).contains("The short path:"));
}

#[test]
fn the_short_path_works_as_printed() {
    let repo = Repo::calc();
    repo.set_check("exit 0");
    repo.write("src/tax.py", "RATE = 19\n");
    let help = repo.text(&["--help"]);
    let lines = help.lines().filter_map(|line| line.strip_prefix("  pcl ")?.split("  ").next());
    let lines: Vec<&str> = lines.collect();
    assert_eq!(lines.len(), 5);
    for line in lines {
        repo.run_line(line).success();
    }
    assert_eq!(repo.count("tasks WHERE status = 'done'"), 1);
}

#[test]
fn colour_is_off_in_a_pipe_and_under_no_color() {
    let repo = Repo::project();
    for args in [&["--help"][..], &["task", "list"]] {
        let is_coloured = |names: &[&str]| {
            let mut command = repo.command(args);
            command
                .envs(names.iter().map(|name| (name, "1")))
                .output()
                .unwrap()
                .stdout
                .contains(&0x1b)
        };
        assert!(is_coloured(&["CLICOLOR_FORCE"]));
        assert!(!is_coloured(&[]) && !is_coloured(&["CLICOLOR_FORCE", "NO_COLOR"]));
    }
}

#[test]
fn a_closed_pipe_is_a_quiet_success() {
    let repo = Repo::project();
    for args in [&["--help"][..], &["task", "list"], &["manual"], &["completions", "bash"]] {
        let (_, closed) = io::pipe().unwrap();
        let ran = Ran::from(repo.command(args).stdout(closed).output().unwrap());
        assert_eq!((ran.status, ran.stderr.as_str()), (Some(0), ""), "{args:?}");
    }
}

#[test]
fn completions_and_man_pages_reach_the_options_of_nested_commands() {
    let repo = Repo::folder();
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert!(repo.text(&["completions", shell]).contains("require-bound-receipt"), "{shell}");
    }
    repo.json(&["manual", "--man", "man"]);
    assert!(repo.read("man/pcl-task-create.1").contains("priority"));
}

#[cfg(unix)]
#[test]
fn bash_completes_a_nested_option() {
    let repo = Repo::folder();
    repo.write("pcl.bash", repo.text(&["completions", "bash"]));
    let script = ". ./pcl.bash; COMP_WORDS=(pcl task create --ti); COMP_CWORD=3; \
                  _pcl pcl --ti create; echo \"${COMPREPLY[@]}\"";
    let ran = Ran::from(repo.program("bash").args(["-c", script]).output().unwrap());
    assert_eq!(ran.success(), "--title\n");
}

#[test]
fn the_command_reference_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/commands.md");
    let generated = Repo::folder().text(&["manual"]);
    if env::var_os("PCL_UPDATE_DOCS").is_some() {
        fs::write(path, &generated).unwrap();
    }
    let committed = fs::read_to_string(path).unwrap();
    assert!(
        committed.lines().eq(generated.lines()),
        "run `just commands` to renew docs/commands.md"
    );
}
