//! Each real runner's files are divided, and a deleted one is missed.

use crate::results::projects::*;

fn two_shards_share_the_files(project: &Project) {
    let repo = project.repo("n * n", &[TWO]);
    project.write_other_tests(&repo, &[THREE]);
    proofgate(repo.commit(), &["init", "--ci", "github", "--shards", "2"]).exits(0);
    repo.commit().branch("change");
    let shard = |shard, receipt| proofgate(&repo, &["run", "--shard", shard, "--receipt", receipt]);
    for outcome in [shard("1/2", "../1.json"), shard("2/2", "../2.json")] {
        let node = outcome.exits(0).node("suite");
        assert_eq!(
            (&node["tests"]["passed"], &node["part"]["listed"]),
            (&1.into(), &2.into()),
            "{node}"
        );
    }
    proofgate(&repo, &["verify-receipt", "../1.json", "../2.json"]).exits(0);
    proofgate(&repo, &["verify-receipt", "../1.json"]).exits(1);

    repo.remove(project.other_test_file);
    let node = shard("1/2", "../1.json").exits(1).says("three is gone").node("suite");
    assert!(node["part"].is_object(), "{node}");
}

macro_rules! projects {
    ($($name:ident: $project:expr,)*) => {$(
        #[test]
        #[ignore = "needs .ci/install-runners"]
        fn $name() {
            two_shards_share_the_files(&$project);
        }
    )*};
}

projects! {
    pytest: PYTEST,
    go: GO,
    jest: JEST,
    vitest: VITEST,
    node_test: NODE,
}
