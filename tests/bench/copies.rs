//! What the runs in a copy cost beside 40,000 files of dependencies, without an overlay.

use std::fs;
use std::path::Path;

use crate::change::{self, CODE, TEST_OF_THE_FIX};
use crate::cost::{self, Cost};
use crate::figure::Figure;
use crate::project::{proofgate, shell};

const ROUNDS: usize = 5;
const MOST_WRITTEN_MB: f64 = 10.0;

pub fn stop_with_a_rewritten_test(root: &Path) -> Vec<Figure> {
    let hook = |event: &str, session: usize| {
        let payload = format!(r#"{{"hook_event_name":"{event}","session_id":"s{session}"}}"#);
        format!("echo '{payload}' | {}", proofgate(root, "hook run claude").join(" "))
    };
    measure(root, "a stop with a rewritten test", 1.4, |round| {
        cost::once(&shell(format!(
            "{} && {}",
            hook("SessionStart", round),
            hook("UserPromptSubmit", round)
        )));
        let code =
            CODE.replace("for order in orders)", &format!("for order in orders) + {}", round + 1));
        let tests = change::tests_of("part0")
            .replace("orders[7:])", &format!("orders[7:]) - {}", round + 1));
        write(root, &code, &tests);
        shell(format!("{} | grep -q test_total_adds_up", hook("Stop", round)))
    })
}

pub fn fix_with_its_test(root: &Path) -> Vec<Figure> {
    measure(root, "a fix with its test", 1.5, |round| {
        let code = CODE.replace("(len(orders) + 1)", "len(orders)") + &format!("# {round}\n");
        write(root, &code, &format!("{}{TEST_OF_THE_FIX}# {round}\n", change::tests_of("part0")));
        shell(format!("{} | grep -q 'fails without'", proofgate(root, "run --base main").join(" ")))
    })
}

fn write(root: &Path, code: &str, tests: &str) {
    fs::write(root.join("src/shop/part0.py"), code).unwrap();
    fs::write(root.join("tests/test_part0.py"), tests).unwrap();
}

/// `prepare` edits the committed files anew for each round, and gives the command to measure.
fn measure(
    root: &Path,
    what: &str,
    limit: f64,
    prepare: impl Fn(usize) -> Vec<String>,
) -> Vec<Figure> {
    let plain = change::plain_run(&change::proved_project(root, add_dependencies));
    std::env::set_current_dir(root).unwrap();
    let round = |round| {
        cost::once(&shell("git checkout -q .".to_owned()));
        let gated = cost::once(&prepare(round));
        [cost::once(&plain), gated]
    };
    let rounds: Vec<[Cost; 2]> = (0..=ROUNDS).map(round).collect();
    cost::once(&proofgate(root, "clean"));
    let ([_, first], [plain, gated]) = (rounds[0], cost::medians(&rounds[1..]));
    vec![
        Figure::new("a plain run of the suite, CPU", plain.cpu_ms, "ms"),
        Figure::new(format!("{what}, over that"), gated.cpu_ms / plain.cpu_ms, "x").at_most(limit),
        Figure::new("what it writes", gated.written_mb, "MB").at_most(MOST_WRITTEN_MB),
        Figure::new("the first time, with no copy kept", first.cpu_ms / plain.cpu_ms, "x"),
        Figure::new("what that writes", first.written_mb, "MB"),
    ]
}

/// 400 packages of 100 files of 7 kB.
fn add_dependencies(root: &Path) {
    let python = fs::read_dir(root.join(".venv/lib")).unwrap().next().unwrap().unwrap().path();
    let content = "# A line of a dependency.\n".repeat(270);
    for index in 0..40_000 {
        let package = python.join(format!("site-packages/package{}", index / 100));
        fs::create_dir_all(&package).unwrap();
        fs::write(package.join(format!("module{index}.py")), &content).unwrap();
    }
    let plan = fs::read_to_string(root.join("proofgate.toml")).unwrap();
    fs::write(
        root.join("proofgate.toml"),
        plan.replace("[scratch]\n", "[scratch]\noverlay = false\n"),
    )
    .unwrap();
}
