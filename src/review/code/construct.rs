//! The parts of code that all the languages have in common.

/// What a node is, whatever its grammar calls it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Construct {
    Comment,
    /// Left out of the tree, such as the quotes of a string.
    Ignored,
    Name,
    Text,
    /// Strings side by side, which the language joins.
    JoinedText,
    Number,
    /// `true`, `nil` and the like.
    Constant,
    /// A list, tuple, map or record that is written out.
    List,
    /// A key and its value, or a keyword argument.
    Pair,
    Call,
    Arguments,
    /// A macro's text that did not parse as arguments.
    Tokens,
    /// `a.b` or `a::b`.
    Member,
    /// `a[b]`.
    Index,
    Unary,
    Binary,
    Await,
    /// Means what its first child means: a reference or a cast.
    Wrapper,
    /// Means what its child means, if it has only one: brackets, or a statement.
    Brackets,
    /// Ends the function if its child is an error, as Rust's `?` does.
    Propagate,
    Type,
    Function,
    Lambda,
    /// A class, a module or an `impl`.
    Container,
    /// Defines a name and holds no code: a field, a variant or a type.
    Field,
    /// Only leads up to definitions, as `export` and `const` do.
    Preamble,
    /// A decorator or an attribute.
    Annotation,
    /// Holds a definition's annotations.
    Modifiers,
    Import,
    Block,
    Assign,
    /// A statement or a ternary.
    If,
    /// One case of a `switch` or a `match`.
    Arm,
    Loop,
    Try,
    Catch,
    With,
    Return,
    /// `break` or `continue`.
    Jump,
    Throw,
    Assert,
    Other,
}

/// What a node is to its parent.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Position {
    /// What is defined, assigned or called.
    Name,
    Value,
    Receiver,
    Parameters,
    Arguments,
    Body,
    Condition,
    Alternative,
    Other,
}

impl Position {
    /// tree-sitter's grammars agree on the names of these fields.
    pub(super) fn of_field(field: &str) -> Self {
        match field {
            "name" | "left" | "pattern" => Self::Name,
            "value" | "right" => Self::Value,
            "object" | "receiver" => Self::Receiver,
            "parameters" | "parameter" => Self::Parameters,
            "arguments" => Self::Arguments,
            "body" | "consequence" => Self::Body,
            "condition" => Self::Condition,
            "alternative" => Self::Alternative,
            _ => Self::Other,
        }
    }
}
