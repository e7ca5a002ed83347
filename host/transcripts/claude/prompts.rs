//! Tells a person's requests from what Claude Code writes in their name.

use std::collections::VecDeque;

use pcl_component::wit::sessions::Action;

use crate::json::between;
use crate::log::{Identity, Log, Place};

const INTERRUPTED: &str = "[Request interrupted by user";
/// Tags around text that the editor or the client adds anywhere in a prompt.
const ADDED_TAGS: &[(&str, &str)] = &[
    ("<system-reminder>", "</system-reminder>"),
    ("<ide_opened_file>", "</ide_opened_file>"),
    ("<ide_selection>", "</ide_selection>"),
];
/// Nobody types more ahead. Older entries are ones whose leaving was not recorded.
const LONGEST_QUEUE: usize = 32;

#[derive(Default)]
pub struct Prompts {
    is_turn_finished: bool,
    /// A slash command that may yet turn out to be the program's own, such as `/clear`.
    slash_command: Option<Place>,
    /// What was typed while the agent worked, and has not left the queue.
    queue: VecDeque<Queued>,
    /// Requests that are known only from the queue so far.
    taken: VecDeque<(String, Place)>,
}

struct Queued {
    text: String,
    is_delivered: bool,
}

impl Prompts {
    /// Several records can report the end of one turn.
    pub fn finish_turn(&mut self, log: &mut Log, record: Identity) {
        self.taken.clear();
        if !self.is_turn_finished {
            self.is_turn_finished = true;
            log.push(record.and("completion"), Action::Completion);
        }
    }

    /// Some versions record a message that reached the agent in mid-turn only as leaving the queue.
    pub fn queue_operation(&mut self, log: &mut Log, operation: &str, text: &str) {
        match operation {
            "enqueue" => {
                if self.queue.len() == LONGEST_QUEUE {
                    self.queue.pop_front();
                }
                self.queue.push_back(Queued { text: text.trim().into(), is_delivered: false });
            }
            "remove" => {
                let named = self.queue.iter().position(|queued| queued.text == text.trim());
                let Some(Queued { text, is_delivered: false }) =
                    self.queue.remove(named.unwrap_or(0))
                else {
                    return;
                };
                let identity = Identity::of(log.now().to_le_bytes()).and(&text);
                if let Some(place) = log.request(identity, &text, true) {
                    self.taken.truncate(LONGEST_QUEUE);
                    self.taken.push_front((text, place));
                }
            }
            // It becomes a record of its own.
            "dequeue" => {
                self.queue.pop_front();
            }
            // The person took it all back to edit it.
            _ => self.queue.clear(),
        }
    }

    /// A record of text that reached the agent. It replaces what the queue said of the same text.
    pub fn deliver(
        &mut self,
        log: &mut Log,
        identity: Identity,
        text: &str,
        is_typed: bool,
        mid_turn: bool,
    ) {
        let taken = self.taken.iter().position(|(taken, _)| taken == text.trim());
        if let Some((_, place)) = taken.and_then(|position| self.taken.remove(position)) {
            log.retract(place);
        } else if let Some(queued) = self.queue.iter_mut().find(|it| it.text == text.trim()) {
            queued.is_delivered = true;
        }
        if is_typed {
            self.prompt(log, identity, without_added_tags(text).trim(), mid_turn);
        }
    }

    fn prompt(&mut self, log: &mut Log, identity: Identity, text: &str, mid_turn: bool) {
        self.is_turn_finished = false;
        if text.starts_with(INTERRUPTED) {
            log.push(identity, Action::Interruption);
        } else if text.starts_with("<command-")
            && let Some(name) = between(text, "<command-name>", "</command-name>")
        {
            let arguments = between(text, "<command-args>", "</command-args>").unwrap_or_default();
            self.slash_command = log.request(identity, &format!("{name} {arguments}"), mid_turn);
        } else if log.request(identity, text, mid_turn).is_some() {
            self.slash_command = None;
        }
    }

    /// The agent answered, so the command was meant for it.
    pub fn keep_slash_command(&mut self) {
        self.slash_command = None;
    }

    pub fn forget_slash_command(&mut self, log: &mut Log) {
        if let Some(place) = self.slash_command.take() {
            log.retract(place);
        }
    }
}

/// A tag that is never closed takes the text up to the next one with it.
fn without_added_tags(text: &str) -> String {
    let mut text = text.to_owned();
    for (open, close) in ADDED_TAGS {
        let mut parts = text.split(open);
        let mut kept = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            if let Some((_, after)) = part.split_once(close) {
                kept += after;
            }
        }
        text = kept;
    }
    text
}
