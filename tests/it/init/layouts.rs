//! Applications: several projects in one repository, workspaces, and end-to-end tests.

use serde_json::json;

use super::declared::{left_out, plan};
use super::stacks::{PLAIN_TEST, TEST_CASE, found, package};
use super::{repo_with, written_focus};

const PYTEST: &str = r#"python3 -m pytest --junitxml="$PROOFGATE_REPORT""#;
const BACK_END: [(&str, &str); 2] =
    [("pyproject.toml", "[project]\nname = 'api'\n"), ("tests/test_a.py", PLAIN_TEST)];

#[test]
fn a_project_within_another_gets_a_node_if_it_has_tests() {
    let script = package("node --test");
    let others = [
        ("apps/web/client/package.json", &*script),
        ("apps/web/client/specs/a.js", ""),
        ("site/package.json", &script),
        ("templates/new/package.json", &script),
        ("templates/new/a.test.js", ""),
        ("tools/go.mod", ""),
    ];
    assert_eq!(
        found(&[&BACK_END[..], &others].concat()),
        format!("python: {PYTEST}\napps-web-client: npm test")
    );
}

#[test]
fn a_python_project_with_its_own_environment_is_tested_once() {
    let worker =
        [("worker/setup.py", ""), ("worker/poetry.lock", ""), ("worker/test_b.py", PLAIN_TEST)];
    let nodes = found(&[&BACK_END[..], &worker].concat());
    assert!(nodes.starts_with(&format!("python: {PYTEST} --ignore=worker\nworker: ")), "{nodes}");
    assert_eq!(
        found(&[
            ("pyproject.toml", "[tool.ruff]\n"),
            ("api/requirements.txt", ""),
            ("api/test_a.py", PLAIN_TEST)
        ]),
        format!("suite: {PYTEST}")
    );
}

#[test]
fn a_change_outside_the_projects_affects_each() {
    let script = package("node --test");
    let repo = repo_with(&[("api/package.json", &script), ("web/package.json", &script)]);
    repo.run(["init"]).exits(0);
    repo.commit().branch("change").write("shared/limits.js", "");
    repo.script("../bin/npm", "printf 'TAP version 13\\nok 1 - a\\n1..1\\n'");
    let path = format!("{}:{}", repo.path("../bin").display(), std::env::var("PATH").unwrap());
    let mut run = repo.command(["--json", "run", "--base", "main", "--affected"]);
    let outcome = repo.finish(run.env("PATH", path)).exits(0);
    assert_eq!([outcome.verdict("api"), outcome.verdict("web")], ["proved", "proved"]);
}

#[test]
fn says_what_to_ignore_and_what_to_install() {
    let web = json!({ "scripts": { "test": "jest" }, "devDependencies": { "jest": "29" } });
    let web = web.to_string();
    let others = [(".venv/pyvenv.cfg", ""), ("web/package.json", &web), ("web/a.test.js", "")];
    repo_with(&[&BACK_END[..], &others].concat())
        .run(["init"])
        .exits(0)
        .says("add .venv/ to .gitignore")
        .says("install the dependencies: (cd web && npm install");
}

#[test]
fn a_pnpm_workspace_is_read_as_yaml() {
    let script = package("node --test");
    let written = plan(&[
        ("package.json", "{}"),
        (
            "pnpm-workspace.yaml",
            "packages: ['apps/*', '!apps/old']  # all\nonlyBuiltDependencies:\n  - tool\n",
        ),
        ("apps/new/package.json", &script),
        ("apps/old/package.json", &package("ava")),
        ("tool/package.json", "{}"),
        ("apps/new/a.test.js", ""),
    ]);
    assert!(written.contains("pnpm --recursive") && written.contains("apps/new/package.json"));
    assert!(!written.contains("tool/") && !written.contains("--tap"), "{written}");
}

#[test]
fn a_workspaces_focus_runs_each_file_in_its_package() {
    let script = package("node --test");
    let repo = repo_with(&[
        ("package.json", r#"{ "workspaces": ["packages/*", "packages/a"] }"#),
        ("packages/a/package.json", &script),
        ("packages/ab/package.json", &script),
        ("packages/c/package.json", &script),
    ]);
    repo.run(["init"]).exits(0);
    repo.script("../bin/npm", r#"echo "${PWD##*/}: $*"; [ "${PWD##*/}" != a ]"#);
    let path = format!("{}:/usr/bin:/bin", repo.path("../bin").display());
    let files = "packages/a/x.test.js packages/ab/y.test.js packages/a/test/z.js";
    let mut shell = repo.program("sh");
    shell.args(["-c", &written_focus(&repo).unwrap()]).env("PROOFGATE_TESTS", files);
    assert_eq!(
        repo.finish(shell.env("PATH", path)).exits(1).stdout,
        "a: test -- x.test.js test/z.js\nab: test -- y.test.js\n"
    );
}

#[test]
fn a_flag_is_given_once_and_leaves_no_test_out() {
    const INLINE: &str = r#"PATH="$PWD/node_modules/.bin:$PATH""#;
    const JEST: &str = "--ci --verbose --reporters=default";
    const VITEST: &str =
        r#"--reporter=default --reporter=junit --outputFile.junit="$PROOFGATE_REPORT""#;
    for (script, command) in [
        ("vitest --run", format!("npm test -- {VITEST}")),
        ("jest --verbose --ci", "npm test -- --reporters=default".to_owned()),
        ("jest --watchAll=false", format!("npm test -- {JEST}")),
        ("jest -t 'a && b' 2>&1", format!("npm test -- {JEST}")),
        ("jest --onlyChanged src", format!("{INLINE} jest src {JEST}")),
        ("jest --changed-since main -i --bail 2", format!("{INLINE} jest -i {JEST}")),
        ("jest --reporters a b -i", format!("{INLINE} jest -i {JEST}")),
        ("vitest watch --changed HEAD~1", format!("{INLINE} vitest --run {VITEST}")),
        ("vitest --reporter verbose", format!("{INLINE} vitest --run {VITEST}")),
        ("node --watch --test", "node --test".to_owned()),
        ("node make.js && jest -o", format!("node make.js && {INLINE} jest {JEST}")),
        ("npm run unit -- --lastCommit", format!("{INLINE} jest -t 'a b' {JEST}")),
        (
            "mocha -R dot --forbid-only -b",
            format!("{INLINE} mocha --forbid-only --reporter tap --no-bail"),
        ),
    ] {
        let scripts = json!({ "scripts": { "test": script, "unit": "jest -t 'a b'" } });
        assert_eq!(found(&[("package.json", &scripts.to_string())]), format!("suite: {command}"));
    }
    let make = ("Makefile", "RUN := python -m pytest\n\ntest: deps\n\t$(RUN) --lf tests\n");
    assert_eq!(found(&[make, BACK_END[1]]), format!("suite: {PYTEST} tests"));
}

#[test]
fn a_runner_that_names_no_tests_gets_the_proof_that_it_can_give() {
    let written = |script| {
        let files = [("package.json", &*package(script)), ("test/all.ts", "")];
        assert_eq!(found(&files), "suite: npm test");
        plan(&files)
    };
    assert!(written("uvu test").contains("\ntests = true\n"));
    let home_made = written("cross-env A=1 tsx test/all.ts");
    assert!(home_made.contains("negative = \"! (npm test)\""), "{home_made}");
    assert!(home_made.contains("only its status is read"), "{home_made}");
}

#[test]
fn playwright_gets_a_node_where_it_can_run() {
    let scripts = json!({ "scripts": {
        "test": "node --test",
        "e2e:phone": "playwright test --project phone",
        "e2e": "playwright test",
    } });
    let scripts = scripts.to_string();
    let test = "import { test } from '@playwright/test'; test('a', ({ page }) => {});";
    let files = [
        ("package.json", &*scripts),
        ("a.test.js", ""),
        ("playwright.config.ts", ""),
        ("e2e/a.spec.ts", test),
    ];
    let remedy = "Playwright's tests (playwright.config.ts), until `playwright install` has run";
    assert!(left_out(&files).contains(&remedy.to_owned()));

    let script = package("playwright test");
    let apart =
        [("web/package.json", &*script), ("web/playwright.config.ts", ""), ("web/a.spec.ts", test)];
    assert!(found(&apart).contains("npm test -- --forbid-only"));
    assert_eq!(found(&[&BACK_END[..], &apart].concat()), format!("suite: {PYTEST}"));

    let repo = repo_with(&files);
    repo.write("../browsers/chromium-1200/INSTALLATION_COMPLETE", "");
    let mut init = repo.command(["init"]);
    repo.finish(init.env("PLAYWRIGHT_BROWSERS_PATH", repo.path("../browsers")))
        .exits(0)
        .says("\"$PROOFGATE_REPORT\" && npm run e2e -- --forbid-only --reporter=dot,junit");
}

#[test]
fn a_django_app_is_tested_as_it_tests_itself() {
    let with = |file| found(&[("setup.py", ""), ("tests/test_a.py", TEST_CASE), file]);
    let hands_on = "import django\nexecute_from_command_line(['', 'test', *sys.argv[1:]])";
    assert_eq!(with(("runtests.py", hands_on)), "suite: python3 -u runtests.py --verbosity 2");
    assert!(with(("tests/runtests.py", "django.setup()")).contains("DiscoverRunner.verbosity"));
    assert_eq!(
        with(("tests/settings.py", "INSTALLED_APPS = []")),
        "suite: python3 -u -m django test --settings=tests.settings --verbosity 2"
    );
}

#[test]
fn cargo_gets_the_features_with_which_the_project_tests() {
    const JOB: &str = ".github/workflows/ci.yml";
    let job = |steps: &str| format!("on: push\njobs:\n  test:\n    steps: [{steps}]\n");
    for (file, text, flags) in [
        ("Makefile", "check:\n\t@cargo test --all-features\n".to_owned(), " --all-features"),
        ("Makefile", "lint:\n\tcargo clippy --all-features\n".to_owned(), ""),
        ("justfile", "test:\n  cargo test --features=a,b\n".to_owned(), " --features 'a,b'"),
        (JOB, job("{ run: 'cargo test ${{ matrix.a }} --all-features' }"), " --all-features"),
        (JOB, job("{ uses: rust@nightly }, { run: cargo test --all-features }"), ""),
        (JOB, job("{ run: cargo test -F a }, { run: cargo test -F b }"), ""),
        (".gitlab-ci.yml", "a: { script: [cargo test --all-features] }".into(), " --all-features"),
    ] {
        let nodes = found(&[("Cargo.toml", "[package]"), (file, &text)]);
        assert_eq!(nodes, format!("suite: cargo test{flags} --no-fail-fast"), "{text}");
    }
}

#[test]
fn an_images_tag_is_one_that_its_makers_publish() {
    let script = package("jest");
    let java = [("pom.xml", ""), ("src/test/java/A.java", "")];
    let node = [("package.json", &*script), ("a.test.js", "")];
    let python = [("setup.py", ""), BACK_END[1]];
    for (project, file, text, image) in [
        (java, ".java-version", "17.0\n", "maven:3-eclipse-temurin-17"),
        (java, ".java-version", "1.8\n", "maven:3-eclipse-temurin-8"),
        (java, ".tool-versions", "java openjdk64-11.0.2+9\n", "maven:3-eclipse-temurin-11"),
        (node, ".nvmrc", "# pinned\nlts/Iron\n", "node:iron"),
        (node, ".nvmrc", "lts/*\n", "node:lts"),
        (node, ".tool-versions", "python 3.12\nnode 20.x\n", "node:20"),
        (python, ".python-version", "3.13t\n", "python:3.13"),
        (python, "pyproject.toml", "project.requires-python = '>=3.9, <3.13'", "python:3.12"),
        (python, "pyproject.toml", "project.requires-python = '~=3.11.2'", "python:3.11"),
        (python, "pyproject.toml", "project.requires-python = '>=3.9,<4'", "python:3"),
    ] {
        let repo = repo_with(&[project[0], project[1], (file, text)]);
        repo.run(["init", "--ci", "gitlab"]).exits(0);
        assert!(repo.read(".gitlab-ci.yml").contains(&format!("image: {image}\n")), "{text}");
    }
}

#[test]
fn a_gitlab_pipeline_is_read_as_yaml() {
    let pipeline = "spec: { inputs: {} }\n---\n.all: &all [.pre, check]\n\"stages\": *all\n\
                    lint:\n    script: !reference [.setup, script]\n    only: [branches]\n";
    let repo = repo_with(&[("go.mod", ""), (".gitlab-ci.yml", pipeline)]);
    repo.run(["init", "--ci", "gitlab"]).exits(0).says("runs for merge requests");
    assert!(repo.read(".gitlab/proofgate.yml").contains("stage: \"check\""));
}

#[test]
fn a_commit_from_before_a_project_is_judged_by_the_others() {
    let script = package("node --test");
    let repo = repo_with(&[("api/package.json", &script), (".gitignore", "node_modules\n")]);
    repo.commit().write("api/package-lock.json", "1").commit();
    repo.write("web/package.json", &script).write("web/node_modules/a.js", "").commit();
    repo.write("api/package-lock.json", "2").commit().run(["init"]).exits(0);
    let npm = "test -e package.json && printf 'TAP version 13\\nok 1 - a\\n1..1\\n'";
    repo.script("../bin/npm", npm);
    let path = format!("{}:{}", repo.path("../bin").display(), std::env::var("PATH").unwrap());
    let report = repo.finish(repo.command(["--json", "replay", "-n", "3"]).env("PATH", path));
    let commits = &report.exits(0).value()["commits"];
    let facts =
        |at: usize| ["outcome", "later_nodes", "unfit_dependencies"].map(|it| &commits[at][it]);
    assert_eq!(json!(facts(0)), json!(["passed", ["web"], []]), "{commits:#}");
    // Its `scripts` are protected.
    assert_eq!(json!(facts(1)), json!(["needs_approval", [], []]), "{commits:#}");
    assert_eq!(json!(facts(2)), json!(["passed", [], []]));
}

#[test]
fn a_package_gets_a_node_if_the_roots_script_names_only_other_folders() {
    for (files, has_a_node) in [
        ("'scripts/**/*.test.js'", true),
        ("'**/*.test.js'", false),
        ("./web/test", false),
        ("", false),
    ] {
        let root =
            json!({ "workspaces": ["web"], "scripts": { "test": format!("node --test {files}") } });
        let nodes = found(&[
            ("package.json", &root.to_string()),
            ("scripts/a.test.js", ""),
            ("web/package.json", &package("node --test")),
            ("web/test/a.test.js", ""),
        ]);
        assert_eq!(nodes.contains("web: npm test"), has_a_node, "{files}: {nodes}");
    }
}
