//! Many files of a commit, read with one git process.

use std::io::{self, BufRead, BufReader, Read, Seek, Write};

use super::git::cannot_run;
use super::{Commit, Git, TreePath};
use crate::error::Result;
use crate::process::tool;

impl Git {
    /// Lends `visit` the index and the content of each of `paths` in `commit`, one at a time.
    ///
    /// It passes over a file that is not there, or lies in a submodule.
    pub(crate) fn visit_contents(
        &self,
        commit: &Commit,
        paths: &[&TreePath],
        mut visit: impl FnMut(usize, &mut dyn Read) -> io::Result<()>,
    ) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        self.fetch_differing_blobs(commit)?;
        let write_requests = || -> io::Result<_> {
            let mut requests = Vec::new();
            for path in paths {
                // A request is one line, so a name with a line break cannot be asked for.
                if !path.as_bytes().iter().any(|byte| b"\r\n".contains(byte)) {
                    requests.extend([commit.as_str().as_bytes(), b":./", path.as_bytes()].concat());
                }
                requests.push(b'\n');
            }
            let mut file = super::unnamed_file()?;
            file.write_all(&requests)?;
            file.rewind().map(|()| file)
        };
        let mut command = self.command();
        command.args(["cat-file", "--batch=%(objecttype) %(objectsize)"]);
        let read_answers = |output| {
            let mut output = BufReader::new(output);
            (0..paths.len()).try_for_each(|index| read_answer(&mut output, |it| visit(index, it)))
        };
        write_requests()
            .and_then(|requests| tool::stream(&mut command, requests.into(), read_answers))
            .map_err(cannot_run)
    }

    /// In a partial clone, `cat-file` would fetch each blob alone. A diff fetches all that it needs at once.
    pub(super) fn fetch_differing_blobs(&self, commit: &Commit) -> Result<()> {
        let promisors = r"^(remote\..*\.promisor|extensions\.partialclone)$";
        if let Some(head) = self.head().filter(|head| *head != commit)
            && self.ask(["config", "--get-regexp", promisors])?.is_some()
        {
            let _then_they_are_missing =
                self.run(["diff-tree", "-r", "--shortstat", commit.as_str(), head.as_str()]);
        }
        Ok(())
    }
}

/// Takes one answer of `cat-file --batch` off `output`, and lends it to `visit` if it is a file.
fn read_answer(
    output: &mut impl BufRead,
    visit: impl FnOnce(&mut dyn Read) -> io::Result<()>,
) -> io::Result<()> {
    let mut header = Vec::new();
    output.read_until(b'\n', &mut header)?;
    let header = String::from_utf8_lossy(&header);
    let Some((kind, Ok(size))) =
        header.trim_end().split_once(' ').map(|(kind, size)| (kind, size.parse()))
    else {
        return Ok(());
    };
    let mut content = output.by_ref().take(size);
    if kind == "blob" {
        visit(&mut content)?;
    }
    io::copy(&mut content, &mut io::sink())?;
    // A line end follows, unless git died in the middle.
    output.read_exact(&mut [0])
}
