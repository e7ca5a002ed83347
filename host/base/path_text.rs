//! Finds a folder's path where a command, a log or a test's name mentions it.

use std::path::Path;

/// The ways to write `folder`. Only Windows has several: with either slash, and escaped as in JSON.
pub fn spellings(folder: &Path) -> Vec<String> {
    // The root of the file system is in every path.
    if folder.parent().is_none() {
        return vec![];
    }
    let text = folder.to_string_lossy();
    let text = text.trim_end_matches(['/', '\\']);
    let mut spellings = vec![text.replace('\\', r"\\"), text.into(), text.replace('\\', "/")];
    spellings.dedup();
    spellings
}

/// Leaves `folder` alone where it is only a part of another path.
pub fn replace(text: &mut String, folder: &str, stand_in: &str) {
    let mut rewritten = String::new();
    let mut copied = 0;
    for (start, _) in text.match_indices(folder) {
        let end = start + folder.len();
        let goes_on = text[end..].trim_start_matches('.').starts_with(is_in_name);
        if may_begin_after(&text[..start]) && !goes_on {
            rewritten += &text[copied..start];
            rewritten += stand_in;
            copied = end;
        }
    }
    if copied > 0 {
        *text = rewritten + &text[copied..];
    }
}

/// `text`, with the paths that lead into `folder` made relative to it.
pub fn without_folder(text: &str, folder: &Path) -> String {
    let mut text = text.to_owned();
    for spelling in spellings(folder) {
        let (mut rewritten, mut copied) = (String::new(), 0);
        for (start, _) in text.match_indices(&spelling) {
            let after = &text[start + spelling.len()..];
            if start >= copied && after.starts_with(['/', '\\']) && may_begin_after(&text[..start])
            {
                rewritten += &text[copied..start];
                copied = text.len() - after.trim_start_matches(['/', '\\']).len();
            }
        }
        text = rewritten + &text[copied..];
    }
    text
}

/// With a folder at `/app`, `src/app` is another path. `-I/app` and a colour code before it are not.
fn may_begin_after(before: &str) -> bool {
    // The end of the word before it, backwards.
    let lead: String = before.chars().rev().take(4).take_while(|c| is_in_name(*c)).collect();
    let is_flag = lead.len() == 2 && lead.ends_with('-');
    let is_colour = lead.strip_prefix('m').is_some_and(|it| it.bytes().all(|b| b.is_ascii_digit()));
    lead.is_empty() || lead == "+" || is_flag || is_colour
}

pub fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || "-_.+@".contains(c)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moved(folder: &str, text: &str) -> String {
        let mut text = text.to_owned();
        for spelling in spellings(Path::new(folder)) {
            replace(&mut text, &spelling, "/copy");
        }
        text
    }

    #[test]
    fn a_folder_is_not_found_inside_another_path() {
        for other in ["go test ./src/...", "pytest tests/src/ /src-old /srcs", "ls $PWD/src"] {
            assert_eq!(moved("/src", other), other);
        }
        assert_eq!(moved("/src", "(cd /src&&cc -I/src/src)"), "(cd /copy&&cc -I/copy/src)");
        assert_eq!(moved("/", "ls / /src"), "ls / /src");
    }

    #[test]
    fn only_a_path_that_begins_with_the_folder_is_made_relative() {
        let relative = |text| without_folder(text, Path::new("/app"));
        assert_eq!(relative("/app/app/src/app/a.test.js"), "app/src/app/a.test.js");
        assert_eq!(relative("tests/app/a.py::b[/app/c-/apple/d]"), "tests/app/a.py::b[c-/apple/d]");
        assert_eq!(without_folder(r"C:\app\a C:/app/b", Path::new(r"C:\app")), "a b");
    }

    #[test]
    fn a_windows_folder_is_found_in_each_spelling() {
        let text = r#"C:\Ada\a.py C:/Ada/a.py "C:\\Ada\\a.py" C:\Adam"#;
        assert_eq!(moved(r"C:\Ada", text), r#"/copy\a.py /copy/a.py "/copy\\a.py" C:\Adam"#);
    }
}
