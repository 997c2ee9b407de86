//! Which tests a change reaches.

use super::{Agent, RELATED, ran, reach_of, shop, test_file};

const ALL: &str = "cart mail price";

#[test]
fn imports_are_followed_with_or_without_a_focus() {
    for focus in ["focus =", "# focus ="] {
        let repo = shop(RELATED);
        repo.write("proofgate.toml", repo.read("proofgate.toml").replace("focus =", focus));
        let agent = Agent::at_work(&repo);
        assert_eq!(reach_of(&repo, &agent, "shop/price.py"), "cart price");
        assert_eq!(reach_of(&repo, &agent, "shop/mail.py"), "mail");
        assert_eq!(reach_of(&repo, &agent, "tests/test_cart.py"), "cart");
        assert_eq!(reach_of(&repo, &agent, "shop/__init__.py"), ALL);
        assert_eq!(reach_of(&repo, &agent, "README.md"), "");
    }
}

#[test]
fn by_default_every_test_runs() {
    let repo = shop("");
    let agent = Agent::at_work(&repo);
    assert_eq!(reach_of(&repo, &agent, "shop/mail.py"), ALL);
    assert_eq!(reach_of(&repo, &agent, "README.md"), ALL);
}

#[test]
fn what_cannot_be_told_runs_everything() {
    let repo = shop(RELATED);
    let unknown = ["rates.json", "requirements.txt", "shop/greeting.md", "shop/unused.py"];
    unknown.iter().for_each(|path| _ = repo.write(path, "\n"));
    let agent = Agent::at_work(&repo);
    for path in unknown {
        assert_eq!(reach_of(&repo, &agent, path), ALL, "{path}");
    }
    repo.remove("shop/unused.py");
    agent.stop().silent();
    assert_eq!(ran(&repo), ALL);
}

#[test]
fn a_test_may_get_at_code_without_importing_it() {
    let repo = shop(RELATED);
    for (name, way) in [
        ("computed", "import importlib\nimportlib.import_module('shop.' + 'mail')"),
        ("program", "import subprocess"),
        ("patched", "TARGET = 'shop.mail.mail'"),
        ("read", "SOURCE = 'shop/mail.py'"),
        ("commented", "from shop import (\n    price,  # (the old one)\n    mail,\n)"),
        ("inline", "try: import shop.mail\nexcept ImportError: pass"),
    ] {
        repo.write(format!("tests/test_{name}.py"), test_file(name, way, "1, 1"));
    }
    let agent = Agent::at_work(&repo);
    let reached = reach_of(&repo, &agent, "shop/mail.py");
    assert_eq!(reached, "commented computed inline mail patched program read");
    assert_eq!(reach_of(&repo, &agent, "shop/cart.py"), "cart computed program");
}

#[test]
fn prose_runs_the_tests_that_name_it() {
    let repo = shop(RELATED);
    repo.write("docs/guide.md", "").write("NOTES.md", "").write("CHANGELOG.md", "");
    repo.write(
        "pyproject.toml",
        "[project]\nreadme = 'README.md'\n[tool.x]\nsource = 'NOTES.md'\n",
    );
    repo.write(
        "tests/test_log.py",
        test_file("log", "LOG = 'CHANGELOG.md'\n# See README.md", "1, 1"),
    );
    repo.write("tests/test_docs.py", test_file("docs", "FOLDER = 'docs'", "1, 1"));
    let agent = Agent::at_work(&repo);
    assert_eq!(reach_of(&repo, &agent, "README.md"), "");
    assert_eq!(reach_of(&repo, &agent, "CHANGELOG.md"), "log");
    assert_eq!(reach_of(&repo, &agent, "docs/guide.md"), "docs");
    assert_eq!(reach_of(&repo, &agent, "NOTES.md"), "cart docs log mail price");
}

#[test]
fn a_file_that_the_node_leaves_out_stays_out() {
    let repo = shop(RELATED);
    repo.write("live/test_live.py", test_file("live", "import shop.mail", "1, 2"));
    let agent = Agent::at_work(&repo);
    assert_eq!(reach_of(&repo, &agent, "shop/mail.py"), "mail");
}

#[test]
fn a_task_runs_whole() {
    let repo = shop(RELATED);
    repo.edit("proofgate.toml", "compare = true", "must_pass = ['test_cart']");
    let agent = Agent::at_work(&repo);
    assert_eq!(reach_of(&repo, &agent, "README.md"), ALL);
    assert_eq!(reach_of(&repo, &agent, "shop/mail.py"), ALL);
    assert_eq!(reach_of(&repo, &agent, "README.md"), "");
}
