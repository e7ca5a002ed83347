//! `task search`.

use clap::Args;
use pcl_base::error::{Error, Result};
use pcl_store::Store;
use pcl_store::records::{Source, Task, TaskHistory};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::{List, TaskRow};
use crate::command::{Invocation, Run};
use crate::records::common::Many;

const LONGEST_QUERY_BYTES: usize = 1000;

#[derive(Args)]
#[command(after_help = "Example:\n  pcl task search half cents --status todo")]
pub struct Search {
    /// Words that must all occur, in any letter case and with or without accents
    #[arg(required = true, value_name = "WORDS")]
    pub query: Vec<String>,
    #[command(flatten)]
    pub filter: List,
}

impl Run for Search {
    type Report = Many<TaskRow>;

    fn run(self, invocation: &Invocation) -> Result<Many<TaskRow>> {
        let query = fold(&self.query.join(" "));
        let words: Vec<&str> = query.split_whitespace().collect();
        if words.is_empty() || query.len() > LONGEST_QUERY_BYTES {
            let message =
                format!("a query must have a word, and at most {LONGEST_QUERY_BYTES} bytes");
            return Err(Error::invalid_input(message)
                .hint("give a few words, as in `pcl task search half cents`")
                .detail("field", "query"));
        }
        Many::load(invocation, |store| find(store, self.filter.select(store)?, &words))
    }
}

/// Unfinished tasks come first, and then those whose titles have more of the words.
fn find(store: &Store, tasks: Vec<Task>, words: &[&str]) -> Result<Vec<Task>> {
    let notes = TaskHistory::notes_of_all(store)?;
    let sources = Source::of_all(store)?;
    let mut found = Vec::new();
    for task in tasks {
        let title = fold(&task.title);
        let missing: Vec<&str> = words.iter().copied().filter(|it| !title.contains(it)).collect();

        let mut rest = format!("{}\n{}", task.id, task.description.as_deref().unwrap_or_default());
        for note in notes.get(&task.id).into_iter().flatten() {
            rest.push('\n');
            rest.push_str(&note.text);
        }
        // A checklist's keys are only digests.
        if let Some(source) = sources.get(&task.id).filter(|source| source.file.is_none()) {
            rest.push('\n');
            rest.push_str(source.key.rsplit([':', '/']).next().unwrap_or_default());
        }
        let rest = fold(&rest);
        if missing.iter().all(|word| rest.contains(word)) {
            found.push((missing.len(), task));
        }
    }
    found.sort_by_key(|(missing, task)| (task.status.is_finished(), *missing));
    Ok(found.into_iter().map(|(_, task)| task).collect())
}

/// `text` without letter case and accents.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let bare: String = text.nfkd().filter(|c| !is_combining_mark(*c)).collect();
    // Going by way of capitals makes ß and ss, or ı and i, the same.
    bare.to_uppercase().chars().flat_map(char::to_lowercase).collect()
}
