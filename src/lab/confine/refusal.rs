//! Whether its confinement is what made a command fail. Only the command's own words can tell.

use std::fmt;
use std::io::BufRead;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use nix::unistd::{AccessFlags, access};
use regex::Regex;

use crate::lab::{LOAD_FROM_THE_COPY, Log};
use crate::os::{self, Confinement, Servers};
use crate::workspace::{real_home, resolve};

/// The system's words for it, as Python, Node, Go, Rust, Java and the shells pass them on, and SQLite's own.
static DENIED: LazyLock<Regex> = LazyLock::new(|| {
    let forms = "Permission denied|: permission denied(,|\\s*$|\\\\n)|[Oo]peration not permitted|[Rr]ead-only file system\
                 |AccessDeniedException|unable to open database file|readonly database";
    Regex::new(forms).expect("it is valid")
});

static UNREACHABLE: LazyLock<Regex> = LazyLock::new(|| {
    let forms = "(?i)connection refused|ECONNREFUSED|network is unreachable|ENETUNREACH|EAI_AGAIN|ENOTFOUND\
                 |name resolution|(could not|couldn't|failed to|cannot) (connect|resolve)|connect EACCES|dial tcp";
    Regex::new(forms).expect("it is valid")
});

/// A quoted text or a word.
static WORD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"['"`‘](/[^'"`’]+)['"`’]|[^\s'"`‘’:,()\[\]\\]+"#).expect("it is valid")
});

/// The most refusals that are taken from one log.
const MOST: usize = 50;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Refusal {
    /// A write outside the copy, to this path if the output names it.
    Write(Option<PathBuf>),
    /// A write to this path of the checkout, from its top level.
    WriteToCheckout(PathBuf),
    /// A read of the head's version of this file, from the top level.
    Read(PathBuf),
    Network,
    Privileges,
}

impl Refusal {
    /// All that `log` complains of. Its command started in `cwd`. `needs_its_servers` holds for one
    /// whose code is sound, so that a server of its own would have answered.
    pub(in crate::lab) fn all_in(
        log: &Log,
        confinement: &Confinement,
        [cwd, checkout]: [&Path; 2],
        needs_its_servers: bool,
    ) -> Vec<Self> {
        let is_cut_off = needs_its_servers && confinement.servers != Servers::Any;
        let (mut found, mut names_no_path, mut names_a_path) = (Vec::new(), false, false);
        let lines = log.reader().into_iter().flat_map(|log| log.split(b'\n')).map_while(Result::ok);
        for line in lines {
            let line = String::from_utf8_lossy(&line);
            let refusal;
            if is_cut_off && UNREACHABLE.is_match(&line) {
                refusal = Some(Self::Network);
            } else if line.contains("\"no new privileges\" flag") {
                refusal = Some(Self::Privileges);
            } else if !DENIED.is_match(&line) {
                continue;
            } else if let Some(file) = unreadable_file(&line, confinement) {
                names_a_path = true;
                refusal = Some(Self::Read(file.strip_prefix(checkout).unwrap_or(file).to_owned()));
            } else {
                let path = last_path(&anstream::adapter::strip_str(&line).to_string(), cwd);
                names_a_path |= path.is_some();
                names_no_path |= path.is_none();
                refusal =
                    path.and_then(|path| Self::of_a_write(path, &line, confinement, checkout));
            }
            found.extend(refusal.filter(|refusal| !found.contains(refusal)));
            if found.len() == MOST {
                break;
            }
        }
        // Where ports are refused, Python says only `[Errno 13] Permission denied`.
        let unnamed = if is_cut_off { Self::Network } else { Self::Write(None) };
        found.extend((names_no_path && !names_a_path).then_some(unnamed));
        found
    }

    /// `None` if something else than `confinement` denied `path`.
    fn of_a_write(
        path: PathBuf,
        line: &str,
        confinement: &Confinement,
        checkout: &Path,
    ) -> Option<Self> {
        let is_refused = is_refused(&path, confinement);
        match path.strip_prefix(checkout) {
            // An overlay lets the checkout's path be written, but for what the copy shares with it.
            Ok(inside) if is_refused || line.contains("ead-only file system") => {
                Some(Self::WriteToCheckout(inside.to_owned()))
            }
            _ => is_refused.then_some(Self::Write(Some(path))),
        }
    }

    /// SQLite, for one, does not say which file it could not write.
    pub(super) fn may_be_in_the_home_folder(&self) -> bool {
        match self {
            Self::Write(Some(path)) => {
                std::env::home_dir().is_some_and(|home| path.starts_with(home))
            }
            Self::Write(None) => true,
            Self::WriteToCheckout(_) | Self::Read(_) | Self::Network | Self::Privileges => false,
        }
    }

    pub(crate) fn remedy(&self) -> String {
        const WRITABLE: &str =
            "if old or mutated code can do no harm there, allow it under `[scratch]` with";
        match self {
            Self::Write(Some(path)) => {
                if let Some(temp) = temp_folder_above(path) {
                    let temp = temp.display();
                    return format!(
                        "{temp} is closed to copies since it holds the checkout or your home folder; move that out of it"
                    );
                }
                let is_home = |it: &Path| real_home().is_some_and(|home| home.starts_with(it));
                let folder = path.parent().filter(|it| !path.is_dir() && !is_home(it));
                let setting = toml::Value::from(from_home(folder.unwrap_or(path)));
                format!("{WRITABLE} `writable = [{setting}]`")
            }
            Self::Write(None) => format!("{WRITABLE} `writable = [\"PATH\"]`"),
            Self::WriteToCheckout(path) if path.iter().any(|it| it == "node_modules" || it == "site-packages") => {
                "give copies dependencies of their own with `share = false` under `[scratch]`".to_owned()
            }
            Self::WriteToCheckout(_) => {
                "reach it by a path from the working folder, and list it in `[scratch] copy` if it is ignored".to_owned()
            }
            Self::Read(_) => LOAD_FROM_THE_COPY.to_owned(),
            Self::Network => {
                "if mutated code can do no harm on those servers, allow it under `[scratch]` with `network = true`".to_owned()
            }
            Self::Privileges => "turn confinement off under `[scratch]` with `writable = [\"/\"]` and `overlay = false`".to_owned(),
        }
    }
}

impl fmt::Display for Refusal {
    /// What to say after the name of the run.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Write(Some(path)) => write!(f, "was kept from writing to {}", from_home(path)),
            Self::Write(None) => {
                f.write_str("seems to have been kept from writing outside its copy")
            }
            Self::WriteToCheckout(path) => {
                write!(f, "was kept from writing to the checkout's {}", path.display())
            }
            Self::Read(path) => {
                write!(f, "was kept from reading the checkout's {}", path.display())
            }
            Self::Network => f.write_str("could reach only servers that it started"),
            Self::Privileges => f.write_str("was kept from gaining privileges"),
        }
    }
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    WORD.captures_iter(line).filter_map(|found| Some(found.get(1).or(found.get(0))?.as_str()))
}

/// A command that has gone to the checkout names its files by relative paths.
fn unreadable_file<'a>(line: &str, confinement: &'a Confinement) -> Option<&'a Path> {
    let last = words(line).filter(|word| word.contains(['/', '.'])).last()?;
    let last = last.trim_start_matches("./");
    confinement.unreadable.iter().find(|file| file.ends_with(last)).map(PathBuf::as_path)
}

/// What a complaint is about comes last, as in `sh: 1: cannot create /home/ann/x: Permission denied`.
fn last_path(line: &str, cwd: &Path) -> Option<PathBuf> {
    let is_a_path = |word: &&str| {
        let is_there = |path: &Path| cwd.join(path).symlink_metadata().is_ok();
        word.contains(char::is_alphanumeric)
            && Path::new(word).ancestors().any(|it| it.file_name().is_some() && is_there(it))
    };
    let path = cwd.join(words(line).filter(is_a_path).last()?);
    path.canonicalize().ok().or_else(|| resolve(&path))
}

/// Whether the user could have written there, and the command could not.
fn is_refused(path: &Path, confinement: &Confinement) -> bool {
    let nearest = path.ancestors().find(|it| it.exists()).unwrap_or(path);
    let is_the_users = |place: &Path| access(place, AccessFlags::W_OK).is_ok();
    !confinement.writable.iter().any(|folder| path.starts_with(folder))
        && (is_the_users(nearest) || nearest == path && path.parent().is_some_and(is_the_users))
}

/// The nearest folder above `path`, if that is a temporary one. `writable` would open all that it holds.
fn temp_folder_above(path: &Path) -> Option<&Path> {
    let folder = path.ancestors().find(|it| it.is_dir())?;
    let mut temps = os::temp_folders().into_iter().chain([std::env::temp_dir()]);
    temps.any(|temp| temp.canonicalize().is_ok_and(|it| it == folder)).then_some(folder)
}

fn from_home(path: &Path) -> String {
    match real_home()
        .filter(|home| home.parent().is_some())
        .and_then(|home| path.strip_prefix(home).ok())
    {
        Some(below) => Path::new("~").join(below).components().as_path().display().to_string(),
        None => path.display().to_string(),
    }
}
