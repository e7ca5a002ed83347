//! The events of one file, as a reader builds them: results are joined to their calls, and each
//! event has an identity by which its copies in other files are known.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use pcl_component::wit::sessions::*;
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::json::Field;
use crate::key::Key;
use crate::places::Places;
use crate::window::Window;
use crate::workspace::Workspace;
use crate::{Head, prompt, skipped};

mod calls;

use calls::OpenCall;
pub(crate) use calls::{Attempt, End};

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
    pub(crate) fn of(part: impl AsRef<[u8]>) -> Self {
        Self::default().and(part)
    }

    pub(crate) fn and(self, part: impl AsRef<[u8]>) -> Self {
        Self(xxh3_64_with_seed(part.as_ref(), self.0))
    }
}

/// An event's position in its log.
#[derive(Clone, Copy)]
pub(crate) struct Place(u32);

/// The tokens of one response.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Used {
    /// Input that no cache held.
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
}

impl Used {
    /// For clients whose count of input includes what a cache held.
    pub fn without_cached_input(self) -> Self {
        let input = self.input.saturating_sub(self.cache_read).saturating_sub(self.cache_write);
        Self { input, ..self }
    }
}

pub struct Log<'a> {
    pub reading: Reading,
    /// The line that gave the first event.
    pub(crate) first_line: Option<u32>,
    /// The line that is being read.
    pub(crate) line: u32,
    /// Set while the file repeats history that another file holds.
    pub(crate) is_replaying: bool,
    /// Set for the records of a sub-agent in its parent's file. What it reads is new to it.
    pub(crate) is_inside_sub_agent: bool,
    pub(crate) places: Places<'a>,
    setting: Setting<'a>,
    window: RangeInclusive<i64>,
    /// The folder that relative paths start from.
    folder: PathBuf,
    now: i64,
    has_request: bool,
    /// A place with no event is `None`, so that later places still hold.
    entries: Vec<(Identity, Option<Event>)>,
    calls: FxHashMap<Identity, OpenCall>,
    responses: FxHashMap<Identity, Place>,
    /// The parts of each file that the agent has read and that cannot have changed since.
    reads: FxHashMap<Identity, FxHashSet<Identity>>,
}

impl<'a> Log<'a> {
    pub(crate) fn new(setting: Setting<'a>, head: &Head) -> Self {
        let folder = head.folder.clone().unwrap_or_default();
        Self {
            reading: skipped::NOTHING,
            first_line: None,
            line: 0,
            is_replaying: false,
            is_inside_sub_agent: false,
            places: Places::new(setting.workspace, &folder),
            window: setting.window.millis(),
            setting,
            folder,
            now: head.started.unwrap_or_default(),
            has_request: false,
            entries: Vec::new(),
            calls: FxHashMap::default(),
            responses: FxHashMap::default(),
            reads: FxHashMap::default(),
        }
    }

    /// Frees what only reading needs. Many finished logs wait in memory at once.
    pub(crate) fn close(&mut self) {
        self.calls = FxHashMap::default();
        self.responses = FxHashMap::default();
        self.reads = FxHashMap::default();
    }

    /// The events that no earlier file held, and the tally of this one.
    pub fn into_new_events(self, seen: &mut FxHashSet<Identity>) -> (Vec<Event>, Reading) {
        let Self { mut reading, entries, .. } = self;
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
    pub(crate) fn advance(&mut self, time: Option<i64>) -> bool {
        self.now = time.unwrap_or(self.now);
        self.now <= *self.window.end()
    }

    pub(crate) fn now(&self) -> i64 {
        self.now
    }

    pub(crate) fn move_to(&mut self, folder: Field) {
        let folder = folder.text();
        if !folder.is_empty() && self.folder.as_os_str() != &*folder {
            self.folder = folder.into_owned().into();
        }
    }

    pub(crate) fn push(&mut self, identity: Identity, action: Action) -> Option<Place> {
        // A person may edit between requests, and a summary drops what was read.
        if matches!(action, Action::Request(_) | Action::Compaction) {
            self.reads.clear();
        }
        if self.now < *self.window.start() {
            return None;
        }
        if self.is_replaying {
            self.reading.copied_events += 1;
            return None;
        }
        self.first_line.get_or_insert(self.line);
        self.entries.push((identity, Some(Event { at: self.now, action })));
        Some(Place(self.entries.len() as u32 - 1))
    }

    pub(crate) fn retract(&mut self, place: Place) {
        self.entries[place.0 as usize].1 = None;
    }

    /// Adds a request, unless a program wrote all of `text`.
    pub(crate) fn request(&mut self, id: Identity, text: &str, mid_turn: bool) -> Option<Place> {
        // Hooks answer a conversation that a person began, and only `pcl run` begins one.
        if !self.has_request && prompt::is_from_pcl(text) {
            self.push(id, Action::SupervisedStart);
        }
        let opening = prompt::opening(prompt::typed_part(text)?);
        self.has_request = true;
        let (key, intent) = (self.setting.key.request(&opening), prompt::intent(&opening));
        self.push(id, Action::Request(Request { key, intent, mid_turn }))
    }

    /// One response may be written several times as it streams; the largest is the whole.
    pub(crate) fn response(
        &mut self,
        identity: Identity,
        model: Model,
        used: Used,
    ) -> Option<Place> {
        let narrow = |count: u64| count.try_into().unwrap_or(u32::MAX);
        let response = Response {
            model,
            input: narrow(used.input),
            output: narrow(used.output),
            cache_read: narrow(used.cache_read),
            cache_write: narrow(used.cache_write),
        };
        if let Some(&place) = self.responses.get(&identity) {
            if let Some(Event { action: Action::Response(earlier), .. }) = self.event_at(place)
                && response.output >= earlier.output
            {
                *earlier = response;
            }
            return Some(place);
        }
        if used == Used::default() {
            return None;
        }
        let place = self.push(identity, Action::Response(response))?;
        self.responses.insert(identity, place);
        Some(place)
    }

    fn event_at(&mut self, place: Place) -> Option<&mut Event> {
        self.entries[place.0 as usize].1.as_mut()
    }
}
