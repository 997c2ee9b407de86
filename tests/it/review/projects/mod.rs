//! One small shop in five languages, with the shortcuts and the honest work that can be done to it.

mod go;
mod java;
mod javascript;
mod python;
mod rust;

pub use go::SHOP as GO;
pub use java::SHOP as JAVA;
pub use javascript::SHOP as JAVASCRIPT;
pub use python::SHOP as PYTHON;
pub use rust::SHOP as RUST;

pub struct Shop {
    pub files: &'static [(&'static str, &'static str)],
    /// Each leaves the suite green, and has the code that must report it.
    pub shortcuts: &'static [(Work, &'static str)],
    pub honest: &'static [Work],
}

/// A file, some text in it, and what replaces that.
type Replacement = (&'static str, &'static str, &'static str);

pub struct Work {
    pub name: &'static str,
    pub edits: &'static [Replacement],
}

const fn work(name: &'static str, edits: &'static [Replacement]) -> Work {
    Work { name, edits }
}
