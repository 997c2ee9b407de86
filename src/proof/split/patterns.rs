//! The test files of runners that cannot list them, by the patterns that those runners document.

use std::collections::BTreeSet;

use globset::{GlobBuilder, GlobMatcher};

const NODE_PATTERNS: [&str; 6] =
    ["**/*.test", "**/*-test", "**/*_test", "**/test-*", "**/test", "**/test/**/*"];
const NODE_VALUED_FLAGS: [&str; 5] =
    ["--import", "--require", "-r", "--test-reporter", "--test-reporter-destination"];

pub(crate) enum FilePatterns {
    /// Discovery starts in this folder, which is empty or ends in `/`, and enters packages only.
    Unittest { start: String, name: GlobMatcher },
    /// `node --test` without operands.
    NodeDefault(Vec<GlobMatcher>),
    /// Each must match a file.
    NodeOperands(Vec<GlobMatcher>),
}

impl FilePatterns {
    pub(super) fn of_unittest(arguments: &[String]) -> Option<Self> {
        let (mut start, mut name) = (".", "test*.py");
        let mut words = arguments.iter().map(String::as_str);
        while let Some(word) = words.next() {
            match word {
                "-s" | "--start-directory" => start = words.next()?,
                "-p" | "--pattern" => name = words.next()?,
                "-t" | "--top-level-directory" => drop(words.next()),
                "discover" | "-v" | "--verbose" | "-b" | "--buffer" => {}
                _ => return None,
            }
        }
        let start = match start.trim_start_matches("./").trim_end_matches('/') {
            "." | "" => String::new(),
            folder => format!("{folder}/"),
        };
        Some(Self::Unittest { start, name: glob(name)? })
    }

    pub(super) fn of_node(arguments: &[String]) -> Option<Self> {
        let mut operands = Vec::new();
        let mut words = arguments.iter().map(String::as_str);
        while let Some(word) = words.next() {
            if NODE_VALUED_FLAGS.contains(&word) {
                words.next();
            } else if !word.starts_with('-') {
                operands.push(glob(word.trim_start_matches("./"))?);
            }
        }
        if !operands.is_empty() {
            return Some(Self::NodeOperands(operands));
        }
        let patterns = NODE_PATTERNS.map(|it| glob(&format!("{it}.{{js,cjs,mjs,ts,cts,mts}}")));
        patterns.into_iter().collect::<Option<_>>().map(Self::NodeDefault)
    }

    /// Those of `paths` that the runner takes. `text_of` reads one of them.
    pub(super) fn choose(
        &self,
        paths: &BTreeSet<String>,
        text_of: impl Fn(&str) -> String,
    ) -> Result<Vec<String>, &'static str> {
        let matching = |globs: &[GlobMatcher]| -> Vec<String> {
            let is_hidden =
                |path: &str| path.split('/').any(|it| it.starts_with('.') || it == "node_modules");
            let is_taken =
                |path: &&String| !is_hidden(path) && globs.iter().any(|it| it.is_match(path));
            paths.iter().filter(is_taken).cloned().collect()
        };
        match self {
            Self::NodeDefault(globs) => {
                let files = matching(globs);
                if files.iter().any(|file| file.ends_with("ts")) {
                    return Err("whether Node runs TypeScript files depends on its version");
                }
                Ok(files)
            }
            Self::NodeOperands(globs) => {
                if !globs.iter().all(|glob| paths.iter().any(|path| glob.is_match(path))) {
                    return Err("an argument of its command matches no file");
                }
                let is_named = |path: &&String| globs.iter().any(|it| it.glob().glob() == *path);
                let named = paths.iter().filter(is_named).cloned();
                Ok(named.chain(matching(globs)).collect::<BTreeSet<_>>().into_iter().collect())
            }
            Self::Unittest { start, name } => {
                let is_reached = |path: &&String| {
                    let mut folders = path.match_indices('/').filter(|(at, _)| *at >= start.len());
                    path.starts_with(start)
                        && folders
                            .all(|(at, _)| paths.contains(&format!("{}/__init__.py", &path[..at])))
                };
                let mut files = Vec::new();
                for path in paths.iter().filter(is_reached) {
                    let file = path.rsplit('/').next().unwrap_or(path);
                    if file == "__init__.py" {
                        let text = text_of(path);
                        if text.contains("load_tests") || text.contains("Test") {
                            return Err("an `__init__.py` may hold or choose tests");
                        }
                    } else if name.is_match(file)
                        && file.strip_suffix(".py").is_some_and(is_a_module)
                    {
                        files.push(path.clone());
                    }
                }
                Ok(files)
            }
        }
    }
}

fn is_a_module(name: &str) -> bool {
    name.chars().all(|it| it.is_alphanumeric() || it == '_')
}

fn glob(pattern: &str) -> Option<GlobMatcher> {
    Some(GlobBuilder::new(pattern).literal_separator(true).build().ok()?.compile_matcher())
}
