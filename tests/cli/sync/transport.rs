//! Remotes, git's settings, and what can go wrong between a fetch and a push.

use super::{Team, settle};
use crate::support::{Ran, Repo};

#[test]
fn a_remote_that_loses_the_ref_or_its_end_gets_everything_again() {
    let team = Team::new();
    let (ada, bob) = team.pair_after("task create --title One\nsync\ntask create --title Two");
    team.git(&["update-ref", "refs/pcl/sync", "refs/pcl/sync~"]);
    assert!(bob.text("sync").contains("has lost changes"));
    assert_eq!(settle(&[&ada, &bob, &team.member("Cy")]).len(), 2);
    team.git(&["update-ref", "-d", "refs/pcl/sync"]);
    assert_eq!(settle(&[&ada, &bob, &team.member("Di")]).len(), 2);
}

#[test]
fn a_clone_carries_changes_from_one_remote_to_another() {
    let (team, other) = (Team::new(), Team::new());
    let (_ada, bob) = team.pair_after("task create --title One");
    bob.ok(&format!("sync '{}'", other.address()));
    assert_eq!(other.member("Cy").ok("sync")["created"][0], "T-0001");
}

#[test]
fn a_refused_push_says_why_and_still_merges() {
    let team = Team::new();
    let (ada, bob) = team.pair_after("task create --title One");
    ada.ok("task edit T-1 --title Hers\ntask create --title Two\nsync");
    let hook = team.0.path("shared.git/hooks/pre-receive");
    team.0.write_script(&hook, "echo 'Only branches, please' >&2; exit 1");
    bob.ok("task edit T-1 --title His\ntask create --title Three");
    let ran = bob.run("sync");
    assert!(ran.stderr.contains("two clones set the title"), "{ran:?}");
    let error = ran.json()["error"].take();
    assert!(error["message"].as_str().unwrap().contains("Only branches, please"), "{error}");
    assert_eq!(bob.repo.count("tasks"), 3);
    std::fs::remove_file(hook).unwrap();
    assert_eq!(settle(&[&ada, &bob]).len(), 3);
}

#[test]
fn the_users_settings_and_hooks_move_nothing_else() {
    let team = Team::new();
    let (ada, bob) = team.pair_after("task create --title One");
    bob.repo.git(&["tag", "-a", "-m", "Mine", "mine"]);
    for setting in ["push.followTags", "fetch.prune", "fetch.pruneTags", "commit.gpgSign"] {
        bob.repo.git(&["config", setting, "true"]);
    }
    bob.repo.write_script(".git/hooks/pre-push", "exit 1");
    bob.ok("task note T-1 Hello");
    // Git has no name for this user, and a kill has left a lock.
    let own_ref = bob.repo.git(&["for-each-ref", "--format=%(refname)", "refs/pcl"]);
    let lock =
        std::fs::File::create(bob.repo.path(format!(".git/{}.lock", own_ref.trim()))).unwrap();
    lock.set_modified(std::time::UNIX_EPOCH).unwrap();
    drop(lock);
    ada.ok("task note T-1 Hi\nsync");
    let mut nameless = bob.command("sync");
    nameless.env_remove("GIT_AUTHOR_NAME").env_remove("GIT_AUTHOR_EMAIL");
    Ran::from(nameless.output().unwrap()).success();

    assert_eq!((bob.repo.git(&["tag"]), team.git(&["tag"])), ("mine\n".into(), "".into()));
    assert!(!bob.repo.path(".git/FETCH_HEAD").exists());
    ada.ok("sync");
    assert!(ada.text("task read T-1").contains("Hello (somebody)"));
}

#[test]
fn a_shallow_clone_without_blobs_syncs() {
    let team = Team::new();
    team.git(&["config", "uploadpack.allowFilter", "true"]);
    team.pair_after("task create --title One\nsync\ntask create --title Two");
    let repo = Repo::folder();
    let address = format!("file://{}", team.address());
    repo.git(&["clone", "-q", "--depth=1", "--filter=blob:none", &address, "."]);
    assert_eq!(repo.json(&["task", "claim", "--owner", "ci", "--sync"])["title"], "One");
    assert_eq!(repo.count("tasks"), 2);
}

#[test]
fn projects_of_one_repository_stay_apart() {
    let team = Team::new();
    let (ada, bob) = (team.member("Ada"), team.member("Bob"));
    for member in [&ada, &bob] {
        member.repo.write("src/pcl.yaml", "commands: {}\n");
    }
    ada.ok("--root src init\n--root src task create --title Inner\n--root src sync");
    assert_eq!(bob.ok("--root src init\n--root src sync")["created"][0], "T-0001");
    assert_eq!(bob.ok("sync")["received"], 0);
}

#[test]
fn a_wrong_place_or_remote_is_named() {
    Repo::folder().error(&["sync"], 2, "invalid_input");
    let repo = Repo::project();
    assert!(
        repo.error(&["sync"], 1, "sync_fetch_failed")["message"].to_string().contains("origin")
    );
    repo.error(&["sync", "--", "--upload-pack=touch ran"], 2, "invalid_input");
}

#[test]
fn a_dry_run_in_a_fresh_clone_leaves_no_state() {
    let team = Team::new();
    team.pair_after("task create --title One");
    let fresh = team.member("Cy");
    assert_eq!(fresh.ok("sync --dry-run")["created"][0], "T-0001");
    assert!(!fresh.repo.path(".project-loop").exists());
}
