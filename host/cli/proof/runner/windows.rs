//! A check under `cmd`.

use std::os::windows::process::CommandExt;
use std::process::{Child, Command};

pub fn shell(command: &str) -> Command {
    let mut shell = Command::new("cmd");
    shell.args(["/D", "/S", "/C"]).raw_arg(format!("\"{command}\""));
    shell
}

/// Ends the check and its descendants, if it is being cut short.
pub fn end(child: &mut Child, is_cut_short: bool) {
    if is_cut_short {
        let _ =
            Command::new("taskkill").args(["/T", "/F", "/PID", &child.id().to_string()]).output();
        let _ = child.kill();
    }
}
