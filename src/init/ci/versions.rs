//! The version of a tool that a project names, and the tag of the image that has it.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::init::stack::Stack;
use crate::syntax::document::{Document, Format};

/// `17.0.9` in `temurin64-17.0.9+9`, `22.3` in `v22.3`, and `20` in `20.x`.
static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:^|[-=\s^~])v?(\d+(?:\.\d+){0,2})").expect("the pattern is fixed")
});

/// What the file `name` with this `text` asks for, in its own words.
pub(super) fn named(stack: Stack, name: &str, text: &str) -> Option<String> {
    let mut lines = text.lines().filter_map(|line| line.split('#').next()).map(str::trim);
    let settings = || {
        let document = Document::parse(name, text, Format::of(name.as_ref()));
        document.map_or(Value::Null, |document| document.to_json())
    };
    let first_of = |pointers: &[&str]| {
        let settings = settings();
        pointers.iter().find_map(|it| Some(settings.pointer(it)?.as_str()?.to_owned()))
    };
    let mut after = |tools: &[&str]| {
        lines.find_map(|line| {
            let mut words = line.split_whitespace();
            let (tool, version) = (words.next()?, words.next()?);
            tools.contains(&tool).then(|| version.to_owned())
        })
    };
    match name {
        ".tool-versions" if stack == Stack::Node => after(&["nodejs", "node"]),
        ".tool-versions" => after(&[stack.name()]),
        "go.mod" | "go.work" => after(&["go"]),
        "package.json" => first_of(&["/volta/node", "/engines/node"]),
        "pyproject.toml" => first_of(&["/project/requires-python"]),
        "global.json" => {
            let version = first_of(&["/sdk/version"])?;
            // By default a later patch will do, but 8.0.400 will not do for 8.0.100.
            let policy = first_of(&["/sdk/rollForward"]).unwrap_or_default().to_lowercase();
            let rolls = ["feature", "minor", "major"].iter().any(|it| policy.ends_with(it));
            Some(if rolls { leading(&version, 2) } else { version })
        }
        _ => lines.find(|line| !line.is_empty()).map(str::to_owned),
    }
}

/// `None` where the usual tag will do, or no tag is known to have that `version`.
pub(super) fn tag(stack: Stack, version: &str) -> Option<String> {
    if let Some((_, limit)) = version.split_once('<') {
        return below(stack, limit);
    }
    if stack == Stack::Node
        && let Some(name) = version.strip_prefix("lts/")
    {
        return name.chars().all(|c| c.is_ascii_alphabetic()).then(|| name.to_ascii_lowercase());
    }
    // Of `^18 || ^20`, the later.
    let version = version.rsplit("||").next()?.trim();
    if version.contains(['>', '!']) {
        return None;
    }
    let number = NUMBER.captures(version)?.get(1)?.as_str();
    let parts = number.split('.').count();
    match stack {
        // go.mod gives the oldest Go that will do.
        Stack::Go => None,
        // Maven's tags hold only Java's major version, and Java 8 calls itself 1.8.
        Stack::Java => Some(leading(number.strip_prefix("1.").unwrap_or(number), 1)),
        // Deno's tags are whole versions.
        Stack::Deno if parts < 3 => None,
        Stack::Ruby if version.starts_with(['j', 't']) => None,
        Stack::Python if version.starts_with(char::is_alphabetic) => None,
        // The first SDK of a line is x.0.100.
        Stack::Dotnet if number.ends_with(".0") => Some(leading(number, 2)),
        _ if version.starts_with('^') => Some(leading(number, 1)),
        _ if version.starts_with("~=") => Some(leading(number, (parts - 1).max(1))),
        _ if version.starts_with('~') => Some(leading(number, 2)),
        _ => Some(number.to_owned()),
    }
}

/// The latest line of releases that a `limit` after `<` allows: 3.12 for `3.13`, and 20 for `=20`.
fn below(stack: Stack, limit: &str) -> Option<String> {
    let number = NUMBER.captures(limit)?.get(1)?.as_str();
    let mut parts = number.split('.').map_while(|part| part.parse::<u32>().ok());
    let start = match stack {
        Stack::Python if parts.next()? == 3 => "3.",
        Stack::Node => "",
        _ => return None,
    };
    let line = parts.next()?;
    let is_allowed = limit.starts_with('=') || parts.any(|part| part > 0);
    Some(format!("{start}{}", line.checked_sub(u32::from(!is_allowed))?))
}

fn leading(number: &str, parts: usize) -> String {
    number.split('.').take(parts).collect::<Vec<_>>().join(".")
}
