//! Which comments are long enough to be left out of the code around them.

/// Up to this many lines, a comment costs little and often explains the code.
const LONGEST_KEPT: usize = 6;

/// For each line, whether it is in a long comment, given whether it is in any.
pub fn lines_in_long_ones(mut is_comment: Vec<bool>) -> Vec<bool> {
    for run in is_comment.chunk_by_mut(|a, b| a == b) {
        if run.len() <= LONGEST_KEPT {
            run.fill(false);
        }
    }
    is_comment
}
