//! What the longest of four shards costs, in plain runs of a suite that is long enough to split.

use std::fs;
use std::path::Path;

use crate::change;
use crate::cost;
use crate::figure::Figure;
use crate::project::proofgate;

pub fn longest_of_four(root: &Path) -> Vec<Figure> {
    let plain = change::plain_run(&change::proved_project(root, lengthen_and_split));
    std::env::set_current_dir(root).unwrap();
    let [first, second, third, fourth] =
        [1, 2, 3, 4].map(|index| proofgate(root, &format!("run --base main --shard {index}/4")));
    // The main branch's jobs store the results that a pull request's compare with.
    for shard in [&first, &second, &third, &fourth] {
        cost::once(shard);
    }
    fs::write(root.join("src/shop/part0.py"), format!("{}# edited\n", change::CODE)).unwrap();
    let [plain, shards @ ..] = cost::compare(3, [&plain, &first, &second, &third, &fourth]);
    let longest = shards.iter().map(|shard| shard.cpu_ms).fold(0.0, f64::max);
    vec![
        Figure::new("a plain run of the suite, CPU", plain.cpu_ms, "ms"),
        Figure::new("the longest of four shards, over that", longest / plain.cpu_ms, "x")
            .at_most(0.4),
    ]
}

/// Each test gets ten times the data.
fn lengthen_and_split(root: &Path) {
    let edit = |path: &Path, old: &str, new: &str| {
        fs::write(path, fs::read_to_string(path).unwrap().replace(old, new)).unwrap();
    };
    for file in fs::read_dir(root.join("tests")).unwrap() {
        edit(&file.unwrap().path(), "make_orders(2000,", "make_orders(20000,");
    }
    edit(&root.join("proofgate.toml"), "\ntests = ", "\nsplit = true\ntests = ");
}
