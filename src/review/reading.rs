//! Reads the changed files within a fixed amount of memory.
//!
//! Tests come before other code, and small files before large ones. Once the room is used up, the
//! rest are *left out*: they count as unread, and the rules about product code parse them a few at a
//! time. The order depends on nothing but the files, so each machine finds the same.

use super::files::ChangedFile;
use super::label::FileLabel;
use super::{FileBytes, Sources};
use crate::review::code::MAX_CODE_BYTES;
use crate::workspace::parallel;

/// The most memory that the changed files keep.
pub(super) const ROOM_FOR_CHANGED: usize = 200 << 20;
/// How many bytes are parsed side by side.
const BATCH_BYTES: usize = 512 << 10;
/// What the parser needs while it works on the densest code, such as `a;a;a;`.
const PARSER_MEMORY_PER_BYTE: usize = 250;

struct SizedFile<'a> {
    label: &'a FileLabel,
    /// Of the larger side.
    bytes: usize,
    may_hold_tests: bool,
}

/// In the order of their names. Together they take no more than `room`.
pub(super) fn read_changed(
    labels: &[FileLabel],
    sources: &dyn Sources,
    mut room: usize,
) -> Vec<ChangedFile> {
    let mut sized: Vec<_> = labels.iter().map(|label| SizedFile::of(label, sources)).collect();
    sized.sort_by_key(|file| {
        // Large data is worth less than code.
        (
            file.bytes > MAX_CODE_BYTES && file.label.language.is_none(),
            !file.may_hold_tests,
            file.bytes,
        )
    });
    // A file that is larger than a batch takes the parser's extra need out of the room.
    let parsed =
        sized.iter().filter(|it| it.label.language.is_some() && it.bytes <= MAX_CODE_BYTES);
    let largest = parsed.map(|file| file.bytes).max().unwrap_or(0);
    room = room.saturating_sub(largest.saturating_sub(BATCH_BYTES) * PARSER_MEMORY_PER_BYTE);
    let mut files = Vec::new();
    'reading: for batch in batches(&sized) {
        for file in read_batch(batch, sources) {
            let Some(left) = room.checked_sub(file.memory()) else { break 'reading };
            room = left;
            files.push(file);
        }
    }
    for file in &sized[files.len()..] {
        files.push(ChangedFile::left_out(file.label.clone(), file.may_hold_tests));
    }
    files.sort_by(|a, b| a.label.name.cmp(&b.label.name));
    files
}

/// Lends `visit` the files a few at a time, and keeps none.
pub(super) fn visit_in_batches<'a>(
    labels: impl Iterator<Item = &'a FileLabel>,
    sources: &dyn Sources,
    mut visit: impl FnMut(&[ChangedFile]),
) {
    let sized: Vec<_> = labels.map(|label| SizedFile::of(label, sources)).collect();
    for batch in batches(&sized) {
        visit(&read_batch(batch, sources));
    }
}

impl<'a> SizedFile<'a> {
    fn of(label: &'a FileLabel, sources: &dyn Sources) -> Self {
        let sides = [sources.base_bytes(&label.path), sources.head_bytes(&label.path)];
        let size = |side: &FileBytes| match side {
            FileBytes::Present(bytes) => bytes.len(),
            _ => 0,
        };
        let bytes = size(&sides[0]).max(size(&sides[1]));
        Self { label, bytes, may_hold_tests: sides.iter().any(|side| label.may_hold_tests(side)) }
    }
}

/// A file that is larger than a batch is one by itself.
fn batches<'f, 'a>(files: &'f [SizedFile<'a>]) -> impl Iterator<Item = &'f [SizedFile<'a>]> {
    let mut rest = files;
    std::iter::from_fn(move || {
        let mut bytes = 0;
        let fitting = rest.iter().take_while(|file| {
            bytes += file.bytes;
            bytes <= BATCH_BYTES
        });
        rest.split_off(..fitting.count().max(1))
    })
}

fn read_batch(batch: &[SizedFile], sources: &dyn Sources) -> Vec<ChangedFile> {
    parallel::map_all(batch, || (), |(), file| ChangedFile::read(file.label, sources))
}
