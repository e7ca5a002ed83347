use super::*;

fn carts() -> Repo {
    let repo = Repo::calc();
    let padding = "\n# Nothing here.\n".repeat(20);
    let class = |name: &str, value| {
        format!("class {name}:\n    @property\n    def total(self):\n        return {value}\n")
    };
    repo.write(
        "shop/cart.py",
        format!("LIMIT = 3\n\n{}\n{}{padding}", class("Cart", 1), class("Bag", 2)),
    );
    repo.write("shop/cart.go", "func (c *Crate) total() int {\n\treturn 3\n}\n");
    repo.write("web/hooks.js", "options.render = node => {\n  draw(node);\n};\n");
    repo
}

fn show(repo: &Repo, target: &str) -> String {
    repo.text(&["code", "show", target])
}

#[test]
fn a_name_gives_its_definitions_and_a_qualifier_just_one() {
    let repo = carts();
    let all = show(&repo, "total");
    assert!(["return 1", "return 2", "return 3"].iter().all(|body| all.contains(body)), "{all}");
    let bag = "shop/cart.py:10\n8\tclass Bag:\n9\t    @property\n10\t    def total(self):\n11\t        return 2\n";
    for target in ["Bag.total", "Bag::total()", "shop/cart.py::Bag::total", "cart.py:11"] {
        assert_eq!(show(&repo, target).replace(":11\n", ":10\n").trim_start(), bag, "{target}");
    }
    assert!(!show(&repo, "Crate.total").contains("def "));
    assert!(show(&repo, "render").contains("2\t  draw(node);\n3\t};"));
    assert!(show(&repo, "LIMIT").ends_with("\n1\tLIMIT = 3\n"));
}

#[test]
fn a_path_gives_an_outline_or_the_lines_asked_for() {
    let repo = carts();
    let outline = show(&repo, "shop/cart.py");
    assert!(outline.ends_with("1\tLIMIT = 3\n3\tclass Cart:\n5\t    def total(self):\n8\tclass Bag:\n10\t    def total(self):\n"), "{outline}");
    for target in ["cart.py:5-6", "./shop/cart.py#L5-L6", "shop\\cart.py:5-6"] {
        assert!(
            show(&repo, target).ends_with("\n5\t    def total(self):\n6\t        return 1\n"),
            "{target}"
        );
    }
    let below = repo.text(&["--root", "web", "code", "show", "../shop/cart.go"]);
    assert!(below.contains("return 3"), "{below}");
}

#[test]
fn what_is_not_there_or_may_not_be_read_is_a_typed_error() {
    let repo = carts();
    repo.write("../outside.py", "def outside():\n    pass\n");
    repo.write("keys/server.pem", "text\n");
    for (target, code) in [
        ("nothing_here", "definition_not_found"),
        ("Cart.missing", "definition_not_found"),
        ("", "definition_not_found"),
        ("../outside.py", "path_not_indexed"),
        ("keys/server.pem", "path_not_readable"),
        ("cart.py:0", "invalid_input"),
        ("cart.py:900", "invalid_input"),
        ("cart.py:6-5", "invalid_input"),
    ] {
        repo.error(&["code", "show", target], 2, code);
    }
}

#[test]
fn a_secret_is_masked_and_a_long_answer_says_where_it_goes_on() {
    let repo = Repo::calc();
    repo.write(
        "src/db.py",
        format!(
            "def connect():\n    password = 'hunter22walrus'\n{}",
            "    step(one, two, three, four)\n".repeat(2000)
        ),
    );
    let shown = show(&repo, "connect");
    assert!(!shown.contains("hunter22") && shown.len() < 30_000, "{shown}");
    assert!(shown.contains("the rest is at src/db.py:") && shown.ends_with("-2002\n"), "{shown}");
}

#[test]
fn a_search_shows_definitions_and_then_each_call_but_no_import() {
    let repo = Repo::calc();
    repo.write(
        "src/bill.py",
        "from calc import round_cents\n\na = round_cents(1)\nb = round_cents(2)\n",
    );
    let found = repo.text(&["code", "search", "round_cents"]);
    let expected = "src/calc.py:1: def round_cents(amount):\nsrc/bill.py:3: a = round_cents(1)\nsrc/bill.py:4: b = round_cents(2)\n";
    assert!(found.starts_with(expected) && !found.contains("import"), "{found}");
}
