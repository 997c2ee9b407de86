//! Linux namespaces around one command.
//!
//! The command gets a supervisor of its own, which is process 1 of the namespaces. Statuses, signals
//! and the sweep are therefore what they are anywhere, and a failed set-up is told over the
//! lifeline, where no exit status can be taken for it.

mod stages;

use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::PathBuf;

use crate::os::PathHandle;
pub(super) use stages::serve;

const KEEPER: &str = "__isolate";

/// What isolated commands must not see.
#[derive(Debug)]
pub(crate) struct Isolation {
    hidden: Vec<PathBuf>,
    /// They follow what is hidden, should one command move a folder above it for the next.
    handles: Vec<PathHandle>,
}

impl Isolation {
    /// These files and folders will appear empty. Call it before any command has run.
    pub(crate) fn hiding(hidden: impl IntoIterator<Item = PathBuf>) -> Self {
        let hidden: Vec<_> = hidden.into_iter().collect();
        Self { handles: hidden.iter().filter_map(|path| PathHandle::open(path)).collect(), hidden }
    }

    /// The arguments that make this binary an isolated supervisor, or why there can be none.
    pub(super) fn arguments(&self) -> Result<Vec<OsString>, String> {
        let mut places = Vec::new();
        for path in self.hidden.iter().cloned().chain(self.handles.iter().map(PathHandle::path)) {
            match path.canonicalize() {
                Ok(place) => places.push(place),
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                Err(error) => return Err(format!("cannot find {}: {error}", path.display())),
            }
        }
        // Sorted, a folder comes first and covers all that it holds.
        places.sort();
        places.dedup_by(|place, folder| place.starts_with(folder));
        Ok([KEEPER.into()].into_iter().chain(places.into_iter().map(OsString::from)).collect())
    }
}
