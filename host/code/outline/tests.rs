use serde_json::json;

use super::*;

/// The first and last line of each definition in a file ranked at `place`.
fn outline(path: &str, text: &str, place: usize, line: u32) -> Vec<(u32, u32)> {
    let ranges = [json!({"start": line, "end": line})];
    let candidate = json!({"path": path, "role": "changed_file", "reason": "", "ranges": ranges});
    let found = definitions(&serde_json::from_value(candidate).unwrap(), place, text);
    found.iter().map(|definition| (definition.start, definition.end)).collect()
}

#[track_caller]
fn check(path: &str, text: &str, expected: &[(u32, u32)]) {
    assert_eq!(outline(path, text, 0, 1), expected);
    assert_eq!(outline(path, &text.replace('\n', "\r\n"), 0, 1), expected);
}

#[test]
fn python_definitions_take_their_decorators_and_outlast_unindented_strings() {
    let text = "import os\n\nclass A:\n    @wraps(\n        f)\n    def f(self):\n        return '''\nx\n'''\n\n    def g(self): pass\n";
    check("a.py", text, &[(3, 11), (4, 9), (11, 11)]);
}

#[test]
fn typescript_has_classes_assigned_functions_and_test_suites() {
    let text = "export class A {\n  f() {\n  }\n}\n/** Doc */\nexport const g = () => {\n  h()\n}\ndescribe('a', () => {\n  it('b', () => {\n    g()\n  })\n})\n";
    check("a.ts", text, &[(1, 4), (2, 3), (5, 8), (9, 13), (10, 12)]);
    check("a.JS", text, &[(1, 4), (2, 3), (5, 8), (9, 13), (10, 12)]);
}

#[test]
fn rust_items_take_their_comments_and_attributes() {
    let text = "use a::{\n    b,\n};\nimpl A {\n    /// Doc\n    #[inline]\n    fn f() {\n        g();\n    }\n}\nstruct A;\n";
    check("a.rs", text, &[(4, 10), (5, 9), (11, 11)]);
}

#[test]
fn go_java_and_c_have_their_functions() {
    check("a.go", "package a\n\n// F is.\nfunc (a A) F() {\nagain:\n\tg()\n}\n", &[(3, 7)]);
    check("A.java", "class A {\n  @Test\n  void f() {\n  }\n}\n", &[(1, 5), (2, 4)]);
    check("a.c", "#ifdef A\nstatic int\nf(void)\n{\nretry:\n  g();\n}\n#endif\n", &[(2, 7)]);
}

#[test]
fn other_languages_go_by_indentation() {
    let text = "module A\n  # Doc\n  def f\n    if x\n      y\n    end\n  end\nend\n\nputs 1\n";
    check("a.rb", text, &[(1, 8), (2, 7)]);
    check("notes.md", "# Title\n\nWords.\n", &[]);
    check("empty.py", "", &[]);
}

#[test]
fn strings_and_labels_at_the_margin_do_not_end_a_block() {
    check(
        "a.kt",
        "class A {\n  fun f() {\n    g(\"\nx\n\")\nagain:\n    h()\n  }\n}\nval b = 1\n",
        &[(1, 9), (2, 8)],
    );
    check(
        "a.bzl",
        "def f():\n  return '''\nx\n'''\nA = {\n  1: 2}\ndef g():\n  pass\n",
        &[(1, 4), (5, 6), (7, 8)],
    );
}

#[test]
fn in_a_large_file_only_the_region_of_a_range_is_parsed() {
    // Indentation alone does not see that the annotation belongs to the method.
    let members = "  @A(1,\n  2)\n  void f() {\n    g();\n  }\n".repeat(1000);
    let found = outline("A.java", &format!("class A\n    extends B {{\n{members}}}\n"), 19, 5001);
    assert_eq!(found[..2], [(1, 5003), (5, 7)]);
    assert_eq!(found.last(), Some(&(4998, 5002)));
}

#[test]
fn deep_nesting_and_lines_past_the_end_are_harmless() {
    outline("a.ts", &"describe(() => {".repeat(1900), 0, 1);
    assert_eq!(outline("a.py", &"def f():\n  pass\n".repeat(9000), 0, u32::MAX).len(), 9000);
}
