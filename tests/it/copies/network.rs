//! Which servers a run in a copy can reach.

use std::net::TcpListener;

use super::*;
use crate::probe::changed;

fn connect(port: &str) -> String {
    format!("python3 -c 'import socket; socket.create_connection((\"127.0.0.1\", {port}))'")
}

fn server() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let port = listener.local_addr().unwrap().port().to_string();
    (listener, port)
}

fn probe(repo: &Repo) -> Outcome {
    repo.json(["run", "--base", "main", "--probe=10m", "-j", "1"]).exits(0)
}

#[test]
fn old_code_reaches_a_database_on_this_machine() {
    with_and_without_namespaces(|| {
        let (_database, port) = server();
        prove(fix_half(&calc("", ""), &connect(&port))).exits(0);
    });
}

#[test]
fn altered_code_reaches_no_server_of_the_users() {
    with_and_without_namespaces(|| {
        for (settings, is_reached) in [("", false), ("scratch.network = true", true)] {
            let (listener, port) = server();
            let sends_if_altered =
                format!("own: grep -q pay shop.py || {} || true", connect(&port));
            let outcome = probe(&changed(settings, &["pay"], &[], &[&sends_if_altered]));
            assert_eq!(outcome.node("suite")["probes"]["tried"], 1);
            assert_eq!(listener.accept().is_ok(), is_reached);
        }
    });
}

#[test]
fn altered_code_reaches_the_servers_that_it_starts() {
    with_and_without_namespaces(|| {
        let own = "own: python3 -c 'import socket; s = socket.create_server((\"127.0.0.1\", 0)); socket.create_connection(s.getsockname())'";
        let outcome = probe(&changed("", &["pay"], &[], &[own]));
        assert_eq!(outcome.node("suite")["probes"]["unnoticed"], 1, "{outcome}");
    });
}

#[test]
fn a_suite_that_needs_a_server_is_told_the_setting_for_probes() {
    with_and_without_namespaces(|| {
        let (_database, port) = server();
        let repo = changed("", &["pay"], &[], &[&format!("own: {}", connect(&port))]);
        assert_eq!(probe(&repo).says("`network = true`").warnings(), ["not_probed"]);
    });
}

#[test]
fn without_a_namespace_the_report_says_what_stays_reachable() {
    crate::support::without_namespaces(|| {
        probe(&changed("", &["pay"], &[], &["own: true"])).says("mutated code can still reach");
    });
}

#[test]
fn a_socket_below_the_root_answers_by_either_path() {
    with_and_without_namespaces(|| {
        for ignored in ["run\n", ""] {
            let repo = calc("", ignored);
            std::fs::create_dir(repo.path("run")).unwrap();
            let _server = std::os::unix::net::UnixListener::bind(repo.path("run/db")).unwrap();
            let connect = |path: &str| {
                format!(
                    "python3 -c 'import socket; socket.socket(socket.AF_UNIX).connect(\"{path}\")'"
                )
            };
            let both = connect("run/db") + " && " + &connect(repo.path("run/db").to_str().unwrap());
            prove(fix_half(&repo, &both)).exits(0);
        }
    });
}
