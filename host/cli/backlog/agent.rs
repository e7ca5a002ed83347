//! The command that starts an agent with no person present.

use clap::ValueEnum;
use pcl_base::error::{Error, Result};
use pcl_base::project::RunConfig;

use super::Backlog;
use crate::setup::is_on_path;

#[derive(Clone, Copy, ValueEnum, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum KnownAgent {
    Claude,
    Codex,
    Gemini,
    Opencode,
}

pub struct Agent {
    /// Absent for a shell line of the user's.
    known: Option<KnownAgent>,
    pub shell_line: String,
    /// The options that choose this agent again.
    pub options: Vec<String>,
}

/// How an agent is started. Each reads its prompt from stdin, and prints lines of JSON.
struct Launch {
    args: &'static [&'static str],
    /// Lets it edit the folder that it runs in, and nothing more.
    may_edit: &'static [&'static str],
    /// With any of these options, the user has chosen its permissions.
    permission_options: &'static [&'static str],
}

impl KnownAgent {
    fn launch(self) -> Launch {
        match self {
            Self::Claude => Launch {
                args: &["--print", "--output-format", "stream-json", "--verbose"],
                may_edit: &["--permission-mode", "acceptEdits"],
                permission_options: &["--permission-mode", "--dangerously-skip-permissions"],
            },
            Self::Codex => Launch {
                args: &["exec", "--json"],
                may_edit: &["--sandbox", "workspace-write"],
                permission_options: &[
                    "--sandbox",
                    "-s",
                    "--approve-for-me",
                    "--dangerously-bypass-approvals-and-sandbox",
                    "--yolo",
                ],
            },
            Self::Gemini => Launch {
                args: &["--output-format", "stream-json"],
                may_edit: &["--approval-mode", "auto_edit"],
                permission_options: &["--approval-mode", "--yolo", "-y"],
            },
            Self::Opencode => Launch {
                args: &["run", "--format", "json"],
                may_edit: &[],
                permission_options: &[],
            },
        }
    }

    fn shell_line(self, more_args: &[String]) -> Result<String> {
        let launch = self.launch();
        let mut words: Vec<&str> = vec![self.into()];
        words.extend(launch.args);
        let sets_permissions = |arg: &String| {
            let option = arg.split_once('=').map_or(arg.as_str(), |(option, _)| option);
            launch.permission_options.contains(&option)
        };
        if !more_args.iter().any(sets_permissions) {
            words.extend(launch.may_edit);
        }
        words.extend(more_args.iter().map(String::as_str));
        shlex::try_join(words).map_err(|_| {
            Error::invalid_input("an argument for the agent holds a NUL")
                .hint("remove it from run.args in pcl.yaml")
        })
    }
}

impl Agent {
    /// The command line comes before `pcl.yaml`.
    pub fn choose(backlog: &Backlog, config: &RunConfig) -> Result<Self> {
        let configured = config.agent.as_deref().map(parse_name).transpose()?;
        if let Some(line) = &backlog.command {
            return Self::shell(line, vec!["--command".into(), line.clone()]);
        }
        if backlog.agent.is_none()
            && let Some(line) = &config.command
        {
            if configured.is_some() || !config.args.is_empty() || !backlog.agent_args.is_empty() {
                let message = "run.command in pcl.yaml goes with no agent and no arguments";
                return Err(Error::invalid_input(message)
                    .hint("put the arguments in the command, or remove it and set run.agent"));
            }
            return Self::shell(line, vec![]);
        }
        let known = backlog.agent.or(configured).ok_or_else(|| {
            Error::invalid_input("no agent is chosen").hint(
                "add --agent claude, codex, gemini or opencode, or --command 'SHELL LINE'; \
                 or set run.agent in pcl.yaml",
            )
        })?;

        // Arguments that were written for one agent would mean nothing to another.
        let name: &str = known.into();
        let is_configured_agent = configured.is_none_or(|it| <&str>::from(it) == name);
        let mut args = if is_configured_agent { config.args.clone() } else { vec![] };
        args.extend_from_slice(&backlog.agent_args);
        let mut options = Vec::new();
        if backlog.agent.is_some() {
            options.extend(["--agent".into(), name.into()]);
        }
        if !backlog.agent_args.is_empty() {
            options.push("--".into());
            options.extend_from_slice(&backlog.agent_args);
        }
        Ok(Self { known: Some(known), shell_line: known.shell_line(&args)?, options })
    }

    fn shell(line: &str, options: Vec<String>) -> Result<Self> {
        if line.trim().is_empty() {
            return Err(Error::invalid_input("the agent's command is blank")
                .hint("give a shell line that reads its prompt from stdin"));
        }
        Ok(Self { known: None, shell_line: line.into(), options })
    }

    pub fn name(&self) -> &'static str {
        self.known.map_or("command", Into::into)
    }

    pub fn require_installed(&self) -> Result<()> {
        if self.known.is_none() || is_on_path(self.name()) {
            return Ok(());
        }
        Err(Error::usage("agent_not_installed", format!("`{}` is not on PATH", self.name()))
            .hint("install it, or start it by its path with --command"))
    }
}

fn parse_name(name: &str) -> Result<KnownAgent> {
    KnownAgent::from_str(name.trim(), true).map_err(|_| {
        Error::invalid_input(format!("run.agent in pcl.yaml is `{name}`, which is no known agent"))
            .hint("use claude, codex, gemini or opencode, or set run.command")
    })
}
