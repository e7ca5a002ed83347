use proptest::prelude::*;

use super::*;
use crate::wit::impact::Mention;

fn zones_of(description: &str) -> Vec<Zone> {
    zones::lines(&format!("Title\n{description}")).iter().skip(1).map(|line| line.zone).collect()
}

/// The references to `paths`, wherever the description has their file names.
fn references(description: &str, paths: &[&'static str]) -> Vec<Reference> {
    let text = format!("Title\n{description}");
    let mut mentions = Vec::new();
    for (file, path) in (0..).zip(paths) {
        for (at, name) in text.match_indices(path.rsplit('/').next().unwrap()) {
            mentions.push(Mention { file, end: (at + name.len()) as u32 });
        }
    }
    mentions.sort_by_key(|mention| mention.end);
    let task = Task {
        title: "Title".into(),
        description: description.into(),
        title_names: Vec::new(),
        description_names: Vec::new(),
        pairs: Vec::new(),
        name_offsets: None,
        mentions: Some(mentions),
        pinned: None,
    };
    Report::read(&task, |_| 0, |file| paths[file as usize]).references
}

#[test]
fn the_deepest_frame_is_found_in_each_language() {
    for (extension, trace) in [
        (
            "py",
            "  File \"/x/outer.EXT\", line 3, in run\n    go()\n  File \"/x/inner.EXT\", line 12, in total\n    x",
        ),
        ("py", "src/outer.EXT:3: in run\n    go()\nsrc/inner.EXT:12: in total\n    x"),
        (
            "py",
            "File ~/x/outer.EXT:3, in run(a)\n----> 3 go()\n\nFile ~/x/inner.EXT:12, in Cart.total(self)",
        ),
        ("js", "    at Cart.total (/x/inner.EXT:12:5)\n    at run (/x/outer.EXT:3:1)"),
        ("java", "\tat shop.Cart.total(inner.EXT:12)\n\tat shop.Main.run(outer.EXT:3)"),
        (
            "go",
            "shop.(*Cart).total(0x1)\n\t/x/inner.EXT:12 +0x1d\nshop.run()\n\t/x/outer.EXT:3 +0x2",
        ),
        (
            "rs",
            "   4: shop::Cart::total\n      at ./src/inner.EXT:12:5\n   5: shop::run\n      at ./src/outer.EXT:3:1",
        ),
        ("rb", "/x/inner.EXT:12:in `total'\n\tfrom /x/outer.EXT:3:in `run'"),
        ("php", "#0 /x/inner.EXT(12): Cart->total()\n#1 /x/outer.EXT(3): run()"),
        (
            "cs",
            "   at Shop.Cart.total() in C:\\my shop\\src\\inner.EXT:line 12\n   at Shop.Main.run(String[] args) in C:\\my shop\\src\\outer.EXT:line 3",
        ),
        ("js", "    at Cart.total (C:\\x\\inner.EXT:12:5)\n    at run (C:\\x\\outer.EXT:3:1)"),
        ("c", "    #0 0x4f2 in total src/inner.EXT:12\n    #1 0x5a1 in run src/outer.EXT:3"),
    ] {
        let paths = ["inner", "outer"].map(|name| &*format!("src/{name}.{extension}").leak());
        for ending in ["\n", "\r\n"] {
            let trace = trace.replace("EXT", extension).replace('\n', ending);
            let found = references(&trace, &paths);
            let frame = |file| found.iter().find(|it| it.file == file).unwrap();
            assert_eq!((frame(0).depth, frame(1).depth), (Some(0), Some(1)), "{trace}");
            assert_eq!(frame(0).lines.map(|lines| lines.start), Some(12), "{trace}");
            let names = |file, function: &str| frame(file).words.iter().any(|it| it == function);
            assert!(names(0, "total") && names(1, "run") && !names(1, "total"), "{trace}");
        }
    }
}

#[test]
fn lines_are_read_from_links_and_from_prose() {
    for (text, lines) in [
        ("See https://example.com/o/r/blob/1f2e/src/tax.py#L12-L20.", Some((12, 20))),
        ("It goes wrong in `src/tax.py:12`, I think", Some((12, 12))),
        ("Look in tax.py at lines 12-14", Some((12, 14))),
        ("In tax.py, line 12 is wrong", Some((12, 12))),
        ("I ran tax.py 12 times", None),
        ("Far past it is tax.py:99999999999", None),
    ] {
        let found = &references(text, &["src/tax.py"])[0];
        assert_eq!(
            (found.lines.map(|it| (it.start, it.end)), found.depth),
            (lines, None),
            "{text}"
        );
    }
}

#[test]
fn a_bare_name_has_less_of_the_path_than_an_installed_copy() {
    let share = |text| references(text, &["shop/tax/models.py"])[0].path_share;
    assert!(share("my models.py") < 0.4);
    assert_eq!(share(r#"File "C:\env\site-packages\shop\tax\models.py", line 3"#), 1.0);
}

#[test]
fn prose_is_told_from_code_errors_and_a_template() {
    use Zone::*;
    let report = "<!-- Thanks for\nreporting -->\n### What happened\nThe total is short.\n\
        ```\ncart.total()\nValueError: no rate for this region\n```\n\tcart.add(1)\n- [x] I searched\n\
        ### Environment\nshop: main\nThe same thing also happens when the cart is empty.";
    let expected = [
        [Boilerplate, Boilerplate, Boilerplate, Prose].as_slice(),
        &[Boilerplate, Code, Error, Boilerplate, Code, Boilerplate],
        &[Boilerplate, Boilerplate, Prose],
    ];
    assert_eq!(zones_of(report), expected.concat());
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    /// Masking a recording moves the text under its offsets, so they may point anywhere.
    #[test]
    fn any_text_with_any_offsets_is_read(
        description in "(at |File |#1 |```|\n|\r|é|日| |a\\.py|:12|#L3-|\\(|\"|<!--|##){0,30}",
        offsets in prop::collection::vec(0..120u32, 0..8),
    ) {
        let task = Task {
            title: "é".into(),
            description,
            title_names: vec![0; offsets.len()],
            description_names: Vec::new(),
            pairs: Vec::new(),
            mentions: Some(offsets.iter().map(|&end| Mention { file: 0, end }).collect()),
            name_offsets: Some(offsets.clone()),
            pinned: None,
        };
        let report = Report::read(&task, |_| 2, |_| "a.py");
        prop_assert!(report.tokens.len() <= offsets.len() && report.references.len() <= offsets.len());
    }
}
