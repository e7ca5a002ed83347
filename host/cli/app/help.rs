//! The first page of help: the short path, then every other command under its subject.

use std::fmt::Write;

use anstyle::Style;
use clap::Command;

const HEADING: Style = Style::new().bold().underline();
const LITERAL: Style = Style::new().bold();

const SHORT_PATH: [(&str, &str); 5] = [
    ("pcl init", "Set up this repository"),
    ("pcl start \"what to do\"", "Open a task"),
    ("pcl handoff T-0001", "Print it with the code that matters"),
    ("pcl finish T-0001", "Run the checks, and close it on proof"),
    ("pcl resume", "See where work stands"),
];

const GROUPS: [(&str, &str); 7] = [
    ("Hand off", "start handoff impact context receipt code index"),
    ("Prove", "finish review resume evidence validate"),
    ("Review", "render sessions report export"),
    ("Plan", "next task goal decision escalation feature story test defect checkpoint"),
    ("Run several agents", "loop jobs agent prompt ingest-agent-run verification"),
    ("Set up and mend", "init setup mcp completions manual doctor audit migrate"),
    ("Build on pcl", "schema component replay eval"),
];

/// Gives `pcl` its grouped help in place of one long list.
pub fn with_overview(pcl: Command) -> Command {
    let mut text = format!("\n{HEADING}The short path:{HEADING:#}\n");
    for (line, effect) in SHORT_PATH {
        row(&mut text, line, 38, effect);
    }
    for (heading, commands) in grouped(&pcl) {
        let _ = writeln!(text, "\n{HEADING}{heading}:{HEADING:#}");
        for command in commands {
            row(&mut text, command.get_name(), 16, &about(command));
        }
    }
    pcl.help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n{text}\n\
         {HEADING}Options:{HEADING:#}\n{{options}}\n\n\
         Run `pcl COMMAND --help` for a command's options and examples."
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

fn row(text: &mut String, name: &str, width: usize, about: &str) {
    let _ = writeln!(text, "  {LITERAL}{name:width$}{LITERAL:#}  {about}");
}
