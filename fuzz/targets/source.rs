//! The line scanner and the outlines. The first three bytes pick a language, a rank and a line.
#![no_main]

use pcl_code::outline::{comment_runs, definitions, name_in_head};
use pcl_code::scan;
use pcl_component::wit::impact::FileKind;
use pcl_component::wit::receipts::Candidate;
use serde_json::json;

const SEEDS: [(&str, &str); 8] = [
    (
        "py",
        "from a import b\n@cached\nclass A:\n    '''x\ny'''\n    def f(self,\n          x):\n        pass\n",
    ),
    (
        "rs",
        "use a::b;\n#[test]\nimpl A {\n    /// Doc.\n    pub fn f(\n    ) -> u8 {\n        1\n    }\n}\n",
    ),
    ("ts", "export const a = require('b');\ndescribe('x', () => {\n  render(p) {\n  }\n});\n"),
    ("js", "/*\n * Doc.\n */\nfunction* HTTPServers2_start() {\n  return `\n`;\n}\n"),
    ("go", "import (\n\t\"a/b\"\n)\ntype A struct {\n}\nfunc (a *A) F() {\nout:\n}\n"),
    ("java", "class A {\n  @Override\n  List<B> f(int x)\n  {\n  }\n}\n"),
    ("c", "#include <a.h>\nstatic struct a *\nf(int x)\n{\n}\n#define G(x) \\\n  x\n"),
    ("rb", "module A\n  def 端数処理 École\n  end\nend\n"),
];

fn seed() {
    let inputs =
        (0..).zip(SEEDS).map(|(kind, (_, text))| [&[kind, 9, 3], text.as_bytes()].concat());
    pcl_fuzz::seed("source", inputs);
}

libfuzzer_sys::fuzz_target!(init: seed(), |bytes: &[u8]| {
    let &[kind, rank, line, ref bytes @ ..] = bytes else { return };
    let mut splitter = scan::words::Splitter::default();
    scan::text(bytes, FileKind::Code, |_, name, _| {
        splitter.words(name, |word| assert!(!word.is_empty()));
    });

    let candidate = json!({
        "path": format!("a.{}", SEEDS[usize::from(kind) % SEEDS.len()].0), "role": "changed_file", "reason": "",
        "ranges": [{"start": line, "end": line}],
    });
    let candidate: Candidate = serde_json::from_value(candidate).unwrap();
    let text = String::from_utf8_lossy(bytes);
    let length = text.lines().count() as u32;
    // Far down the ranking, only the parts around the line are parsed.
    for it in definitions(&candidate, usize::from(rank).pow(2), &text) {
        assert!(1 <= it.start && it.start <= it.head && it.end <= length, "{it:?}");
    }
    assert!(comment_runs(&text).iter().all(|run| run.start <= run.end && run.end <= length));
    for line in text.lines() {
        assert!(name_in_head(line).is_none_or(|name| !name.is_empty()));
    }
    for (offset, name) in scan::prose_names(&text) {
        assert!(text.as_bytes()[offset..].starts_with(name));
    }
});
