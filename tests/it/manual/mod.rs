//! The README and `docs/` say what the binary does.

mod examples;
mod generated;
mod layers;
mod links;
mod transcript;
mod tutorial;

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::project;

struct Page {
    path: PathBuf,
    text: String,
}

/// A fenced block, with the line before it.
struct Block {
    place: String,
    lead: String,
    info: String,
    text: String,
}

impl Page {
    fn read(path: impl AsRef<Path>) -> Self {
        let path = project("").join(path);
        Self { text: fs::read_to_string(&path).unwrap(), path }
    }

    fn blocks(&self) -> Vec<Block> {
        let fenced = regex::Regex::new(r"(?m)^(.*)\n```(.*)\n((?s:.*?))^```$").unwrap();
        let block = |found: regex::Captures<'_>| Block {
            place: format!(
                "{}:{}",
                self.path.display(),
                self.text[..found.get_match().start()].lines().count() + 2
            ),
            lead: found[1].to_owned(),
            info: found[2].to_owned(),
            text: found[3].to_owned(),
        };
        fenced.captures_iter(&self.text).map(block).collect()
    }
}

impl Block {
    /// The VALUE of a line `<!-- KEY: VALUE -->` before it.
    fn marked(&self, key: &str) -> Option<&str> {
        self.lead.strip_prefix(&format!("<!-- {key}: "))?.strip_suffix(" -->")
    }
}

/// The README comes last.
fn pages() -> Vec<Page> {
    let docs = walkdir::WalkDir::new(project("docs")).into_iter();
    let paths = docs.map(|entry| entry.unwrap().into_path()).chain([project("README.md")]);
    let paths = paths.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    paths.map(Page::read).collect()
}

/// The manual's blocks that are fenced as `info`. There must be one.
fn blocks(info: &str) -> Vec<Block> {
    let mut blocks: Vec<_> = pages().iter().flat_map(Page::blocks).collect();
    blocks.retain(|block| block.info == info);
    assert!(!blocks.is_empty(), "no {info} block");
    blocks
}
