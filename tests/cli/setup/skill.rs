//! The one skill that `init` and `setup` write.

use crate::support::Repo;

const SHARED: &str = ".agents/skills/project-control-loop/SKILL.md";
const CLAUDE: &str = ".claude/skills/project-control-loop/SKILL.md";

fn skills(repo: &Repo) -> Vec<String> {
    let listed = repo.git(&["ls-files", "--cached", "--others", "*/SKILL.md"]);
    let mut paths: Vec<String> = listed.lines().map(String::from).collect();
    paths.sort();
    paths
}

#[test]
fn every_agent_gets_the_skill_that_init_wrote_and_no_other() {
    let repo = Repo::project();
    for agent in ["claude", "codex", "cursor"] {
        repo.json(&["setup", agent]);
    }
    assert_eq!(skills(&repo), [SHARED, CLAUDE]);
    assert_eq!(repo.read(SHARED), repo.read(CLAUDE));

    repo.json(&["setup", "codex", "--remove"]);
    repo.json(&["setup", "claude", "--remove"]);
    assert_eq!(skills(&repo), [SHARED]);
    repo.json(&["validate", "--strict"]);
}

#[test]
fn the_second_skill_of_the_first_release_goes_unless_it_was_edited() {
    let released = include_str!("../../released/second-skill.md").replace("\r\n", "\n");
    for command in [&["init"][..], &["setup", "codex"]] {
        let repo = Repo::project();
        repo.write(".agents/skills/pcl/SKILL.md", &released);
        repo.write(".cursor/skills/pcl/SKILL.md", released.replace('\n', "\r\n"));
        repo.write(".claude/skills/pcl/SKILL.md", format!("{released}Our own rule.\n"));
        repo.json(command);
        assert_eq!(skills(&repo), [SHARED, ".claude/skills/pcl/SKILL.md"]);
    }
}

#[test]
fn every_command_in_the_skill_is_a_valid_command_line() {
    let skill = Repo::project().read(SHARED);
    let spans = skill.split('`').skip(1).step_by(2);
    let commands: Vec<&str> = spans.filter(|span| span.starts_with("pcl ")).collect();
    assert!(commands.len() >= 8);
    for command in commands {
        let parsed = <pcl::Cli as clap::Parser>::try_parse_from(shlex::split(command).unwrap());
        assert!(parsed.is_ok(), "{command}");
    }
}
