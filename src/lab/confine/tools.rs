//! Where the usual build tools write outside a project, and what a run in a copy gets instead.
//!
//! It may share the caches whose entries are downloads or are named by their content, since those
//! cannot change a later verdict. Altered code shares none.

use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::Once;

use crate::error::Result;
use crate::lab::Job;
use crate::process::Environment;
use crate::workspace::{TempFolder, Tree, keep_outermost};

#[derive(Clone, Copy)]
enum Usually {
    InHome(&'static str),
    InCaches(&'static str),
}
use Usually::{InCaches, InHome};

struct ToolFolder {
    /// Moves it. Empty if none does.
    variable: &'static str,
    usually: Usually,
    /// The parts that may be shared. Without any, all of it may.
    shared: &'static [&'static str],
    /// Whether the tool fails without one that it can write, and not only when it must download.
    is_needed: bool,
    /// For altered code, a private one starts with links to these parts, if the project has that file.
    lent: Option<Loan>,
}

#[derive(Clone, Copy)]
struct Loan {
    manifest: &'static str,
    /// By the start of their names.
    parts: &'static [&'static str],
    /// The folders above this depth are real ones, in which the tool can add entries and take locks.
    depth: usize,
}

const fn downloads(
    variable: &'static str,
    usually: Usually,
    shared: &'static [&'static str],
) -> ToolFolder {
    ToolFolder { variable, usually, shared, is_needed: false, lent: None }
}

const fn needed(variable: &'static str, usually: Usually, lent: Option<Loan>) -> ToolFolder {
    ToolFolder { variable, usually, shared: &[], is_needed: true, lent }
}

const GO_MANIFEST: &str = "go.mod";
const MAVEN: &str = ".m2";

#[rustfmt::skip]
const TOOL_FOLDERS: &[ToolFolder] = &[
    // An empty cache would have Go compile its whole standard library.
    needed("GOCACHE", InCaches("go-build"), Some(Loan { manifest: GO_MANIFEST, parts: &[""], depth: 2 })),
    needed("UV_CACHE_DIR", InCaches("uv"), Some(Loan { manifest: "uv.lock", parts: &["simple", "wheels", "archive"], depth: 4 })),
    needed("DENO_DIR", InCaches("deno"), Some(Loan { manifest: "deno.json", parts: &["remote", "deps", "npm"], depth: 1 })),
    needed("npm_config_cache", InHome(".npm"), None),
    needed("CCACHE_DIR", InCaches("ccache"), None),
    ToolFolder {
        shared: &["caches", "wrapper", "daemon", "native", "notifications", "workers", "jdks", ".tmp", "kotlin-profile"],
        ..needed("GRADLE_USER_HOME", InHome(".gradle"), Some(Loan { manifest: "gradlew", parts: &["wrapper", "init.", "gradle.properties"], depth: 5 }))
    },
    downloads("CARGO_HOME", InHome(".cargo"), &["registry", "git", ".package-cache", ".package-cache-mutate", ".global-cache"]),
    downloads("SCCACHE_DIR", InCaches("sccache"), &[]),
    downloads("GOPATH", InHome("go"), &["pkg"]),
    downloads("GOMODCACHE", InHome("go/pkg/mod"), &[]),
    downloads("PIP_CACHE_DIR", InCaches("pip"), &[]),
    downloads("POETRY_CACHE_DIR", InCaches("pypoetry"), &["cache", "artifacts"]),
    downloads("PNPM_HOME", InHome("Library/pnpm"), &["store"]),
    downloads("", InHome(".local/share/pnpm"), &["store"]),
    downloads("", InCaches("pnpm"), &[]),
    downloads("YARN_CACHE_FOLDER", InCaches("yarn"), &[]),
    downloads("", InHome(".yarn/berry"), &[]),
    downloads("COREPACK_HOME", InCaches("node/corepack"), &[]),
    downloads("BUN_INSTALL", InHome(".bun"), &["install/cache"]),
    downloads("", InHome(MAVEN), &["repository", "wrapper"]),
    downloads("NUGET_PACKAGES", InHome(".nuget/packages"), &[]),
    downloads("COMPOSER_CACHE_DIR", InCaches("composer"), &[]),
    downloads("", InHome(".bundle/cache"), &[]),
];

/// What else tools look for in the home folder.
#[rustfmt::skip]
const TOOLCHAINS: &[&str] = &[
    ".rustup", ".pyenv", ".rbenv", ".gem", ".nvm", ".volta", ".sdkman", ".asdf", ".tool-versions", ".dotnet",
    ".local/bin", ".local/lib", ".local/share/uv", ".local/share/mise", ".config/mise", ".config/go",
    ".config/uv", ".config/pip", ".npmrc", ".cache/ms-playwright", "Library/Caches/ms-playwright",
];

impl ToolFolder {
    /// The user's own, if there is one.
    fn find(&self, env: &Environment) -> Option<PathBuf> {
        let named = env.get(self.variable).and_then(|list| std::env::split_paths(list).next());
        let places = named.map_or_else(|| self.usual_places(env), |named| vec![named]);
        places.into_iter().find(|place| place.is_absolute() && place.is_dir())
    }

    fn usual_places(&self, env: &Environment) -> Vec<PathBuf> {
        match self.usually {
            InHome(path) => env.get("HOME").iter().map(|home| Path::new(home).join(path)).collect(),
            InCaches(path) => cache_folders(env).iter().map(|caches| caches.join(path)).collect(),
        }
    }
}

pub(in crate::lab) fn cache_folders(env: &Environment) -> Vec<PathBuf> {
    let in_home = |path| env.get("HOME").map(|home| Path::new(home).join(path));
    let usual = env.get("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| in_home(".cache"));
    in_home("Library/Caches").into_iter().chain(usual).collect()
}

/// The user's caches that `job` may write. A tool that has none yet gets one in `private`.
pub(super) fn share_caches(env: &mut Environment, job: Job<'_>, private: &Path) -> Vec<PathBuf> {
    // `mvn install` would put the copy's build where the head's next run finds it.
    let publishes =
        job.command.contains("mvn") && job.command.split_whitespace().any(|it| it == "install");
    let mut shared = Vec::new();
    for tool in
        TOOL_FOLDERS.iter().filter(|tool| !(publishes && matches!(tool.usually, InHome(MAVEN))))
    {
        let found = tool.find(env);
        if tool.is_needed {
            env.set(tool.variable, found.clone().unwrap_or_else(|| private.join(tool.variable)));
        }
        match found {
            Some(folder) if tool.shared.is_empty() => shared.push(folder),
            Some(folder) => shared.extend(tool.shared.iter().map(|part| folder.join(part))),
            None => {}
        }
    }
    keep_to_the_copy(env, private);
    shared
}

/// For the tools whose state no run in a copy may share.
fn keep_to_the_copy(env: &mut Environment, private: &Path) {
    // A daemon of the user's would run the tests outside their confinement.
    env.append("GRADLE_OPTS", "-Dorg.gradle.daemon=false");
    // pnpm would find that `node_modules` has moved, and install it anew.
    env.set("pnpm_config_verify_deps_before_run", "false");
    // An install would otherwise make hard links to the files of the user's own `node_modules`.
    env.set("pnpm_config_package_import_method", "clone-or-copy");
    if let (None, Some(home)) = (env.get("NUGET_PACKAGES"), env.get("HOME")) {
        env.set("NUGET_PACKAGES", Path::new(home).join(".nuget/packages"));
    }
    env.set("DOTNET_CLI_HOME", private);
}

/// Stand-ins for the user's shared caches, for all the jobs of one probe.
pub(crate) struct PrivateCaches {
    folder: TempFolder,
    /// Those of the tools' manifests that the project has.
    manifests: Vec<&'static str>,
    filled: Once,
}

impl PrivateCaches {
    pub(in crate::lab) fn for_tree(tree: &Tree) -> Result<Self> {
        let mut manifests: Vec<_> =
            TOOL_FOLDERS.iter().filter_map(|tool| Some(tool.lent?.manifest)).collect();
        manifests
            .retain(|name| tree.entries().iter().any(|entry| entry.path.as_path().ends_with(name)));
        Ok(Self { folder: TempFolder::new()?, manifests, filled: Once::new() })
    }

    /// Every job of the probe may write there.
    pub(crate) fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub(in crate::lab) fn serve_go(&self) -> bool {
        self.manifests.contains(&GO_MANIFEST)
    }

    /// Points the tools at them, and gives their folder.
    pub(super) fn lend(&self, env: &mut Environment) -> &Path {
        let private = self.folder();
        self.filled.call_once(|| {
            for tool in TOOL_FOLDERS {
                let loan = tool.lent.filter(|loan| self.manifests.contains(&loan.manifest));
                if let Some((loan, shared)) = loan.zip(tool.find(env)) {
                    let _only_a_cache = link_parts(loan, &shared, &private.join(tool.variable));
                }
            }
        });
        let gradle = TOOL_FOLDERS.iter().find(|tool| tool.variable == "GRADLE_USER_HOME");
        if let Some(home) = gradle.and_then(|tool| tool.find(env)) {
            env.set("GRADLE_RO_DEP_CACHE", home.join("caches"));
        }
        for tool in TOOL_FOLDERS.iter().filter(|tool| tool.is_needed) {
            env.set(tool.variable, private.join(tool.variable));
        }
        // `uv run --with` would ask the index whether what it has is still the newest.
        env.set("UV_OFFLINE", "1");
        keep_to_the_copy(env, private);
        private
    }
}

fn link_parts(loan: Loan, shared: &Path, private: &Path) -> io::Result<()> {
    fs::create_dir_all(private)?;
    let is_lent = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_a_lock = name.ends_with(".lock") || name.ends_with(".lck") || name == "trim.txt";
        !is_a_lock && (entry.depth() > 1 || loan.parts.iter().any(|part| name.starts_with(part)))
    };
    let mut walk = walkdir::WalkDir::new(shared)
        .min_depth(1)
        .max_depth(loan.depth)
        .into_iter()
        .filter_entry(is_lent);
    while let Some(entry) = walk.next().transpose()? {
        let link = private.join(entry.path().strip_prefix(shared).unwrap_or(entry.path()));
        // Each of uv's archives is a whole package, which it never adds to.
        let is_an_archive = entry
            .path()
            .parent()
            .and_then(Path::file_name)
            .is_some_and(|it| it.as_encoded_bytes().starts_with(b"archive"));
        match entry.file_type().is_dir() && entry.depth() < loan.depth {
            true if is_an_archive => {
                walk.skip_current_dir();
                symlink(entry.path(), link)?;
            }
            true => fs::create_dir(link)?,
            false => symlink(entry.path(), link)?,
        }
    }
    Ok(())
}

/// Gives a command the new `home`, with links to the user's tools and nothing else.
pub(super) fn move_home(env: &mut Environment, home: &Path) -> io::Result<()> {
    let Some(real) = env.get("HOME").map(PathBuf::from) else { return Ok(()) };
    if !home.exists() {
        fs::create_dir(home)?;
        let folders = TOOL_FOLDERS.iter().flat_map(|tool| tool.usual_places(env));
        let mut places: Vec<_> = folders.chain(TOOLCHAINS.iter().map(|it| real.join(it))).collect();
        keep_outermost(&mut places);
        for place in places.iter().filter(|place| place.exists()) {
            let Ok(link) = place.strip_prefix(&real).map(|below| home.join(below)) else {
                continue;
            };
            fs::create_dir_all(link.parent().unwrap_or(home))?;
            symlink(place, link)?;
        }
        let _there_may_be_none = fs::copy(real.join(".gitconfig"), home.join(".gitconfig"));
    }
    env.set("HOME", home);
    for (name, usual) in [
        ("XDG_CACHE_HOME", ".cache"),
        ("XDG_CONFIG_HOME", ".config"),
        ("XDG_DATA_HOME", ".local/share"),
        ("XDG_STATE_HOME", ".local/state"),
    ] {
        if env.get(name).is_some() {
            env.set(name, home.join(usual));
        }
    }
    tell_java(env, "user.home", home);
    Ok(())
}

/// Java takes neither its home folder nor its temporary folder from the usual variables.
pub(super) fn tell_java(env: &mut Environment, property: &str, folder: &Path) {
    env.append("JAVA_TOOL_OPTIONS", &format!("\"-D{property}={}\"", folder.display()));
}
