//! What a file's path says about how to read it.

use super::names::{self, NameKind};
use super::text::is_one_of;

#[derive(Clone, Copy, PartialEq)]
pub struct Format {
    pub syntax: Syntax,
    pub purpose: Purpose,
}

/// How to read a value that has no quotes.
#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    /// It is an expression.
    Code,
    /// It is the value itself.
    Settings,
    /// It may be either, or prose: a log, a task, a document, the inside of a string.
    Text,
}

/// What the values in a file are for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// They are in use, so even `password: password` is someone's password.
    Live,
    /// The file exists to hold secrets, whatever it calls them.
    Vault,
    /// Source and documents, which show stand-ins such as `your-api-key`.
    Source,
    /// Tests, which make up a password wherever they need one.
    Test,
    /// Translations, where `password` is the label of a field.
    Translation,
}

#[rustfmt::skip]
const CODE: &[&str] = &[
    "astro", "c", "cc", "cjs", "clj", "cljs", "cpp", "cs", "cshtml", "css", "cts", "cu", "cxx", "dart",
    "erl", "ex", "exs", "fs", "go", "gradle", "graphql", "groovy", "h", "hh", "hpp", "hs", "htm",
    "html", "hxx", "ipynb", "java", "jl", "js", "jsx", "kt", "kts", "less", "lua", "m", "mjs", "ml", "mli",
    "mm", "mts", "php", "pl", "pm", "prisma", "proto", "py", "pyi", "pyx", "r", "rake", "rb", "rs",
    "scala", "scss", "sql", "svelte", "swift", "tcl", "ts", "tsx", "vb", "vue", "zig",
];

/// Configuration in a language with expressions.
const CONFIGURING_CODE: &[&str] = &["bicep", "hcl", "jsonnet", "nix", "tf"];

#[rustfmt::skip]
const SETTINGS: &[&str] = &[
    "bash", "cfg", "cnf", "conf", "config", "dockerfile", "env", "envrc", "ini", "json", "json5",
    "jsonc", "plist", "properties", "service", "sh", "tfvars", "toml", "xml", "yaml", "yml", "zsh",
];

const DOCUMENTS: &[&str] = &["adoc", "markdown", "md", "mdx", "rst"];

const TRANSLATIONS: &[&str] = &["arb", "po", "pot", "strings", "xlf", "xliff"];

/// Folders, and beginnings of file names, that hold translations.
#[rustfmt::skip]
const TRANSLATION_PLACES: &[&str] = &[
    "_locales", "i18n", "intl", "l10n", "lang", "langs", "languages", "locale", "locales", "messages",
    "strings", "translations",
];

const VAULT_NAMES: &[&str] = &["credentials", "secret", "secrets"];

impl Format {
    /// A log, a command, or something that a person typed.
    pub const MESSAGE: Self = Self { syntax: Syntax::Text, purpose: Purpose::Live };
    pub const SETTINGS: Self = Self { syntax: Syntax::Settings, purpose: Purpose::Live };

    pub fn of_file(path: &str) -> Self {
        let (folders, file) = path.rsplit_once('/').unwrap_or(("", path));
        let (stem, extension) = file.rsplit_once('.').unwrap_or((file, ""));
        let first_word = file.split(['.', '_', '-']).next().unwrap_or(file);
        let is_among_translations = is_one_of(first_word, TRANSLATION_PLACES)
            || folders.split('/').any(|folder| is_one_of(folder, TRANSLATION_PLACES));
        let is_documentation = is_one_of(extension, DOCUMENTS)
            || (extension == "txt" && folders.split('/').any(|it| is_one_of(it, &["doc", "docs"])));

        let syntax = if is_one_of(extension, CODE) || is_one_of(extension, CONFIGURING_CODE) {
            Syntax::Code
        } else if !is_documentation && file.split('.').any(|part| is_one_of(part, SETTINGS)) {
            // Any part of the name counts, for `app.yaml.bak`, `.env.prod` and `Dockerfile.ci`.
            Syntax::Settings
        } else {
            Syntax::Text
        };
        let is_source = is_one_of(extension, CODE) || is_documentation;
        let is_named_as_secret = matches!(extension, "" | "txt")
            && names::kind(stem).is_some_and(|kind| kind >= NameKind::Token);

        let purpose = if is_source && crate::impact::is_test(path) {
            Purpose::Test
        } else if is_one_of(extension, TRANSLATIONS)
            || (is_among_translations && is_named_for_a_language(folders, stem))
        {
            Purpose::Translation
        } else if is_source {
            Purpose::Source
        } else if syntax != Syntax::Code && (is_one_of(stem, VAULT_NAMES) || is_named_as_secret) {
            Purpose::Vault
        } else {
            Purpose::Live
        };
        Self { syntax, purpose }
    }

    /// The format of what stands between a pair of quotes.
    pub fn inside_string(self) -> Self {
        let purpose = if self.purpose == Purpose::Vault { Purpose::Live } else { self.purpose };
        Self { syntax: Syntax::Text, purpose }
    }

    pub fn is_live(self) -> bool {
        matches!(self.purpose, Purpose::Live | Purpose::Vault)
    }
}

/// Tells `locales/pt-BR.json` and `messages.properties` from `services/messages/config.yaml`.
fn is_named_for_a_language(folders: &str, stem: &str) -> bool {
    let folder = folders.rsplit('/').next().unwrap_or(folders);
    let has_language_code = |name: &str| {
        name.split(['.', '_', '-']).any(|part| part.len() == 2 && !is_one_of(part, &["db", "ci"]))
    };
    has_language_code(stem)
        || has_language_code(folder)
        || is_one_of(stem, TRANSLATION_PLACES)
        || is_one_of(folder, &["i18n", "l10n", "locale", "locales", "translations"])
}
