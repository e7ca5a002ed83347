//! What the names of matchers mean. Frameworks use the same few words, so one table serves all:
//! `assertNotEqual`, `.not.toEqual`, `refute_equal` and `isNotEqualTo` each come to "not equal".

use super::names::words;

/// What an assertion says of its subject.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Relation {
    Equal,
    /// Equal within a tolerance.
    Close,
    /// It contains, starts with or matches something.
    Matches,
    Above,
    Below,
    OfType,
    Null,
    Empty,
    True,
    /// A mock was called, in any way.
    Called,
    Raises,
    /// This line is never reached.
    Unreached,
    /// A helper or matcher whose strength is not known.
    Custom,
    /// It holds whatever the code does.
    Vacuous,
}

pub struct Matcher {
    pub relation: Relation,
    pub is_negated: bool,
    /// Its words without those that only join them, such as `closeto`.
    pub key: String,
}

const JOINING_WORDS: &[&str] = &[
    "and",
    "are",
    "assert",
    "assertions",
    "at",
    "be",
    "been",
    "debug",
    "deep",
    "does",
    "expect",
    "expected",
    "has",
    "have",
    "is",
    "must",
    "of",
    "or",
    "prop",
    "require",
    "should",
    "strict",
    "than",
    "that",
    "to",
    "which",
    "async",
];
const NEGATING_WORDS: &[&str] = &["not", "no", "non", "never", "refute", "wont", "doesnt"];

impl Matcher {
    /// Reads the names that together make one matcher, such as `to`, `not`, `equal`.
    pub fn named(names: &[&str]) -> Self {
        let (mut key, mut is_negated) = (String::new(), false);
        for word in names.iter().flat_map(|name| words(name)) {
            if NEGATING_WORDS.contains(&word.as_str()) {
                is_negated = !is_negated;
            } else if !JOINING_WORDS.contains(&word.as_str()) {
                key += &word;
            }
        }
        // Testify has a twin of each assertion that ends in `f` and takes a format.
        let meaning = meaning(&key).or_else(|| meaning(key.strip_suffix('f')?));
        let (relation, is_opposite) = meaning.unwrap_or((Relation::Custom, false));
        Self { relation, is_negated: is_negated != is_opposite, key }
    }
}

/// The relation that a key names, and whether it names the opposite.
fn meaning(key: &str) -> Option<(Relation, bool)> {
    let plain = |relation| Some((relation, false));
    let opposite = |relation| Some((relation, true));
    match key {
        "equal"
        | "equals"
        | "eq"
        | "eql"
        | "eqls"
        | "same"
        | "sameas"
        | "sameinstanceas"
        | "equalvalues"
        | "exactly"
        | "equivalent"
        | "arrayequals"
        | "arrayequal"
        | "listequal"
        | "dictequal"
        | "setequal"
        | "tupleequal"
        | "sequenceequal"
        | "multilineequal"
        | "countequal"
        | "iterableequals"
        | "jsonequal"
        | "frameequal"
        | "seriesequal"
        | "containsexactly"
        | "containexactly"
        | "matcharray"
        | "elementsmatch"
        | "matchsnapshot"
        | "matchinlinesnapshot"
        | "snapshot"
        | "equalerror"
        | "calledwith"
        | "calledoncewith"
        | "calledwithexactly"
        | "lastcalledwith"
        | "calledtimes"
        | "callcount"
        | "len"
        | "length"
        | "size"
        | "count"
        | "single" => plain(Relation::Equal),
        "ne" | "differ" => opposite(Relation::Equal),
        "almostequal" | "almostequals" | "close" | "isclose" | "allclose" | "approximately"
        | "approx" | "within" | "indelta" | "inepsilon" | "arrayalmostequal" | "absdiffeq"
        | "relativeeq" | "approxeq" => plain(Relation::Close),
        "in" | "contain" | "contains" | "containing" | "include" | "includes" | "match"
        | "matches" | "regex" | "regexp" | "regexpmatches" | "startswith" | "startwith"
        | "endswith" | "endwith" | "prefix" | "suffix" | "matchobject" | "containequal"
        | "containsstring" | "containsmatch" | "containskey" | "key" | "keys" | "subset"
        | "superset" | "oneof" | "anyof" | "errorcontains" | "containsleast" | "containsanyof"
        | "anycall" | "like" | "string" | "containsubstring" | "inrange" | "between" | "any"
        | "equalsignorecase" | "equalfold" | "equalignoringcase" => plain(Relation::Matches),
        "greater" | "greaterequal" | "above" | "least" | "gt" | "gte" | "ge" | "positive" => {
            plain(Relation::Above)
        }
        "less" | "lessequal" | "below" | "most" | "lt" | "lte" | "le" | "negative" => {
            plain(Relation::Below)
        }
        "instance" | "isinstance" | "instanceof" | "a" | "an" | "aninstance" | "kind" | "akind"
        | "type" | "assignablefrom" | "respond" | "callable" | "hasattr" => plain(Relation::OfType),
        "null" | "nil" | "none" | "undefined" | "nullvalue" => plain(Relation::Null),
        "defined" | "exist" | "exists" | "some" | "present" | "error" | "anything" => {
            opposite(Relation::Null)
        }
        "empty" | "zero" => plain(Relation::Empty),
        "true" | "truthy" | "ok" => plain(Relation::True),
        "false" | "falsy" | "falsey" | "err" => opposite(Relation::True),
        "called" | "received" => plain(Relation::Called),
        "raise" | "raises" | "raiseerror" | "raiseexception" | "raisesregex" | "raisesregexp"
        | "raisesmessage" | "throw" | "throws" | "throwerror" | "throwsexactly" | "throwsany"
        | "throwsexception" | "thrownby" | "rejects" | "rejected" | "rejectedwith" | "panics"
        | "warns" | "warnsregex" => plain(Relation::Raises),
        "fail" | "failnow" | "flunk" => plain(Relation::Unreached),
        "pass" => plain(Relation::Vacuous),
        _ => None,
    }
}
