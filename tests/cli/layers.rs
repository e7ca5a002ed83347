//! Dependencies between the host's modules run one way.

use std::fs;
use std::path::Path;

use regex::Regex;
use walkdir::WalkDir;

#[test]
fn a_module_uses_only_those_listed_below_it() {
    let host = Path::new(env!("CARGO_MANIFEST_DIR")).join("host");
    let (declared, used) = (r"(?m)^(?:pub )?mod (\w+);", r"crate::(\w+|\{[^}]*)");
    let [declared, used] = [declared, used].map(|pattern| Regex::new(pattern).unwrap());
    let root = fs::read_to_string(host.join("lib.rs")).unwrap();
    let order: Vec<String> = declared.captures_iter(&root).map(|it| it[1].into()).collect();
    assert!(order.len() > 20);
    for (place, module) in order.iter().enumerate() {
        let places = [host.join(module), host.join(format!("{module}.rs"))];
        for file in places.iter().flat_map(WalkDir::new).flatten() {
            let text = fs::read_to_string(file.path()).unwrap_or_default();
            for names in used.captures_iter(&text) {
                let mut names = names[1].split(['{', ',']).map(str::trim);
                let above = names.find(|name| order[..place].iter().any(|it| it == name));
                assert_eq!(above, None, "{}", file.path().display());
            }
        }
    }
}
