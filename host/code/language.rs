//! What a file's extension says it holds.

use bstr::ByteSlice;
use pcl_component::wit::impact::FileKind;

pub struct Language {
    pub name: &'static str,
    pub kind: FileKind,
}

impl Language {
    pub fn of(path: &[u8]) -> Self {
        use FileKind::{Code, Data, Prose};
        let file_name = path.rsplit(|byte| *byte == b'/').next().unwrap_or(path);
        let (_, extension) = file_name.rsplit_once_str(".").unwrap_or_default();
        let (name, kind) = match extension.to_ascii_lowercase().as_slice() {
            b"py" | b"pyi" | b"pyx" => ("python", Code),
            b"ipynb" => ("notebook", Code),
            b"js" | b"jsx" | b"mjs" | b"cjs" => ("javascript", Code),
            b"ts" | b"tsx" | b"mts" | b"cts" => ("typescript", Code),
            b"rs" => ("rust", Code),
            b"go" => ("go", Code),
            b"java" => ("java", Code),
            b"c" | b"h" => ("c", Code),
            b"cc" | b"cpp" | b"cxx" | b"hh" | b"hpp" | b"hxx" | b"cu" => ("cpp", Code),
            b"kt" => ("kotlin", Code),
            b"cs" => ("csharp", Code),
            b"rb" => ("ruby", Code),
            b"php" => ("php", Code),
            b"swift" => ("swift", Code),
            b"scala" => ("scala", Code),
            b"vue" => ("vue", Code),
            b"svelte" => ("svelte", Code),
            b"dart" => ("dart", Code),
            b"ex" | b"exs" => ("elixir", Code),
            b"erl" => ("erlang", Code),
            b"hs" => ("haskell", Code),
            b"ml" | b"mli" => ("ocaml", Code),
            b"clj" | b"cljs" => ("clojure", Code),
            b"lua" => ("lua", Code),
            b"zig" => ("zig", Code),
            b"jl" => ("julia", Code),
            b"r" => ("r", Code),
            b"m" | b"mm" => ("objective-c", Code),
            b"pl" | b"pm" => ("perl", Code),
            b"tcl" => ("tcl", Code),
            b"groovy" => ("groovy", Code),
            b"sh" | b"bash" | b"zsh" => ("shell", Code),
            b"sql" => ("sql", Code),
            b"proto" => ("protobuf", Code),
            b"tf" => ("terraform", Code),
            b"md" | b"mdx" | b"markdown" => ("markdown", Prose),
            b"rst" | b"txt" | b"adoc" => ("text", Prose),
            b"yaml" | b"yml" => ("yaml", Data),
            b"json" => ("json", Data),
            b"toml" => ("toml", Data),
            b"html" | b"htm" => ("html", Data),
            b"css" | b"scss" => ("css", Data),
            _ => ("text", Data),
        };
        Self { name, kind }
    }
}

#[cfg(test)]
mod tests {
    use super::Language;

    #[test]
    fn an_extension_follows_a_dot_and_has_any_case() {
        let name = |path: &str| Language::of(path.as_bytes()).name;
        assert_eq!(["db/Schema.SQL", "plot.R", "a.b/c.go"].map(name), ["sql", "r", "go"]);
        assert_eq!(["bin/go", "a.py/sh"].map(name), ["text", "text"]);
    }
}
