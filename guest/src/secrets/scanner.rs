//! Walks a text once, and asks the rules about each line, word and string in it.

use super::assignments::{self, Assigned, Name};
use super::escapes::{self, Escapes};
use super::format::{Format, Purpose, Syntax};
use super::names::{self, NameKind};
use super::text::{self, is_one_of, is_quote, is_word, skip};
use super::values::{self, Place};
use super::{Span, commands, literals, tables, tokens};

/// Text is read through this many layers of quoting and escaping.
const DEEPEST: u8 = 5;

/// In a name and value pair, the keys that give the name, and those that give the value.
const NAME_KEYS: &[&str] = &["name", "key", "variable", "ParameterKey", "OptionName", "param-name"];
const VALUE_KEYS: &[&str] =
    &["value", "default", "defaultValue", "ParameterValue", "param-value", "string"];

/// Inside a group of secrets, these describe its members.
const SCHEMA_KEYS: &[&str] = &[
    "checksum",
    "description",
    "environment",
    "integrity",
    "key",
    "kind",
    "namespace",
    "valueFrom",
];

/// The two halves of a pair are at most this many bytes apart.
const PAIR_REACH: usize = 400;

/// The secrets in `text`, other than private keys. They may overlap, and are in no order.
pub fn scan(text: &str, format: Format) -> Vec<Span> {
    Scanner::new(text, format, 0).run()
}

struct Scanner<'a> {
    text: &'a str,
    format: Format,
    depth: u8,
    found: Vec<Span>,
    line_start: usize,
    /// Lines before this have had their escapes decoded.
    decoded_until: usize,
    /// Lines before this have been read as rows of a table.
    table_until: usize,
    /// The half of a name and value pair that has been seen, and how far the other may be.
    pair: Option<(HalfPair<'a>, usize)>,
    /// What every name counts as inside a group of secrets, and where the group ends.
    group: Option<(NameKind, usize)>,
    /// The Kubernetes Secrets in the text, once they have been looked for.
    secret_objects: Option<Vec<Span>>,
}

#[derive(Clone)]
enum HalfPair<'a> {
    Name(&'a str),
    Value(Span, Place),
}

impl<'a> Scanner<'a> {
    fn new(text: &'a str, format: Format, depth: u8) -> Self {
        Self {
            text,
            format,
            depth,
            found: Vec::new(),
            line_start: 0,
            decoded_until: 0,
            table_until: 0,
            pair: None,
            group: None,
            secret_objects: None,
        }
    }

    fn run(mut self) -> Vec<Span> {
        let bytes = self.text.as_bytes();
        let mut at = self.text.len() - self.text.trim_start_matches('\u{FEFF}').len();
        self.start_line(at);
        while at < bytes.len() {
            let byte = bytes[at];
            at = if byte == b' ' {
                skip(self.text, at, |byte| byte == b' ')
            } else if is_word(byte) {
                self.word(at)
            } else if is_quote(byte) {
                self.string(at)
            } else {
                self.punctuation(at)
            };
        }
        self.found
    }

    fn start_line(&mut self, start: usize) {
        self.line_start = start;
        if self.format.syntax == Syntax::Code || !self.format.is_live() {
            return;
        }
        let line = text::trim(self.text, start..text::line_end(self.text, start));
        self.found.extend(tables::pgpass_password(self.text, line.clone()));
        if self.format.purpose == Purpose::Vault {
            self.found.extend(tables::bare_value(self.text, line.clone(), self.format));
        }
        if start >= self.table_until
            && let Some((secrets, end)) = tables::secret_columns(self.text, line, self.format)
        {
            self.found.extend(secrets);
            self.table_until = end;
        }
    }

    /// Reads what starts at `at`, and returns where to go on. So do `word`, `string` and `name`.
    fn punctuation(&mut self, at: usize) -> usize {
        let bytes = self.text.as_bytes();
        match bytes[at] {
            b'\n' => self.start_line(at + 1),
            b'}' | b')' => self.pair = None,
            b'>' if self.text[..at].ends_with('/') => self.pair = None,
            b'>' if matches!(self.pair, Some((HalfPair::Value(..), _))) => self.pair = None,
            // It opens no string. Looking for the end of one from each would take quadratic time.
            b'\\' if bytes.get(at + 1) == Some(&b'`') => return at + 2,
            b'\\' | b'%' | b'&' if escapes::starts_escape(&self.text[at..]) => {
                self.scan_decoded_line(at);
                if bytes[at] == b'\\' {
                    return at + 2;
                }
            }
            _ => {}
        }
        at + 1
    }

    fn word(&mut self, start: usize) -> usize {
        let end = skip(self.text, start, is_word);
        let word = &self.text[start..end];
        if word == "-" && self.text[end..].starts_with(' ') && !self.text[end..].starts_with("  ") {
            // A new item of a YAML list. With more spaces, it is a removed line of a diff.
            self.pair = None;
            return end;
        }
        let secret = tokens::at_word(self.text, start..end, self.format)
            .or_else(|| commands::at_word(self.text, start..end, self.format));
        if let Some(secret) = secret {
            let next = end.max(secret.end);
            self.found.push(secret);
            return next;
        }
        self.name(Name { text: word, span: start..end })
    }

    fn string(&mut self, open: usize) -> usize {
        let bytes = self.text.as_bytes();
        let is_apostrophe = bytes[open] == b'\''
            && open >= 2
            && bytes[open - 2..open].iter().all(u8::is_ascii_alphabetic);
        if is_apostrophe || self.depth >= DEEPEST {
            return open + 1;
        }
        let Some(string) = literals::string_at(self.text, open) else {
            // A message quotes several lines in backticks, and the first of them starts here.
            if bytes[open] == b'`' {
                self.start_line(open + 1);
            }
            return open + 1;
        };
        // A quote that a word follows opens a string, so the first one was a stray.
        if bytes.get(string.end).is_some_and(u8::is_ascii_alphanumeric) {
            return open + 1;
        }
        self.scan_inside(string.inside.clone(), Escapes::Backslash, self.format.inside_string());

        let content = &self.text[string.inside];
        let allows_spaces = self.format.syntax == Syntax::Settings;
        let is_name_part = |byte| is_word(byte) || byte == b':' || (allows_spaces && byte == b' ');
        if content.bytes().all(is_name_part) && !content.ends_with([':', ' ']) {
            return self.name(Name { text: content, span: open..string.end });
        }
        string.end
    }

    /// Scans the line that holds `at` again with its escapes decoded, once for each line.
    fn scan_decoded_line(&mut self, at: usize) {
        if at >= self.decoded_until && self.depth < DEEPEST {
            let start = self.line_start.max(self.decoded_until);
            self.decoded_until = text::line_end(self.text, at);
            self.scan_inside(start..self.decoded_until, Escapes::All, self.format);
        }
    }

    fn scan_inside(&mut self, span: Span, escapes: Escapes, format: Format) {
        let raw = &self.text[span.clone()];
        // Nothing shorter holds both a secret and a sign of one.
        if raw.len() < "pw=1234".len() {
            return;
        }
        let decoded = escapes::decode(raw, escapes);
        let inner = decoded.as_ref().map_or(raw, |decoded| &decoded.text);
        for secret in Scanner::new(inner, format, self.depth + 1).run() {
            let secret = decoded.as_ref().map_or(secret.clone(), |it| it.original(secret));
            self.found.push(span.start + secret.start..span.start + secret.end);
        }
    }

    fn name(&mut self, name: Name<'a>) -> usize {
        let already_found = self.found.len();
        let tag = assignments::tag_opening(self.text, &name);
        if tag == Some("<") && !is_one_of(name.text, VALUE_KEYS) {
            self.pair = None;
        }
        if tag != Some("</") {
            if let Some(kind) = self.kind_of(&name) {
                self.secret_name(&name, kind);
            }
            if is_one_of(name.text, NAME_KEYS) {
                self.name_of_pair(&name);
            } else if is_one_of(name.text, VALUE_KEYS) {
                self.value_of_pair(&name);
            } else if matches!(name.text, "data" | "stringData") {
                self.data_of_object(&name);
            }
        }
        let ends = self.found[already_found..].iter().map(|secret| secret.end);
        ends.fold(name.span.end, usize::max)
    }

    /// What the name says, or the group or file that it is a key of, whichever says more.
    fn kind_of(&self, name: &Name) -> Option<NameKind> {
        let own = names::kind(name.text);
        let inherited = match self.group {
            Some((kind, end)) if name.span.start < end => Some(kind),
            _ if self.format.purpose == Purpose::Vault => Some(NameKind::Related),
            _ => return own,
        };
        let is_key = self.text[name.span.end..].trim_start_matches(' ').starts_with([':', '=']);
        let describes = || is_one_of(name.text, SCHEMA_KEYS) || names::is_description(name.text);
        // In a Kubernetes Secret even `username` and `url` are secret.
        if is_key && inherited > own && (self.is_in_secret_object(name) || !describes()) {
            inherited
        } else {
            own
        }
    }

    fn secret_name(&mut self, name: &Name<'a>, kind: NameKind) {
        if kind > NameKind::Key
            && self.format.is_live()
            && let Some(end) = tables::section_end(self.text, name.span.clone())
        {
            self.group = Some((kind_of_members(name.text, kind), end));
            return;
        }
        match assignments::read(self.text, name, self.format) {
            Some(Assigned::Values(values, place)) => {
                for value in values {
                    self.judge(name.text, kind, value, place);
                }
            }
            Some(Assigned::Group) if kind > NameKind::Key => {
                let column = assignments::column(self.text, name);
                let near = &self.text[..self.text.floor_char_boundary(name.span.end + PAIR_REACH)];
                let end = text::block_below(near, name.span.end, column).end;
                self.pair = Some((HalfPair::Name(name.text), end));
                self.open_group(name, kind_of_members(name.text, kind));
            }
            _ => {}
        }
    }

    fn open_group(&mut self, name: &Name, kind: NameKind) {
        let is_covered = self.group.is_some_and(|(open, end)| name.span.end < end && open >= kind);
        if is_covered || self.format.syntax == Syntax::Code || !self.format.is_live() {
            return;
        }
        let rest = text::ahead(self.text, name.span.end);
        if rest.trim_matches([':', ' ', '{']).is_empty() {
            let column = assignments::column(self.text, name);
            self.group = Some((kind, text::block_below(self.text, name.span.end, column).end));
        } else if rest.trim_start_matches([':', '=', ' ']).starts_with('{') {
            self.group = Some((kind, skip(self.text, name.span.end, |byte| byte != b'}')));
        }
    }

    /// Every value under the `data` of a Kubernetes Secret is secret.
    fn data_of_object(&mut self, name: &Name) {
        if self.format.syntax == Syntax::Code {
            return;
        }
        self.secret_objects.get_or_insert_with(|| tables::secret_objects(self.text));
        if self.is_in_secret_object(name) {
            self.open_group(name, NameKind::Password);
        }
    }

    fn is_in_secret_object(&self, name: &Name) -> bool {
        self.secret_objects.as_ref().is_some_and(|it| super::overlaps(it, name.span.clone()))
    }

    /// Reads `name: DB_PASSWORD`, whose value is beside it under another key.
    fn name_of_pair(&mut self, key: &Name) {
        // In a log too, `name: db.password` gives a name and is no expression.
        let format = match self.format.syntax {
            Syntax::Text => Format { syntax: Syntax::Settings, ..self.format },
            _ => self.format,
        };
        let Some((span, _)) = self.single_value(key, format) else { return };
        let name = &self.text[span.clone()];
        let earlier = self.half_pair_near(key);
        self.pair = Some((HalfPair::Name(name), span.end + PAIR_REACH));
        let Some(kind) = names::kind(name).filter(|_| !name.contains(' ')) else { return };

        if let Some(HalfPair::Value(value, place)) = earlier {
            self.judge(name, kind, value, place);
        } else if self.text[span.end..].starts_with("\">")
            && text::behind(self.text, key.span.start).contains('<')
            && let Some(content) = literals::element_text(self.text, span.end)
        {
            self.judge(name, kind, content, assignments::quoted_place(self.format));
        }
    }

    fn value_of_pair(&mut self, key: &Name) {
        // `string` is a key only as the element of a property list.
        if key.text.eq_ignore_ascii_case("string") && !self.text[..key.span.start].ends_with('<') {
            return;
        }
        let Some((value, place)) = self.single_value(key, self.format) else { return };
        // A name stays once it has a value, since a diff gives it an old one and a new one.
        let Some(HalfPair::Name(name)) = self.half_pair_near(key) else {
            self.pair = Some((HalfPair::Value(value.clone(), place), value.end + PAIR_REACH));
            return;
        };
        if let Some(kind) = names::kind(name) {
            self.judge(name, kind, value, place);
        }
    }

    fn half_pair_near(&self, key: &Name) -> Option<HalfPair<'a>> {
        let (half, end) = self.pair.as_ref()?;
        (key.span.start <= *end).then(|| half.clone())
    }

    fn single_value(&self, key: &Name, format: Format) -> Option<(Span, Place)> {
        match assignments::read(self.text, key, format)? {
            Assigned::Values(values, place) => Some((values.into_iter().next()?, place)),
            Assigned::Group => None,
        }
    }

    fn judge(&mut self, name: &str, kind: NameKind, value: Span, place: Place) {
        let value = literals::default_of_variable(self.text, value);
        if values::is_secret(name, kind, &self.text[value.clone()], place, self.format) {
            self.found.push(literals::whole_word(self.text, value));
        }
    }
}

/// Under `passwords` or `secrets` every value is one. Under `auth` only some are.
fn kind_of_members(group: &str, kind: NameKind) -> NameKind {
    let is_plural = group.ends_with(['s', 'S']);
    if (is_plural && kind >= NameKind::Token) || group.eq_ignore_ascii_case("secrets") {
        NameKind::Token
    } else {
        NameKind::Related
    }
}
