//! Source code in any of the reviewed languages, as tests, helpers, checks and branches.
//!
//! Each file in `languages` fills in a `profile`. With it, `tree` turns the parser's tree into
//! neutral constructs, and the other files read those.

mod alter;
mod assertion;
mod awaiting;
mod branch;
mod call_check;
mod chain;
mod checks;
mod circumstances;
mod condition;
mod constant;
mod construct;
mod contents;
mod declaration;
mod disarming;
mod doctest;
mod equality;
mod file;
mod follows;
mod function;
mod graft;
mod idiom;
mod import;
mod language;
mod languages;
mod literal;
mod matcher;
mod named_values;
mod node;
mod outline;
mod profile;
mod prune;
mod remark;
mod reparser;
mod rows;
mod runner_patch;
mod signature;
mod stand_in;
mod step;
mod stubbed_call;
mod subject;
mod term;
mod tree;

pub(crate) use alter::{Alteration, FormerCode, Novelty, Operator, Rewrite, altered};
pub(crate) use assertion::{Assertion, Defusal, Relation};
pub(crate) use branch::{BranchKind, LiteralBranch};
pub(crate) use call_check::CallCheck;
pub(crate) use constant::{ConstantFunction, ResultSource};
pub(crate) use declaration::{Declared, Helpers, Purpose, Skip};
pub(crate) use disarming::DisarmingKind;
pub(crate) use doctest::{Doctest, graft_doctests};
pub(crate) use file::{CodeFile, decode};
pub(crate) use follows::NameChanges;
pub(crate) use graft::graft_tests;
pub(crate) use import::ImportedName;
pub(crate) use language::Language;
pub(crate) use literal::Literal;
pub(crate) use named_values::words;
pub(crate) use prune::{Pruned, missing_names, without_names};
pub(crate) use remark::{Remark, RemarkKind};
pub(crate) use reparser::Reparser;
pub(crate) use rows::TableRow;
pub(crate) use step::SetupStep;
pub(crate) use subject::{
    Breakage, DEFAULT_EXPORT, NamedFunction, Recording, TypeContext, TypeDefinition,
};
pub(crate) use term::{Term, literals, names};
pub(crate) use tree::{CodeFault, MAX_CODE_BYTES};
