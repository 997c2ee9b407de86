//! Which programs run tests, and which cannot.

use super::words::{UNKNOWN, after_options, has_flag, is_in, operands, own_command};
use crate::conventions::KnownRunner;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Program {
    Exits(u8),
    /// Runs no tests, and can pass or fail.
    Plain,
    /// As `Plain`, and prints a file.
    Replays,
    /// Exits with `failure` when a test fails.
    Tests {
        failure: u8,
    },
    /// May run tests.
    Opaque,
}

const TESTS: Program = Program::Tests { failure: 1 };
const STATUS_DROPPED: Program = Program::Tests { failure: 0 };

const PRINTERS: &str = "cat tac head tail less more bat nl sed awk gawk grep egrep fgrep rg jq \
    zcat base64 strings";
const UTILITIES: &str = "ls tree find fd stat file wc sort uniq cut tr tee diff cmp comm paste rev \
    column fold od xxd seq yes expr bc date sleep which type whereis env printenv id whoami uname \
    hostname nproc ps pgrep pkill jobs disown df du free mkdir rmdir mktemp rm cp mv ln touch chmod \
    chown install truncate dd patch apply_patch tar gzip gunzip zip unzip rsync basename dirname \
    realpath readlink sha256sum sha1sum md5sum shasum curl wget git gh clear umask xargs ts pip \
    apt apt-get brew rustc rustup rustfmt gofmt goimports gcc g++ cc clang javac tsc eslint \
    prettier biome ruff black isort flake8 pylint mypy pyright shellcheck golangci-lint coverage \
    venv py_compile compileall json.tool";
/// With one of these, a runner only describes itself or its tests.
const NO_RUN: &str = "--version --help -h --collect-only --collectonly --co --fixtures --markers \
    --setup-plan --setup-only --no-run --list -list --listTests --list-tests --showConfig \
    --dry-run --show-only --listenvs --notest -DskipTests -Dmaven.test.skip";
const NO_STATUS: &str = "--suppress-tests-failed-exit-code --pass-on-failing-test-suite \
    --ignore-run-fail -Dmaven.test.failure.ignore -DtestFailureIgnore";

pub(super) fn classify(name: &str, arguments: &[String], stdin: Option<&str>) -> Program {
    let program = match name {
        "true" | "echo" | "pwd" => return Program::Exits(0),
        "false" => return Program::Exits(1),
        "printf" if arguments.first().is_some_and(|it| is_safe_format(it)) => {
            return Program::Exits(0);
        }
        "printf" => Program::Plain,
        "cargo" | "cross" => cargo(arguments),
        "npm" | "pnpm" | "yarn" | "bun" => package_script(arguments),
        "make" | "gmake" | "just" | "task" => recipe(name, arguments),
        "mvn" | "mvnw" | "gradle" | "gradlew" => java_build(arguments),
        "node" if has_flag(arguments, "--test") => TESTS,
        "python" | "pypy" | "py" | "node" | "ruby" | "perl" | "php" => {
            interpreter(arguments, stdin)
        }
        "vitest" if has_flag(&arguments[..arguments.len().min(1)], "list") => Program::Plain,
        "proofgate" => match own_command(arguments) {
            Some(("run" | "closeout" | "certify", _)) => TESTS,
            Some(("claim", _)) => Program::Plain,
            Some(("log", _)) => Program::Replays,
            _ => Program::Opaque,
        },
        "uv" | "poetry" | "bundle" if has_flag(arguments, "sync install add lock pip venv") => {
            Program::Plain
        }
        _ if KnownRunner::started_by(name, &[]).is_some() => TESTS,
        _ if KnownRunner::started_by(name, &["test"]).is_some() => {
            match after_options(arguments, "-C").first().map(String::as_str) {
                Some("test") if name == "go" && has_flag(arguments, "-c") => Program::Plain,
                Some("test") => TESTS,
                Some("build" | "vet" | "fmt" | "mod" | "version") => Program::Plain,
                _ => Program::Opaque,
            }
        }
        _ if is_in(name, PRINTERS) => Program::Replays,
        _ if is_in(name, UTILITIES) => Program::Plain,
        _ => Program::Opaque,
    };
    match program {
        Program::Tests { .. } if is_switched_on(arguments, NO_RUN) => Program::Plain,
        Program::Tests { .. } if is_switched_on(arguments, NO_STATUS) => STATUS_DROPPED,
        Program::Opaque if matches!(arguments, [only] if is_in(only, "--version --help -V")) => {
            Program::Plain
        }
        program => program,
    }
}

fn is_switched_on(arguments: &[String], flags: &str) -> bool {
    arguments.chunks(1).any(|it| has_flag(it, flags) && !it[0].ends_with("=false"))
}

/// A conversion other than `%s` fails on a wrong argument.
fn is_safe_format(format: &str) -> bool {
    !format.starts_with('-') && !format.contains(UNKNOWN) && !format.replace("%s", "").contains('%')
}

fn cargo(arguments: &[String]) -> Program {
    let verbs = operands(arguments, "-C -Z --config --color --manifest-path");
    match verbs.as_slice() {
        ["test" | "t", ..] | ["miri" | "insta" | "hack", "test", ..] => {
            Program::Tests { failure: 101 }
        }
        ["nextest", "run" | "r", ..] => Program::Tests { failure: 100 },
        [] | ["nextest", ..] => Program::Plain,
        [verb, ..] if is_in(verb, CARGO_PLAIN) => Program::Plain,
        _ => Program::Opaque,
    }
}

const CARGO_PLAIN: &str = "build b check c clippy fmt fix doc clean fetch update add remove tree \
    metadata install version package";

fn package_script(arguments: &[String]) -> Program {
    let valued = "-w --workspace --prefix -C --dir --cwd -F --filter";
    match operands(arguments, valued).as_slice() {
        ["run" | "run-script", script, ..] | [script, ..]
            if *script == "t" || is_test_target(script) || is_in(script, "jest vitest mocha") =>
        {
            TESTS
        }
        [verb, ..] if is_in(verb, "install i ci add ls list view audit") => Program::Plain,
        _ => Program::Opaque,
    }
}

fn recipe(name: &str, arguments: &[String]) -> Program {
    let is_make = name.ends_with("make");
    let targets = operands(arguments, "-C -f --directory --file");
    if has_flag(arguments, "-n --just-print") {
        Program::Plain
    } else if !targets.iter().any(|it| is_test_target(it)) {
        Program::Opaque
    } else if is_make && has_flag(arguments, "-i -ik -ki -is -si --ignore-errors") {
        STATUS_DROPPED
    } else {
        Program::Tests { failure: if is_make { 2 } else { 1 } }
    }
}

/// `test:unit` is one; `test-data` may only prepare for them.
fn is_test_target(name: &str) -> bool {
    const KINDS: &str = "test tests unit integration e2e all ci fast run cov coverage";
    let mut parts = name.split([':', '-', '_']);
    parts.clone().any(|it| is_in(it, "test tests")) && parts.all(|it| is_in(it, KINDS))
}

fn java_build(arguments: &[String]) -> Program {
    let is_test = |task: &&str| is_in(task.rsplit(':').next().unwrap_or(task), "test verify check");
    if operands(arguments, "-x --exclude-task").iter().any(is_test) {
        TESTS
    } else {
        Program::Opaque
    }
}

/// The code of `python -c` and its like, or of a here-document that is fed to one.
pub(super) fn inline_code<'a>(arguments: &'a [String], stdin: Option<&'a str>) -> Option<&'a str> {
    let rest = after_options(arguments, "-W -X");
    let last_option = arguments[..arguments.len() - rest.len()].last();
    match rest.first() {
        Some(code) if last_option.is_some_and(|it| is_in(it, "-c -e -E -p -r -pe -ne --eval")) => {
            Some(code)
        }
        Some(file) if file != "-" => None,
        _ => stdin,
    }
}

fn interpreter(arguments: &[String], stdin: Option<&str>) -> Program {
    const LOADS: &str = "require __import__ importlib runpy eval qx fork run";
    const STARTS: &str = "subprocess system popen main spawn spawnSync exec execSync execvp";
    const REPORTS: &str = "exit _exit SystemExit raise throw die assert check check_call \
        check_output check_returncode exitCode execSync execFileSync execvp abort";
    let Some(code) = inline_code(arguments, stdin) else {
        return match operands(arguments, "-W -X").as_slice() {
            [script, "test", ..] if script.ends_with("manage.py") => TESTS,
            _ => Program::Opaque,
        };
    };
    let code = &code.replace("check=False", "").replace("sys.exit(0)", "");
    let mentions = |any: &str| names(code).any(|name| is_in(name, any));
    let mut unquoted = code.split(['"', '\'']).step_by(2).flat_map(names);
    let can_start = |name: &str| name.contains("test") || is_in(name, LOADS) || is_in(name, STARTS);
    if !unquoted.any(can_start) && !code.contains(UNKNOWN) && !code.contains('`') {
        Program::Plain
    } else if mentions("pytest jest vitest mocha test") && mentions(STARTS) && !mentions(REPORTS) {
        // `unittest.main()` exits by itself.
        if mentions("unittest") { Program::Opaque } else { STATUS_DROPPED }
    } else {
        Program::Opaque
    }
}

fn names(code: &str) -> impl Iterator<Item = &str> {
    code.split(|it: char| !it.is_alphanumeric() && it != '_')
}
