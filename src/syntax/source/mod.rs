//! Whether a source file parses. Nothing is ever executed.

pub(super) mod confine;
pub(crate) mod conftest;
mod depth;
pub(crate) mod python;
mod rust;
pub(super) mod shell;

use std::fmt;
use std::path::Path;

use serde::de::IgnoredAny;

use super::document::{Document, Format};
use crate::error::Location;

/// A larger file is not parsed.
pub(crate) const MAX_BYTES: usize = 4 << 20;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Syntax {
    Valid,
    Invalid(SyntaxError),
    /// Not known to be either.
    Unchecked(Unchecked),
}

/// Lines and columns count characters from 1.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct SyntaxError {
    pub(crate) line: usize,
    pub(crate) column: usize,
    pub(crate) message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Unchecked {
    #[error("proofgate has no parser for its language")]
    NoParser,
    #[error("it is too large to parse")]
    TooLarge,
    #[error("it nests too deeply to parse")]
    TooDeep,
    #[error("it is not UTF-8")]
    Encoding,
    #[error("the parser gave up on it")]
    GaveUp,
}

/// Why a parser returned no tree.
#[derive(Debug)]
pub(super) enum Unparsed {
    Invalid(SyntaxError),
    Unchecked(Unchecked),
}

impl From<Unchecked> for Unparsed {
    fn from(why: Unchecked) -> Self {
        Self::Unchecked(why)
    }
}

impl Unparsed {
    fn at(line: usize, column: usize, message: impl fmt::Display) -> Self {
        Self::Invalid(SyntaxError { line, column, message: message.to_string() })
    }

    fn at_offset(text: &str, offset: usize, message: impl fmt::Display) -> Self {
        let Location { line, column, .. } = Location::of_offset("", text, offset);
        Self::at(line, column, message)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum SourceFormat {
    Python,
    Rust,
    Shell,
    Json,
    JsonWithComments,
    Toml,
}

impl SourceFormat {
    fn of(path: &Path, content: &[u8]) -> Option<Self> {
        let extension = path.extension().map(|it| it.to_string_lossy().to_ascii_lowercase());
        match extension.as_deref() {
            Some("py" | "pyi" | "pyw") => Some(Self::Python),
            Some("rs") => Some(Self::Rust),
            Some("json") if !takes_comments(path) => Some(Self::Json),
            Some("json" | "jsonc") => Some(Self::JsonWithComments),
            Some("toml") => Some(Self::Toml),
            Some("sh" | "bash") if !content.starts_with(b"#!") => Some(Self::Shell),
            _ => Self::of_shebang(content),
        }
    }

    fn of_shebang(content: &[u8]) -> Option<Self> {
        let line = content.strip_prefix(b"#!")?.split(|byte| *byte == b'\n').next()?;
        String::from_utf8_lossy(line).split([' ', '\t', '\r', '/']).find_map(|word| match word {
            "sh" | "bash" | "dash" => Some(Self::Shell),
            _ if word.starts_with("python3") || word == "python" => Some(Self::Python),
            _ => None,
        })
    }

    fn check(self, text: &str) -> Result<(), Unparsed> {
        match self {
            Self::Python => python::check(text),
            Self::Rust => rust::check(text),
            Self::Shell => shell::parse(text).map(drop),
            Self::Json => serde_json::from_str::<IgnoredAny>(text).map(drop).map_err(|error| {
                let message = error.to_string();
                let message =
                    message.rsplit_once(" at line ").map_or(&*message, |(start, _)| start);
                Unparsed::at(error.line(), error.column().max(1), message)
            }),
            Self::JsonWithComments => check_document(text, Format::Json),
            Self::Toml => check_document(text, Format::Toml),
        }
    }
}

/// The `.json` files whose readers allow comments and trailing commas.
fn takes_comments(path: &Path) -> bool {
    const STEMS: [&str; 5] = ["tsconfig", "jsconfig", ".vscode", ".devcontainer", ".eslintrc"];
    path.iter().any(|part| STEMS.iter().any(|stem| part.to_string_lossy().starts_with(stem)))
}

fn check_document(text: &str, format: Format) -> Result<(), Unparsed> {
    let Err(problems) = Document::parse("", text, format) else { return Ok(()) };
    let first = problems.into_iter().find_map(|problem| Some((problem.location?, problem.message)));
    let (Location { line, column, .. }, message) = first.ok_or(Unchecked::GaveUp)?;
    Err(Unparsed::at(line, column, message))
}

/// Parses `content` in the language that its name, or else its `#!` line, gives.
pub(crate) fn check(path: &Path, content: &[u8]) -> Syntax {
    let parse = || {
        let language = SourceFormat::of(path, content).ok_or(Unchecked::NoParser)?;
        if content.len() > MAX_BYTES {
            return Err(Unchecked::TooLarge.into());
        }
        let text = match str::from_utf8(content) {
            Ok(text) => text.trim_start_matches('\u{feff}').to_owned(),
            Err(error) => return Err(undecodable(language, content, error.valid_up_to())),
        };
        confine::run(move || language.check(&text))?
    };
    match parse() {
        Ok(()) => Syntax::Valid,
        Err(Unparsed::Invalid(error)) => Syntax::Invalid(error),
        Err(Unparsed::Unchecked(why)) => Syntax::Unchecked(why),
    }
}

/// What a report calls the language of `path`.
pub(crate) fn language_name(path: &Path) -> String {
    let Some(extension) = path.extension() else { return "no extension".to_owned() };
    let extension = extension.to_string_lossy().to_lowercase();
    let name = match extension.as_str() {
        "py" | "pyi" | "pyw" => "Python",
        "rs" => "Rust",
        "sh" | "bash" | "zsh" => "shell",
        "js" | "mjs" | "cjs" | "jsx" => "JavaScript",
        "ts" | "mts" | "cts" | "tsx" => "TypeScript",
        "go" => "Go",
        "r" => "R",
        "rb" => "Ruby",
        "java" => "Java",
        _ => return format!(".{extension}"),
    };
    name.to_owned()
}

/// A shell reads any bytes, and Python those that a `coding` line announces.
fn undecodable(language: SourceFormat, content: &[u8], valid: usize) -> Unparsed {
    let text = String::from_utf8_lossy(content);
    let announced = || text.lines().take(2).any(|line| line.contains("coding"));
    if language == SourceFormat::Shell || (language == SourceFormat::Python && announced()) {
        return Unchecked::Encoding.into();
    }
    Unparsed::at_offset(&text, valid, "invalid UTF-8")
}

#[cfg(test)]
mod tests;
