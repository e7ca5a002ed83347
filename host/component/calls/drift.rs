//! The functions of the `drift` interface.

use crate::wit::drift::{AssessRequest, Assessment};

super::calls! {
    "drift" { "assess": AssessRequest => Vec<Assessment> }
}
