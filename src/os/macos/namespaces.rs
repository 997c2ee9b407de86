//! macOS has no namespaces, so nothing can be isolated.

use std::path::{Path, PathBuf};

const REFUSAL: &str = "only Linux has namespaces";

#[derive(Debug)]
pub(crate) enum PathHandle {}

impl PathHandle {
    pub(crate) fn open(_path: &Path) -> Option<Self> {
        None
    }

    pub(crate) fn path(&self) -> PathBuf {
        match *self {}
    }
}

pub(crate) enum Ids {}

impl Ids {
    pub(crate) fn give_to_init(&self) -> Result<(), String> {
        match *self {}
    }
}

pub(crate) fn isolate(_hidden: impl Iterator<Item = PathBuf>) -> Result<Ids, String> {
    Err(REFUSAL.to_owned())
}

pub(crate) fn seal_namespaces() -> Result<(), String> {
    Err(REFUSAL.to_owned())
}
