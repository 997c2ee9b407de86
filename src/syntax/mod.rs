//! Parsers for what users and agents write: settings, shell commands and source files.

pub(crate) mod claim;
pub(crate) mod document;
pub(crate) mod includes;
pub(crate) mod shell;
pub(crate) mod source;
pub(crate) mod yaml;
