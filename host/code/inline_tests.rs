//! Rust keeps tests in the file that they test. Trying one version's tests on the other's code
//! means taking the file apart.

use bstr::ByteSlice;

#[derive(Default)]
pub struct Parts {
    pub code: Vec<u8>,
    pub tests: Vec<u8>,
}

pub fn may_hold_them(path: &str) -> bool {
    path.ends_with(".rs")
}

/// Tests are the items marked `#[cfg(test)]` or `#[test]` at the left margin. It goes by layout:
/// a wrong split fails to build, which is never taken for a failing test.
pub fn split(source: &[u8]) -> Parts {
    let mut parts = Parts::default();
    let mut is_in_test = false;
    for line in source.lines_with_terminator() {
        is_in_test |= line.starts_with(b"#[cfg(test)]") || line.starts_with(b"#[test]");
        if !is_in_test {
            parts.code.extend(line);
            continue;
        }
        parts.tests.extend(line);
        let is_at_margin = line.first().is_some_and(|first| !first.is_ascii_whitespace());
        if is_at_margin && matches!(line.trim_ascii_end().last(), Some(b'}' | b';')) {
            is_in_test = false;
        }
    }
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn test_items_are_taken_out_wherever_they_stand() {
        let tests = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn a() {}\n}\n";
        let parts =
            split(format!("#[cfg(test)]\nmod more;\nfn f() {{}}\n{tests}fn g() {{}}\n").as_bytes());
        assert_eq!(parts.code.as_bstr(), "fn f() {}\nfn g() {}\n");
        assert_eq!(parts.tests.as_bstr(), format!("#[cfg(test)]\nmod more;\n{tests}"));
    }
}
