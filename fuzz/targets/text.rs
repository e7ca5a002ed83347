//! The guest's readers of text, natively: secrets, logs, prompts, paths, Markdown and the token estimate.
#![no_main]

use pcl_guest::Component;
use pcl_guest::wit::{hooks, impact, pack, proof};

const SEEDS: [&str; 5] = [
    "<ide_selection>a</ide_selection>/fix round_cents() in calc.py, then commit",
    "api_key: str = b'q7Zr4q7Zr4q7Zr4q7Zr4'\n--password hunter22 Bearer q7Zr4q7Zr4q7Zr4q=\n",
    "-----BEGIN PRIVATE KEY-----\nq7Zr4q7Zr4q7Zr4q7Zr4\n-----END PRIVATE KEY-----\npg://me:pw@db/x",
    "```\n## Heading\n<b>[a](b)\\ 日本語 \u{202E}",
    "src/main/java/a/FooTest.java\npkg/__tests__/index.spec.ts\nvendor/a_test.go\n",
];

libfuzzer_sys::fuzz_target!(init: pcl_fuzz::seed("text", SEEDS), |text: &str| {
    let request = impact::MaskRequest { lines: vec![text.into()] };
    let masked = <Component as impact::Guest>::mask_lines(request);
    assert_eq!(masked[0].matches('\n').count(), text.matches('\n').count());

    let (head, tail) = text.split_at(text.floor_char_boundary(text.len() / 2));
    <Component as proof::Guest>::clean_log(proof::LogRequest {
        head: head.into(),
        dropped_bytes: 1,
        tail: tail.into(),
        environment: vec![("API_KEY".into(), tail.into())],
        command: Some(head.into()),
    });

    <Component as hooks::Guest>::judge_prompt(hooks::PromptRequest { text: text.into() });

    let paths = text.lines().map(String::from).collect();
    <Component as impact::Guest>::classify(impact::ClassifyRequest { paths });

    let max_tokens = 150 + text.bytes().last().map_or(0, u32::from);
    if let Ok(built) = <Component as pack::Guest>::build(request_for(head, tail, max_tokens)) {
        assert!(built.pack.estimated_token_count <= max_tokens);
        assert!(!built.pack.markdown.contains(|c: char| c.is_control() && !"\n\t".contains(c)));
    }
});

fn request_for(title: &str, description: &str, max_tokens: u32) -> pack::PackRequest {
    let entry = || pack::Entry {
        id: "T-0001".into(),
        status: "todo".into(),
        title: title.into(),
        notes: vec![pack::Note { label: pack::NoteLabel::Owner, text: title.into() }],
    };
    let entries = || pack::Entries { shown: vec![entry()], more: false };
    let subject = pack::Subject::Task(pack::TaskFacts {
        task: entry(),
        description: description.into(),
        linked_evidence: vec![],
        dependencies: entries(),
        dependents: entries(),
        goal: Some(entry()),
        feature: None,
        defect: None,
        siblings: entries(),
    });
    pack::PackRequest {
        subject,
        events: vec![],
        environment: None,
        code: None,
        role: None,
        max_tokens,
        max_bytes: None,
        now: 0,
    }
}
