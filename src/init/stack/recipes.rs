//! The stacks whose tests one fixed command runs.

use super::{DetectedSuite, ProjectFolder, Stack, strings};
use crate::conventions::{DENO, RSPEC};
use crate::process::installed_program;

struct Recipe {
    stack: Stack,
    /// One of these files marks such a project, if it `mentions` the text.
    manifests: &'static [&'static str],
    mentions: &'static str,
    /// What starts the runner: the first whose file the project has, else the last.
    programs: &'static [(&'static str, &'static str)],
    /// `{run}` stands for the program.
    command: &'static str,
    /// Where the runner leaves reports, if it cannot be told another place.
    reports: Option<&'static str>,
    /// It has no tests unless one of these matches.
    keep: &'static [&'static str],
    protect: &'static [&'static str],
    install: &'static [&'static str],
    /// Whether the command also tests the projects in the folders below.
    is_recursive: bool,
}

const PLAIN: Recipe = Recipe {
    stack: Stack::Java,
    manifests: &[],
    mentions: "",
    programs: &[],
    command: "",
    reports: None,
    keep: &[],
    protect: &[],
    install: &[],
    is_recursive: true,
};

const RECIPES: [Recipe; 7] = [
    Recipe {
        manifests: &["pom.xml"],
        programs: &[("mvnw", "./mvnw"), ("", "mvn")],
        // Without `clean`, the classes of deleted tests would go on running.
        command: "{run} --batch-mode --fail-at-end clean test",
        reports: Some("*/surefire-reports/TEST-*.xml"),
        keep: &["**/src/test/**"],
        protect: &[".mvn/maven.config"],
        ..PLAIN
    },
    Recipe {
        manifests: &["{build,settings}.gradle", "{build,settings}.gradle.kts"],
        programs: &[("gradlew", "./gradlew"), ("", "gradle")],
        command: "{run} --no-daemon --no-build-cache --continue test",
        reports: Some("*/build/test-results/*.xml"),
        keep: &["**/src/test/**"],
        ..PLAIN
    },
    Recipe {
        stack: Stack::Dotnet,
        manifests: &["*.{sln,slnx,csproj,fsproj}"],
        // Build servers would outlive the command, and the runner would warn of each.
        command: r#"dotnet test -nodeReuse:false -p:UseSharedCompilation=false --logger trx --results-directory "$PROOFGATE_REPORT""#,
        keep: &["**/*{Test,Tests}/**", "**/{test,tests}/**", "**/*Tests.{cs,fs}"],
        protect: &["*.runsettings"],
        ..PLAIN
    },
    Recipe {
        stack: Stack::Ruby,
        manifests: &[".rspec", "spec/spec_helper.rb"],
        programs: &[("Gemfile", "bundle exec rspec"), ("", "rspec")],
        command: r#"{run} --format progress --format RspecJunitFormatter --out "$PROOFGATE_REPORT""#,
        keep: &["spec/**"],
        protect: RSPEC.settings,
        install: &[
            "if [ -f Gemfile ]; then bundle install; else gem install rspec rspec_junit_formatter; fi",
        ],
        is_recursive: false,
        ..PLAIN
    },
    Recipe {
        stack: Stack::Php,
        manifests: &["phpunit{.xml,.xml.dist,.dist.xml}"],
        programs: &[("vendor/bin/phpunit", "vendor/bin/phpunit"), ("", "phpunit")],
        command: r#"{run} --do-not-cache-result --log-junit "$PROOFGATE_REPORT""#,
        keep: &["{test,tests,Tests}/**", "**/*Test.php"],
        protect: &["phpunit.xml.dist", "phpunit.dist.xml"],
        install: &["composer install --no-interaction"],
        is_recursive: false,
        ..PLAIN
    },
    Recipe {
        stack: Stack::Cmake,
        manifests: &["CMakeLists.txt"],
        mentions: "enable_testing|include(ctest",
        // A build folder remembers its sources' path, so each copy must make its own.
        command: r#"cmake -S . -B build/proofgate && cmake --build build/proofgate && ctest --test-dir build/proofgate --output-on-failure --output-junit "$PROOFGATE_REPORT""#,
        keep: &["**/{test,tests}/**", "**/*test*.{c,cc,cpp}"],
        ..PLAIN
    },
    Recipe {
        stack: Stack::Deno,
        manifests: &["deno.{json,jsonc}"],
        command: r#"deno test --allow-all --junit-path="$PROOFGATE_REPORT""#,
        keep: &["**/*{_,.}test.{ts,tsx,js,mjs}", "**/test.{ts,js}", "**/__tests__/**"],
        protect: DENO.settings,
        ..PLAIN
    },
];

pub(super) fn manifests() -> impl Iterator<Item = &'static str> {
    RECIPES.iter().flat_map(|recipe| recipe.manifests).copied()
}

pub(super) fn suites(project: &ProjectFolder) -> Vec<DetectedSuite> {
    let mut suites: Vec<_> = RECIPES.iter().filter_map(|recipe| recipe.suite(project)).collect();
    // A project that builds with both Maven and Gradle has one set of tests.
    suites.dedup_by_key(|suite| suite.stack);
    suites
}

/// RSpec writes a report only through this gem, which Bundler loads only if the project names it.
pub(super) fn lacks_rspec_formatter(project: &ProjectFolder) -> bool {
    let names_it = |file: &str| project.text(file).contains("rspec_junit_formatter");
    project.has("Gemfile")
        && !project.matching(&["Gemfile*", "*.gemspec"]).into_iter().any(names_it)
}

impl Recipe {
    fn suite(&self, project: &ProjectFolder) -> Option<DetectedSuite> {
        let is_marked = |file: &str| {
            let text = project.text(file).to_lowercase();
            self.mentions.split('|').any(|mark| text.contains(mark))
        };
        if !project.matching(self.manifests).into_iter().any(is_marked)
            || project.matching(self.keep).is_empty()
            || self.stack == Stack::Ruby && lacks_rspec_formatter(project)
        {
            return None;
        }
        let present = self.programs.iter().find(|(file, _)| project.has(file));
        // A program that is nowhere yet is one that the project's own install will bring.
        let program = match present {
            Some(("", program))
                if self.stack == Stack::Php && installed_program(program).is_none() =>
            {
                self.programs.first()
            }
            present => present,
        };
        let command = self.command.replace("{run}", program.map_or("", |(_, program)| program));
        let command = self.reports.map_or(command.clone(), |reports| gathering(&command, reports));
        let builds_in_the_tree = self.stack == Stack::Cmake && !project.ignores("build");
        Some(DetectedSuite {
            keep: project.in_use(self.keep),
            protect: strings(self.protect),
            may_change: strings(if builds_in_the_tree { &["build/proofgate"] } else { &[] }),
            install: strings(self.install),
            reaches: strings(if self.is_recursive { &["**"] } else { &[] }),
            ..DetectedSuite::new(self.stack, project, command)
        })
    }
}

/// `command`, with its `reports` and no earlier ones handed over whatever its status.
fn gathering(command: &str, reports: &str) -> String {
    format!(
        "find . -path '{reports}' -delete\n{command}\nstatus=$?\nmkdir \"$PROOFGATE_REPORT\"\n\
         find . -path '{reports}' | tar -cf - -T - | tar -xf - -C \"$PROOFGATE_REPORT\"\nexit $status"
    )
}
