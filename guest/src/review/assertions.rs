//! Tells an assertion from any other call, in the styles of the common frameworks.

use super::chain::{Chain, Link};
use super::claim::Claim;
use super::names::starts_with_word;
use super::tree::Node;
use super::vocabulary::{Matcher, Relation};
use crate::wit::review::{Language, NodeKind as Kind};

/// Receivers whose every method asserts, as in `assert.equal(a, b)`.
const NAMESPACES: &[&str] = &[
    "assert",
    "require",
    "Assert",
    "Assertions",
    "CollectionAssert",
    "StringAssert",
    "ClassicAssert",
];
/// Calls that take the subject and are followed by matchers, as in `expect(a).toBe(b)`.
const SUBJECT_TAKERS: &[&str] =
    &["expect", "Expect", "assertThat", "assertThatCode", "expectTypeOf", "that", "_", "value"];
/// First words of helpers that are taken to assert, whatever they hold.
const ASSERTING_WORDS: &[&str] =
    &["assert", "expect", "refute", "verify", "check", "must", "should"];

/// The claims of a call; none if it is no assertion.
pub fn claims<'a>(chain: &Chain<'a>, language: Language) -> Vec<Claim<'a>> {
    if is_failure(chain, language) {
        return vec![Claim::bare(Relation::Unreached)];
    }
    fluent(chain, language).or_else(|| direct(chain, language)).unwrap_or_default()
}

/// Whether a name by itself says that the function asserts.
pub fn is_asserting_name(name: &str) -> bool {
    ASSERTING_WORDS.iter().any(|word| starts_with_word(name, word))
}

/// Whether it is the handle that a Go test reports through.
pub fn is_test_handle(name: &str) -> bool {
    matches!(name, "t" | "tb" | "b" | "T" | "t2" | "tt")
}

/// A call that fails the test whenever it is reached.
fn is_failure(chain: &Chain, language: Language) -> bool {
    let Some((last, before)) = chain.links.split_last() else { return false };
    let receiver = before.last().map(|link| link.name);
    match (language, last.name) {
        (Language::Go, "Error" | "Errorf" | "Fatal" | "Fatalf" | "Fail" | "FailNow") => {
            receiver.is_some_and(is_test_handle)
                && (last.name != "Error" || !last.arguments.is_empty())
        }
        (Language::Rust, "panic" | "unreachable") => before.is_empty(),
        (_, "fail" | "flunk") => {
            matches!(receiver, None | Some("self" | "pytest" | "t" | "expect" | "done"))
        }
        _ => false,
    }
}

/// `expect(a).to.equal(b)`, `assertThat(a).isEqualTo(b)`, `a.Should().Be(b)` and the like.
fn fluent<'a>(chain: &Chain<'a>, language: Language) -> Option<Vec<Claim<'a>>> {
    if language == Language::Rust {
        return None;
    }
    for (position, link) in chain.links.iter().enumerate() {
        let rest = &chain.links[position + 1..];
        let follows_message = position == 1 && chain.first_name().starts_with("assert");
        let is_expect_soft = position == 1 && chain.first_name() == "expect" && link.name == "soft";
        let takes_subject = match link.name {
            "that" => follows_message,
            "_" | "value" => position == 0 && language == Language::Ruby && !rest.is_empty(),
            "expect" => position == 0 || chain.links[0].arguments.is_empty() && position == 1,
            name => SUBJECT_TAKERS.contains(&name) || is_expect_soft,
        };
        if takes_subject && link.is_called {
            return Some(match (&link.arguments[..], rest) {
                ([subject, matcher], []) if language == Language::Java => {
                    matcher_argument(*subject, *matcher, false)
                }
                ([subject, ..], _) => matchers(Some(*subject), rest),
                ([], _) => matchers(None, rest),
            });
        }
        if link.name == "That"
            && position > 0
            && let [subject, constraint, ..] = link.arguments[..]
        {
            return Some(matcher_argument(subject, constraint, false));
        }
        if link.name == "is_expected" {
            return Some(matchers(None, rest));
        }
        let is_should = match language {
            Language::Csharp => starts_with_word(link.name, "should"),
            Language::Javascript => link.name == "should",
            Language::Ruby => {
                ["should", "must", "wont"].iter().any(|word| starts_with_word(link.name, word))
            }
            _ => false,
        };
        if is_should && link.receiver.is_some() {
            let only_joins = link.name.eq_ignore_ascii_case("should") && link.arguments.is_empty();
            return Some(matchers(
                link.receiver,
                if only_joins { rest } else { &chain.links[position..] },
            ));
        }
    }
    None
}

/// The claims of the links that follow a subject. Each link that is called ends one matcher.
fn matchers<'a>(subject: Option<Node<'a>>, links: &[Link<'a>]) -> Vec<Claim<'a>> {
    let mut claims = Vec::new();
    let mut names = Vec::new();
    for (position, link) in links.iter().enumerate() {
        if !matches!(link.name, "resolves" | "rejects" | "eventually") {
            names.push(link.name);
        }
        let is_last = position + 1 == links.len();
        if !link.is_called && !is_last {
            continue;
        }
        let is_jest_matcher =
            link.name.len() > 2 && starts_with_word(link.name, "to") && !link.name.contains('_');
        if is_jest_matcher && !link.is_called {
            break;
        }
        let mut matcher = Matcher::named(&names);
        names.clear();
        let takes_matcher = matches!(
            link.name,
            "to" | "not_to" | "to_not" | "should" | "should_not" | "To" | "NotTo" | "ToNot"
        );
        if takes_matcher && let Some(inner) = link.arguments.first() {
            let inner = Chain::of(*inner);
            let mut found = matchers_or_custom(subject, &inner);
            for claim in &mut found {
                claim.is_negated ^= matcher.is_negated;
            }
            claims.append(&mut found);
            continue;
        }
        if matcher.key.is_empty() {
            if link.arguments.is_empty() || link.name == "of" && !claims.is_empty() {
                continue;
            }
            // `toBe(x)`, `be(x)` and `is(x)` are all joining words.
            matcher.relation = Relation::Equal;
        }
        let Some(subject) = subject else {
            claims.push(Claim::custom(&matcher.key, link.arguments.clone()));
            continue;
        };
        claims.append(&mut Claim::matching(&matcher, &[&[subject], &link.arguments[..]].concat()));
    }
    if claims.is_empty() {
        claims.push(Claim::bare(Relation::Vacuous));
    }
    claims
}

/// A matcher that is passed as an argument, as in RSpec, Gomega, Hamcrest and NUnit.
fn matcher_argument<'a>(subject: Node<'a>, matcher: Node<'a>, is_negated: bool) -> Vec<Claim<'a>> {
    if matcher.is(Kind::Text) {
        return Claim::that(subject, true);
    }
    let chain = Chain::of(matcher);
    if let [Link { name: name @ ("is" | "not"), arguments, .. }] = &chain.links[..]
        && let [inner] = arguments[..]
        && inner.is(Kind::Call)
    {
        return matcher_argument(subject, inner, is_negated != (*name == "not"));
    }
    let mut claims = matchers_or_custom(Some(subject), &chain);
    for claim in &mut claims {
        claim.is_negated ^= is_negated;
    }
    claims
}

fn matchers_or_custom<'a>(subject: Option<Node<'a>>, chain: &Chain<'a>) -> Vec<Claim<'a>> {
    let Some(expression) = chain.root else { return matchers(subject, &chain.links) };
    // RSpec's `be > 3` and `be == 3`.
    let name = match expression.operator() {
        ">" | ">=" => "above",
        "<" | "<=" => "below",
        "==" => "equal",
        _ => "custom",
    };
    let operands: Vec<Node> = subject.into_iter().chain(expression.operands().last()).collect();
    Claim::matching(&Matcher::named(&[name]), &operands)
}

/// `assertEqual(a, b)`, `assert.Equal(t, a, b)`, `mock.assert_called()` and the like.
fn direct<'a>(chain: &Chain<'a>, language: Language) -> Option<Vec<Claim<'a>>> {
    let mut claims = Vec::new();
    for (position, link) in chain.links.iter().enumerate().filter(|(_, link)| link.is_called) {
        let receiver = position.checked_sub(1).map_or("", |before| chain.links[before].name);
        let mut matcher = match link.name {
            "unwrap_err" | "expect_err" => Matcher::named(&["err"]),
            // Supertest's `.expect(200)`, one claim for each.
            "expect" if language == Language::Javascript => Matcher::named(&["response"]),
            "expect" => continue,
            name if asserts(receiver, name, language) => Matcher::named(&[name]),
            // What is chained to an assertion adds to it, as in `assertThatThrownBy(f).hasMessage(m)`.
            name if !claims.is_empty() && language == Language::Java => Matcher::named(&[name]),
            _ => continue,
        };
        let mut arguments = link.arguments.clone();
        if language == Language::Go {
            arguments.retain(|argument| !is_test_handle(Chain::of(*argument).last_name()));
        }
        let is_about_receiver = matcher.key.contains("call") || link.name.ends_with("_err");
        if is_about_receiver && let Some(receiver) = link.receiver {
            arguments.insert(0, receiver);
        }
        if matcher.key.is_empty() {
            let compares = link.name.contains("Is") || matches!(link.name, "is" | "not");
            matcher.relation = if compares { Relation::Equal } else { Relation::True };
        }
        claims.append(&mut Claim::matching(&matcher, &arguments));
    }
    (!claims.is_empty()).then_some(claims)
}

fn asserts(receiver: &str, name: &str, language: Language) -> bool {
    if starts_with_word(name, "assert")
        || starts_with_word(name, "refute")
        || name.contains("_assert")
    {
        return !name.starts_with("AssertUnwindSafe") && !name.starts_with("AssertionError");
    }
    if NAMESPACES.contains(&receiver) || receiver == "Require" || receiver == "strict" {
        return !matches!(name, "New" | "resolve" | "Multiple");
    }
    match (language, receiver) {
        (Language::Python, "pytest" | "") => matches!(name, "raises" | "warns" | "deprecated_call"),
        (Language::Javascript, "t") => {
            matches!(name, "is" | "not") || Matcher::named(&[name]).relation != Relation::Custom
        }
        (Language::Go, "s" | "suite" | "is" | "test") => {
            Matcher::named(&[name]).relation != Relation::Custom
        }
        _ => false,
    }
}
