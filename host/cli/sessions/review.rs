//! One run: discover once, let the guest freeze the population, read each member once, and hand
//! the same Episodes to both lanes.

use pcl_base::error::Result;
use pcl_base::json;
use pcl_component::Guest;
use pcl_component::wit::sessions::*;
use pcl_transcripts::key::Key;
use pcl_transcripts::window::Window;
use pcl_transcripts::workspace::Workspace;
use pcl_transcripts::{Identity, Inventory, Setting, Transcript};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

/// Transcript bytes per guest call: enough to keep every core busy, and about 2 MB of events.
const BATCH_BYTES: u64 = 64 << 20;

pub struct Review {
    pub workspace: Workspace,
    pub providers: Vec<Provider>,
    pub window: Window,
    /// Whether the window ends now, so that a session may still be running.
    pub is_open_ended: bool,
    pub depth: Depth,
    pub lanes: Lanes,
    pub active: Active,
}

/// The sessions to leave out.
pub enum Active {
    Ids(Vec<String>),
    /// As a saved bundle lists them.
    Fingerprints(Vec<Fingerprint>),
}

impl Review {
    pub fn run(&self, guest: &Guest) -> Result<Bundle> {
        let key = Key::load()?;
        let scope = self.scope(&key);
        let setting = Setting { key: &key, window: self.window, workspace: &self.workspace };
        let inventory = pcl_transcripts::discover(&self.providers, setting);

        let source = |&(at, last_activity): &(usize, _)| {
            let Transcript { provider, home_store, ref head, .. } = inventory.transcripts[at];
            let thread = key.thread(&scope.fingerprint, &head.thread);
            let parent = head.parent.as_ref().map(|id| key.thread(&scope.fingerprint, id));
            Source { provider, thread, parent, home_store, last_activity }
        };
        let population = guest.call(&FreezeRequest {
            sources: inventory.in_workspace.iter().map(source).collect(),
            scope: scope.clone(),
            now: self.is_open_ended.then(|| self.window.until.as_millisecond()),
        })?;

        let mut reader = Reader {
            reading: inventory.reading,
            inventory: &inventory,
            setting,
            seen: FxHashSet::default(),
        };
        let mut sessions = Vec::new();
        let mut waiting = &population.members[..];
        while !waiting.is_empty() {
            let (batch, rest) = waiting.split_at(reader.batch_length(waiting));
            waiting = rest;
            sessions.extend(guest.call(&CutRequest { sessions: reader.read(batch) })?);
        }
        let reading = reader.reading;
        drop(reader);
        guest.call(&AssembleRequest { scope, lanes: self.lanes, population, sessions, reading })
    }

    fn scope(&self, key: &Key) -> Scope {
        let (since, until) = (self.window.since.to_string(), self.window.until.to_string());
        let providers: Vec<_> = self.providers.iter().map(json::spelled).collect();
        let description = format!("{} {since} {until}", providers.join(","));
        let fingerprint = key.scope(&self.workspace.root, &description);
        let mut excluded = match &self.active {
            Active::Ids(ids) => ids.iter().map(|id| key.thread(&fingerprint, id)).collect(),
            Active::Fingerprints(saved) => saved.clone(),
        };
        excluded.sort_unstable();
        excluded.dedup();
        Scope {
            fingerprint,
            providers: self.providers.clone(),
            since,
            until,
            depth: self.depth,
            excluded,
        }
    }
}

struct Reader<'a> {
    inventory: &'a Inventory,
    setting: Setting<'a>,
    seen: FxHashSet<Identity>,
    reading: Reading,
}

impl Reader<'_> {
    /// Files are read in parallel, but copies are dropped in the population's order, so shared
    /// history always goes to the same session.
    fn read(&mut self, members: &[Member]) -> Vec<SessionEvents> {
        let (inventory, setting) = (self.inventory, self.setting);
        let files: Vec<_> = members.iter().flat_map(|member| files_of(inventory, member)).collect();
        let logs = files.into_par_iter().with_max_len(1).map(|file| file.read(inventory, setting));
        let mut logs = logs.collect::<Vec<_>>().into_iter();

        let mut sessions = Vec::new();
        for member in members {
            let mut events = Vec::new();
            for log in logs.by_ref().take(member.sources.len()) {
                let (new, reading) = log.into_new_events(&mut self.seen);
                pcl_transcripts::add_reading(&mut self.reading, &reading);
                // Most sessions are one file, whose events then need no copying.
                if events.is_empty() { events = new } else { events.extend(new) }
            }
            sessions.push(SessionEvents { session: member.session.clone(), events });
        }
        sessions
    }

    /// How many of `members` it takes to fill a batch.
    fn batch_length(&self, members: &[Member]) -> usize {
        let mut bytes = 0;
        for (count, member) in (1..).zip(members) {
            bytes += files_of(self.inventory, member).map(|file| file.length).sum::<u64>();
            if bytes >= BATCH_BYTES {
                return count;
            }
        }
        members.len()
    }
}

fn files_of<'a>(inventory: &'a Inventory, member: &Member) -> impl Iterator<Item = &'a Transcript> {
    member.sources.iter().map(|&source| {
        let (file, _) = inventory.in_workspace[source as usize];
        &inventory.transcripts[file]
    })
}
