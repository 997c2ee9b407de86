//! The reports at `$PROOFGATE_COVERAGE`: one file, or any number in a folder.

use std::io::{self, Read};
use std::path::Path;

use super::formats::{CoverageFormat, CoverageReport, Malformed, WantedNames};
use crate::error::wording;
use crate::read;

/// The most bytes that one command's reports may have together.
const SIZE_LIMIT: u64 = 512 << 20;
/// The most entries that a folder may hold, at any depth.
const ENTRY_LIMIT: usize = 50_000;
/// How much of a file tells its format.
const START_BYTES: u64 = 4096;

/// Why a command's coverage cannot be used.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Unreadable {
    #[error("it is empty")]
    Empty,
    #[error("it is not LCOV, Cobertura XML, JaCoCo XML or a Go profile")]
    UnknownFormat,
    #[error("no file in the folder is LCOV, Cobertura XML, JaCoCo XML or a Go profile")]
    NoReportInFolder,
    #[error("it is larger than the limit of {}", wording::size(SIZE_LIMIT))]
    TooLarge,
    #[error("the folder holds more than {ENTRY_LIMIT} files")]
    TooManyFiles,
    #[error("{name}: {cause}")]
    InFolder { name: String, cause: Box<Self> },
    #[error(transparent)]
    Malformed(#[from] Malformed),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Tools leave pages and raw data beside their reports, so a folder's other files are passed over.
pub(super) fn read_all(
    path: &Path,
    wanted: &WantedNames<'_>,
) -> Result<Vec<CoverageReport>, Unreadable> {
    let mut room = SIZE_LIMIT;
    if !path.is_dir() {
        return Ok(vec![read_one(path, wanted, &mut room)?]);
    }
    let mut reports = Vec::new();
    for (index, entry) in walkdir::WalkDir::new(path).sort_by_file_name().into_iter().enumerate() {
        if index > ENTRY_LIMIT {
            return Err(Unreadable::TooManyFiles);
        }
        let file = entry.map_err(io::Error::from)?.into_path();
        if !file.is_file() {
            continue;
        }
        match read_one(&file, wanted, &mut room) {
            Ok(report) => reports.push(report),
            Err(Unreadable::Empty | Unreadable::UnknownFormat) => {}
            Err(cause) => {
                let name = file.strip_prefix(path).unwrap_or(&file).display().to_string();
                return Err(Unreadable::InFolder { name, cause: cause.into() });
            }
        }
    }
    if reports.is_empty() { Err(Unreadable::NoReportInFolder) } else { Ok(reports) }
}

/// Takes the report's size from `room`.
fn read_one(
    path: &Path,
    wanted: &WantedNames<'_>,
    room: &mut u64,
) -> Result<CoverageReport, Unreadable> {
    let file = read::open(path)?;
    let mut bytes = Vec::new();
    (&file).take(START_BYTES).read_to_end(&mut bytes)?;
    let start = encoding_rs::UTF_8.decode(&bytes).0;
    if start.trim().is_empty() {
        return Err(Unreadable::Empty);
    }
    let format = CoverageFormat::of(&start).ok_or(Unreadable::UnknownFormat)?;
    let size = file.metadata()?.len();
    *room = room.checked_sub(size).ok_or(Unreadable::TooLarge)?;
    file.take(size).read_to_end(&mut bytes)?;
    Ok(CoverageReport::parse(format, &encoding_rs::UTF_8.decode(&bytes).0, wanted)?)
}
