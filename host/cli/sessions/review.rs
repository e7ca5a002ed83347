//! One run: discover once, let the guest freeze the population, read each member once, and hand
//! the same Episodes to both lanes. The window before is read in the same way, for its totals alone.

use pcl_base::error::Result;
use pcl_base::json;
use pcl_base::threads::beside;
use pcl_component::Guest;
use pcl_component::wit::sessions::*;
use pcl_transcripts::key::Key;
use pcl_transcripts::window::Window;
use pcl_transcripts::workspace::Workspace;
use pcl_transcripts::{Activity, Identity, Inventory, Setting, Transcript, locate};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::opencode;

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
    /// Whether to read the window before as well, to compare with.
    pub looks_back: bool,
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
        let inventory = pcl_transcripts::discover(&self.providers, &self.workspace, opencode::open);
        let setting = Setting { key: &key, window: self.window, workspace: &self.workspace };
        let now = self.is_open_ended.then(|| self.window.until.as_millisecond());
        let activity = inventory.activity(self.window);
        let (population, sessions, reading) =
            cut_window(guest, &inventory, activity, setting, &scope, now)?;

        let mut earlier = None;
        if self.looks_back
            && !sessions.is_empty()
            && let Some(window) = self.window.before()
        {
            let activity = inventory.activity(window);
            if activity.iter().any(|file| file.last.is_some()) {
                let setting = Setting { window, ..setting };
                let (_, sessions, _) =
                    cut_window(guest, &inventory, activity, setting, &scope, None)?;
                earlier = Some(sessions);
            }
        }
        guest.call(&AssembleRequest {
            scope,
            lanes: self.lanes,
            population,
            sessions,
            reading,
            earlier,
        })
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

/// Freezes the population of one window, and cuts each member into Episodes.
fn cut_window(
    guest: &Guest,
    inventory: &Inventory,
    activity: Vec<Activity>,
    setting: Setting,
    scope: &Scope,
    now: Option<i64>,
) -> Result<(Population, Vec<SessionEpisodes>, Reading)> {
    let (mut files, mut sources) = (Vec::new(), Vec::new());
    for Activity { transcript, last, parent } in activity {
        let file = &inventory.transcripts[transcript];
        files.push(file);
        sources.push(Source {
            provider: file.provider,
            thread: setting.key.thread(&scope.fingerprint, &file.head.thread),
            parent: parent.map(|id| setting.key.thread(&scope.fingerprint, &id)),
            home_store: file.home_store,
            last_activity: last,
        });
    }
    let population = guest.call(&FreezeRequest { sources, scope: scope.clone(), now })?;

    let seen = FxHashSet::default();
    let mut reader = Reader { inventory, files: &files, setting, seen, reading: inventory.reading };
    let mut sessions = Vec::new();
    let mut waiting = &population.members[..];
    let mut batch = reader.read_batch(&mut waiting);
    while !batch.is_empty() {
        // The guest has one thread, so the next batch is read meanwhile.
        let request = CutRequest { sessions: batch };
        let (cut, next) = beside(|| guest.call(&request), || reader.read_batch(&mut waiting));
        sessions.extend(cut?);
        batch = next;
    }

    for (session, member) in sessions.iter_mut().zip(&population.members) {
        let Some(file) = reader.files_of(member).next() else { continue };
        for episode in &mut session.episodes {
            let name = locate::fingerprint(setting.key, &scope.fingerprint, file, episode.started);
            episode.fingerprint = Some(name);
        }
    }
    Ok((population, sessions, reader.reading))
}

struct Reader<'a> {
    inventory: &'a Inventory,
    /// By their position among the population's sources.
    files: &'a [&'a Transcript],
    setting: Setting<'a>,
    seen: FxHashSet<Identity>,
    reading: Reading,
}

impl<'a> Reader<'a> {
    /// Reads the first few of `waiting`, and takes them off it. Files are read in parallel, but
    /// copies are dropped in the population's order, so shared history always goes to the same session.
    fn read_batch(&mut self, waiting: &mut &[Member]) -> Vec<SessionEvents> {
        let (members, rest) = waiting.split_at(self.batch_length(waiting));
        *waiting = rest;
        let (inventory, setting) = (self.inventory, self.setting);
        let files: Vec<_> = members.iter().flat_map(|member| self.files_of(member)).collect();
        let logs = files.into_par_iter().with_max_len(1).map(|file| file.read(inventory, setting));
        let mut logs = logs.collect::<Vec<_>>().into_iter();

        let mut sessions = Vec::new();
        for member in members {
            let mut events = Vec::new();
            for log in logs.by_ref().take(member.sources.len()) {
                let (new, reading) = log.into_new_events(&mut self.seen);
                pcl_transcripts::add_reading(&mut self.reading, &reading);
                // Most sessions are one file, whose events then need no copying.
                if events.is_empty() {
                    events = new;
                } else {
                    events.extend(new);
                }
            }
            sessions.push(SessionEvents { session: member.session.clone(), events });
        }
        sessions
    }

    /// How many of `members` it takes to fill a batch.
    fn batch_length(&self, members: &[Member]) -> usize {
        let mut bytes = 0;
        for (count, member) in (1..).zip(members) {
            bytes += self.files_of(member).map(|file| file.length).sum::<u64>();
            if bytes >= BATCH_BYTES {
                return count;
            }
        }
        members.len()
    }

    fn files_of(&self, member: &Member) -> impl Iterator<Item = &'a Transcript> {
        member.sources.iter().map(|&source| self.files[source as usize])
    }
}
