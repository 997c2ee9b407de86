//! No command can be confined here.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::ExitCode;

use crate::os::Confinement;

pub(crate) enum Confiner {}

impl Confiner {
    pub(crate) const NEEDS: &str = "Linux";

    pub(crate) fn find() -> Option<Self> {
        None
    }

    pub(crate) fn wrap(
        &self,
        _: &Confinement,
        _: Vec<OsString>,
        _: &Path,
    ) -> io::Result<Vec<OsString>> {
        match *self {}
    }

    pub(crate) fn can_refuse_reading(&self, _folder: &Path) -> bool {
        match *self {}
    }

    pub(crate) fn still_reachable(&self) -> Option<String> {
        match *self {}
    }

    pub(crate) fn serve(_role: &str) -> Option<ExitCode> {
        None
    }
}
