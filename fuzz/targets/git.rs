//! What `git log` and `git ls-files` print.
#![no_main]

use pcl_code::history::History;
use pcl_code::index::listing::parse as listing;

const SEEDS: [&str; 2] = [
    "\x01a1 Move the parser\0\nR100\0old.py\0new.py\0M\0b.py\0\x01b2 Round cents\0\nA\0old.py\0",
    "H 100644 a1 0\tsrc/a.py\0H 160000 b2 0\tvendor/lib\0? notes.txt\0? other/\0",
];

libfuzzer_sys::fuzz_target!(init: pcl_fuzz::seed("git", SEEDS), |printed: &[u8]| {
    let history = History::of_log(printed);
    // A commit's length crosses to the guest in one byte.
    let commits = history.trace(|path| path.first().map(|&byte| byte.into()));
    assert!(commits.iter().all(|commit| commit.files.len() <= u8::MAX.into()));
    assert!(listing(printed).all(|listed| !listed.path.contains(&0)));
});
