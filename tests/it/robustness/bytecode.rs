//! Bytecode that a full disk has cut short.

use crate::support::Repo;

#[test]
fn a_cut_file_in_the_cache_fails_no_later_run() {
    let repo = Repo::with_plan(
        "[node.it]\nevidence = 'e'\npositive = 'python3 -c \"import big; print(1)\"'\nnegative = 'test -e broken'",
    );
    repo.write("big.py", format!("TEXT = '{}'\n", "x".repeat(9000))).commit();
    repo.run(["run"]).exits(0);
    let mut cached =
        walkdir::WalkDir::new(repo.path(".proofgate/cache/python")).into_iter().flatten();
    let compiled = cached.find(|it| it.file_name().to_string_lossy().starts_with("big.")).unwrap();
    std::fs::File::options().write(true).open(compiled.path()).unwrap().set_len(4096).unwrap();
    repo.run(["run"]).exits(0);
}
