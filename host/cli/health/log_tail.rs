//! Compares a long event log with the database, from where the last comparison ended.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};

use pcl_base::error::Result;
use pcl_code::index::Cache;
use pcl_store::{Store, log};
use xxhash_rust::xxh3::Xxh3;

const CACHE_NAME: &str = "event-log";

/// The lines that matched before are hashed, which shows any edit to them, and not compared again.
pub fn compare(store: &Store) -> Result<log::Comparison> {
    let cache = Cache::of(store.project());
    let mut start = log::Position::default();
    if let Some((position, digest)) = cache.load::<(log::Position, u64)>(CACHE_NAME)
        && digest_up_to(store, &position).is_ok_and(|now| now == digest)
    {
        start = position;
    }
    let comparison = log::compare_from(store, &start)?;
    if let Some(end) = &comparison.end
        && *end != start
        && let Ok(digest) = digest_up_to(store, end)
    {
        cache.save(CACHE_NAME, &(end, digest));
    }
    Ok(comparison)
}

fn digest_up_to(store: &Store, position: &log::Position) -> io::Result<u64> {
    let start_of_log = File::open(log::path(store))?.take(position.bytes);
    let mut reader = BufReader::with_capacity(1 << 17, start_of_log);
    let mut hasher = Xxh3::new();
    loop {
        let chunk = reader.fill_buf()?;
        if chunk.is_empty() {
            return Ok(hasher.digest());
        }
        hasher.update(chunk);
        let length = chunk.len();
        reader.consume(length);
    }
}
