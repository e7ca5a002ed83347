//! The two pages of help: the daily commands, and with `--all` every command under its subject.

use std::fmt::Write;

use anstyle::Style;
use clap::Command;

const HEADING: Style = Style::new().bold().underline();
const LITERAL: Style = Style::new().bold();

/// Something to type, and what it does.
type Row = (&'static str, &'static str);

const SHORT_PATH: &[Row] = &[
    ("pcl init", "Set up this repository"),
    ("pcl start \"what to do\"", "Open a task"),
    ("pcl handoff T-0001", "Print it with the code that matters"),
    ("pcl finish T-0001", "Run the checks, and close it on proof"),
    ("pcl resume", "See where work stands"),
];

/// With the short path, these must fit a screen of 40 lines by 80 columns.
const DAILY: &[(&str, &[Row])] = &[
    (
        "Plan",
        &[
            ("task", "Create, list, edit, note, search, import and claim tasks"),
            ("next", "Show the one step to take now"),
            ("sync", "Share tasks and their proof with other clones, through git"),
        ],
    ),
    (
        "Work",
        &[
            ("run", "Have an agent work through tasks until each is proved"),
            ("code", "Search the code, or show a definition"),
            ("impact", "Rank the files that a change is likely to touch"),
        ],
    ),
    (
        "Review",
        &[
            ("review", "Judge a change, and print a page for its reviewer"),
            ("render", "Write the dashboard; --open shows it"),
            ("sessions", "See how agents worked here, and what to change"),
        ],
    ),
    (
        "Set up",
        &[
            ("setup", "Connect Claude Code, Codex or another agent"),
            ("doctor", "Say what is wrong with the project, and how to mend it"),
        ],
    ),
];

const DAILY_OPTIONS: &[Row] = &[
    ("--json", "Print one line of JSON"),
    ("--root DIR", "Run as if started in DIR"),
    ("--version", "Print the version"),
];

const GROUPS: [(&str, &str); 7] = [
    ("Hand off", "start handoff impact context receipt code index"),
    ("Prove", "finish review resume evidence validate"),
    ("Review", "render sessions report export"),
    ("Plan", "next task sync goal decision escalation feature story test defect checkpoint"),
    ("Run several agents", "run loop jobs agent prompt ingest-agent-run verification"),
    ("Set up and mend", "init setup mcp hook completions manual doctor audit migrate"),
    ("Build on pcl", "schema component replay eval"),
];

/// Makes the help of `pcl` the short path and the daily commands.
pub fn with_daily_commands(pcl: Command) -> Command {
    let mut text = String::new();
    section(&mut text, "The short path", 22, SHORT_PATH.iter().copied());
    for (heading, rows) in DAILY {
        section(&mut text, heading, 10, rows.iter().copied());
    }
    section(&mut text, "Options", 10, DAILY_OPTIONS.iter().copied());
    pcl.help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n{text}\n\
         Run `pcl COMMAND --help` for options and examples.\n\
         Run `pcl help --all` for the other commands."
    ))
}

/// Makes the help of `pcl` every command and option.
pub fn with_all_commands(pcl: Command) -> Command {
    let mut text = String::new();
    for (heading, commands) in grouped(&pcl) {
        let rows = commands.iter().map(|command| (command.get_name(), about(command)));
        section(&mut text, heading, 16, rows);
    }
    pcl.help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n{text}\n\
         {HEADING}Options:{HEADING:#}\n{{options}}\n\n\
         Run `pcl COMMAND --help` for options and examples."
    ))
}

/// The visible commands by subject. One that no group names is listed last, never lost.
pub fn grouped(pcl: &Command) -> Vec<(&'static str, Vec<&Command>)> {
    let mut rest: Vec<&Command> = visible_subcommands(pcl).collect();
    let mut groups = Vec::new();
    for (heading, names) in GROUPS {
        let mut commands = Vec::new();
        for name in names.split(' ') {
            if let Some(position) = rest.iter().position(|command| command.get_name() == name) {
                commands.push(rest.remove(position));
            }
        }
        groups.push((heading, commands));
    }
    groups.push(("More", rest));
    groups.retain(|(_, commands)| !commands.is_empty());
    groups
}

pub fn visible_subcommands(command: &Command) -> impl Iterator<Item = &Command> {
    command.get_subcommands().filter(|it| !it.is_hide_set() && it.get_name() != "help")
}

pub fn about(command: &Command) -> String {
    command.get_about().map(ToString::to_string).unwrap_or_default()
}

fn section<'a>(
    text: &mut String,
    heading: &str,
    width: usize,
    rows: impl Iterator<Item = (&'a str, impl std::fmt::Display)>,
) {
    let _ = writeln!(text, "\n{HEADING}{heading}:{HEADING:#}");
    for (name, about) in rows {
        let _ = writeln!(text, "  {LITERAL}{name:width$}{LITERAL:#}  {about}");
    }
}
