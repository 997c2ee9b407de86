//! JUnit XML and TRX, streamed from a file or from a folder of files.

mod bun;
mod case;
mod junit;
mod source;
mod trx;
mod xml;

use std::io;
use std::path::{Path, PathBuf};

use super::suite::{NameContext, Suite};
use crate::error::wording;
use crate::read;
pub(super) use case::{ReportedCase, nested_name};
pub(super) use trx::PROFILE as TRX_PROFILE;

/// The most XML that one command may leave.
const SIZE_LIMIT: u64 = 1 << 30;
/// The most entries that a folder of reports may hold, at any depth.
const ENTRY_LIMIT: usize = 50_000;
/// The memory for the names of tests, about a million of them. Later ones are counted.
const NAME_BUDGET: usize = 192 << 20;

#[derive(Default)]
pub(super) struct ReportFiles {
    pub(super) suites: Vec<Suite>,
    /// Why some of it could not be read.
    pub(super) fault: Option<String>,
}

pub(super) fn read(path: &Path, root: &Path) -> ReportFiles {
    let mut suites = Vec::new();
    let fault = read_into(&mut suites, path, root).err().map(|error| error.to_string());
    ReportFiles { suites, fault }
}

fn read_into(suites: &mut Vec<Suite>, path: &Path, root: &Path) -> io::Result<()> {
    let names = NameContext::new(root, NAME_BUDGET);
    let mut room = SIZE_LIMIT;
    let files = files(path)?;
    let has_trx = files.iter().any(|file| has_extension(file, "trx"));
    for path in files {
        let file = read::open(&path)?;
        let size = file.metadata()?.len();
        room = room.checked_sub(size).ok_or_else(|| {
            io::Error::other(format!(
                "it is larger than the limit of {}",
                wording::size(SIZE_LIMIT)
            ))
        })?;
        let (suite, outcome) = xml::read(io::Read::take(file, size), &names);
        // `dotnet test` leaves its coverage and other attachments beside its reports.
        let is_foreign =
            matches!(&outcome, Err(error) if error.kind() == io::ErrorKind::Unsupported);
        if !(is_foreign && has_trx && has_extension(&path, "xml")) {
            suites.push(suite);
            outcome?;
        }
    }
    Ok(())
}

fn files(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(path.symlink_metadata().iter().map(|_| path.to_owned()).collect());
    }
    let mut files = Vec::new();
    for (index, entry) in walkdir::WalkDir::new(path).into_iter().enumerate() {
        if index == ENTRY_LIMIT {
            return Err(io::Error::other(format!("it holds more than {ENTRY_LIMIT} files")));
        }
        let entry = entry?;
        if !entry.file_type().is_dir()
            && ["xml", "trx"].iter().any(|end| has_extension(entry.path(), end))
        {
            files.push(entry.into_path());
        }
    }
    files.sort();
    Ok(files)
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found == extension)
}
