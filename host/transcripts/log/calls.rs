//! Tool calls in a log: what each sets out to do, and what its results say that it did.

use std::borrow::Cow;
use std::path::Path;

use pcl_component::wit::sessions::*;

use super::{Identity, Log, Place};
use crate::cause;
use crate::commands::{Command, Effect};
use crate::places::FileKind;

/// A call as it starts.
pub struct Attempt {
    tool: Tool,
    lookup: Option<Lookup>,
    aim: Aim,
}

enum Aim {
    Nothing,
    Write(FileKind),
    Run(Box<Command>),
}

impl Attempt {
    pub fn of(tool: Tool) -> Self {
        let lookup = match tool {
            Tool::Read => Some(Lookup::Read),
            Tool::Search => Some(Lookup::Search),
            _ => None,
        };
        Self { tool, lookup, aim: Aim::Nothing }
    }
}

/// What one result says of its call.
#[derive(Clone, Copy, PartialEq)]
pub enum End {
    Succeeded,
    /// It ran, and failed.
    Failed,
    /// The tool failed before it ran anything.
    Broke,
    Refused(Cause),
    Cancelled,
    /// It is over, but its exit status is not given.
    Unstated,
    Running,
}

impl End {
    pub fn of_exit_code(code: i64) -> Self {
        if code == 0 { Self::Succeeded } else { Self::Failed }
    }

    /// For a result that is marked as an error.
    pub fn of_error(text: &str) -> Self {
        cause::refusal(text).unwrap_or(Self::Failed)
    }

    fn outcome(self) -> Outcome {
        match self {
            Self::Succeeded => Outcome::Passed,
            Self::Failed | Self::Broke => Outcome::Failed,
            Self::Refused(_) => Outcome::Denied,
            Self::Cancelled => Outcome::Cancelled,
            Self::Unstated | Self::Running => Outcome::Unknown,
        }
    }
}

/// What is kept of a call, since later records add to it.
pub struct OpenCall {
    place: Place,
    /// How many places after its own are kept for its steps.
    step_places: u32,
    is_answered: bool,
    /// The first end that gave an outcome.
    end: Option<End>,
    /// Dropped once there is nothing more to learn of it.
    aim: Aim,
}

/// The key under which reads by shell commands are remembered. Any edit outdates them all.
const ANY_FILE: &str = "";

impl Log<'_> {
    /// `range` is whatever else the call says of which lines it wants.
    pub(crate) fn read(&mut self, path: &str, range: &[&str]) -> Attempt {
        let range = range.iter().fold(Identity::default(), Identity::and);
        let file = self.file_identity(path);
        Attempt { lookup: Some(self.remember_read(file, range)), ..Attempt::of(Tool::Read) }
    }

    /// An edit that names no file is taken to be of code.
    pub(crate) fn edit<P: AsRef<str>>(&mut self, paths: &[P]) -> Attempt {
        let mut kind = if paths.is_empty() { Some(FileKind::Code) } else { None };
        for path in paths {
            kind = kind.max(self.places.write(&self.folder.join(path.as_ref())));
            self.reads.remove(&self.file_identity(path.as_ref()));
        }
        self.reads.remove(&Identity::of(ANY_FILE));
        Attempt { aim: kind.map_or(Aim::Nothing, Aim::Write), ..Attempt::of(Tool::Edit) }
    }

    /// `workdir` is the call's own working folder, or empty.
    pub(crate) fn command(&mut self, script: &str, workdir: &str) -> Attempt {
        let command = Command::read(script, &self.folder.join(workdir), &mut self.places);
        let mut lookup = command.lookup();
        if lookup == Some(Lookup::Read) {
            let what = self.file_identity(workdir).and(script);
            lookup = Some(self.remember_read(Identity::of(ANY_FILE), what));
        }
        // An agent that waits and reads again is following a file that grows.
        if command.may_change_files() || script.contains("sleep ") {
            self.reads.clear();
        }
        let aim = if command.most_effects() > 0 { Aim::Run(command.into()) } else { Aim::Nothing };
        Attempt { tool: Tool::Shell, lookup, aim }
    }

    /// Results name the call by `id`. Some gateways reuse those, so copies are known by `identity`.
    pub(crate) fn call(&mut self, id: Identity, identity: Identity, attempt: Attempt) {
        let Attempt { tool, lookup, aim } = attempt;
        let outcome = Outcome::Unknown;
        let call =
            Call { tool, outcome, writes: false, check: None, millis: 0, cause: None, lookup };
        let Some(place) = self.push(identity, Action::Call(call)) else { return };
        let step_places = match &aim {
            Aim::Nothing | Aim::Write(FileKind::Code) => 0,
            Aim::Write(FileKind::Prose) => 1,
            Aim::Run(command) => command.most_effects() as u32,
        };
        for number in 0..step_places {
            self.entries.push((identity.and(number.to_le_bytes()), None));
        }
        let mut open = OpenCall { place, step_places, is_answered: false, end: None, aim };
        self.settle(&mut open, None);
        self.calls.insert(id, open);
    }

    pub(crate) fn tool_of(&mut self, id: Identity) -> Option<Tool> {
        Some(self.call_at(self.calls.get(&id)?.place)?.tool)
    }

    /// Whether the output of a call can still tell anything, were it to succeed.
    pub(crate) fn needs_output(&self, id: Identity) -> bool {
        self.calls.get(&id).is_some_and(|open| matches!(open.aim, Aim::Run(_)))
    }

    /// Adds a result to its call. A call may get several; the first outcome stands.
    pub(crate) fn result<'t>(
        &mut self,
        id: Identity,
        end: End,
        output: impl FnOnce() -> Cow<'t, str>,
    ) {
        let has_failed = matches!(end, End::Failed | End::Broke);
        let is_wanted = end != End::Running && (has_failed || self.needs_output(id));
        self.add_result(id, end, is_wanted.then(output).as_deref());
    }

    /// As [`Log::result`], where what the call printed may not be known.
    pub(crate) fn add_result(&mut self, id: Identity, end: End, output: Option<&str>) {
        let Some(mut open) = self.calls.remove(&id) else { return };
        if !open.is_answered {
            open.is_answered = true;
            let now = self.now;
            if let Some(Event { at, action: Action::Call(call) }) = self.event_at(open.place) {
                call.millis = (now - *at).clamp(0, u32::MAX.into()) as u32;
            }
        }
        let is_first_outcome = open.end.is_none() && end.outcome() != Outcome::Unknown;
        if is_first_outcome {
            open.end = Some(end);
        }
        if is_first_outcome || (output.is_some() && matches!(open.aim, Aim::Run(_))) {
            self.settle(&mut open, output);
        }
        self.calls.insert(id, open);
    }

    /// Sets how long a call took, where a record states it.
    pub(crate) fn took(&mut self, id: Identity, millis: u64) {
        let Some(open) = self.calls.get_mut(&id) else { return };
        open.is_answered = true;
        let place = open.place;
        if let Some(call) = self.call_at(place) {
            call.millis = millis.try_into().unwrap_or(u32::MAX);
        }
    }

    /// Takes back a call that other records tell better.
    pub(crate) fn retract_call(&mut self, id: Identity) {
        if let Some(open) = self.calls.remove(&id) {
            for offset in 0..=open.step_places {
                self.retract(Place(open.place.0 + offset));
            }
        }
    }

    /// Writes what is now known of a call into its event and its steps.
    fn settle(&mut self, open: &mut OpenCall, output: Option<&str>) {
        let mut steps = self.steps(open, output);
        let has_result = |outcome| {
            steps.iter().any(|step| matches!(step, Step::Check(check) if check.outcome == outcome))
        };
        let cause = match open.end {
            Some(End::Refused(cause)) => Some(cause),
            Some(End::Failed) if has_result(Outcome::Failed) => None,
            Some(End::Failed | End::Broke) => Some(cause::of(output.unwrap_or_default())),
            _ => None,
        };
        if open.end.is_some() && (output.is_some() || !has_result(Outcome::Unknown)) {
            open.aim = Aim::Nothing;
        }

        let Some(Event { at, action: Action::Call(call) }) = self.event_at(open.place) else {
            return;
        };
        call.outcome = open.end.map_or(Outcome::Unknown, End::outcome);
        call.cause = cause;
        if cause.is_some() && call.lookup == Some(Lookup::RepeatedRead) {
            call.lookup = Some(Lookup::Read);
        }
        move_first_steps_into(call, &mut steps);
        let at = *at;
        let mut steps = steps.into_iter();
        for offset in 1..=open.step_places {
            let event = steps.next().map(|step| Event { at, action: Action::Step(step) });
            self.entries[(open.place.0 + offset) as usize].1 = event;
        }
    }

    fn steps(&self, open: &OpenCall, output: Option<&str>) -> Vec<Step> {
        let succeeded = match open.end {
            None => None,
            Some(End::Succeeded) => Some(true),
            Some(End::Failed) => Some(false),
            Some(_) => return Vec::new(),
        };
        let effects = match &open.aim {
            Aim::Write(kind) if succeeded != Some(false) => vec![Effect::Write(*kind)],
            Aim::Run(command) => command.judge(succeeded, output),
            _ => return Vec::new(),
        };
        let mut steps = Vec::new();
        for effect in effects {
            let step = match effect {
                Effect::Write(FileKind::Code) => Step::CodeEdit,
                Effect::Write(FileKind::Prose) => Step::ProseEdit,
                Effect::Unclassified => Step::UnclassifiedCommand,
                Effect::Check { kind, outcome, part } => {
                    let part = part.map(|folder| self.setting.key.part(folder));
                    Step::Check(Check { kind, outcome, part })
                }
            };
            // Writes in a row are one edit, and programs in a row one command.
            if matches!(step, Step::Check(_)) || steps.last() != Some(&step) {
                steps.push(step);
            }
        }
        steps
    }

    fn call_at(&mut self, place: Place) -> Option<&mut Call> {
        match &mut self.event_at(place)?.action {
            Action::Call(call) => Some(call),
            _ => None,
        }
    }

    fn file_identity(&self, path: &str) -> Identity {
        Identity::of(self.folder.join(Path::new(path)).as_os_str().as_encoded_bytes())
    }

    fn remember_read(&mut self, file: Identity, range: Identity) -> Lookup {
        let is_new = self.is_inside_sub_agent || self.reads.entry(file).or_default().insert(range);
        if is_new { Lookup::Read } else { Lookup::RepeatedRead }
    }
}

/// A call holds its first check and an edit of code before that, which is all that most calls do.
fn move_first_steps_into(call: &mut Call, steps: &mut Vec<Step>) {
    let first_check = steps.iter().position(|step| matches!(step, Step::Check(_)));
    // A failed call with no check is read as having written nothing, so its edit stays a step.
    let can_hold_edit = call.outcome != Outcome::Failed || first_check.is_some();
    let before_check = &steps[..first_check.unwrap_or(steps.len())];
    let last_edit = before_check.iter().rposition(|step| *step == Step::CodeEdit);
    let last_edit = last_edit.filter(|_| can_hold_edit);

    call.check = None;
    if let Some(Step::Check(check)) = first_check.map(|position| steps.remove(position)) {
        call.check = Some(check);
    }
    call.writes = last_edit.is_some();
    if let Some(position) = last_edit {
        // What came before the last edit has no bearing on how the change ends.
        steps.drain(..=position);
    }
}
