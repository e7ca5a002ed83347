//! Which folders hold vendored or built code.
//!
//! A name such as `third_party` settles it. Names such as `deps`, `dist` and a nested `vendor` are
//! given to a project's own source just as often, so those folders are judged by what they hold.

use std::collections::BTreeSet;

use super::paths::split;

/// The folders whose contents show that they are vendored or built.
#[derive(Default)]
pub struct BorrowedFolders<'a> {
    folders: BTreeSet<&'a str>,
}

impl<'a> BorrowedFolders<'a> {
    pub fn among(paths: &[&'a str]) -> Self {
        let mut folders = BTreeSet::new();
        let mut npm_packages = BTreeSet::new();
        let mut folders_with_scripts = BTreeSet::new();
        for path in paths {
            let (folder, name) = split(path);
            if name == "package.json" {
                npm_packages.insert(folder);
            } else if marks_tool_output(name) && !folder.is_empty() {
                folders.insert(folder);
            } else if is_licence(name) {
                // A licence directly in `deps/` may be that of a package which has this name.
                let (above_library, _) = split(folder);
                folders.extend(nearest(above_library, may_hold_dependencies));
            } else if lists_dependencies(name) {
                folders.extend(nearest(folder, may_hold_dependencies));
            } else if is_script(name) && folder.contains("dist") {
                folders_with_scripts.extend(nearest(folder, may_hold_output));
            }
            if is_bundler_output(name) {
                folders.extend(nearest(folder, may_hold_output));
            }
        }
        for folder in folders_with_scripts {
            let (parent, _) = split(folder);
            if npm_packages.contains(parent) {
                folders.insert(folder);
            }
        }
        Self { folders }
    }

    /// Whether `folder` is vendored or built, by its name or by its contents.
    pub fn covers(&self, folder: &str) -> bool {
        if is_named_as_borrowed(folder) {
            return true;
        }
        !self.folders.is_empty() && with_ancestors(folder).any(|it| self.folders.contains(it))
    }
}

/// Whether `folder` could turn out to be borrowed, for a caller that cannot see what it holds.
pub fn is_doubtful(folder: &str) -> bool {
    folder.split('/').any(|step| matches!(step, "vendor" | "deps") || may_hold_output(step))
}

fn is_named_as_borrowed(folder: &str) -> bool {
    let mut parent = "";
    for step in folder.split('/') {
        match step {
            "vendored" | "_vendor" | "third_party" | "third-party" | "thirdparty" | "3rdparty"
            | "node_modules" | "site-packages" | "bower_components" | "generated"
            | "__generated__" | "__snapshots__" => return true,
            ".ipynb_checkpoints" | ".next" | ".tox" | "htmlcov" | "lcov-report" => return true,
            // Elsewhere it may be about the people who sell things: `app/models/vendor`.
            "vendor" if is_usual_parent_of_vendor(parent) => return true,
            _ => parent = step,
        }
    }
    false
}

fn is_usual_parent_of_vendor(name: &str) -> bool {
    matches!(name, "" | "assets" | "css" | "javascripts" | "js" | "public" | "static")
}

fn may_hold_dependencies(name: &str) -> bool {
    matches!(name, "vendor" | "deps" | "extern" | "external")
}

fn may_hold_output(name: &str) -> bool {
    name == "dist" || name.ends_with("_dist")
}

/// The files by which a virtual environment, a cache and a CMake build mark their folders.
fn marks_tool_output(name: &str) -> bool {
    matches!(name, "pyvenv.cfg" | "CACHEDIR.TAG" | "CMakeCache.txt")
}

/// The files that Go, pip's vendoring tool and Cargo leave among the code they copy.
fn lists_dependencies(name: &str) -> bool {
    matches!(name, "modules.txt" | "vendor.txt" | ".cargo-checksum.json")
}

fn is_licence(name: &str) -> bool {
    ["LICENSE", "LICENCE", "COPYING", "COPYRIGHT"].iter().any(|start| name.starts_with(start))
}

fn is_script(name: &str) -> bool {
    name.ends_with(".js") || name.ends_with(".cjs") || name.ends_with(".mjs")
}

fn is_bundler_output(name: &str) -> bool {
    name.ends_with(".map") || name.ends_with(".min.js") || name.ends_with(".min.css")
}

/// The innermost of `folder` and those above it whose own name fits.
fn nearest(folder: &str, fits: fn(&str) -> bool) -> Option<&str> {
    with_ancestors(folder).find(|it| fits(split(it).1))
}

/// `a/b/c`, then `a/b`, then `a`.
fn with_ancestors(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |it| it.rsplit_once('/').map(|(parent, _)| parent))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether the first of these paths is borrowed.
    fn is_borrowed(paths: &[&str]) -> bool {
        BorrowedFolders::among(paths).covers(split(paths[0]).0)
    }

    #[test]
    fn a_folder_of_source_is_ours_whatever_it_is_called() {
        for paths in [
            &["src/dist/manifest.rs", "Cargo.toml", "LICENSE"][..],
            &["app/api/deps/auth.py", "package.json"],
            &["app/prob_dist/gamma.py", "app/package.json"],
            &["src/dist/normal.js", "package.json"],
            &["dist/comm.py", "package.json"],
            &["app/models/vendor/invoice.rb"],
            &["packages/deps/src/graph.ts", "packages/deps/LICENSE"],
            &["build/release.js", "package.json"],
            &["src/main.c", "CMakeCache.txt"],
        ] {
            assert!(!is_borrowed(paths), "{paths:?}");
        }
    }

    #[test]
    fn what_a_folder_holds_can_show_that_it_is_vendored_or_built() {
        for paths in [
            &["deps/linenoise/linenoise.c", "deps/lua/COPYRIGHT"][..],
            &["tools/vendor/x.org/y/z.go", "tools/vendor/modules.txt"],
            &["web/dist/index.js", "web/package.json"],
            &["site/web_dist/js/app.js", "site/web_dist/js/app.js.map"],
            &["env/bin/activate_this.py", "env/pyvenv.cfg"],
            &["target/debug/build/out.rs", "target/CACHEDIR.TAG"],
            &["admin/static/js/vendor/jquery.js"],
            &["src/third_party/zlib/inflate.c"],
        ] {
            assert!(is_borrowed(paths), "{paths:?}");
        }
    }
}
