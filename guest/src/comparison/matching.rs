//! Finds each of the base's tests among today's, so that one which moved is not called gone.

use std::collections::{BTreeMap, VecDeque};

use super::outcomes::{Outcomes, TestId};
use crate::wit::comparison::TestStatus;

/// For each test at the base, the test that it is now. One that is gone has no entry.
pub fn successors<'a>(
    base: &Outcomes<'a>,
    now: &Outcomes<'a>,
    renamed: &[(String, String)],
) -> BTreeMap<TestId<'a>, TestId<'a>> {
    let mut successors = BTreeMap::new();
    let mut missing = Vec::new();
    for (test, _) in base.iter() {
        if now.status(test).is_some() {
            successors.insert(test, test);
        } else if !test.is_whole_suite() {
            missing.push(test);
        }
    }

    let mut new_by_name = BTreeMap::<&str, VecDeque<TestId>>::new();
    for (test, _) in now.iter().filter(|(test, _)| base.status(*test).is_none()) {
        new_by_name.entry(test.own_name()).or_default().push_back(test);
    }
    let mut unmatched = Vec::new();
    for test in missing {
        let mut take = |name: &str| new_by_name.get_mut(name)?.pop_front();
        match take(test.own_name()).or_else(|| take(&new_name(test.own_name(), renamed)?)) {
            Some(found) => _ = successors.insert(test, found),
            None => unmatched.push(test),
        }
    }

    // A case's name often holds its expected value, which may change along with the code. A case
    // that failed gets no such benefit: swapping it for another is a way to hide it.
    let mut new_by_family = BTreeMap::<_, VecDeque<TestId>>::new();
    for test in new_by_name.into_values().flatten() {
        new_by_family.entry(test.family()).or_default().push_back(test);
    }
    for test in unmatched.into_iter().filter(|test| base.status(*test) != Some(TestStatus::Failed))
    {
        if let Some(found) = new_by_family.get_mut(&test.family()).and_then(VecDeque::pop_front) {
            successors.insert(test, found);
        }
    }
    successors
}

/// Keeps whatever names the case, such as `[3-4]` or `/empty`.
fn new_name(name: &str, renamed: &[(String, String)]) -> Option<String> {
    renamed.iter().find_map(|(old, new)| {
        let case = name.strip_prefix(old.as_str())?;
        (case.is_empty() || case.starts_with(['[', '/', '('])).then(|| format!("{new}{case}"))
    })
}
