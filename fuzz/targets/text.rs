//! The guest's readers of text, natively: secrets, logs, prompts, bug reports, paths, Markdown and
//! the token estimate.
#![no_main]

use pcl_code::scan;
use pcl_guest::Component;
use pcl_guest::wit::{hooks, impact, pack, proof};

const SEEDS: [&str; 7] = [
    "Fails\n  File \"/x/calc.py\", line 2, in total\n    x\nValueError: `a.b()`\n```\n$ pip list\n```",
    "### Steps\n\tat shop.Cart.total(calc.py:12)\n#0 calc.py(3): f()\n<!-- a -->\n> calc.py#L1-L2",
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

    <Component as impact::Guest>::suspects(impact::SuspectsRequest { request: report(text) });

    let paths = text.lines().map(String::from).collect();
    <Component as impact::Guest>::classify(impact::ClassifyRequest { paths });

    let max_tokens = 150 + text.bytes().last().map_or(0, u32::from);
    if let Ok(built) = <Component as pack::Guest>::build(request_for(head, tail, max_tokens)) {
        assert!(built.pack.estimated_token_count <= max_tokens);
        assert!(!built.pack.markdown.contains(|c: char| c.is_control() && !"\n\t".contains(c)));
    }
});

/// `text` as the description of a task, in a project whose one file uses all its names.
fn report(text: &str) -> impact::RankRequest {
    let (mut names, mut name_offsets) = (Vec::new(), Vec::new());
    let with_title = format!("\n{text}");
    for (offset, name) in scan::prose_names(&with_title) {
        name_offsets.push(offset as u32);
        names.push(impact::Name {
            text: String::from_utf8_lossy(name).into(),
            words: vec![],
            used_in: vec![0],
            defined_in: vec![0],
            imported_in: vec![],
        });
    }
    let mut mentions = Vec::new();
    for (offset, name) in with_title.match_indices("calc.py") {
        mentions.push(impact::Mention { file: 0, end: (offset + name.len()) as u32 });
    }
    let task = impact::Task {
        title: String::new(),
        description: text.into(),
        title_names: vec![],
        description_names: (0..names.len() as u32).collect(),
        pairs: vec![],
        name_offsets: Some(name_offsets),
        mentions: Some(mentions),
        pinned: None,
    };
    impact::RankRequest {
        files: impact::Files {
            paths: "calc.py\0".into(),
            kinds: vec![impact::FileKind::Code],
            word_counts: vec![1],
            name_counts: vec![1],
        },
        names,
        words: vec![],
        history: impact::History { lengths: vec![], files: vec![], subject_lengths: vec![] },
        changes: vec![],
        changed_files: vec![],
        task: Some(task),
        sources: None,
    }
}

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
        after: None,
        now: 0,
    }
}
