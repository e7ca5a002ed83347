//! An issue of GitHub, as `gh issue list --json` or the REST API gives it.

use std::sync::LazyLock;

use pcl_base::terminal::single_spaced;
use pcl_store::records::{Links, TaskStatus};
use regex::Regex;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::item::{Export, Item, labelled, paragraphs, require_short, time, whole_number};

const PREFIX: &str = "github:";

/// A line that says what the issue waits for, or a heading above a list of that.
static WAITS: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?i-u)^[-*+>#_ ]*(?:depends on|blocked by|dependencies|requires)\b[*_: ]*";
    Regex::new(pattern).expect("a valid pattern")
});

/// A link to an issue, `owner/repo#12` or `#12`.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?-u)https://[\w.-]+/([\w.-]+/[\w.-]+)/issues/(\d+)|([\w.-]+/[\w.-]+)?#(\d+)\b";
    Regex::new(pattern).expect("a valid pattern")
});

/// Where the two shapes differ, a field takes either.
#[derive(Deserialize)]
pub struct Issue {
    number: Option<Value>,
    url: Option<String>,
    title: Option<String>,
    #[serde(default, deserialize_with = "present")]
    body: Option<Option<String>>,
    state: Option<String>,
    #[serde(alias = "stateReason")]
    state_reason: Option<String>,
    assignees: Option<Value>,
    assignee: Option<Value>,
    labels: Option<Value>,
    #[serde(alias = "createdAt")]
    created_at: Option<String>,
    #[serde(alias = "updatedAt")]
    updated_at: Option<String>,
    /// The REST API gives only their number.
    comments: Option<Value>,
    pull_request: Option<Value>,
    #[serde(alias = "blockedBy")]
    blocked_by: Option<Value>,
    blocking: Option<Value>,
    #[serde(alias = "subIssues")]
    sub_issues: Option<Value>,
    #[serde(default, alias = "parent_issue_url", deserialize_with = "present")]
    parent: Option<Value>,
}

/// Tells a field that is `null` from one that was not exported.
fn present<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    field: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(field).map(Some)
}

pub fn add(issue: Issue, export: &mut Export) -> Result<(), &'static str> {
    let url = issue.url.as_deref().unwrap_or_default();
    if issue.pull_request.is_some() || url.rsplit('/').nth(1).is_some_and(|it| it == "pull") {
        export.leave_out("pull requests");
        return Ok(());
    }
    let (repository, number) = match (address(url), issue.number.as_ref().and_then(whole_number)) {
        (Some(address), _) => address,
        (None, Some(number)) => ("", number),
        (None, None) => return Err("it has neither `number` nor `url` to know it by next time"),
    };
    let assignees = names(issue.assignees.as_ref().or(issue.assignee.as_ref()), "login");
    let labels = labelled("Labels", &names(issue.labels.as_ref(), "name").join(", "));
    let mut item = Item {
        key: require_short(key(repository, number))?,
        title: single_spaced(issue.title.as_deref().ok_or("it has no `title`")?),
        description: issue.body.clone().map(|body| paragraphs(&[body.unwrap_or_default(), labels])),
        status: issue.state.as_deref().map(|state| status(state, issue.state_reason.as_deref())),
        created_at: time(issue.created_at.as_deref()),
        updated_at: time(issue.updated_at.as_deref()),
        ..Item::default()
    };
    if issue.assignees.is_some() || issue.assignee.is_some() {
        item.owner = Some(assignees.first().map(|login| login.to_string()));
    }
    item.links = links(&issue, repository, &item.key);
    for comment in members(issue.comments.as_ref()) {
        let author = comment["author"]["login"].as_str().or(comment["user"]["login"].as_str());
        let at = comment["createdAt"].as_str().or(comment["created_at"].as_str());
        let text = comment["body"].as_str().unwrap_or_default();
        item.add_note(text, author.unwrap_or("GitHub"), at, None);
    }
    export.items.push(item);
    Ok(())
}

/// `repository` is empty if the export has only numbers.
fn key(repository: &str, number: u64) -> String {
    format!("{PREFIX}{}#{number}", repository.to_lowercase())
}

/// The key that the same issue has in an export without addresses.
pub fn without_repository(key: &str) -> Option<String> {
    let (_, number) = key.strip_prefix(PREFIX)?.split_once('#')?;
    Some(format!("{PREFIX}#{number}"))
}

pub fn is_bare_number(key: &str) -> bool {
    without_repository(key).is_some_and(|bare| bare == key)
}

/// The `owner/repo` and the number in an issue's address, on the web or in the API.
fn address(url: &str) -> Option<(&str, u64)> {
    let (place, number) = url.trim().trim_end_matches('/').rsplit_once("/issues/")?;
    let (before_owner, _) = place.rmatch_indices('/').nth(1)?;
    Some((&place[before_owner + 1..], number.parse().ok()?))
}

fn status(state: &str, reason: Option<&str>) -> TaskStatus {
    if !state.trim().eq_ignore_ascii_case("closed") {
        return TaskStatus::Todo;
    }
    match reason.unwrap_or_default().to_lowercase().as_str() {
        "not_planned" | "duplicate" => TaskStatus::Cancelled,
        _ => TaskStatus::Done,
    }
}

/// The members of a list, of a GraphQL connection, or the one value.
fn members(value: Option<&Value>) -> &[Value] {
    match value.map(|value| value.get("nodes").unwrap_or(value)) {
        Some(Value::Array(members)) => members,
        Some(one) => std::slice::from_ref(one),
        None => &[],
    }
}

fn names<'a>(value: Option<&'a Value>, field: &str) -> Vec<&'a str> {
    members(value).iter().filter_map(|it| it[field].as_str().or(it.as_str())).collect()
}

/// A parent waits for its sub-issues.
fn links(issue: &Issue, repository: &str, own_key: &str) -> Vec<(&'static str, Links)> {
    let key_of = |other: &Value| match other["url"].as_str().or(other.as_str()).and_then(address) {
        Some((repository, number)) => Some(key(repository, number)),
        None => Some(key(repository, whole_number(other.get("number").unwrap_or(other))?)),
    };
    let keys = |field: &Value| Vec::from_iter(members(Some(field)).iter().filter_map(key_of));
    let waits_for = |keys: Vec<String>| keys.into_iter().map(|it| (own_key.into(), it)).collect();
    let holds_up = |keys: Vec<String>| keys.into_iter().map(|it| (it, own_key.into())).collect();

    let mut links = Vec::new();
    if let Some(body) = &issue.body {
        links
            .push(("body", waits_for(awaited_in(body.as_deref().unwrap_or_default(), repository))));
    }
    for (name, field) in [("blocked_by", &issue.blocked_by), ("sub_issues", &issue.sub_issues)] {
        if let Some(field) = field {
            links.push((name, waits_for(keys(field))));
        }
    }
    for (name, field) in [("blocking", &issue.blocking), ("parent", &issue.parent)] {
        if let Some(field) = field {
            links.push((name, holds_up(keys(field))));
        }
    }
    links
}

/// The issues that a body names after "Depends on" or "Blocked by", or tracks as `- [ ] #12`.
fn awaited_in(body: &str, repository: &str) -> Vec<String> {
    let mut awaited = Vec::new();
    let mut is_in_list = false;
    let mut is_in_code = false;
    for line in body.lines().map(str::trim).filter(|line| !line.is_empty()) {
        is_in_code ^= line.starts_with("```");
        if is_in_code {
            continue;
        }
        let bullet = line.strip_prefix("- ").or(line.strip_prefix("* "));
        let tracked = bullet.and_then(|it| it.strip_prefix("[ ] ").or(it.strip_prefix("[x] ")));
        let named = if let Some(lead) = WAITS.find(line) {
            is_in_list = lead.end() == line.len();
            &line[lead.end()..]
        } else {
            is_in_list &= bullet.is_some();
            tracked.or(bullet.filter(|_| is_in_list)).unwrap_or_default()
        };
        awaited.extend(leading_references(named, repository));
    }
    awaited
}

/// The references that `text` begins with. Later ones may be anything, as in "None; blocks #4".
fn leading_references(text: &str, repository: &str) -> Vec<String> {
    let mut keys = Vec::new();
    let mut end = 0;
    for found in REFERENCE.captures_iter(text) {
        let whole = found.get_match();
        // A remark may follow each, as in "#3 (the parser), #4".
        let between = &text[end..whole.start()];
        let between = match (between.find('('), between.rfind(')')) {
            (Some(open), Some(close)) if open < close => &between[close + 1..],
            _ => between,
        };
        let word = between.trim_matches(|c: char| !c.is_alphanumeric() && !".;(".contains(c));
        if !["", "and", "issue", "issues"].contains(&word.to_lowercase().as_str()) {
            break;
        }
        end = whole.end();
        let named = found.get(1).or(found.get(3)).map_or(repository, |it| it.as_str());
        if let Some(number) = found.get(2).or(found.get(4)).and_then(|it| it.as_str().parse().ok())
        {
            keys.push(key(named, number));
        }
    }
    keys
}
