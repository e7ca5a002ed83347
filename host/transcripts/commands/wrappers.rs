//! Finds the program that a command ends up running, behind launchers, containers and the like.

use crate::words::{Names, Words};

/// No real command has as many variables and wrappers before its program.
const MOST_WRAPPERS: usize = 64;
/// Words that run the command after them.
static PREFIXES: Names = Names::new(
    "sudo env time nice ionice timeout gtimeout exec nohup stdbuf caffeinate chronic xargs \
     xvfb-run cross-env npx pnpx bunx uvx wsl sail lando ddev do then else if elif while until {",
);
/// Programs that run another one, or a task, after `run`.
static LAUNCHERS: Names =
    Names::new("uv poetry pipenv pipx pdm hatch pixi rye conda mamba micromamba devbox coverage");
/// Programs that run another one after `exec`, `dlx` or `x`.
static EXECUTORS: Names =
    Names::new("npm pnpm yarn bun bundle composer asdf rbenv pyenv devcontainer");
/// Programs that set up an environment for the command after `--`.
static ENVIRONMENTS: Names =
    Names::new("dotenv dotenvx doppler infisical op aws-vault flox kubectl");
static SHELLS: Names = Names::new("sh bash zsh dash fish pwsh powershell");
/// Programs whose first operand is the script that runs.
static INTERPRETERS: Names = Names::new("python py php ruby");
/// Options whose value is the next word.
const OPTIONS_WITH_VALUE: Words = Words(
    "-C -F --filter --prefix --dir --cwd --workspace --with --project --directory --package \
     --python --extra --group --from --env-file --workspace-folder --manifest-path --scope",
);
const CONTAINER_OPTIONS_WITH_VALUE: Words = Words(
    "-e --env --env-file -v --volume --mount -w --workdir -u --user -p --publish --name -f --file \
     --network --platform --entrypoint --profile --project-name --project-directory --memory --cpus",
);

pub enum Runs<'a> {
    Nothing,
    Program(Invocation<'a>),
    /// A script given to a shell, and whether that shell is in a container.
    Script(&'a str, bool),
}

#[derive(Clone, Copy)]
pub struct Invocation<'a> {
    /// Without its folder, version or `.exe`.
    pub program: &'a str,
    pub arguments: &'a [&'a str],
    /// Whether a launcher ran it, so that `test` is a task and not the shell's own.
    pub is_launched: bool,
    pub is_in_container: bool,
}

pub fn unwrap<'a>(mut words: &'a [&'a str]) -> Runs<'a> {
    let (mut is_launched, mut is_in_container) = (false, false);
    for _ in 0..MOST_WRAPPERS {
        let Some((first, arguments)) = words.split_first() else { return Runs::Nothing };
        let program = program_name(first);
        // Such as `CI=1`, or the seconds after `timeout`.
        let is_setting = first.contains('=') || first.starts_with(|c: char| c.is_ascii_digit());
        words = if is_setting || PREFIXES.has(program) {
            operands(arguments)
        } else if let Some(script) = script_of_shell(program, arguments) {
            return Runs::Script(script, is_in_container);
        } else if let Some(inner) = in_container(program, arguments) {
            is_in_container = true;
            inner
        } else if let Some(inner) = launched(program, arguments) {
            is_launched = true;
            inner
        } else if let Some(inner) = interpreted(program, arguments) {
            inner
        } else {
            return Runs::Program(Invocation { program, arguments, is_launched, is_in_container });
        };
    }
    Runs::Nothing
}

/// `words` from the first that is not an option.
pub fn operands<'a>(words: &'a [&'a str]) -> &'a [&'a str] {
    after_options(words, OPTIONS_WITH_VALUE)
}

pub fn after_options<'a>(mut words: &'a [&'a str], with_value: Words) -> &'a [&'a str] {
    loop {
        words = match words {
            [option, _, rest @ ..] if option.starts_with('-') && with_value.has(option) => rest,
            [option, rest @ ..] if option.starts_with(['-', '+']) => rest,
            _ => return words,
        };
    }
}

pub fn program_name(word: &str) -> &str {
    let file = word.rsplit(['/', '\\']).next().unwrap_or(word);
    let name = file.trim_end_matches(".exe").trim_end_matches(".cmd").trim_end_matches(".bat");
    match name.split_once('@') {
        Some((name, _version)) => name,
        None if name.starts_with("python3") => "python",
        None => name,
    }
}

fn after<'a>(words: &'a [&'a str], markers: Words) -> Option<&'a [&'a str]> {
    let position = words.iter().position(|word| markers.has(word))?;
    Some(&words[position + 1..])
}

/// As in `bash -lc SCRIPT`.
fn script_of_shell<'a>(program: &str, arguments: &'a [&'a str]) -> Option<&'a str> {
    if program == "nix-shell" {
        return after(arguments, Words("--run --command"))?.first().copied();
    }
    if !SHELLS.has(program) {
        return None;
    }
    let takes_script = |option: &str| {
        option == "-Command"
            || (option.starts_with('-') && option.ends_with('c') && option.len() < 6)
    };
    let position = arguments.iter().position(|option| takes_script(option))?;
    arguments.get(position + 1).copied()
}

/// As in `docker compose exec app COMMAND`.
fn in_container<'a>(program: &str, arguments: &'a [&'a str]) -> Option<&'a [&'a str]> {
    if !matches!(program, "docker" | "docker-compose" | "podman" | "podman-compose" | "nerdctl") {
        return None;
    }
    let skip_options = |words| after_options(words, CONTAINER_OPTIONS_WITH_VALUE);
    let words = skip_options(arguments);
    let words = words.strip_prefix(&["compose"]).map_or(words, skip_options);
    let ["exec" | "run", rest @ ..] = words else { return None };
    let (_container, command) = skip_options(rest).split_first()?;
    Some(command).filter(|command| !command.is_empty())
}

fn launched<'a>(program: &str, arguments: &'a [&'a str]) -> Option<&'a [&'a str]> {
    match (program, operands(arguments)) {
        ("nix", _) => after(arguments, Words("-c --command")),
        ("mise", ["exec" | "x", ..]) => after(arguments, Words("--")),
        ("direnv", ["exec", _folder, rest @ ..]) => Some(rest),
        ("rustup", ["run", _toolchain, rest @ ..]) => Some(rest),
        // A proxy that shortens the output of the command after it.
        ("rtk", ["test" | "err" | "proxy" | "summary", rest @ ..] | rest) => Some(rest),
        ("conda" | "mamba" | "micromamba", ["run", rest @ ..]) => {
            Some(after_options(rest, Words("-n --name -p --prefix")))
        }
        (_, ["run", rest @ ..]) if LAUNCHERS.has(program) => Some(operands(rest)),
        (_, ["exec" | "dlx" | "x", rest @ ..]) if EXECUTORS.has(program) => Some(operands(rest)),
        _ if ENVIRONMENTS.has(program) => after(arguments, Words("--")),
        _ => None,
    }
}

/// The script or module in `python -m pytest` and `bash ci.sh`, but not code given in the command.
fn interpreted<'a>(program: &str, arguments: &'a [&'a str]) -> Option<&'a [&'a str]> {
    if !INTERPRETERS.has(program) && !SHELLS.has(program) {
        return None;
    }
    let script = after_options(arguments, Words("-W -X -o -I"));
    let options = &arguments[..arguments.len() - script.len()];
    let runs_no_script = script.is_empty() || Words("-c -e -r -n -l -").has_any(options);
    if runs_no_script { None } else { Some(script) }
}
