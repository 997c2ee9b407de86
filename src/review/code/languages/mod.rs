//! One file for each language. To add one, fill in a profile and name it in `Language`.

pub(super) mod go;
pub(super) mod java;
pub(super) mod javascript;
pub(super) mod python;
pub(super) mod rust;
