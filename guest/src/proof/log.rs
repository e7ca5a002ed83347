//! Makes the output of a check fit to store.

use crate::secrets::{self, KnownSecrets};
use crate::wit::proof::LogRequest;

pub fn clean(request: &LogRequest) -> String {
    // A secret that is printed bare has no shape to go by, but its variable has a name.
    let mut known = KnownSecrets::in_environment(&request.environment);
    if let Some(command) = &request.command {
        known.add_those_in(command);
    }
    if request.dropped_bytes == 0 {
        return secrets::mask_with(&request.head, &known);
    }

    // Half a secret is not recognised, so nothing is kept of the lines that the cut went through.
    let LogRequest { head, tail, .. } = request;
    let before = &head[..head.rfind('\n').map_or(0, |end| end + 1)];
    let after = tail.split_once('\n').map_or("", |(_, rest)| rest);
    let cut_bytes = (head.len() + tail.len() - before.len() - after.len()) as u64;
    let left_out = request.dropped_bytes.saturating_add(cut_bytes);
    secrets::mask_with(&format!("{before}[{left_out} bytes left out]\n{after}"), &known)
}
