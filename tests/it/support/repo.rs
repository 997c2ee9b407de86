use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use super::{BINARY, Outcome, project};

/// A folder for one test, with a home and a temp folder beside it.
pub struct Repo {
    sandbox: PathBuf,
    _cleanup: TempDir,
}

impl Repo {
    /// A git repository on `main`, with no commit yet.
    pub fn new() -> Self {
        let repo = Self::without_git();
        repo.git(["init", "-q", "-b", "main", "--template="]);
        repo
    }

    pub fn without_git() -> Self {
        let cleanup = TempDir::new().unwrap();
        let sandbox = cleanup.path().canonicalize().unwrap();
        for folder in ["repo", "home", "tmp"] {
            fs::create_dir(sandbox.join(folder)).unwrap();
        }
        Self { sandbox, _cleanup: cleanup }
    }

    /// A repository whose one commit holds `plan` as proofgate.toml.
    pub fn with_plan(plan: &str) -> Self {
        let repo = Self::new();
        repo.write("proofgate.toml", plan).commit();
        repo
    }

    /// A repository whose one commit holds a copy of `fixtures/NAME`.
    pub fn copy_of(fixture: &str) -> Self {
        let repo = Self::new();
        let source = project("fixtures").join(fixture);
        let entries = walkdir::WalkDir::new(&source)
            .into_iter()
            .filter_entry(|entry| entry.file_name() != ".proofgate");
        for entry in entries.map(Result::unwrap).filter(|entry| entry.file_type().is_file()) {
            let copy = repo.path(entry.path().strip_prefix(&source).unwrap());
            fs::create_dir_all(copy.parent().unwrap()).unwrap();
            fs::copy(entry.path(), copy).unwrap();
        }
        repo.commit();
        repo
    }

    pub fn root(&self) -> PathBuf {
        self.sandbox.join("repo")
    }

    /// A path in the repository. `../NAME` is outside it, and still this test's own.
    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root().join(path)
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// Writes an executable `/bin/sh` script.
    pub fn script(&self, path: &str, body: &str) -> &Self {
        self.write(path, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(self.path(path), fs::Permissions::from_mode(0o755)).unwrap();
        self
    }

    /// Replaces `old`, which must be there.
    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str) -> &Self {
        let text = self.read(path);
        assert!(text.contains(old), "{path} does not hold {old:?}");
        self.write(path, text.replace(old, new))
    }

    pub fn remove(&self, path: &str) -> &Self {
        fs::remove_file(self.path(path)).unwrap();
        self
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    #[track_caller]
    pub fn read_json(&self, path: impl AsRef<Path>) -> serde_json::Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    /// Runs git, which must succeed, and gives its trimmed output.
    #[track_caller]
    pub fn git<S: AsRef<OsStr>>(&self, arguments: impl IntoIterator<Item = S>) -> String {
        let output = self.program("git").args(arguments).output().unwrap();
        assert!(output.status.success(), "git: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    }

    /// Commits everything.
    pub fn commit(&self) -> &Self {
        self.git(["add", "-A"]);
        self.git(["commit", "-q", "--allow-empty", "-m", "change"]);
        self
    }

    /// Starts a branch.
    pub fn branch(&self, name: &str) -> &Self {
        self.git(["checkout", "-q", "-b", name]);
        self
    }

    /// Any program, in the root, with nothing of the caller's environment but its toolchains.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.root()).stdin(Stdio::null()).env_clear();
        let own_bin = Path::new(BINARY).parent().unwrap().display();
        command.env("PATH", format!("{own_bin}:{}", std::env::var("PATH").unwrap()));
        let real_home = std::env::home_dir().unwrap_or_default();
        for (name, usual) in
            [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup"), ("PYENV_ROOT", ".pyenv")]
        {
            command.env(
                name,
                std::env::var_os(name).map_or_else(|| real_home.join(usual), PathBuf::from),
            );
        }
        command.env("HOME", self.sandbox.join("home")).env("TMPDIR", self.sandbox.join("tmp"));
        command.env("LANG", "C.UTF-8").env("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            command
                .env(format!("GIT_{role}_NAME"), "test")
                .env(format!("GIT_{role}_EMAIL"), "test@example.com");
        }
        command
    }

    /// The binary, for a test that sets variables or spawns it. [`Self::finish`] runs it.
    pub fn command<S: AsRef<OsStr>>(&self, arguments: impl IntoIterator<Item = S>) -> Command {
        let mut command = self.program(BINARY);
        command.args(arguments);
        command
    }

    pub fn run<S: AsRef<OsStr>>(&self, arguments: impl IntoIterator<Item = S>) -> Outcome {
        self.finish(&mut self.command(arguments))
    }

    /// Runs the binary with `--json`.
    pub fn json<S: AsRef<OsStr>>(&self, arguments: impl IntoIterator<Item = S>) -> Outcome {
        self.finish(self.command(["--json"]).args(arguments))
    }

    pub fn finish(&self, command: &mut Command) -> Outcome {
        Outcome::new(&command.output().unwrap(), &self.sandbox)
    }

    /// Runs `command` with `input` on its standard input.
    pub fn feed(&self, command: Command, input: impl Into<Vec<u8>>) -> Outcome {
        Outcome::new(
            &assert_cmd::Command::from_std(command).write_stdin(input).output().unwrap(),
            &self.sandbox,
        )
    }

    /// `text` without what varies between runs.
    pub fn redact(&self, text: &str) -> String {
        super::outcome::redact(text, &self.sandbox.to_string_lossy())
    }

    /// The top levels of the copies that runs have kept.
    pub fn kept_copies(&self) -> Vec<PathBuf> {
        let place = format!("tmp/proofgate-copies-{}", nix::unistd::geteuid());
        let folders = fs::read_dir(self.sandbox.join(place)).into_iter().flatten();
        folders.map(|folder| folder.unwrap().path().join("tree/repo")).collect()
    }

    /// The names in the temp folder, but for that of the folder for copies.
    pub fn temp_files(&self) -> Vec<String> {
        let entries = fs::read_dir(self.sandbox.join("tmp")).unwrap();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        names.filter(|name| !name.starts_with("proofgate-copies-")).collect()
    }

    /// The receipts in the store, oldest first.
    pub fn receipts(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.path(".proofgate/receipts")).into_iter().flatten();
        let mut receipts: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
        receipts.sort();
        receipts
    }
}
