//! The limit on the tests of one report. A suite's name is repeated for each of its tests, so a
//! small report could otherwise fill the memory.

use pcl_component::wit::comparison::{TestResult, TestStatus};

/// The component holds the reports of several runs at once, in 1 GiB.
const MOST_BYTES: usize = 64 << 20;
/// What a test takes beside its names.
const BYTES_OF_A_TEST: usize = 64;

/// Each method gives `None` once the limit is passed, and the reader then gives no report.
#[derive(Default)]
pub struct Room {
    taken: usize,
}

impl Room {
    pub fn result(&mut self, suite: &str, name: &str, status: TestStatus) -> Option<TestResult> {
        self.take_test(suite, name)?;
        Some(TestResult { suite: suite.into(), name: name.into(), status })
    }

    pub fn take_test(&mut self, suite: &str, name: &str) -> Option<()> {
        self.take(BYTES_OF_A_TEST + suite.len() + name.len())
    }

    pub fn take(&mut self, bytes: usize) -> Option<()> {
        self.taken += bytes;
        (self.taken <= MOST_BYTES).then_some(())
    }
}
