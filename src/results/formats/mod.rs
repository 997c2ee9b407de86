//! A parser for each console format. Every one sees every line, so each rejects others' quickly.

pub(super) mod cargo;
pub(super) mod go;
pub(super) mod jest;
pub(super) mod mocha;
pub(super) mod nextest;
pub(super) mod node;
mod outline;
pub(super) mod pytest;
pub(super) mod tap;
pub(super) mod task_runners;
pub(super) mod unittest;
pub(super) mod uvu;
pub(super) mod vitest;

pub(super) use go::GoEvent;

use super::TestRunner;
use super::suite::Suite;

/// Reads one run. A new parser answers neither [`LineKind::Nested`] nor [`LineKind::Over`].
pub(super) trait Parser: Send {
    fn read(&mut self, line: &str, suite: &mut Suite) -> LineKind;

    /// Called once, if the run began, when no more lines will come.
    fn finish(&mut self, _suite: &mut Suite) {}
}

/// What a line means to a parser.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum LineKind {
    /// It neither begins nor ends a run.
    Pass,
    /// It begins a run, before any test can print.
    Banner,
    /// It shows that a run is under way.
    Progress,
    /// It ends the run. The parser still gets lines until it is over.
    Summary,
    /// It begins another run while this one is open, and goes to a new parser.
    Nested,
    /// It follows the run, and goes to the next parser.
    Over,
}

pub(super) struct RunnerFormat {
    pub(super) runner: TestRunner,
    pub(super) parser: fn() -> Box<dyn Parser>,
}

const fn format<P: Parser + Default + 'static>(runner: TestRunner) -> RunnerFormat {
    RunnerFormat { runner, parser: || Box::<P>::default() }
}

pub(super) static FORMATS: [RunnerFormat; 12] = [
    format::<pytest::Pytest>(TestRunner::Pytest),
    format::<unittest::Unittest>(TestRunner::Unittest),
    format::<cargo::Cargo>(TestRunner::CargoTest),
    format::<nextest::Nextest>(TestRunner::Nextest),
    format::<go::GoText>(TestRunner::GoTest),
    format::<go::Json>(TestRunner::GoTest),
    format::<jest::Jest>(TestRunner::Jest),
    format::<vitest::Vitest>(TestRunner::Vitest),
    format::<mocha::Mocha>(TestRunner::Mocha),
    format::<node::SpecReporter>(TestRunner::NodeTest),
    format::<uvu::Uvu>(TestRunner::Uvu),
    format::<tap::Tap>(TestRunner::Tap),
];

/// A count that is small enough to add to others without overflow.
fn number(text: &str) -> Option<usize> {
    let digits = text.starts_with(|c: char| c.is_ascii_digit());
    digits.then(|| text.parse::<u32>().ok()).flatten().map(|count| count as usize)
}

/// The count that `text` starts with, and what follows its space.
fn leading_number(text: &str) -> Option<(usize, &str)> {
    if !text.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let (count, rest) = text.split_once(' ')?;
    Some((number(count)?, rest))
}

/// The parts of a list such as `1 failed, 2 passed (1 slow)`, each with its label.
fn tallies(list: &str) -> impl Iterator<Item = (usize, &str)> {
    list.split([',', ';', '|', '(', ')']).filter_map(|part| leading_number(part.trim()))
}

/// The sum of the parts of such a list that have one of `labels`.
fn tally(list: &str, labels: &[&str]) -> usize {
    tallies(list).filter(|(_, label)| labels.contains(label)).map(|(count, _)| count).sum()
}

/// The width of a line's indentation, and the rest.
fn indented(line: &str) -> (usize, &str) {
    let indent = line.bytes().take_while(|&byte| byte == b' ').count();
    (indent, &line[indent..])
}

/// `text` without a closing time such as ` (12 ms)`, if it has one.
fn without_time(text: &str) -> Option<&str> {
    let (name, time) = text.strip_suffix("s)")?.rsplit_once(" (")?;
    let amount = time.strip_suffix('m').unwrap_or(time).trim_end();
    let is_amount = !amount.is_empty() && amount.bytes().all(|b| b.is_ascii_digit() || b == b'.');
    is_amount.then_some(name)
}

/// node times a test to a fraction of a millisecond; other tools that print its marks do not.
fn has_precise_time(text: &str) -> bool {
    let time = text.rsplit_once("ms)").and_then(|(text, _)| text.rsplit_once(" ("));
    time.is_some_and(|(_, time)| time.contains('.') && time.parse::<f64>().is_ok())
}

/// A row of the characters that Python's runners print, one for each test.
pub(super) fn is_progress(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| b".FEsxXuR,-y".contains(&byte))
}

fn dots(progress: &str) -> usize {
    progress.bytes().filter(|&byte| byte == b'.').count()
}
