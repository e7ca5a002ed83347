//! The tally of what was read and what was skipped.

use pcl_component::wit::sessions::Reading;

macro_rules! tally {
    ($($counter:ident)*) => {
        pub const NOTHING: Reading = Reading { $($counter: 0),* };

        pub fn add(total: &mut Reading, part: &Reading) {
            $(total.$counter = total.$counter.saturating_add(part.$counter);)*
        }
    };
}

tally! {
    files_found files_read unreadable_files unplaced_files malformed_lines overlong_lines
    unknown_records lone_surrogates copied_events
}
