//! All that one command printed, to be read again.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::workspace::mentions_of;

/// How shells, interpreters and compilers say that code is missing, where no test runner speaks for them.
static LOAD_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        // A shell's own words, for a script, a sourced file or a program. A missing data file is no such thing.
        r": (0|\.): (cannot|Can't) open ",
        r": \d+: \S+: not found\r?$",
        r": command not found",
        r"sh: \S+\.(ba)?sh: No such file|: line \d+: \S+\.(ba)?sh: No such file",
        r"ModuleNotFoundError|ImportError|No module named|can't open file",
        r"Cannot find module|ERR_MODULE_NOT_FOUND|Missing script|error TS\d+",
        r"could not compile|error: no (example|bin) target|error\[E\d+\]",
        r"\.go:\d+:\d+: undefined: ",
        r"No rule to make target|undefined reference to|: fatal error: |\.[ch](c|pp)?:\d+:\d+: error: ",
        r"\.java:\d+: error: |COMPILATION ERROR|error CS\d+|(?:^|\s)e: file:",
        r"cannot find symbol|Could not find or load main class",
        r"\(LoadError\)|Can't locate \S+ in @INC|Can't open perl script",
    ];
    Regex::new(&format!("(?m-u){}", forms.join("|"))).expect("the forms are valid")
});
/// More than any match of [`LOAD_ERROR`] that names a real path.
const LONGEST_LOAD_ERROR: usize = 4096;

/// It holds the file open, so a later command of the same name cannot take its place.
#[derive(Debug, Default)]
pub(crate) struct Log(Option<File>);

impl Log {
    pub(super) fn of(file: File) -> Self {
        Self(Some(file))
    }

    /// The output from its start, with its secrets masked.
    pub(crate) fn reader(&self) -> io::Result<impl BufRead> {
        let mut file = self.0.as_ref().ok_or(io::ErrorKind::NotFound)?;
        file.rewind()?;
        Ok(BufReader::new(file))
    }

    /// The whole output, without its colours. Empty if it cannot be read.
    pub(crate) fn text(&self) -> String {
        let mut bytes = Vec::new();
        let _as_much_as_there_is = self.reader().and_then(|mut log| log.read_to_end(&mut bytes));
        anstream::adapter::strip_str(&String::from_utf8_lossy(&bytes)).to_string()
    }

    /// Whether the output, without its colours, holds `text`.
    pub(crate) fn holds(&self, text: &str) -> bool {
        let holds = |output: &[u8]| memchr::memmem::find(output, text.as_bytes()).is_some();
        self.search(text.len(), holds).unwrap_or(false)
    }

    /// Whether the output names the absolute `path`, or one below it.
    pub(super) fn names(&self, path: &Path) -> bool {
        let names = |output: &[u8]| mentions_of(path, output).next().is_some();
        self.search(path.as_os_str().len() + 1, names).unwrap_or(false)
    }

    /// Whether it says that code is missing. A log that cannot be read does not rule that out.
    pub(crate) fn shows_a_load_error(&self) -> bool {
        self.search(LONGEST_LOAD_ERROR, |output| LOAD_ERROR.is_match(output)).unwrap_or(true)
    }

    /// Shows the log to `finds` in pieces that overlap by `longest` bytes.
    fn search(&self, longest: usize, finds: impl Fn(&[u8]) -> bool) -> io::Result<bool> {
        const PIECE: u64 = 256 * 1024;
        let (mut log, mut colours) = (self.reader()?, anstream::adapter::StripBytes::new());
        let (mut piece, mut window) = (Vec::new(), Vec::new());
        while !log.fill_buf()?.is_empty() {
            piece.clear();
            log.by_ref().take(PIECE).read_to_end(&mut piece)?;
            colours.strip_next(&piece).for_each(|plain| window.extend_from_slice(plain));
            if finds(&window) {
                return Ok(true);
            }
            window.drain(..window.len().saturating_sub(longest));
        }
        Ok(false)
    }
}
