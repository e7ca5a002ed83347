//! The events of one file, as a reader builds them: results are joined to their calls, and each
//! event has an identity by which its copies in other files are known.

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use pcl_component::wit::sessions::*;
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::json::Field;
use super::{Head, checks, prompt, shell, skipped};
use crate::key::Key;
use crate::window::Window;
use crate::workspace::Workspace;

/// What every reader of a run is given.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub key: &'a Key,
    pub window: Window,
    pub workspace: &'a Workspace,
}

/// A hash of the ids that name an event. It is not keyed, and never leaves the process.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Identity(u64);

impl Identity {
    pub(super) fn of(part: impl AsRef<[u8]>) -> Self {
        Self::default().and(part)
    }

    pub(super) fn and(self, part: impl AsRef<[u8]>) -> Self {
        Self(xxh3_64_with_seed(part.as_ref(), self.0))
    }
}

/// An event's position in its log.
#[derive(Clone, Copy)]
pub(super) struct Place(u32);

/// A call as it starts.
pub(super) struct Attempt {
    tool: Tool,
    writes: bool,
    check: Option<checks::FoundCheck>,
}

impl Attempt {
    pub fn of(tool: Tool) -> Self {
        Self { tool, writes: false, check: None }
    }
}

/// What is kept of an event that later records may add to.
#[derive(Clone, Copy)]
struct Known {
    place: Place,
    /// The call's exit status is not its check's.
    status_is_hidden: bool,
    is_answered: bool,
}

pub struct Log<'a> {
    pub reading: Reading,
    /// Set while the file repeats history that another file holds.
    pub(super) is_replaying: bool,
    setting: Setting<'a>,
    window: RangeInclusive<i64>,
    /// The folder that the file started in, which may be a worktree that is gone by now.
    first_folder: PathBuf,
    /// The folder that relative paths start from.
    folder: PathBuf,
    now: i64,
    /// An event that was retracted leaves `None`, so that later places still hold.
    entries: Vec<(Identity, Option<Event>)>,
    known: FxHashMap<Identity, Known>,
}

impl<'a> Log<'a> {
    pub(super) fn new(setting: Setting<'a>, head: &Head) -> Self {
        let folder = head.folder.clone().unwrap_or_default();
        Self {
            reading: skipped::NOTHING,
            first_folder: folder.clone(),
            folder,
            is_replaying: false,
            window: setting.window.millis(),
            setting,
            now: head.started.unwrap_or_default(),
            entries: Vec::new(),
            known: FxHashMap::default(),
        }
    }

    /// The events that no earlier file held, and the tally of this one.
    pub fn into_new_events(self, seen: &mut FxHashSet<Identity>) -> (Vec<Event>, Reading) {
        let Self { mut reading, entries, known, .. } = self;
        drop(known);
        // Collecting from the entries reuses their memory, which a loop that pushes would not.
        let new = entries.into_iter().filter_map(|(identity, event)| {
            let event = event?;
            if seen.insert(identity) {
                return Some(event);
            }
            reading.copied_events += 1;
            None
        });
        (new.collect(), reading)
    }

    /// Moves to a record's time; one without a time keeps the last. False if it is past the
    /// window, where nothing may count, not even the result of an earlier call.
    pub(super) fn advance(&mut self, time: Option<i64>) -> bool {
        self.now = time.unwrap_or(self.now);
        self.now <= *self.window.end()
    }

    pub(super) fn move_to(&mut self, folder: Field) {
        if folder.is_present() {
            self.folder = folder.text().into_owned().into();
        }
    }

    pub(super) fn push(&mut self, identity: Identity, action: Action) -> Option<Place> {
        if self.now < *self.window.start() {
            return None;
        }
        if self.is_replaying {
            self.reading.copied_events += 1;
            return None;
        }
        self.entries.push((identity, Some(Event { at: self.now, action })));
        Some(Place(self.entries.len() as u32 - 1))
    }

    pub(super) fn retract(&mut self, place: Place) {
        self.entries[place.0 as usize].1 = None;
    }

    pub(super) fn request(&mut self, id: Identity, text: &str, mid_turn: bool) -> Option<Place> {
        let opening = prompt::opening(text);
        let (key, intent) = (self.setting.key.request(&opening), prompt::intent(&opening));
        self.push(id, Action::Request(Request { key, intent, mid_turn }))
    }

    /// One response may be written several times as it streams; the largest is the whole.
    pub(super) fn response(&mut self, identity: Identity, model: Model, tokens: [u64; 4]) {
        let [input, output, cache_read, cache_write] =
            tokens.map(|count| count.try_into().unwrap_or(u32::MAX));
        let response = Response { model, input, output, cache_read, cache_write };
        match self.event(identity) {
            Some(Event { action: Action::Response(earlier), .. }) => {
                if output >= earlier.output {
                    *earlier = response;
                }
            }
            _ if tokens == [0; 4] => {}
            _ => {
                if let Some(place) = self.push(identity, Action::Response(response)) {
                    let known = Known { place, status_is_hidden: false, is_answered: true };
                    self.known.insert(identity, known);
                }
            }
        }
    }

    pub(super) fn edit<P: AsRef<str>>(&self, paths: impl IntoIterator<Item = P>) -> Attempt {
        let mut paths = paths.into_iter().peekable();
        let writes =
            paths.peek().is_none() || paths.any(|path| self.is_ours(Path::new(path.as_ref())));
        Attempt { tool: Tool::Edit, writes, check: None }
    }

    pub(super) fn command(&self, script: &str) -> Attempt {
        let effects = checks::effects(&shell::steps(script), &|path| self.is_ours(path));
        Attempt { tool: Tool::Shell, writes: effects.writes, check: effects.check }
    }

    /// Results name the call by `id`. Some gateways reuse those, so copies are known by `identity`.
    pub(super) fn call(
        &mut self,
        id: Identity,
        identity: Identity,
        attempt: Attempt,
    ) -> Option<Place> {
        let Attempt { tool, writes, check } = attempt;
        let status_is_hidden = check.is_some_and(|check| check.status_is_hidden);
        let check = check.map(|check| Check { kind: check.kind, outcome: Outcome::Unknown });
        let call = Call { tool, outcome: Outcome::Unknown, writes, check, millis: 0 };
        let place = self.push(identity, Action::Call(call))?;
        self.known.insert(id, Known { place, status_is_hidden, is_answered: false });
        Some(place)
    }

    pub(super) fn tool_of(&mut self, call: Identity) -> Option<Tool> {
        match self.event(call)?.action {
            Action::Call(call) => Some(call.tool),
            _ => None,
        }
    }

    /// Adds a result to its call. A call may get several; the first that says anything stands.
    pub(super) fn result<'t>(
        &mut self,
        id: Identity,
        outcome: Outcome,
        output: impl FnOnce() -> Cow<'t, str>,
    ) {
        let Some(known) = self.known.get_mut(&id) else { return };
        let Some(Event { at, action: Action::Call(call) }) =
            &mut self.entries[known.place.0 as usize].1
        else {
            return;
        };
        if !known.is_answered {
            known.is_answered = true;
            call.millis = (self.now - *at).clamp(0, u32::MAX.into()) as u32;
        }
        if call.outcome == Outcome::Unknown {
            call.outcome = outcome;
        }
        if let Some(check) = &mut call.check
            && check.outcome == Outcome::Unknown
        {
            let has_own_status = !known.status_is_hidden && outcome != Outcome::Unknown;
            check.outcome =
                if has_own_status { outcome } else { checks::printed_result(&output()) };
        }
    }

    fn event(&mut self, identity: Identity) -> Option<&mut Event> {
        let Place(position) = self.known.get(&identity)?.place;
        let (_, event) = &mut self.entries[position as usize];
        event.as_mut()
    }

    fn is_ours(&self, path: &Path) -> bool {
        let path = self.folder.join(path);
        self.setting.workspace.holds_file(&path, &self.first_folder)
    }
}

pub(super) fn exited_with(code: i64) -> Outcome {
    if code == 0 { Outcome::Passed } else { Outcome::Failed }
}
