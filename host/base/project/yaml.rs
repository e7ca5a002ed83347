//! YAML as people type it, or paste it from a web page.

use serde::de::{self, DeserializeOwned, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_saphyr::UserMessageFormatter;

const NO_BREAK_SPACE: char = '\u{A0}';

/// The value, or what is wrong and on which line. A number may be in quotes.
pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    let options = serde_saphyr::options! { coerce_quoted_scalars: true, with_snippet: false };
    serde_saphyr::from_str_with_options(&plainly_spaced(text), options)
        .map_err(|cause| cause.render_with_formatter(&UserMessageFormatter))
}

/// To YAML a no-break space is a letter, so one in an indent would silently make another key.
fn plainly_spaced(text: &str) -> String {
    let mend = |line: &str| {
        let (indent, rest) =
            line.split_at(line.find(|c| ![' ', '-', NO_BREAK_SPACE].contains(&c)).unwrap_or(0));
        indent.replace(NO_BREAK_SPACE, " ") + &rest.replacen(":\u{A0}", ": ", 1)
    };
    text.split_inclusive('\n').map(mend).collect()
}

/// A key with nothing under it means the same as no key.
pub fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    yaml: D,
) -> Result<T, D::Error> {
    Ok(Option::deserialize(yaml)?.unwrap_or_default())
}

pub fn list<'de, D: Deserializer<'de>>(yaml: D) -> Result<Vec<String>, D::Error> {
    Ok(optional_list(yaml)?.unwrap_or_default())
}

/// A list of one may be written as its item. Several on one line could be a name with spaces.
pub fn optional_list<'de, D: Deserializer<'de>>(yaml: D) -> Result<Option<Vec<String>>, D::Error> {
    struct List;
    impl<'de> Visitor<'de> for List {
        type Value = Option<Vec<String>>;

        fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
            f.write_str("a list, such as [a, b]")
        }

        fn visit_unit<E: de::Error>(self) -> Result<Self::Value, E> {
            Ok(None)
        }

        fn visit_str<E: de::Error>(self, item: &str) -> Result<Self::Value, E> {
            if item.contains([' ', ',', ';', '\n']) {
                return Err(E::invalid_value(de::Unexpected::Str(item), &self));
            }
            Ok(Some(vec![item.into()]))
        }

        fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
            Vec::deserialize(de::value::SeqAccessDeserializer::new(items)).map(Some)
        }
    }
    yaml.deserialize_any(List)
}
