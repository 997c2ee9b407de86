//! Python, by ruff's parser.

use ruff_python_ast::comparable::ComparableModModule;
use ruff_python_ast::statement_visitor::{StatementVisitor, walk_stmt};
use ruff_python_ast::token::TokenKind;
use ruff_python_ast::{ModModule, Stmt};
use ruff_python_parser::{Mode, Parsed, lexer};

use super::depth::Depth;
use super::{MAX_BYTES, Unchecked, Unparsed, confine};

/// Whether `source` has no comment and the same syntax tree as `expected`.
///
/// False when either does not parse or cannot be checked.
pub(crate) fn same_program(source: &str, expected: &str) -> bool {
    let (source, expected) = (source.to_owned(), expected.to_owned());
    let compare = move || {
        let (Ok(source), Ok(expected)) = (parse(&source), parse(&expected)) else { return false };
        source.tokens().iter().all(|token| token.kind() != TokenKind::Comment)
            && ComparableModModule::from(source.syntax())
                == ComparableModModule::from(expected.syntax())
    };
    confine::run(compare).unwrap_or(false)
}

pub(super) fn check(text: &str) -> Result<(), Unparsed> {
    let mut jumps = Jumps::default();
    jumps.visit_body(parse(text)?.suite());
    jumps.stray.map_or(Ok(()), |(at, message)| Err(Unparsed::at_offset(text, at, message)))
}

pub(super) fn parse(text: &str) -> Result<Parsed<ModModule>, Unparsed> {
    if text.len() > MAX_BYTES {
        return Err(Unchecked::TooLarge.into());
    }
    bound_depth(text)?;
    ruff_python_parser::parse_module(text)
        .map_err(|error| Unparsed::at_offset(text, error.location.start().into(), error.error))
}

fn bound_depth(text: &str) -> Result<(), Unchecked> {
    use TokenKind as T;
    let mut lexer = lexer::lex(text, Mode::Module);
    let mut depth = Depth::default();
    loop {
        match lexer.next_token() {
            T::EndOfFile => return Ok(()),
            T::Lpar | T::Lsqb | T::Lbrace | T::Indent => depth.open()?,
            T::Rpar | T::Rsqb | T::Rbrace | T::Dedent => depth.close(),
            T::Comma => depth.end_item(),
            T::Newline | T::Semi => depth.end_statement(),
            T::Lambda | T::Yield => depth.operator_over_commas()?,
            T::Name | T::Int | T::Float | T::String | T::Comment | T::NonLogicalNewline => {}
            _ => depth.operator()?,
        }
    }
}

/// Finds a `return`, `break` or `continue` with nowhere to go, which parses but does not compile.
#[derive(Default)]
struct Jumps {
    in_function: bool,
    in_loop: bool,
    stray: Option<(usize, &'static str)>,
}

impl Jumps {
    fn within(&mut self, in_function: bool, in_loop: bool, body: &[Stmt]) {
        let outside = (self.in_function, self.in_loop);
        (self.in_function, self.in_loop) = (in_function, in_loop);
        self.visit_body(body);
        (self.in_function, self.in_loop) = outside;
    }

    fn visit_loop(&mut self, body: &[Stmt], otherwise: &[Stmt]) {
        self.within(self.in_function, true, body);
        self.visit_body(otherwise);
    }
}

impl StatementVisitor<'_> for Jumps {
    fn visit_stmt(&mut self, statement: &Stmt) {
        let (range, message) = match statement {
            Stmt::Return(it) if !self.in_function => (it.range, "`return` outside a function"),
            Stmt::Break(it) if !self.in_loop => (it.range, "`break` outside a loop"),
            Stmt::Continue(it) if !self.in_loop => (it.range, "`continue` outside a loop"),
            Stmt::FunctionDef(it) => return self.within(true, false, &it.body),
            Stmt::ClassDef(it) => return self.within(false, false, &it.body),
            Stmt::For(it) => return self.visit_loop(&it.body, &it.orelse),
            Stmt::While(it) => return self.visit_loop(&it.body, &it.orelse),
            _ => return walk_stmt(self, statement),
        };
        self.stray.get_or_insert((range.start().into(), message));
    }
}
