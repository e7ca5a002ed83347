//! Refuses values that parse, but cannot be what was meant.

use std::ffi::OsString;

use clap::{ArgMatches, Command};
use pcl_base::error::{Error, Result};

use crate::placeholder;

/// Checks every value given to `command` and to its subcommands. `args` is the command line.
pub fn check(command: &Command, matches: &ArgMatches, args: &[OsString]) -> Result<()> {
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
    match matches.subcommand() {
        Some((name, inner)) => match command.find_subcommand(name) {
            Some(subcommand) => check(subcommand, inner, args),
            None => Ok(()),
        },
        None => Ok(()),
    }
}

fn is_flag_of(command: &Command, text: &str) -> bool {
    let Some(flag) = text.strip_prefix("--") else { return false };
    let name = flag.split('=').next();
    command.get_arguments().any(|arg| arg.get_long() == name)
}
