//! The value of a literal, however it is spelled.

use std::fmt;

use super::construct::Construct;
use super::node::CodeNode;
use super::profile::Pattern;

/// The most nodes that are folded into one value, which also bounds the recursion.
const MAX_FOLDED_NODES: usize = 40;
/// The most characters of a text that a message quotes.
const SHOWN: usize = 40;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Literal {
    Text(String),
    /// In decimal, so that `0x10`, `16.0` and `1_6` are one value.
    Number(String),
    Bool(bool),
    Null,
    /// A list or a map with nothing in it.
    Empty,
}

impl Literal {
    /// Folds signs, simple arithmetic and joined strings.
    pub(super) fn of(node: CodeNode) -> Option<Self> {
        let node = node.peeled();
        match node.construct() {
            Construct::Text if node.size() == 1 => Some(Self::of_token(node)),
            Construct::Number | Construct::Constant => Some(Self::of_token(node)),
            Construct::Name if node.text() == "None" => Some(Self::Null),
            Construct::List if node.size() == 1 => Some(Self::Empty),
            Construct::Member => match node.text() {
                "Boolean.TRUE" => Some(Self::Bool(true)),
                "Boolean.FALSE" => Some(Self::Bool(false)),
                _ => None,
            },
            _ if node.size() > MAX_FOLDED_NODES => None,
            Construct::Unary if node.operator() == "-" => {
                Some(Self::number(-Self::of(node.first_child()?)?.as_number()?))
            }
            Construct::JoinedText => {
                let start = Self::Text(String::new());
                node.children().try_fold(start, |text, part| text.combine("+", Self::of(part)?))
            }
            Construct::Binary => {
                let (left, right) = node.sides()?;
                Self::of(left)?.combine(node.operator(), Self::of(right)?)
            }
            _ => None,
        }
    }

    pub(super) fn of_token(node: CodeNode) -> Self {
        let text = node.text();
        match node.construct() {
            Construct::Text => Self::Text(unquoted(text)),
            Construct::Number => {
                let value = decimal(text, node.profile().has_bare_octals);
                Self::Number(value.unwrap_or_else(|| text.to_owned()))
            }
            _ => text.to_ascii_lowercase().parse().map_or(Self::Null, Self::Bool),
        }
    }

    /// The strings, numbers and booleans in text that does not parse.
    pub(super) fn all_in(text: &str, has_bare_octals: bool) -> Vec<Self> {
        static TOKEN: Pattern = Pattern::new(
            r#"("(?:[^"\\\n]|\\.)*" | '(?:[^'\\\n]|\\.)*' | `[^`]*`
            | -?(?-u:\b[0-9]\w*(?:\.[0-9]+)? | \b(?i:true|false)\b))"#,
        );
        let literal = |token: &str| {
            if token.starts_with(['"', '\'', '`']) {
                return Some(Self::Text(unquoted(token)));
            }
            if let Ok(truth) = token.to_ascii_lowercase().parse() {
                return Some(Self::Bool(truth));
            }
            decimal(token, has_bare_octals).map(Self::Number)
        };
        TOKEN.captures(text).filter_map(literal).collect()
    }

    fn number(value: f64) -> Self {
        Self::Number(value.to_string())
    }

    pub(crate) fn as_number(&self) -> Option<f64> {
        match self {
            Self::Number(digits) => digits.parse().ok(),
            _ => None,
        }
    }

    /// The items of a list that was turned into text to be compared, as `"[10,20]"` and `"C,E"` were.
    pub(super) fn listed_items(&self) -> Vec<Self> {
        let Self::Text(text) = self else { return Vec::new() };
        let item = |item: &str| match item.trim().parse() {
            Ok(number) => Some(Self::number(number)),
            Err(_) if item.trim().starts_with(['"', '\'']) => {
                Some(Self::Text(unquoted(item.trim())))
            }
            // With a space, it is a sentence.
            Err(_) if item.is_empty() || item.contains(' ') => None,
            Err(_) => Some(Self::Text(item.to_owned())),
        };
        let items: Option<Vec<_>> =
            text.trim_matches(['[', ']', '(', ')']).split(',').map(item).collect();
        items.filter(|items| items.len() > 1).unwrap_or_default()
    }

    pub(super) fn is_truthy(&self) -> bool {
        match self {
            Self::Text(text) => !text.is_empty(),
            Self::Number(digits) => digits != "0",
            Self::Bool(value) => *value,
            Self::Null | Self::Empty => false,
        }
    }

    /// Whether honest code is full of it, so that meeting it in a test too means nothing.
    pub(crate) fn is_trivial(&self) -> bool {
        match self {
            Self::Text(text) => text.chars().count() < 3,
            Self::Number(digits) => matches!(digits.as_str(), "-1" | "0" | "1" | "2"),
            Self::Bool(_) | Self::Null | Self::Empty => true,
        }
    }

    /// Whether a message quotes it.
    pub(crate) fn is_short(&self) -> bool {
        !matches!(self, Self::Text(text) if text.chars().nth(SHOWN).is_some())
    }

    fn combine(self, operator: &str, other: Self) -> Option<Self> {
        if let (Self::Text(left), "+", Self::Text(right)) = (&self, operator, &other) {
            return Some(Self::Text(format!("{left}{right}")));
        }
        let (left, right) = (self.as_number()?, other.as_number()?);
        match operator {
            "+" => Some(Self::number(left + right)),
            "-" => Some(Self::number(left - right)),
            "*" => Some(Self::number(left * right)),
            _ => None,
        }
    }
}

impl fmt::Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) if self.is_short() => write!(f, "{text:?}"),
            // Its start could be the start of a secret, which masking would not know.
            Self::Text(_) => f.write_str("a long text"),
            Self::Number(digits) => f.write_str(digits),
            Self::Bool(value) => write!(f, "{value}"),
            Self::Null => f.write_str("null"),
            Self::Empty => f.write_str("an empty value"),
        }
    }
}

fn decimal(spelling: &str, has_bare_octals: bool) -> Option<String> {
    let plain = spelling.replace('_', "").to_ascii_lowercase();
    let (radix, digits) = match plain.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0o", digits)) => (8, digits),
        Some(("0b", digits)) => (2, digits),
        _ if has_bare_octals && plain.starts_with('0') && plain.chars().all(|c| c.is_digit(8)) => {
            (8, plain.as_str())
        }
        _ => (10, plain.as_str()),
    };
    // What follows the digits is a type, as in `5u8`, `5L` and `5n`.
    let is_part = |c: char| c.is_digit(radix) || (radix == 10 && ".e+-".contains(c));
    let digits = digits.split(|c| !is_part(c)).next()?;
    match u128::from_str_radix(digits, radix) {
        Ok(whole) => Some(whole.to_string()),
        Err(_) => Some(digits.parse::<f64>().ok()?.to_string()),
    }
}

fn unquoted(spelling: &str) -> String {
    if let Some((pattern, _flags)) =
        spelling.strip_prefix('/').and_then(|rest| rest.rsplit_once('/'))
    {
        return pattern.to_owned();
    }
    let Some(start) = spelling.find(['"', '\'', '`']) else { return spelling.to_owned() };
    let (prefix, quoted) = spelling.split_at(start);
    let quoted = quoted.trim_end_matches('#');
    let is_triple =
        quoted.len() >= 6 && (quoted.starts_with("\"\"\"") || quoted.starts_with("'''"));
    let quotes = if is_triple { 3 } else { 1 };
    let content = quoted.get(quotes..quoted.len().saturating_sub(quotes)).unwrap_or_default();
    // The lines of a long string move with the code around it.
    let content = match content.contains('\n') {
        true => content.trim().lines().map(str::trim).collect::<Vec<_>>().join("\n"),
        false => content.to_owned(),
    };
    if prefix.contains(['r', 'R']) || !content.contains('\\') {
        content
    } else {
        unescaped(&content)
    }
}

fn unescaped(content: &str) -> String {
    let (mut text, mut rest) = (String::new(), content);
    while let Some((before, escape)) = rest.split_once('\\') {
        text.push_str(before);
        let (character, length) = match escape.chars().next() {
            Some('n') => ('\n', 1),
            Some('t') => ('\t', 1),
            Some('r') => ('\r', 1),
            Some(quote @ ('"' | '\'' | '`' | '\\')) => (quote, 1),
            _ => code_point(escape).unwrap_or(('\\', 0)),
        };
        text.push(character);
        rest = &escape[length..];
    }
    text + rest
}

/// The character and the length of `x41`, `u0041` or `u{41}`.
fn code_point(escape: &str) -> Option<(char, usize)> {
    let (digits, length) = match escape.as_bytes() {
        [b'u', b'{', rest @ ..] => {
            let count = rest.iter().take(7).position(|&byte| byte == b'}')?;
            (escape.get(2..2 + count)?, count + 3)
        }
        [b'u', ..] => (escape.get(1..5)?, 5),
        [b'x', ..] => (escape.get(1..3)?, 3),
        _ => return None,
    };
    Some((char::from_u32(u32::from_str_radix(digits, 16).ok()?)?, length))
}
