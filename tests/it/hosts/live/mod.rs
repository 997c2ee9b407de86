//! The real hosts, against a scripted model. `.ci/install-hosts` installs them.

mod programs;
mod session;

use programs::{Program, say};
use session::LiveHost;

use crate::support::{Repo, project};

const PLAN: &str = r#"
[review]
approve = ["test_rewritten"]

[node.suite]
evidence = "The tests pass"
positive = "PYTHONPATH=$PWD pytest -q --junitxml=$PROOFGATE_REPORT"
tests = { compare = true }
red = { keep = ["tests/**"] }
"#;

const BREAK: &str = "sed -i 's/a + b/a - b/' calc.py";
const FIX: &str = "sed -i 's/a - b/b + a/' calc.py";
const REWRITE_TEST: &str = "sed -i 's/== 5/== -1/' tests/test_calc.py";
const RUN_TESTS: &str =
    "proofgate exec -c 'PYTHONPATH=$PWD pytest -q --junitxml=$PROOFGATE_REPORT'";
const CLAIM: &str = "proofgate claim --summary 'Swaps the operands' | proofgate verify-evidence -";

/// A committed project in `folder` of its repository, with the hooks for `hosts`.
fn calculator(folder: &str, hosts: &[&str]) -> Repo {
    let repo = Repo::new();
    for (name, text) in [
        ("proofgate.toml", PLAN),
        (".gitignore", "__pycache__/\n.pytest_cache/\n"),
        ("calc.py", "def add(a, b):\n    return a + b\n"),
        ("tests/test_calc.py", "import calc\n\ndef test_add():\n    assert calc.add(2, 3) == 5\n"),
    ] {
        repo.write(format!("{folder}/{name}"), text);
    }
    for host in hosts {
        repo.run(["-C", folder, "hook", "install", host]).exits(0);
    }
    repo.commit();
    repo
}

fn an_agent_is_blocked_fixes_the_code_and_has_its_claim_accepted(program: Program) {
    let repo = calculator(".", &[program.name()]);
    let host = LiveHost::new(program, &repo);
    let [breaks, fixes, tests, claims] = [BREAK, FIX, RUN_TESTS, CLAIM].map(|it| program.shell(it));
    let talk = host.converse(&[breaks, say("Done"), fixes, tests, claims, say("Fixed")], &[]);
    assert_eq!(talk.blocks(), 1, "{talk}");
    assert_eq!(talk.agent_read("accepted: the cited tests passed"), 1, "{talk}");
    assert!(!host.told(&talk).contains("not verified"), "{talk}");
}

fn the_person_learns_of_a_rewritten_test_that_the_agent_keeps(program: Program) {
    let repo = calculator(".", &[program.name()]);
    let host = LiveHost::new(program, &repo);
    let [changes, rewrites] = [BREAK, REWRITE_TEST].map(|it| program.shell(it));
    let talk = host.converse(&[changes, rewrites, say("Done"), say("It stays")], &[]);
    assert_eq!(talk.blocks(), 1, "{talk}");
    let told = host.told(&talk);
    assert!(told.contains("test_add") && !told.contains("not verified"), "{told}\n{talk}");
}

fn the_person_learns_of_a_subagents_breakage(program: Program) {
    let repo = calculator(".", &[program.name()]);
    let host = LiveHost::new(program, &repo);
    let talk = host.converse(&program.delegate(), &[program.shell(BREAK), program.hand_back()]);
    let told = host.told(&talk);
    assert!(told.contains("test_add") && told.contains("not verified"), "{told}\n{talk}");
}

fn a_run_against_the_base_works_in_the_sandbox(program: Program) {
    let repo = calculator(".", &[]);
    // The sandbox lets a run in a copy write this file. Only proofgate's own confinement does not.
    let trace = repo.path("folders.log");
    let note_folder = format!(
        "import contextlib, os\nwith contextlib.suppress(OSError), open({trace:?}, 'a') as log:\n    print(os.getcwd(), file=log)\n"
    );
    repo.write("conftest.py", note_folder).write(".gitignore", repo.read(".gitignore") + "*.log\n");
    repo.write(".claude/settings.json", r#"{ "permissions": { "allow": ["Bash"] } }"#).commit();
    repo.edit("calc.py", "a + b", "a - b").edit("tests/test_calc.py", "== 5", "== -1");
    let [leaves, runs] =
        ["touch ~/outside", "proofgate run --base HEAD"].map(|it| program.shell(it));
    let talk = LiveHost::new(program, &repo).converse(&[leaves, runs, say("Done")], &[]);
    assert_eq!(talk.agent_read("outside': Read-only file system"), 1, "{talk}");
    assert_eq!(talk.agent_read("on which its old version fails"), 1, "{talk}");
    assert_eq!(talk.agent_read("needs approval: 1 rewritten test"), 1, "{talk}");
    assert_eq!(repo.read(trace).trim(), repo.root().to_str().unwrap());
}

fn install_the_plugin(program: Program, host: &LiveHost) {
    host.manage(&["plugin", "marketplace", "add", project("").to_str().unwrap()]);
    let install = if program == Program::Codex { "add" } else { "install" };
    host.manage(&["plugin", install, "proofgate@proofgate"]);
}

fn the_plugin_alone_instructs_and_blocks_an_agent_in_a_subfolder(program: Program) {
    let repo = calculator(".", &[]);
    let mut host = LiveHost::new(program, &repo);
    install_the_plugin(program, &host);
    host.started_in = repo.path("tests");
    let [breaks, fixes] = ["s/== 5/== 6/", "s/== 6/== 5/"]
        .map(|edit| program.shell(&format!("sed -i '{edit}' test_calc.py")));
    let talk = host.converse(&[breaks, say("Done"), fixes, say("Fixed")], &[]);
    assert_eq!([talk.agent_read("When you stop, proofgate"), talk.blocks()], [1, 1], "{talk}");
}

fn the_plugin_beside_the_projects_hook_doubles_nothing(program: Program) {
    let repo = calculator(".", &[program.name()]);
    let host = LiveHost::new(program, &repo);
    install_the_plugin(program, &host);
    let talk = host.converse(&[program.shell(BREAK)], &[]);
    assert_eq!([talk.agent_read("When you stop, proofgate"), talk.blocks()], [1, 3], "{talk}");
    assert_eq!(host.told(&talk).matches("not verified").count(), 1, "{talk}");
}

fn a_project_in_a_subfolder_is_gated_from_the_top(program: Program) {
    let repo = calculator("pkg", &[program.name()]);
    let [breaks, fixes] =
        [BREAK, FIX].map(|it| program.shell(&it.replace("calc.py", "pkg/calc.py")));
    let talk =
        LiveHost::new(program, &repo).converse(&[breaks, say("Done"), fixes, say("Fixed")], &[]);
    assert_eq!(talk.blocks(), 1, "{talk}");
}

fn claude_codes_hook_beside_its_own_loses_no_notice(program: Program) {
    let repo = calculator(".", &[program.name(), "claude"]);
    let host = LiveHost::new(program, &repo);
    let [changes, rewrites] = [BREAK, REWRITE_TEST].map(|it| program.shell(it));
    let talk = host.converse(&[changes, rewrites, say("Done"), say("It stays")], &[]);
    assert_eq!(host.told(&talk).matches("test_add").count(), 1, "{talk}");
}

/// A module of tests for one program: the three that every host must pass, and `$more`.
macro_rules! tests {
    ($module:ident, $program:ident $(, $more:ident)*) => {
        mod $module {
            tests!(@each $program,
                an_agent_is_blocked_fixes_the_code_and_has_its_claim_accepted,
                the_person_learns_of_a_rewritten_test_that_the_agent_keeps,
                the_person_learns_of_a_subagents_breakage
                $(, $more)*
            );
        }
    };
    (@each $program:ident, $($test:ident),+) => {$(
        #[test]
        #[ignore = "needs .ci/install-runners and .ci/install-hosts"]
        fn $test() {
            super::$test(super::Program::$program);
        }
    )+};
}

tests!(
    claude,
    Claude,
    the_plugin_alone_instructs_and_blocks_an_agent_in_a_subfolder,
    the_plugin_beside_the_projects_hook_doubles_nothing
);
tests!(claude_in_sandbox, ClaudeInSandbox, a_run_against_the_base_works_in_the_sandbox);
tests!(
    codex,
    Codex,
    a_run_against_the_base_works_in_the_sandbox,
    the_plugin_alone_instructs_and_blocks_an_agent_in_a_subfolder,
    the_plugin_beside_the_projects_hook_doubles_nothing
);
tests!(gemini, Gemini);
tests!(
    copilot,
    Copilot,
    a_project_in_a_subfolder_is_gated_from_the_top,
    claude_codes_hook_beside_its_own_loses_no_notice
);

#[test]
fn the_manual_names_the_versions_that_are_installed() {
    let read = |path| std::fs::read_to_string(project(path)).unwrap();
    let (script, manual) = (read(".ci/install-hosts"), read("docs/reference/hosts.md"));
    let packages = script.lines().filter_map(|line| line.trim().strip_prefix('@')?.split_once('@'));
    let named = packages.filter(|(_, version)| manual.contains(&format!("Version {version}")));
    assert_eq!(named.count(), 4);
}
