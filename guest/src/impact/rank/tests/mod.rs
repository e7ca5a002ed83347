use proptest::prelude::*;

use super::*;

mod project;

use project::Project;

fn leads(project: &Project) -> Vec<Lead> {
    rank(&project.request()).leads
}

fn paths(project: &Project) -> Vec<String> {
    leads(project).into_iter().map(|lead| lead.path).collect()
}

fn lead_for(project: &Project, path: &str) -> Lead {
    leads(project).into_iter().find(|lead| lead.path == path).unwrap()
}

/// A project in which `money/rates.py` has changed its definition of `apply_tax`.
fn changed_rates() -> Project {
    let mut project = Project::new();
    project.code("money/rates.py", "def apply_tax gross");
    project.change("money/rates.py", "def apply_tax gross", "def apply_tax net");
    project
}

#[test]
fn the_weights_were_fitted_for_the_features_that_the_code_computes() {
    let mut from_change = changed_rates();
    from_change.code("shop/cart.py", "apply_tax");
    let mut from_task = Project::new();
    from_task.code("shop/cart.py", "discount").task("discount");

    for (project, model) in [(from_change, Model::CHANGE), (from_task, Model::TASK)] {
        let mut names = study(&project.request()).feature_names;
        assert_eq!(names, model.feature_names(), "run `just refit`");
        assert!(model.has_whole_units());
        let count = names.len();
        names.sort();
        names.dedup();
        assert_eq!(names.len(), count, "two features share a name");
    }
}

#[test]
fn the_models_for_reports_were_fitted_for_the_features_that_the_code_computes() {
    let mut project = Project::new();
    project.code("shop/cart.py", "discount").task("discount");
    let mut request = project.request();
    request.sources = Some(project::one_line_each(&request, &suspects(&request)));

    let study = study(&request).sources.unwrap();
    for (names, model) in [
        (study.report_feature_names, Model::REPORT),
        (study.suspect_feature_names, Model::SUSPECT),
        (study.passage_feature_names, Model::PASSAGE),
    ] {
        assert_eq!(names, model.feature_names(), "run `just refit-reports`");
        assert!(model.has_whole_units());
    }
}

#[test]
fn source_comes_before_a_test_that_matches_better_unless_the_task_is_about_tests() {
    let first = |title| {
        let mut project = Project::new();
        project.code("shop/cart.py", "discount").task(title);
        project.code("tests/test_expired_discount.py", "def test_expired_discount flaky");
        let mut request = project.request();
        request.sources = Some(project::one_line_each(&request, &suspects(&request)));
        rank(&request).leads.remove(0).path
    };
    assert_eq!(first("expired discount"), "shop/cart.py");
    assert_eq!(first("test_expired_discount is flaky"), "tests/test_expired_discount.py");
}

#[test]
fn a_shipped_folder_of_test_helpers_is_source_only_where_tests_have_telling_names() {
    let is_source = |named_tests| {
        let mut project = Project::new();
        project.code("shop/test/client.py", "");
        for number in 0..named_tests {
            project.code(&format!("tests/test_{number}.py"), "");
        }
        let request = project.request();
        let corpus = Corpus::new(&request);
        let file = corpus.paths.iter().position(|it| it.name == "client.py").unwrap();
        cause::roles::Roles::new(&corpus).is_source(file)
    };
    assert!(is_source(8) && !is_source(0));
}

#[test]
fn a_user_of_a_changed_definition_is_listed_and_unrelated_files_are_not() {
    let mut project = changed_rates();
    project.code("shop/cart.py", "total apply_tax");
    assert_eq!(paths(&project), ["shop/cart.py"]);
    let lead = lead_for(&project, "shop/cart.py");
    assert_eq!(lead.source_path.as_deref(), Some("money/rates.py"));
    assert_eq!((lead.clues[0].text.as_str(), lead.confidence), ("apply_tax", 1.0));
}

#[test]
fn a_literal_that_two_files_share_is_no_reason() {
    let mut project = Project::new();
    project.code("money/rates.py", "True round_cents").code("shop/cart.py", "True round_cents");
    project.change("money/rates.py", "True round_cents", "");
    let clues = lead_for(&project, "shop/cart.py").clues;
    assert_eq!(Vec::from_iter(clues.iter().map(|clue| &clue.text)), ["round_cents"]);
}

#[test]
fn a_rare_shared_name_beats_a_common_one() {
    let mut project = Project::new();
    project.code("money/rates.py", "value round_cents");
    project.code("shop/cart.py", "def helper round_cents");
    project.change("money/rates.py", "", "value round_cents");
    let paths = paths(&project);
    assert_eq!((paths[0].as_str(), paths.len()), ("shop/cart.py", 9));
}

#[test]
fn a_test_is_tied_to_the_file_that_it_is_named_after() {
    let mut project = changed_rates();
    project.code("tests/test_rates.py", "nothing");
    let ties = lead_for(&project, "tests/test_rates.py").ties;
    assert_eq!(ties, [Tie::Counterpart("money/rates.py".into())]);
}

#[test]
fn a_top_file_brings_in_its_own_test() {
    let mut project = changed_rates();
    project.code("shop/cart.py", "apply_tax").code("tests/test_cart.py", "nothing");
    let ties = lead_for(&project, "tests/test_cart.py").ties;
    assert_eq!(ties, [Tie::Counterpart("shop/cart.py".into())]);
}

#[test]
fn the_file_that_more_often_changed_with_the_source_comes_first() {
    let mut project = changed_rates();
    project.code("a/seldom.py", "nothing").code("b/often.py", "nothing");
    project.commit("one", &["money/rates.py", "a/seldom.py"]);
    for _ in 0..4 {
        project.commit("more", &["money/rates.py", "b/often.py"]);
    }
    assert_eq!(paths(&project), ["b/often.py", "a/seldom.py"]);
    assert_eq!(lead_for(&project, "b/often.py").ties, [Tie::ChangedTogether((4, 5))]);
}

#[test]
fn a_sibling_is_listed_only_in_the_same_language() {
    let mut project = changed_rates();
    project.code("money/bank.py", "nothing").code("money/deploy.sh", "nothing");
    assert_eq!(paths(&project), ["money/bank.py"]);
}

#[test]
fn changed_withheld_generated_and_vendored_files_are_never_listed() {
    let mut project = changed_rates();
    project.code("shop/cart.py", "apply_tax").change("shop/cart.py", "apply_tax", "");
    project.file("shop/keys.py", FileKind::Withheld, "apply_tax");
    project.file("shop/stubs.py", FileKind::Generated, "apply_tax");
    project.code("vendor/tax.py", "apply_tax");
    assert_eq!(paths(&project), [""; 0]);
}

#[test]
fn a_change_in_vendored_code_lists_its_vendored_users() {
    let mut project = Project::new();
    project.code("vendor/a/rates.py", "def apply_tax").code("vendor/b/cart.py", "apply_tax");
    project.change("vendor/a/rates.py", "def apply_tax", "");
    assert_eq!(paths(&project), ["vendor/b/cart.py"]);
}

#[test]
fn a_changed_document_counts_a_quarter_of_a_changed_file_of_code() {
    let mut project = changed_rates();
    project.code("shop/cart.py", "apply_tax").code("ship/post.py", "postage");
    project.file("notes/news.md", FileKind::Prose, "postage");
    project.change("notes/news.md", "postage", "");
    let confidence = |path| lead_for(&project, path).confidence;
    assert!((confidence("shop/cart.py") - 0.8).abs() < 0.002);
    assert!((confidence("ship/post.py") - 0.2).abs() < 0.002);
}

#[test]
fn the_task_counts_as_much_as_all_the_changes() {
    let mut project = changed_rates();
    project.code("bank/fees.py", "apply_tax").change("bank/fees.py", "apply_tax", "");
    project.code("shop/cart.py", "apply_tax").code("ship/post.py", "postage").task("postage");
    let from_task = lead_for(&project, "ship/post.py");
    assert_eq!((from_task.confidence, from_task.source_path), (0.5, None));
}

#[test]
fn a_file_that_the_task_names_comes_first() {
    let mut project = Project::new();
    project.code("shop/basket.py", "discount cart").code("shop/cart.py", "discount");
    project.task("discount is wrong in shop/cart.py");
    assert_eq!(paths(&project)[0], "shop/cart.py");
}

#[test]
fn stop_words_and_issue_numbers_find_nothing() {
    let mut project = Project::new();
    project.code("shop/cart.py", "should the 12345 deadbeef1").task("should the 12345 deadbeef1");
    assert_eq!(paths(&project), [""; 0]);
}

#[test]
fn a_task_finds_the_files_of_commits_with_similar_subjects() {
    let mut project = Project::new();
    project.code("net/zz.py", "nothing").commit("retry flaky uploads", &["net/zz.py"]);
    for _ in 0..9 {
        project.commit("tidy", &["other0/filler0.py"]);
    }
    project.task("retry uploads");
    assert_eq!(paths(&project), ["net/zz.py"]);
    assert_eq!(lead_for(&project, "net/zz.py").ties, [Tie::SimilarCommits(1)]);
}

#[test]
fn a_word_that_never_pointed_at_changed_files_counts_less() {
    let mut project = Project::new();
    project.code("a/one.py", "fix cookie").code("b/two.py", "nothing").task("fix cookie");
    for _ in 0..5 {
        project.commit("fix", &["b/two.py"]).commit("cookie", &["a/one.py"]);
    }
    let clues = lead_for(&project, "a/one.py").clues;
    assert_eq!((clues[0].text.as_str(), clues[1].text.as_str()), ("cookie", "fix"));
    assert!(clues[0].weight > 10.0 * clues[1].weight);
}

#[test]
fn twenty_files_are_listed_and_three_further_tests() {
    let mut project = changed_rates();
    for number in 0..30 {
        project.code(&format!("tests/test_case{number}.py"), "apply_tax");
    }
    let ranking = rank(&project.request());
    assert_eq!((ranking.leads.len(), ranking.further_tests.len()), (20, 3));
}

proptest! {
    #![proptest_config(crate::seeded(48))]

    #[test]
    fn any_ranking_is_ordered_and_its_confidences_are_shares_of_one(
        texts in prop::collection::vec("((def )?(tax|cart_sum|net|fee) ){0,4}", 2..12),
        commits in prop::collection::vec(prop::collection::btree_set(0..12usize, 0..4), 0..8),
        title in prop::option::of("((tax|cart|file1|the) ){0,3}"),
    ) {
        let path = |number: usize| format!("folder{}/file{number}.py", number % 3);
        let mut project = Project::new();
        for (number, text) in texts.iter().enumerate() {
            project.code(&path(number), text);
        }
        for files in &commits {
            let touched: Vec<String> = files.range(..texts.len()).map(|&it| path(it)).collect();
            project.commit("tax", &Vec::from_iter(touched.iter().map(String::as_str)));
        }
        project.change(&path(0), &texts[0], &texts[1]);
        if let Some(title) = &title {
            project.task(title);
        }

        let leads = leads(&project);
        prop_assert!(leads.is_sorted_by(|a, b| a.confidence >= b.confidence));
        prop_assert!(leads.iter().all(|lead| lead.confidence > 0.0 && lead.path != path(0)));
        // Each confidence is rounded up to a thousandth.
        let total: f64 = leads.iter().map(|lead| lead.confidence - 0.001).sum();
        prop_assert!(total <= 1.0);
    }
}
