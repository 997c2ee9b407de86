//! Projects below the top of their repository.

use super::call;
use crate::hook::agent::{Agent, HOSTS};
use crate::support::Repo;

const COPILOT: &str = ".github/hooks/proofgate.json";
const PROJECTS: [&str; 2] = ["apps/my shop", "lib"];

fn repository() -> Repo {
    let repo = Repo::new();
    for folder in PROJECTS {
        let plan =
            "[node.suite]\nevidence = 'e'\npositive = 'cat case'\nnegative = 'grep bad case'";
        repo.write(format!("{folder}/proofgate.toml"), plan)
            .write(format!("{folder}/case"), "good");
    }
    repo.commit();
    repo
}

#[test]
fn copilot_gates_each_project_from_the_top_wherever_it_is_started() {
    for started_in in ["", "apps/my shop", "lib"] {
        let repo = repository();
        for folder in PROJECTS {
            let installed = repo.json(["-C", folder, "hook", "install", "copilot"]).exits(0);
            assert!(installed.warnings().is_empty());
        }
        let mut agent = Agent::new(&repo, "copilot");
        agent.cwd = repo.path(started_in);
        let handlers = repo.read_json(COPILOT)["hooks"]["agentStop"].take();
        let stop =
            |index: usize| call(&repo, &agent, &handlers[index]["bash"], &agent.stop_payload());
        repo.commit().write("apps/my shop/case", "bad");
        stop(0).blocked("apps/my shop");
        stop(1).silent();
    }
}

#[test]
fn a_project_takes_out_only_its_own_entries_and_the_file_that_copilot_never_read() {
    let repo = repository();
    let unread =
        r#"{ "version": 1, "hooks": { "agentStop": [{ "bash": "proofgate hook run copilot" }] } }"#;
    repo.write(format!("lib/{COPILOT}"), unread);
    repo.run(["-C", "apps/my shop", "hook", "install", "copilot"]).exits(0);
    let with_one = repo.read(COPILOT);
    let installed = repo.run(["-C", "lib", "hook", "install", "copilot"]).exits(0);
    installed.says(&format!("updated    ../{COPILOT}")).says(&format!("removed    {COPILOT}"));
    repo.run(["-C", "lib", "hook", "uninstall", "copilot"]).exits(0);
    assert_eq!(repo.read(COPILOT), with_one);
    repo.run(["-C", "apps/my shop", "hook", "uninstall", "copilot"]).exits(0);
    assert_eq!(repo.git(["clean", "-ndx"]), "");
}

#[test]
fn the_other_hosts_get_a_warning() {
    let repo = repository();
    for host in HOSTS.into_iter().filter(|host| *host != "copilot") {
        let installed = repo.json(["-C", "lib", "hook", "install", host]).exits(0);
        assert_eq!(installed.warnings(), ["hook_in_subfolder"], "{host}");
    }
}
