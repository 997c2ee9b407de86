//! What a stop costs under `[hook] scope = "related"`, in plain runs of the suite.

use std::fs;
use std::path::Path;

use crate::change;
use crate::cost::{self, Cost};
use crate::figure::Figure;
use crate::project::{proofgate, shell};

const ROUNDS: usize = 5;

pub fn stops(root: &Path) -> Vec<Figure> {
    let plain = change::plain_run(&change::proved_project(root, choose_related_tests));
    std::env::set_current_dir(root).unwrap();
    let round = |round: usize| {
        let hook = |event: &str, session: &str| {
            let payload =
                format!(r#"{{"hook_event_name":"{event}","session_id":"{session}{round}"}}"#);
            format!("echo '{payload}' | {}", proofgate(root, "hook run claude").join(" "))
        };
        let begin = |session| {
            cost::once(&shell(format!("git checkout -q . && {}", hook("SessionStart", session))))
        };
        // A stop that blocks, or lets the agent go unverified, is not silent.
        let stop_after_editing = |file: &str, session| {
            fs::write(file, fs::read_to_string(file).unwrap() + &format!("# {round}\n")).unwrap();
            cost::once(&shell(format!("test -z \"$({})\"", hook("Stop", session))))
        };
        begin("code");
        let module = stop_after_editing(&format!("src/shop/part{round}.py"), "code");
        let next = stop_after_editing(&format!("src/shop/part{}.py", round + 10), "code");
        begin("prose");
        [module, next, stop_after_editing("README.md", "prose"), cost::once(&plain)]
    };
    let rounds: Vec<[Cost; 4]> = (0..=ROUNDS).map(round).collect();
    cost::once(&proofgate(root, "clean"));
    let [module, next, readme, plain] = cost::medians(&rounds[1..]);
    let share = |what: &str, stop: Cost| Figure::new(what, 100.0 * stop.cpu_ms / plain.cpu_ms, "%");
    vec![
        Figure::new("a plain run of the suite, CPU", plain.cpu_ms, "ms"),
        share("a related stop after an edit of one module in twenty, of that", module)
            .at_most(25.0),
        share("the next stop, after an edit of another module", next).at_most(25.0),
        share("a related stop after an edit of the README", readme).at_most(5.0),
    ]
}

fn choose_related_tests(root: &Path) {
    let plan = fs::read_to_string(root.join("proofgate.toml")).unwrap();
    fs::write(root.join("proofgate.toml"), plan + "\n[hook]\nscope = \"related\"\n").unwrap();
    fs::write(root.join("README.md"), "A shop.\n").unwrap();
}
