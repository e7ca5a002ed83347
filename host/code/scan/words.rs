//! Splits a name into lower-case stems, so that "rounding cents" meets `roundCent`.

/// Longer names are hashes and encoded data, not words.
const LONGEST_NAME: usize = 80;
const SHORTEST_ROOT: usize = 3;
/// Scripts from here on write words without spaces, so pairs of characters stand in for them.
const FIRST_UNSPACED: char = '\u{2E80}';

/// Reuses its buffer from one name to the next.
#[derive(Default)]
pub struct Splitter {
    buffer: Vec<u8>,
}

impl Splitter {
    /// Calls `found` with each word of `name`.
    pub fn words(&mut self, name: &[u8], mut found: impl FnMut(&[u8])) {
        if !name.is_ascii() {
            return self.other_script(name, found);
        }
        if name.len() > LONGEST_NAME {
            return;
        }
        for part in parts(name).filter(|part| part.len() > 1) {
            self.buffer.clear();
            self.buffer.extend(part.iter().map(u8::to_ascii_lowercase));
            stem(&mut self.buffer);
            found(&self.buffer);
        }
    }

    fn other_script(&mut self, name: &[u8], mut found: impl FnMut(&[u8])) {
        let Ok(name) = str::from_utf8(name) else { return };
        for run in name.split(|c: char| !c.is_alphanumeric()) {
            if run.starts_with(|c| c >= FIRST_UNSPACED) {
                let starts = run.char_indices().map(|(start, _)| start);
                let ends = starts.clone().chain([run.len()]).skip(2);
                for (start, end) in starts.zip(ends) {
                    found(&run.as_bytes()[start..end]);
                }
            } else if run.len() > 4 {
                found(run.to_lowercase().as_bytes());
            }
        }
    }
}

/// The text under which two adjacent words are indexed.
pub fn pair(first: &[u8], second: &[u8], into: &mut Vec<u8>) {
    into.clear();
    into.extend_from_slice(first);
    into.push(b' ');
    into.extend_from_slice(second);
}

/// `HTTPServer2_start` gives `HTTP`, `Server` and `start`.
fn parts(name: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = name;
    std::iter::from_fn(move || {
        rest = &rest[rest.iter().position(u8::is_ascii_alphabetic)?..];
        let capitals = rest.iter().take_while(|byte| byte.is_ascii_uppercase()).count();
        let small = rest[capitals..].iter().take_while(|byte| byte.is_ascii_lowercase()).count();
        let length = match (capitals, small) {
            // The plural of an acronym: `URLs`.
            (2.., 1) if rest[capitals] == b's' => capitals + 1,
            // The last capital begins the next word: `HTTPServer`.
            (2.., 1..) => capitals - 1,
            _ => capitals + small,
        };
        rest.split_off(..length)
    })
}

/// Removes plural and verb endings only. Stronger stemmers merge names that code keeps apart.
fn stem(word: &mut Vec<u8>) {
    remove_plural(word);
    let (root, is_verb) = match &word[..] {
        [root @ .., b'i', b'n', b'g'] if root != b"str" => (root, true),
        [root @ .., b'e', b'd'] if !root.ends_with(b"e") => (root, true),
        [root @ .., b'e'] => (root, false),
        _ => return,
    };
    if is_verb && ends_in_added_consonant(root) {
        word.truncate(root.len() - 1);
    } else if root.len() >= SHORTEST_ROOT {
        word.truncate(root.len());
    }
}

fn remove_plural(word: &mut Vec<u8>) {
    match word[..] {
        // `queries`, and `copied` with it.
        [_, _, .., b'i', b'e', b's' | b'd'] => {
            word.truncate(word.len() - "ies".len());
            word.push(b'y');
        }
        // `class`, `status` and `axis` are not plurals.
        [.., b's' | b'u' | b'i', b's'] => {}
        [_, _, _, .., b's'] => word.truncate(word.len() - 1),
        _ => {}
    }
}

/// The second `p` of `mapped`, but not the second `l` of `called` or the second `d` of `added`.
fn ends_in_added_consonant(root: &[u8]) -> bool {
    let [_, _, .., before, last] = root else { return false };
    before == last && !matches!(last, b'l' | b's' | b'f' | b'z')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(name: &str) -> Vec<String> {
        let mut words = vec![];
        Splitter::default()
            .words(name.as_bytes(), |word| words.push(String::from_utf8_lossy(word).into()));
        words
    }

    #[test]
    fn spellings_of_one_idea_meet() {
        assert_eq!(words("parseHTTPHeaders"), words("parsing_http_header"));
        assert_eq!(words("mappedQueries"), words("MAP_QUERY"));
        assert_eq!(words("addedURLs"), words("add_url"));
        assert_eq!(words("端数処理"), ["端数", "数処", "処理"]);
    }
}
