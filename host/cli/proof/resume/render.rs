//! Where work stands, as Markdown. It is read at the start of every piece of work, so it stays short.

use pcl_base::{json, terminal};
use pcl_component::wit::proof::{CheckStatus, ProofState};
use pcl_store::Kind;

use super::{Format, Resumed, Standing, TaskStanding};
use crate::output::{Page, Printable, Report, first_few};
use crate::proof::{Lapse, prove_command};

const SHOWN_CONCERNS: usize = 5;
const SHOWN_PATHS: usize = 8;
const NOTE_CHARS: usize = 500;

impl Report for Resumed {
    fn render(&self, page: &mut Page) {
        if self.format == Format::Json {
            let line = self.to_json().and_then(|value| json::line(&value)).unwrap_or_default();
            return page.line(in_ascii(&line));
        }
        let Standing { target, summary, tasks, next_safe_action, .. } = &self.handoff_packet;
        if target.as_ref().is_none_or(|target| target.id.kind == Kind::Goal) {
            page.block(&format!("{}\n\n", terminal::one_line(summary)));
        }
        let is_target = |task: &TaskStanding| target.as_ref().is_some_and(|it| it.id == task.id);
        let mut of_others = Vec::new();
        for task in tasks {
            match &task.held {
                Some(held) if !is_target(task) => {
                    of_others.push(format!("- {} is {held}: {}", task.id, task.title));
                }
                _ => task.render(page),
            }
        }
        if !of_others.is_empty() {
            page.line("## Others have these; leave them alone");
            for line in of_others {
                page.line(line);
            }
            page.line("");
        }
        page.line("## Next");
        page.line(&next_safe_action.text);
        page.line("");
        page.line(format_args!("    {}", next_safe_action.command));
    }
}

impl TaskStanding {
    fn render(&self, page: &mut Page) {
        let owner = self.owner.as_ref().map(|owner| format!(" ({owner})")).unwrap_or_default();
        page.line(format_args!("## {}: {}{owner}", self.id, self.title));
        page.line(self.sentence());
        if let Some((packet, when)) = self.proof.evidence_id.zip(self.proof.checked_at.as_ref()) {
            page.line(format_args!("- checked at {when}, in {packet}"));
        }
        if let Some(held) = &self.held {
            page.line(format_args!("- it is {held}"));
        }
        page.some_lines("- ", &self.proof.problems, SHOWN_CONCERNS);
        page.some_lines("- risk: ", &self.proof.risks, SHOWN_CONCERNS);
        let checks = self.proof.packet.iter().flat_map(|packet| &packet.findings.checks);
        for failed in checks.filter(|check| check.status != CheckStatus::Passed) {
            page.line(format_args!("- log of {}: {}", failed.name, failed.log_path));
        }
        if !self.changed_since_proof.is_empty() {
            let paths = first_few(&self.changed_since_proof, SHOWN_PATHS);
            page.line(format_args!("- changed since: {paths}"));
        }
        match &self.lapse {
            Some(Lapse::ProveAgain) => {
                page.line(format_args!("- to prove it again: {}", prove_command(self.id)));
            }
            Some(Lapse::Unmerged { branch: Some(branch), .. }) => {
                page.line(format_args!("- its work is on the branch {branch}"));
            }
            None if self.proof.state == ProofState::Landed => {
                page.line("- to check all landed work in one run: pcl finish --landed");
            }
            _ => {}
        }
        self.render_notes(page);
        page.line("");
    }

    fn render_notes(&self, page: &mut Page) {
        let mut is_cut = self.earlier_note_count > 0;
        for note in &self.notes {
            let whole = terminal::single_spaced(&note.to_string());
            let start: String = whole.chars().take(NOTE_CHARS).collect();
            let ellipsis = if start.len() < whole.len() { "…" } else { "" };
            is_cut |= !ellipsis.is_empty();
            page.line(format_args!("- note: {start}{ellipsis}"));
        }
        if is_cut {
            page.line(format_args!("- all its notes: pcl task read {}", self.id));
        }
    }
}

/// JSON's own escapes, which leave a page nothing to escape in its way.
fn in_ascii(json: &str) -> String {
    let escape = |unit: u16| match u8::try_from(unit) {
        Ok(byte @ ..0x7F) => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    json.encode_utf16().map(escape).collect()
}
