//! Makes recorded calls fit to send to someone else.
//!
//! Inputs lose the environment and whatever the guest masks. A call whose input changed is then
//! made again, so its output holds no secret either, and the recording still replays.

use pcl_base::error::Result;
use pcl_base::json;
use pcl_code::scan::{self, words::Splitter};
use pcl_component::{Guest, RecordedCall};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;
use serde_json::value::to_raw_value;

/// The records, and lists of records, that hold names cut out of their lines, and the field that does.
const BARE_NAMES: [(&str, &[&str]); 7] = [
    ("names", &["text"]),
    ("words", &["text"]),
    ("clues", &["text"]),
    ("sightings", &["name"]),
    ("sources", &["names"]),
    ("focus", &["name"]),
    ("relation", &["uses", "used_by"]),
];

pub fn scrub(guest: &Guest, calls: &mut [RecordedCall]) -> Result<()> {
    // One batch, so that a secret that is named in one call is masked where another has it bare.
    let mut inputs = Value::Array(calls.iter().map(input_to_keep).collect());
    let unmasked = inputs.clone();
    // A secret ends with its line, so one in a NUL-separated list must not swallow the next items.
    replace_in_strings(&mut inputs, "\0", "\n\0");
    guest.mask_json(&mut inputs)?;
    replace_in_strings(&mut inputs, "\n\0", "\0");
    mask_parsed_files(guest, &mut inputs, &unmasked)?;
    replace_unseen_names(&mut inputs);

    for (position, call) in calls.iter_mut().enumerate() {
        let input = inputs[position].take();
        if input != call.input {
            call.output = repeat(guest, &call.function, &input)?;
            call.input = input;
        }
    }
    Ok(())
}

fn replace_in_strings(value: &mut Value, from: &str, to: &str) {
    for text in json::strings_mut(value) {
        if text.contains(from) {
            *text = text.replace(from, to);
        }
    }
}

fn input_to_keep(call: &RecordedCall) -> Value {
    let mut input = call.input.clone();
    if let Some(environment) = input.get_mut("environment") {
        *environment = Value::Array(vec![]);
    }
    // Raw output has half a secret where it was cut, so the cleaned log stands in for it.
    if call.function == "proof.clean-log"
        && let Some(log) = &call.output
    {
        input["head"] = log.clone();
        input["dropped_bytes"] = 0.into();
        input["tail"] = "".into();
    }
    input
}

/// A review's facts are parsed files. A syntax tree needs its offsets kept, and a setting's value is
/// known to be secret only by its key.
fn mask_parsed_files(guest: &Guest, masked: &mut Value, original: &Value) -> Result<()> {
    if let (Some(source), Some(before)) = (masked["source"].as_str(), original["source"].as_str())
        && original["nodes"].is_array()
    {
        masked["source"] = with_same_offsets(source, before).into();
    } else if let (Some(keys), Some(value)) = (masked["keys"].as_array(), masked["value"].as_str())
    {
        let line = format!("{}: {}", keys.last().unwrap_or(&Value::Null), Value::from(value));
        if guest.mask(&line)? != line {
            masked["value"] = "********".into();
        }
    } else if let Value::Array(items) = masked {
        for (position, item) in items.iter_mut().enumerate() {
            mask_parsed_files(guest, item, &original[position])?;
        }
    } else if let Value::Object(fields) = masked {
        for (key, field) in fields {
            mask_parsed_files(guest, field, &original[key])?;
        }
    }
    Ok(())
}

/// A syntax tree points into its source by offset, so there a secret becomes as many stars.
fn with_same_offsets(masked: &str, original: &str) -> String {
    let mut text = String::new();
    for (masked, line) in masked.split_inclusive('\n').zip(original.split_inclusive('\n')) {
        let same = |(a, b): &(u8, u8)| a == b;
        let start =
            line.floor_char_boundary(line.bytes().zip(masked.bytes()).take_while(same).count());
        let rest = &line[start..];
        let same_end =
            rest.bytes().rev().zip(masked[start..].bytes().rev()).take_while(same).count();
        let end = rest.ceil_char_boundary(rest.len() - same_end);
        text += &[&line[..start], &"*".repeat(end), &rest[end..]].concat();
    }
    text
}

/// The answer to `input`, or none if the component traps, as in any recording.
fn repeat(guest: &Guest, function: &str, input: &Value) -> Result<Option<Value>> {
    let input = to_raw_value(input)?;
    let function = pcl_component::functions().find(|it| it.name == function);
    Ok(function.and_then(|function| (function.call)(guest, &input).ok()))
}

/// Out of its line, nothing tells a password from any other name. So a bare name is kept only if
/// some masked text of the recording has it too. Each other one becomes `name1`, `name2` and so on.
fn replace_unseen_names(inputs: &mut Value) {
    let (mut texts, mut bare_names) = (Vec::new(), Vec::new());
    separate_names(inputs, &[], &mut texts, &mut bare_names);
    let seen = names_and_words_in(&texts);

    let mut stand_ins = FxHashMap::<String, String>::default();
    for names in bare_names {
        let mut kept = Vec::new();
        for name in names.split('\0') {
            // A pair of words is joined by a space.
            if name.is_empty() || name.split(' ').all(|part| seen.contains(part.as_bytes())) {
                kept.push(name.to_owned());
            } else {
                let next = format!("name{}", stand_ins.len() + 1);
                kept.push(stand_ins.entry(name.into()).or_insert(next).clone());
            }
        }
        *names = kept.join("\0");
    }
}

/// `name_fields` are the fields of `value`, or of its items, that hold bare names.
fn separate_names<'a>(
    value: &'a mut Value,
    name_fields: &[&str],
    texts: &mut Vec<&'a str>,
    bare_names: &mut Vec<&'a mut String>,
) {
    match value {
        Value::String(text) => texts.push(text),
        Value::Array(items) => {
            for item in items {
                separate_names(item, name_fields, texts, bare_names);
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                if !name_fields.contains(&key.as_str()) {
                    let list = BARE_NAMES.iter().find(|(list, _)| list == key);
                    separate_names(
                        field,
                        list.map_or(&[], |(_, fields)| fields),
                        texts,
                        bare_names,
                    );
                } else if let Value::String(name) = field {
                    bare_names.push(name);
                }
            }
        }
        _ => {}
    }
}

fn names_and_words_in(texts: &[&str]) -> FxHashSet<Vec<u8>> {
    let names: FxHashSet<&[u8]> = texts.iter().flat_map(|it| scan::names(it.as_bytes())).collect();
    let mut seen = FxHashSet::default();
    let mut splitter = Splitter::default();
    for name in names {
        seen.insert(name.to_vec());
        splitter.words(name, |word| {
            seen.insert(word.to_vec());
        });
    }
    seen
}
