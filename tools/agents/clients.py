"""How to point each agent's real client at the scripted model, and the names of its tools."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

from model import Call, Step
from project import Project, write

KEY = "made-up-key"


class Client:
    """Claude Code. The others override what differs."""

    name = "claude"
    package = "@anthropic-ai/claude-code@2.1.358"
    # Below `node_modules`. No install script is run, so this is the file that one would link.
    program = "@anthropic-ai/claude-code-linux-*/claude"
    has_hooks = True
    # How often it shows the model the reason that a hook gave.
    copies = 2
    run_options: tuple[str, ...] = ("--agent", "claude")

    def __init__(self, project: Project) -> None:
        self.project = project

    def configure(self, url: str) -> None:
        self.project.env |= {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def approve_hooks(self) -> None:
        """Does what a user would do when the client asks."""

    def converse(self, prompt: str, *more: str) -> None:
        """One turn, in which the agent may edit files and run `pcl`."""
        permissions = ["--permission-mode", "acceptEdits", "--allowedTools", "Bash(pcl *)"]
        self.project.run("claude", "--print", *permissions, *more, stdin=prompt)

    def write_file(self, path: Path, text: str) -> Step:
        return Call("Write", {"file_path": str(path), "content": text})

    def shell(self, command: str) -> Step:
        return Call("Bash", {"command": command})


class Codex(Client):
    name = "codex"
    package = "@openai/codex@0.177.4"
    program = ".bin/codex"
    copies = 1
    run_options = ("--agent", "codex")

    def configure(self, url: str) -> None:
        self.project.env["SCRIPTED_KEY"] = KEY
        self.config = self.project.home / ".codex/config.toml"
        settings = f"""
            model = "scripted"
            model_provider = "scripted"
            check_for_update_on_startup = false
            analytics.enabled = false
            features.plugins = false
            # The project is under /tmp, where the sandbox would otherwise allow any write.
            sandbox_workspace_write.exclude_slash_tmp = true
            [model_providers.scripted]
            name = "scripted"
            base_url = "{url}/v1"
            env_key = "SCRIPTED_KEY"
            [projects."{self.project.tree}"]
            trust_level = "trusted"
        """
        write(self.config, settings)

    def approve_hooks(self) -> None:
        """Stores the hash of each hook, as approving it in /hooks does."""
        requests = [
            {
                "id": 1,
                "method": "initialize",
                "params": {"clientInfo": {"name": "a", "version": "1"}},
            },
            {"method": "initialized"},
            {"id": 2, "method": "hooks/list", "params": {"cwds": [str(self.project.tree)]}},
        ]
        with subprocess.Popen(
            ["codex", "app-server"],
            cwd=self.project.tree,
            env=self.project.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        ) as server:
            assert server.stdin and server.stdout
            print(*map(json.dumps, requests), sep="\n", file=server.stdin, flush=True)
            listed = next(it for it in map(json.loads, server.stdout) if it.get("id") == 2)
        with self.config.open("a") as config:
            for hook in listed["result"]["data"][0]["hooks"]:
                config.write(f'[hooks.state."{hook["key"]}"]\n')
                config.write(f'trusted_hash = "{hook["currentHash"]}"\n')

    def converse(self, prompt: str, *more: str) -> None:
        self.project.run("codex", "exec", "--sandbox", "workspace-write", *more, stdin=prompt)

    def write_file(self, path: Path, text: str) -> Step:
        return self.shell(f"printf %s {shlex.quote(text)} > {shlex.quote(str(path))}")

    def shell(self, command: str) -> Step:
        return Call("exec_command", {"cmd": command})


class Gemini(Client):
    name = "gemini"
    package = "@google/gemini-cli@0.72.0"
    program = ".bin/gemini"
    copies = 1
    run_options = ("--agent", "gemini")

    def configure(self, url: str) -> None:
        self.project.env |= {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": url}
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "model": {"name": "gemini-2.5-pro"},
        }
        write(self.project.home / ".gemini/settings.json", settings)
        # The parent also holds the worktrees of `pcl run`.
        trusted = {str(self.project.tree): "TRUST_PARENT"}
        write(self.project.home / ".gemini/trustedFolders.json", trusted)

    def converse(self, prompt: str, *more: str) -> None:
        permissions = ["--approval-mode", "auto_edit", "--allowed-tools", "run_shell_command(pcl)"]
        self.project.run("gemini", *permissions, *more, stdin=prompt)

    def write_file(self, path: Path, text: str) -> Step:
        return Call("write_file", {"file_path": str(path), "content": text})

    def shell(self, command: str) -> Step:
        return Call("run_shell_command", {"command": command})


class Copilot(Client):
    name = "copilot"
    package = "@github/copilot@1.0.102"
    program = ".bin/copilot"
    copies = 1
    run_options = ("--command", 'copilot --allow-tool write --prompt "$(cat)"')

    def configure(self, url: str) -> None:
        self.project.env |= {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_BASE_URL": url,
            "COPILOT_PROVIDER_API_KEY": KEY,
            "COPILOT_MODEL": "claude-sonnet-4.5",
        }
        trusted = {"trustedFolders": [str(self.project.tree)]}
        write(self.project.home / ".copilot/config.json", trusted)

    def approve_hooks(self) -> None:
        # Copilot also runs these, which must not double anything.
        self.project.pcl("setup", "claude")

    def converse(self, prompt: str, *more: str) -> None:
        permissions = ["--allow-tool", "write", "--allow-tool", "shell(pcl:*)"]
        self.project.run("copilot", *permissions, *more, "--prompt", prompt)

    def write_file(self, path: Path, text: str) -> Step:
        return Call("create", {"path": str(path), "file_text": text})

    def shell(self, command: str) -> Step:
        return Call("bash", {"command": command, "description": "Run it"})


class OpenCode(Client):
    name = "opencode"
    package = "opencode-ai@1.19.5"
    program = "opencode-linux-*/bin/opencode"
    has_hooks = False
    run_options = ("--agent", "opencode")

    def configure(self, url: str) -> None:
        self.project.env |= {
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
            "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
            "npm_config_offline": "true",
        }
        settings = {
            "model": "anthropic/claude-sonnet-4-5",
            "autoupdate": False,
            "provider": {"anthropic": {"options": {"baseURL": f"{url}/v1", "apiKey": KEY}}},
        }
        write(self.project.home / ".config/opencode/opencode.json", settings)

    def write_file(self, path: Path, text: str) -> Step:
        return Call("write", {"filePath": str(path), "content": text})


class StandIn(Client):
    """A script in the place of Claude Code, which needs no install."""

    package = ""
    copies = 1
    command = (sys.executable, str(Path(__file__).with_name("stand_in.py")))
    run_options = ("--command", shlex.join(command))

    def converse(self, prompt: str, *more: str) -> None:
        self.project.run(*self.command, stdin=prompt)


CLIENTS: dict[str, type[Client]] = {
    "claude": Client,
    "codex": Codex,
    "gemini": Gemini,
    "copilot": Copilot,
    "opencode": OpenCode,
    "stand-in": StandIn,
}
