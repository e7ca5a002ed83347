//! The functions of the `sessions` interface.

use crate::wit::sessions::*;

super::calls! {
    "sessions" {
        "freeze": FreezeRequest => Population,
        "cut": CutRequest => Vec<SessionEpisodes>,
        "assemble": AssembleRequest => Bundle,
        "verify": VerifyRequest => Verdict,
    }
}
