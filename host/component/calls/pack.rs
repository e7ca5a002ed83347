//! The functions of the `pack` interface.

use crate::wit::pack::{Built, PackFailure, PackRequest};

super::calls! {
    "pack" {
        "build": PackRequest => Result<Built, PackFailure>,
    }
}
