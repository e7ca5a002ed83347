//! What the fuzzers share: first inputs, and a scratch project to run commands in.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use pcl_component::Guest;
use serde_json::Value;

static GUEST: LazyLock<Arc<Guest>> = LazyLock::new(Arc::default);

/// Puts inputs where `cargo fuzz` looks for the target's corpus.
pub fn seed(target: &str, inputs: impl IntoIterator<Item = impl AsRef<[u8]>>) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target);
    for (number, input) in inputs.into_iter().enumerate() {
        write(&folder.join(format!("seed-{number}")), input);
    }
}

/// A folder of this process's own, which is also its home. `just fuzz` removes it.
pub struct Scratch {
    pub root: PathBuf,
}

impl Scratch {
    pub fn create() -> Self {
        let root = std::env::temp_dir().join(format!("pcl-fuzz-{}", std::process::id()));
        fs::create_dir(&root).unwrap();
        for (name, value) in [
            ("HOME", "home"),
            ("XDG_STATE_HOME", "home/state"),
            ("CLAUDE_CONFIG_DIR", "home/claude"),
            ("GEMINI_CLI_HOME", "home"),
            ("PI_CODING_AGENT_SESSION_DIR", "home/.pi/agent/sessions"),
            ("COPILOT_HOME", "home/.copilot"),
            ("CODEX_HOME", "home/codex"),
        ] {
            // SAFETY: no other thread of ours has started.
            unsafe { std::env::set_var(name, root.join(value)) };
        }
        Self { root }
    }

    /// With a few files that name each other.
    pub fn with_code() -> Self {
        let scratch = Self::create();
        scratch.write(".ignore", "/home\n");
        scratch.write("calc.py", "def round_cents(amount):\n    return round(amount, 2)\n");
        scratch.write(
            "tests/test_calc.py",
            "import calc\ndef test_half():\n    calc.round_cents(1)\n",
        );
        scratch
            .write("web/cart.js", "class Cart {\n  total() {\n    return roundCents(1);\n  }\n}\n");
        scratch
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        write(&self.root.join(name), contents);
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.root.join(name)).unwrap()
    }

    /// The JSON of a command, or `None` for a refusal. A trap, output that is not JSON, and a
    /// control character that would reach the terminal are findings.
    pub fn run(&self, args: &[&str]) -> Option<Value> {
        let fixed = ["--root", self.root.to_str().unwrap(), "--now", "2026-07-06T01:30:00Z"];
        let report = pcl::run(&[&fixed, args].concat(), GUEST.clone())
            .inspect_err(|error| assert_ne!(error.code, "component_failed", "{error}"))
            .ok()?;
        let text = report.to_page().text().replace("\x1b[1m", "").replace("\x1b[0m", "");
        assert!(!text.contains(|c: char| c.is_control() && !"\n\t".contains(c)), "{text:?}");
        let json = report.to_json().unwrap();
        assert!(!json.to_string().contains(r#""code":"component_failed""#), "{json}");
        Some(json)
    }

    /// As [`Scratch::run`], for arguments with no spaces in them.
    pub fn line(&self, line: &str) -> Option<Value> {
        self.run(&Vec::from_iter(line.split(' ')))
    }
}

fn write(path: &Path, contents: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, contents).unwrap();
}
