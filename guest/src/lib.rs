//! Every decision `pcl` makes, behind the WIT package in `wit/`.
//!
//! Nothing here reads a file, a clock or a random number. Collections are ordered and ties are
//! broken explicitly, so the same input gives the same bytes in any host.

mod comparison;
mod drift;
mod hooks;
mod impact;
mod markdown;
mod pack;
mod proof;
mod receipts;
mod review;
mod review_page;
mod secrets;
mod sessions;
mod shell;
mod wording;

/// Settings for a property test that draws the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

mod bindings {
    wit_bindgen::generate!({
        path: "../wit",
        additional_derives: [PartialEq],
    });
}

/// The types and traits of each interface.
pub use bindings::exports::pcl::core as wit;

/// Implements every exported interface, each in its own module.
pub struct Component;

#[cfg(target_family = "wasm")]
bindings::export!(Component with_types_in bindings);
