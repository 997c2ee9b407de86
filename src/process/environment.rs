//! The variables that a command gets.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::sync::LazyLock;

/// Where things are, never how a tool behaves: `PYTEST_ADDOPTS` or `NODE_OPTIONS` can empty a suite.
#[rustfmt::skip]
const ALLOWED: &[&str] = &[
    // Path, home, locale and temp
    "PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "LANG", "LANGUAGE", "LC_*", "TZ", "TMPDIR", "TMP", "TEMP",
    "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME",
    // Proxies
    "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy",
    // Certificate authorities
    "SSL_CERT_FILE", "SSL_CERT_DIR", "NIX_SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "PIP_CERT",
    "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO", "CARGO_HTTP_CAINFO",
    // That this is CI, without the job's identity or the files through which it takes commands
    "CI", "GITHUB_ACTIONS", "GITLAB_CI", "RUNNER_OS", "RUNNER_ARCH", "RUNNER_TEMP", "RUNNER_TOOL_CACHE",
    // Toolchains
    "CARGO_HOME", "CARGO_TARGET_DIR", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN",
    "VIRTUAL_ENV", "CONDA_PREFIX", "PYENV_ROOT", "PYENV_VERSION", "PYTHONUSERBASE", "UV_CACHE_DIR",
    "UV_PROJECT_ENVIRONMENT", "UV_PYTHON", "UV_PYTHON_INSTALL_DIR", "PIP_CACHE_DIR", "POETRY_HOME",
    "NVM_DIR", "VOLTA_HOME", "PNPM_HOME", "COREPACK_HOME", "BUN_INSTALL", "DENO_DIR", "PLAYWRIGHT_BROWSERS_PATH",
    "GOROOT", "GOPATH", "GOBIN", "GOCACHE", "GOMODCACHE", "GOPROXY", "GOPRIVATE", "GOTOOLCHAIN",
    "JAVA_HOME", "GRADLE_USER_HOME", "MAVEN_HOME", "ANDROID_HOME", "DOTNET_ROOT", "GEM_HOME", "GEM_PATH", "RBENV_ROOT",
    "ASDF_DIR", "ASDF_DATA_DIR", "MISE_DATA_DIR", "NIX_PATH", "SDKROOT", "DEVELOPER_DIR",
    "CC", "CXX", "PKG_CONFIG_PATH", "LD_LIBRARY_PATH", "LIBRARY_PATH", "CPATH",
];

const SIGNER_SETTINGS: &str = "PROOFGATE_SIGNER_*";

/// No child inherits these, whatever the plan says.
#[rustfmt::skip]
const WITHHELD: &[&str] = &[
    // Inside a git hook, they would point a test's own `git init` at the user's repository.
    "GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_NAMESPACE", "GIT_PREFIX",
    // Signing, and what an outer run told its own command.
    "PROOFGATE_KEY", "PROOFGATE_PUBLIC_KEY", "PROOFGATE_SIGNER", SIGNER_SETTINGS, "PROOFGATE_REPORT", "PROOFGATE_TESTS",
    "PROOFGATE_COVERAGE",
];

#[derive(Debug, Clone, Default)]
pub(crate) struct Environment(BTreeMap<OsString, OsString>);

impl Environment {
    /// The allowlist, and the variables in `pass`. A name there may end in `*`.
    pub(crate) fn allowlist(pass: &[String]) -> Self {
        // Each command needs it, and matching all the patterns again would show beside a quick one.
        static USUAL: LazyLock<Environment> =
            LazyLock::new(|| Environment::of_proofgate(|name| matches_any(name, ALLOWED)));
        let mut environment = USUAL.clone();
        if !pass.is_empty() {
            environment.0.extend(Self::of_proofgate(|name| matches_any(name, pass)).0);
        }
        environment
    }

    /// All of proofgate's own environment that a child may have.
    pub(crate) fn inherited() -> Self {
        Self::of_proofgate(|_| true)
    }

    /// For the signer, which alone may have its settings.
    pub(crate) fn for_signer() -> Self {
        let mut environment = Self::inherited();
        let settings =
            std::env::vars_os().filter(|(name, _)| matches_any(name, &[SIGNER_SETTINGS]));
        environment.0.extend(settings);
        environment
    }

    fn of_proofgate(wanted: impl Fn(&OsStr) -> bool) -> Self {
        Self(std::env::vars_os().filter(|(name, _)| wanted(name) && !is_withheld(name)).collect())
    }

    pub(crate) fn get(&self, name: &str) -> Option<&OsStr> {
        self.0.get(OsStr::new(name)).map(OsString::as_os_str)
    }

    pub(crate) fn set(&mut self, name: impl Into<OsString>, value: impl Into<OsString>) {
        self.0.insert(name.into(), value.into());
    }

    /// Adds `words` to a variable that holds a tool's options.
    pub(crate) fn append(&mut self, name: &str, words: &str) {
        let value = self.0.entry(name.into()).or_default();
        value.push(if value.is_empty() { "" } else { " " });
        value.push(words);
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.0.iter().map(|(name, value)| (name.as_os_str(), value.as_os_str()))
    }
}

pub(super) fn is_withheld(name: &OsStr) -> bool {
    matches_any(name, WITHHELD)
}

fn matches_any(name: &OsStr, patterns: &[impl AsRef<str>]) -> bool {
    patterns.iter().map(AsRef::as_ref).any(|pattern| match pattern.strip_suffix('*') {
        Some(prefix) => name.as_bytes().starts_with(prefix.as_bytes()),
        None => name == pattern,
    })
}
