//! Maven and Gradle, for one test class.

use super::run::{Run, Selection, quote};
use super::script::{self, Call, Runner};
use super::test_file::{Above, TestFile, relative_to};

/// The modules that are built first have no such test. Surefire 2 and 3 spell that differently.
const ALLOW_MODULES_WITHOUT_IT: [&str; 2] =
    ["-DfailIfNoTests=false", "-Dsurefire.failIfNoSpecifiedTests=false"];
/// Options that already choose modules or tests.
const MAVEN_SELECTORS: [&str; 6] = ["-pl", "--projects", "-f", "--file", "-N", "-Dtest"];

pub fn run(file: &TestFile, call: Option<&Call>) -> Option<Run> {
    match call.map(|call| call.runner) {
        Some(Runner::Maven) => maven(file, call),
        Some(_) => gradle(file, call),
        None => maven(file, None).or_else(|| gradle(file, None)),
    }
}

fn maven(file: &TestFile, call: Option<&Call>) -> Option<Run> {
    let poms = file.above("pom.xml");
    let module = poms.first()?;
    // The module's siblings are found only from the outermost build that lists it.
    let mut top = module;
    for pom in &poms[1..] {
        if lists_module(pom, top.folder) {
            top = pom;
        }
    }

    let mut options = Vec::new();
    if let Some(below) = relative_to(top.folder, module.folder).filter(|it| !it.is_empty()) {
        options.push(format!("-pl {} -am", quote(below)));
        options.extend(ALLOW_MODULES_WITHOUT_IT.map(String::from));
    }
    let only = |program: String| {
        Run::only(program, Selection::CommaList("-Dtest="), file.parts.module).with_options(options)
    };
    match call.filter(|call| call.folder == top.folder) {
        Some(call) => {
            let selects = |it: &str| MAVEN_SELECTORS.contains(&it.split('=').next().unwrap_or(it));
            if call.has_argument(selects) || !call.has_argument(|it| it == "test") {
                return None;
            }
            Some(only(format!("{} {}", call.program(), script::written(&call.arguments))))
        }
        None => {
            let program = if file.has_in(top.folder, "mvnw") { "./mvnw test" } else { "mvn test" };
            let start = call.map_or("", |call| &call.folder);
            Some(only(program.into()).in_folder(relative_to(start, top.folder)?))
        }
    }
}

fn lists_module(pom: &Above, folder: &str) -> bool {
    let wanted = relative_to(pom.folder, folder);
    let mut listed = pom.text.split("<module>").skip(1).filter_map(|it| it.split('<').next());
    listed.any(|module| {
        let module = module.trim().trim_start_matches("./").trim_end_matches("/pom.xml");
        Some(module.trim_end_matches('/')) == wanted
    })
}

fn gradle(file: &TestFile, call: Option<&Call>) -> Option<Run> {
    let module = *file.above_matching(|name| name.starts_with("build.gradle")).first()?;
    let (program, folder) = match (call, file.nearest("gradlew")) {
        (Some(call), _) if call.has_argument(|it| it != "test") => return None,
        (Some(call), _) => (call.program(), call.folder.as_str()),
        (None, Some(wrapper)) => ("./gradlew".into(), wrapper.folder),
        (None, None) => ("gradle".into(), ""),
    };
    let project = match relative_to(folder, module.folder)? {
        "" => ".".into(),
        below => quote(below),
    };
    let program = format!("{program} -p {project} test");
    let run = Run::only(program, Selection::Each("--tests"), file.parts.module);
    Some(if call.is_some() { run } else { run.in_folder(folder) })
}
