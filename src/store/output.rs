//! A command's output on its way to a log: masked, hashed, and kept in part for reports.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::digest::{Digest, Hasher};
use crate::error::{Error, Result};
use crate::process::{Masker, Secrets};

/// The most bytes of an output that a state or a receipt holds.
const EXCERPT: usize = 32 * 1024;
/// Room for the line that says how much was left out.
const GAP_NOTE: usize = 64;

/// What is remembered of an output, after masking.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Output {
    pub(crate) bytes: u64,
    pub(crate) sha256: Digest,
    /// All of it, or its head and tail within 32 KiB. Invalid UTF-8 is replaced.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) result: String,
}

impl Output {
    /// Whether a person would see nothing. The middle of a long output counts as something.
    pub(crate) fn is_blank(&self) -> bool {
        anstream::adapter::strip_str(&self.result).all(|text| text.trim().is_empty())
    }

    /// The last `count` lines, without the empty ones at the end.
    pub(crate) fn tail(&self, count: usize) -> &str {
        let text = self.result.trim_end();
        text.rmatch_indices('\n')
            .nth(count.saturating_sub(1))
            .map_or(text, |(newline, _)| &text[newline + 1..])
    }
}

pub(crate) struct OutputLog<'a> {
    masker: Masker<'a>,
    sink: Sink,
    path: PathBuf,
}

struct Sink {
    /// The first failed write is kept for the end: the command must be swept first.
    file: io::Result<BufWriter<File>>,
    hasher: Hasher,
    bytes: u64,
    head: Vec<u8>,
    tail: Vec<u8>,
}

impl<'a> OutputLog<'a> {
    pub(crate) fn create(path: &Path, secrets: &'a Secrets) -> Result<Self> {
        let file = File::options().read(true).write(true).create(true).truncate(true).open(path);
        let file = file.map_err(Error::io("create", path))?;
        let sink = Sink {
            file: Ok(BufWriter::new(file)),
            hasher: Hasher::default(),
            bytes: 0,
            head: Vec::new(),
            tail: Vec::new(),
        };
        Ok(Self { masker: secrets.masker(), sink, path: path.to_owned() })
    }

    pub(crate) fn write(&mut self, bytes: &[u8]) {
        self.masker.feed(bytes, &mut |masked| self.sink.write(masked));
    }

    /// Also gives the file, from which all of the output can be read again.
    pub(crate) fn finish(self) -> Result<(Output, File)> {
        let Self { masker, mut sink, path } = self;
        masker.finish(&mut |masked| sink.write(masked));
        let result = sink.excerpt();
        let file = sink.file.and_then(|file| Ok(file.into_inner()?));
        let file = file.map_err(Error::io("write", &path))?;
        Ok((Output { bytes: sink.bytes, sha256: sink.hasher.finish(), result }, file))
    }
}

impl Sink {
    fn write(&mut self, bytes: &[u8]) {
        if let Ok(file) = &mut self.file
            && let Err(error) = file.write_all(bytes)
        {
            self.file = Err(error);
        }
        self.hasher.update(bytes);
        self.bytes += bytes.len() as u64;
        self.head.extend_from_slice(&bytes[..bytes.len().min(EXCERPT - self.head.len())]);
        self.tail.extend_from_slice(&bytes[bytes.len().saturating_sub(EXCERPT)..]);
        if self.tail.len() > 2 * EXCERPT {
            self.tail.drain(..self.tail.len() - EXCERPT);
        }
    }

    fn excerpt(&self) -> String {
        let head = String::from_utf8_lossy(&self.head);
        if self.bytes <= EXCERPT as u64 && head.len() <= EXCERPT {
            return head.into_owned();
        }
        let (tail, half) = (String::from_utf8_lossy(&self.tail), (EXCERPT - GAP_NOTE) / 2);
        let head = &head[..head.floor_char_boundary(half)];
        let tail = &tail[tail.ceil_char_boundary(tail.len().saturating_sub(half))..];
        format!("{head}\n[… cut from {} bytes …]\n{tail}", self.bytes)
    }
}
