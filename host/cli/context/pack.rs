//! `pcl context pack`.

use std::collections::BTreeMap;

use pcl_base::error::{Error, Result};
use pcl_component::wit::pack::{
    CodeFacts, ContextPack, Held, PackFailure, PackRequest, Shortfall, SourceFacts,
};
use pcl_store::{Id, Kind, Store};
use schemars::JsonSchema;
use serde::Serialize;

use super::{CodeContext, facts, receipts, sources, target};
use crate::command::{Invocation, Run};
use crate::output::{Page, Report};

pub const DEFAULT_MAX_TOKENS: i64 = 12_000;
/// Claude Code shows 30,000 characters of a command's output, warnings included. A pack stays below
/// that unless more than the default budget is asked for.
const DEFAULT_MAX_BYTES: u32 = 29_000;

#[derive(clap::Args, Default)]
pub struct Pack {
    /// The task to pack
    #[arg(long, value_name = "ID", required_unless_present = "job", conflicts_with = "job")]
    pub task: Option<String>,
    /// The job to pack
    #[arg(long, value_name = "ID")]
    pub job: Option<String>,
    /// The reader: implementer, verifier or pm decides which of a job's sections are cut last
    #[arg(long)]
    pub role: Option<String>,
    /// The most that the Markdown may cost, in estimated tokens
    #[arg(long, value_name = "N", default_value_t = DEFAULT_MAX_TOKENS, allow_negative_numbers = true)]
    pub max_tokens: i64,
    /// Add the files and checks of the target's receipt, or else of the newest one
    #[arg(long)]
    pub include_code_context: bool,
    /// As --include-code-context, and spend the rest of the budget on excerpts of those files
    #[arg(long)]
    pub include_source: bool,
    /// Fail unless the target has an intact receipt of its own
    #[arg(long)]
    pub require_bound_receipt: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct PackReport {
    pub context_pack: PackWithContext,
    #[serde(skip)]
    pub held: Option<Held>,
}

/// `context-pack/v1`.
#[derive(Serialize, JsonSchema)]
pub struct PackWithContext {
    #[serde(flatten)]
    pub pack: ContextPack,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code_context: Option<CodeContext>,
}

impl Run for Pack {
    type Report = PackReport;

    fn run(self, invocation: &Invocation) -> Result<PackReport> {
        let store = Store::open(&invocation.project()?)?;
        // One snapshot for every query, which also saves taking the lock for each.
        store.snapshot(|| self.build(invocation, &store, None))
    }
}

impl Pack {
    /// Builds the pack from `store`, which may be in the middle of a change.
    /// It leaves out what the packs in `after` held.
    pub fn build(
        self,
        invocation: &Invocation,
        store: &Store,
        after: Option<Vec<Held>>,
    ) -> Result<PackReport> {
        let max_tokens = Self::budget(self.max_tokens)?;
        let wants_code = self.include_code_context || self.include_source;
        if self.require_bound_receipt && !wants_code {
            return Err(Error::invalid_input("--require-bound-receipt needs code context")
                .hint("add --include-code-context or --include-source")
                .detail("include_code_context", false)
                .detail("require_bound_receipt", true));
        }
        let id = target::resolve(store, self.task.as_deref(), self.job.as_deref())?;
        let (subject, events) = facts::gather(&invocation.guest, store, id)?;
        let code = if wants_code { Some(self.code_facts(invocation, store, id)?) } else { None };

        let now = invocation.now.unix_seconds();
        let max_bytes = (self.max_tokens <= DEFAULT_MAX_TOKENS).then_some(DEFAULT_MAX_BYTES);
        let role = self.role;
        let environment = Some(pcl_component::environment());
        let request = PackRequest {
            subject,
            events,
            code,
            role,
            max_tokens,
            max_bytes,
            now,
            environment,
            after,
        };
        let built = invocation.guest.call(&request)?.map_err(|failure| match failure {
            PackFailure::BudgetTooSmall(shortfall) => too_small(max_tokens, shortfall),
            PackFailure::BoundReceiptRequired(refusal) => target::refused(id, refusal),
        })?;
        let code_context = built.code_context.map(CodeContext::from);
        let context_pack = PackWithContext { pack: built.pack, code_context };
        Ok(PackReport { context_pack, held: built.held })
    }

    /// The plain pack of a task or job, at the default budget.
    pub fn of(target: Id) -> Self {
        let named = |kind| (target.kind == kind).then(|| target.to_string());
        Self {
            task: named(Kind::Task),
            job: named(Kind::Job),
            max_tokens: DEFAULT_MAX_TOKENS,
            ..Self::default()
        }
    }

    /// Checks a `--max-tokens` value.
    pub fn budget(max_tokens: i64) -> Result<u32> {
        if max_tokens > 0 {
            return Ok(u32::try_from(max_tokens).unwrap_or(u32::MAX));
        }
        Err(Error::invalid_input("--max-tokens must be above 0")
            .hint(format!("the default is {DEFAULT_MAX_TOKENS}"))
            .detail("max_tokens", max_tokens))
    }

    fn code_facts(&self, invocation: &Invocation, store: &Store, id: Id) -> Result<CodeFacts> {
        let (mut request, choice) =
            receipts::select(invocation, store, id, self.require_bound_receipt)?;
        let mut source =
            self.include_source.then(|| SourceFacts { files: Vec::new(), sensitive: Vec::new() });
        if let Some(choice) = choice {
            let chosen = &mut request.stored[choice.index as usize];
            if self.include_source && choice.quotable {
                source = Some(sources::read(store.project(), chosen)?);
            } else {
                sources::observe(store.project(), [chosen]);
            }
        }
        Ok(CodeFacts { stored: request.stored, require_bound: request.require_bound, source })
    }
}

fn too_small(max_tokens: u32, shortfall: Shortfall) -> Error {
    let least = shortfall.estimated_min_max_tokens;
    let mut names = Vec::new();
    let mut costs = BTreeMap::new();
    for section in &shortfall.required_sections {
        names.push(section.name);
        costs.insert(section.name, section.tokens);
    }
    let message =
        format!("{max_tokens} tokens cannot hold the parts of a pack that are never dropped");
    Error::usage("context_pack_budget_too_small", message)
        .hint(format!("raise --max-tokens to at least {least}"))
        .detail("max_tokens", max_tokens)
        .detail("estimated_min_max_tokens", least)
        .detail("required_sections", names)
        .detail("required_section_token_counts", costs)
        .detail("title_token_count", shortfall.title_token_count)
        .detail("target_token_count", shortfall.target_token_count)
        .detail("truncation_note_token_count", shortfall.truncation_note_token_count)
}

impl Report for PackReport {
    fn render(&self, page: &mut Page) {
        page.block(&self.context_pack.pack.markdown);
    }
}
