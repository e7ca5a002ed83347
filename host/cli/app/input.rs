//! Refuses values that parse, but cannot be what was meant.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{ArgMatches, Command};
use pcl_base::error::{Error, Result};

use crate::placeholder;

/// `args` is the command line that `matches` were read from.
pub fn check(pcl: &Command, matches: &ArgMatches, args: &[OsString]) -> Result<()> {
    // The project is looked for upwards, so a mistyped folder would stand for its parent.
    // Only `init` makes the folder.
    if let Some(root) = matches.get_one::<PathBuf>("root")
        && !root.is_dir()
        && matches.subcommand_name() != Some("init")
    {
        return Err(Error::invalid_input(format!("--root: {} is not a folder", root.display()))
            .hint("check the path")
            .detail("field", "root"));
    }
    check_values(pcl, matches, args)
}

/// Checks every value given to `command` and to its subcommands.
fn check_values(command: &Command, matches: &ArgMatches, args: &[OsString]) -> Result<()> {
    for arg in command.get_arguments() {
        let field = arg.get_long().unwrap_or(arg.get_id().as_str());
        for value in matches.try_get_raw(arg.get_id().as_str()).into_iter().flatten().flatten() {
            let text = value.to_string_lossy();
            placeholder::refuse(field, &text)?;
            // Text may begin with a hyphen, so `--summary $UNSET --copy` takes the flag for it.
            if arg.get_long().is_some()
                && is_flag_of(command, &text)
                && args.iter().any(|word| word == value)
            {
                return Err(Error::invalid_input(format!("--{field} is missing or blank"))
                    .hint(format!("put its value before {text}, or write `--{field}={text}`"))
                    .detail("field", field));
            }
        }
    }
    if let Some((name, inner)) = matches.subcommand()
        && let Some(subcommand) = command.find_subcommand(name)
    {
        check_values(subcommand, inner, args)?;
    }
    Ok(())
}

fn is_flag_of(command: &Command, text: &str) -> bool {
    let Some(flag) = text.strip_prefix("--") else { return false };
    let name = flag.split('=').next();
    command.get_arguments().any(|arg| arg.get_long() == name)
}
