//! JUnit XML, as pytest, Maven, Gradle and many others write it.

use std::path::Path;

use pcl_base::path_text::without_folder;
use pcl_component::wit::comparison::{TestReport, TestResult, TestStatus};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::{Room, report_of};

/// Reads one document, or several in a row. `None` if it is not JUnit XML, or is cut short.
pub fn read(xml: &str, folder: &Path) -> Option<TestReport> {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let mut room = Room::default();
    let mut tests: Vec<TestResult> = Vec::new();
    let mut suite = None;
    let mut open_test = None;
    let mut depth = 0_u32;
    loop {
        match reader.read_event().ok()? {
            Event::Start(element) => {
                match (element.local_name().as_ref(), &mut open_test) {
                    ("testsuites" | "testsuite", _) => {
                        suite = Some(attribute(&element, "name").unwrap_or_default());
                    }
                    _ if depth == 0 => return None,
                    ("testcase", _) => {
                        let (suite, name) = names(&element, suite.as_deref()?);
                        open_test = Some(room.result(&suite, &name, TestStatus::Passed)?);
                    }
                    ("failure" | "error", Some(test)) => test.status = TestStatus::Failed,
                    ("skipped", Some(test)) if test.status == TestStatus::Passed => {
                        test.status = TestStatus::Skipped;
                    }
                    _ => {}
                }
                depth += 1;
            }
            Event::End(element) => {
                depth = depth.checked_sub(1)?;
                if element.local_name().as_ref() == "testcase" {
                    let mut test = open_test.take()?;
                    test.name = without_folder(&test.name, folder);
                    test.suite = without_folder(&test.suite, folder);
                    // Pytest lists a test twice if its teardown fails too.
                    if test.status != TestStatus::Failed || tests.last() != Some(&test) {
                        tests.push(test);
                    }
                }
            }
            Event::Eof => return (suite.is_some() && depth == 0).then(|| report_of(tests)),
            _ => {}
        }
    }
}

/// The suite and the name of a `testcase`.
fn names(element: &BytesStart, suite: &str) -> (String, String) {
    let [name, class, file] =
        ["name", "classname", "file"].map(|key| attribute(element, key).unwrap_or_default());
    let Some(module) = file.strip_suffix(".py") else {
        return (if class.is_empty() { suite.into() } else { class }, name);
    };
    // Pytest spells `tests/test_a.py::TestSum::test_b` as the class `tests.test_a.TestSum`.
    let module = module.replace(['/', '\\'], ".");
    let file = file.replace('\\', "/");
    match class.strip_prefix(&module) {
        _ if class.is_empty() => (file, String::new()),
        Some("") => (file, name),
        Some(classes) if classes.starts_with('.') => {
            (file, format!("{}::{name}", classes[1..].replace('.', "::")))
        }
        // The test is inherited, and `file` is where it was defined.
        _ => (class, name),
    }
}

fn attribute(element: &BytesStart, key: &str) -> Option<String> {
    Some(
        element
            .try_get_attribute(key)
            .ok()??
            .normalized_value(XmlVersion::Implicit1_0)
            .ok()?
            .into_owned(),
    )
}
