//! Sets of files or names, held as lists of ids in ascending order.

/// The ids in ascending order, each once.
pub fn distinct<'a>(ids: impl IntoIterator<Item = &'a u32>) -> Vec<u32> {
    let mut ids: Vec<u32> = ids.into_iter().copied().collect();
    ids.sort_unstable();
    ids.dedup();
    ids
}

pub fn contains(set: &[u32], id: u32) -> bool {
    set.binary_search(&id).is_ok()
}

pub fn difference(set: &[u32], other: &[u32]) -> Vec<u32> {
    set.iter().copied().filter(|&id| !contains(other, id)).collect()
}
