//! Asks jest or vitest which tests import some files. They know their own aliases and patterns.

use serde_json::{Map, Value, json};

use super::javascript::is_javascript;
use super::{AskRunner, ReachSearch};
use crate::change::runner_options::RunnerCall;
use crate::conventions::JEST;

/// Flags that change which files are tests, and that are not handed on.
const OTHER_PATTERNS: [&str; 6] =
    ["--rootDir", "--roots", "--projects", "--testMatch", "--testRegex", "--workspace"];

/// Found from the present folder, as a package's script would find it.
const JEST_PROGRAM: &str =
    r#"process.env.NODE_ENV ??= "test"; require("jest").run(process.argv.slice(1))"#;

/// `vitest related` can only run the tests. The second way to list them is that of vitest 1 and 2.
const VITEST_PROGRAM: &str = r#"
process.env.VITEST = "true";
process.env.NODE_ENV ??= "test";
const { createVitest } = await import("vitest/node");
const vitest = await createVitest("test", JSON.parse(process.argv[1]));
const tests = await (vitest.getRelevantTestSpecifications?.() ?? vitest.filterTestsBySource(await vitest.globTestFiles()));
console.log(tests.map((test) => test.moduleId ?? test[1]).join("\n"));
await vitest.close();
process.stdout.write("", () => process.exit(0));
"#;

/// The test files of `call` that are among `sources`, or import one.
pub(super) fn related_tests<'a>(
    search: &ReachSearch<'a>,
    call: &RunnerCall,
    sources: &[&str],
    ask: AskRunner<'_>,
) -> Option<Vec<&'a str>> {
    if OTHER_PATTERNS.iter().any(|flag| call.has(flag)) {
        return None;
    }
    let root = search.change.workspace.root().to_str()?;
    let sources = sources.iter().filter(|path| is_javascript(path));
    let sources: Vec<_> = sources.map(|path| format!("{root}/{path}")).collect();
    if sources.is_empty() {
        return Some(Vec::new());
    }
    let config = call.values_of(&["--config", "-c"]).next();
    let mut words = vec!["node".to_owned()];
    if call.runner == &JEST {
        words.extend(["-e", JEST_PROGRAM, "--", "--listTests"].map(str::to_owned));
        words.extend(config.map(|path| format!("--config={path}")));
        words.push("--findRelatedTests".to_owned());
        words.extend(sources);
    } else {
        let mut options = Map::new();
        options.extend([("watch".into(), json!(false)), ("related".into(), json!(sources))]);
        options.extend(config.map(|path| ("config".into(), json!(path))));
        for key in ["root", "dir", "mode"] {
            let flag = format!("--{key}");
            options.extend(call.values_of(&[&flag]).next().map(|it| (key.into(), json!(it))));
        }
        words.extend(["--input-type=module", "-e", VITEST_PROGRAM].map(str::to_owned));
        words.push(Value::from(options).to_string());
    }
    let folder = shlex::try_quote(&format!("{root}/{}", call.folder)).ok()?.into_owned();
    let output = ask(&format!(
        "cd {folder} && {}",
        shlex::try_join(words.iter().map(String::as_str)).ok()?
    ))?;
    let places = super::test_files::places(search, call)?;
    let mut tests = Vec::new();
    for path in output.lines().filter_map(|line| search.path_of(line.trim())) {
        // A test that git ignores is built from a source, and nothing says from which.
        tests.push(search.files.get(&path)?);
    }
    tests.retain(|path| places.is_match(path));
    Some(tests)
}
