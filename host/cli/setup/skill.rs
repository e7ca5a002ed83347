//! The one skill that agents get. It has the same name and text wherever it is written, so an
//! agent that reads several folders does not get two that differ.

use std::path::Path;

use pcl_base::error::Result;
use pcl_base::files;
use pcl_base::project::{CONFIG_FILE, SKILL_FILE};

use super::plan::Plan;

pub const TEXT: &str = include_str!("templates/SKILL.md");

/// Where `init` writes it, and where most agents look.
pub const SHARED: &str = SKILL_FILE;
/// Claude Code looks only in its own folder.
pub const CLAUDE: &str = ".claude/skills/project-control-loop/SKILL.md";

/// Version 1.0 wrote a second skill to these places.
const SECOND_SKILLS: [&str; 3] =
    [".claude/skills/pcl/SKILL.md", ".agents/skills/pcl/SKILL.md", ".cursor/skills/pcl/SKILL.md"];
const SECOND_SKILL_SHA256: &str =
    "0795e6fa3c6cab403b35dd4e816a573cb8a91333a73e1a47e654ce3a24c063fe";

/// Plans to write the skill at `name`, or to remove it. One that somebody edited is left alone.
pub fn plan(plan: &mut Plan, tree: &Path, name: &str, remove: bool) -> Result<()> {
    let old = read(tree, name);
    let belongs_to_init = name == SHARED && tree.join(CONFIG_FILE).exists();
    match old {
        Some(old) if old != TEXT.replace("\r\n", "\n") => {
            plan.file(tree, name, "the skill, which was edited or is older", |_| Ok(None))?;
        }
        Some(_) if remove && !belongs_to_init => plan.remove(tree, name, "the skill"),
        None if !remove => plan.file(tree, name, "the skill", |_| Ok(Some(TEXT.into())))?,
        _ => plan.file(tree, name, "the skill", |_| Ok(None))?,
    }
    remove_second_skills(plan, tree);
    Ok(())
}

pub fn remove_second_skills(plan: &mut Plan, tree: &Path) {
    for name in SECOND_SKILLS {
        let is_unedited = read(tree, name)
            .is_some_and(|text| files::sha256(text.as_bytes()) == SECOND_SKILL_SHA256);
        if is_unedited && files::is_inside(tree, &tree.join(name)) {
            plan.remove(tree, name, "a second skill that said the same");
        }
    }
}

/// A checkout may have changed the line ends.
fn read(tree: &Path, name: &str) -> Option<String> {
    let bytes = files::read_artifact(&tree.join(name)).ok()?;
    Some(files::decode(&bytes).replace("\r\n", "\n"))
}
