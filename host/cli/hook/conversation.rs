//! What the hooks remember of one conversation: times, counts and line numbers, never a word of it.
//!
//! It is a file in the cache, locked while a hook has it open. One that is missing or damaged
//! stands for a conversation that has done nothing yet.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use pcl_base::error::{IoContext, Result};
use pcl_base::files;
use pcl_base::json::spelled;
use pcl_base::project::Project;
use pcl_code::index::manifest::Stamp;
use pcl_component::wit::hooks::ToolMark;
use pcl_component::wit::pack::Held;
use pcl_store::Store;
use pcl_store::event::Event;
use serde::{Deserialize, Serialize};

use crate::setup::Agent;

const FOLDER: &str = "cache/conversations";
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);
/// Past this, the older half of a turn's tool calls count as one long call.
const MOST_MARKS: usize = 1000;

pub struct Conversation {
    file: File,
    path: PathBuf,
    pub memory: Memory,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Memory {
    /// Absent until a hook has seen the conversation.
    pub turn: Option<Turn>,
    /// The lines that its prompts were given, oldest first.
    pub packs: Vec<Held>,
}

/// All that has happened since the conversation was last let go.
#[derive(Serialize, Deserialize)]
pub struct Turn {
    /// By the file system's clock.
    pub began: i64,
    /// The position of the project's newest event then.
    pub after_event: i64,
    pub tool_marks: Vec<ToolMark>,
    pub sent_back: u32,
}

/// When a file or folder last changed, in the unit of a [`ToolMark`].
pub fn changed_at(metadata: &fs::Metadata) -> i64 {
    Stamp::of(metadata).changed_ns / 1000
}

/// Whether this agent's hooks for tools have run in this project. Codex has each hook approved by
/// itself, so that a conversation with no tool marks may still have used tools.
pub fn reports_tools(project: &Project, agent: Agent) -> bool {
    tools_sign(project, agent).exists()
}

fn tools_sign(project: &Project, agent: Agent) -> PathBuf {
    project.state(FOLDER).join(format!("{}-reports-tools", spelled(agent)))
}

pub fn remove_old_ones(project: &Project) {
    let Ok(entries) = fs::read_dir(project.state(FOLDER)) else { return };
    for entry in entries.flatten() {
        let age = entry.metadata().ok().and_then(|it| it.modified().ok()?.elapsed().ok());
        if age.is_some_and(|age| age > KEPT_FOR) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

impl Conversation {
    pub fn open(project: &Project, id: &str) -> Result<Self> {
        if !project.state("").exists() {
            project.create_state_folder()?;
        }
        let folder = project.create_output_folder(FOLDER)?;
        let path = folder.join(&files::sha256(id.as_bytes())[..32]);
        let opened =
            File::options().read(true).write(true).create(true).truncate(false).open(&path);
        let mut file = opened.writing(&path)?;
        file.lock().writing(&path)?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).reading(&path)?;
        Ok(Self { file, path, memory: serde_json::from_slice(&bytes).unwrap_or_default() })
    }

    pub fn save(&mut self) -> Result<()> {
        let bytes = serde_json::to_vec(&self.memory)?;
        let mut write = || -> io::Result<()> {
            self.file.rewind()?;
            self.file.write_all(&bytes)?;
            self.file.set_len(bytes.len() as u64)
        };
        write().writing(&self.path)
    }

    pub fn begin_turn(&mut self, store: Option<&Store>) -> Result<()> {
        let newest = store.map(|store| Event::latest(store, 1)).transpose()?.unwrap_or_default();
        let after_event = newest.first().map_or(0, |event| event.position);
        let began = self.clock()?;
        self.memory.turn = Some(Turn { began, after_event, tool_marks: vec![], sent_back: 0 });
        Ok(())
    }

    /// A turn that used tools and was never let go goes on. So does one that we sent back, since
    /// some agents hand our message in as a new prompt.
    pub fn note_prompt(&mut self, store: Option<&Store>) -> Result<()> {
        match &self.memory.turn {
            Some(turn) if turn.sent_back > 0 || !turn.tool_marks.is_empty() => Ok(()),
            _ => self.begin_turn(store),
        }
    }

    pub fn note_tool(&mut self, project: &Project, agent: Agent, is_before: bool) -> Result<()> {
        if self.memory.turn.is_none() {
            self.begin_turn(Store::open_if_present(project)?.as_ref())?;
        }
        let at = self.clock()?;
        let Some(Turn { tool_marks, .. }) = &mut self.memory.turn else { return Ok(()) };
        if tool_marks.is_empty() {
            let sign = tools_sign(project, agent);
            File::create(&sign).writing(&sign)?;
        }
        if tool_marks.len() >= MOST_MARKS {
            tool_marks.drain(1..MOST_MARKS / 2);
            tool_marks[0].is_before = true;
        }
        tool_marks.push(ToolMark { is_before, at });
        Ok(())
    }

    /// The time that a file would get if it were written now. That clock is coarser than the
    /// system's, and on a shared disk it is another machine's.
    fn clock(&self) -> Result<i64> {
        self.file.set_modified(SystemTime::now()).writing(&self.path)?;
        Ok(changed_at(&self.file.metadata().reading(&self.path)?))
    }
}
