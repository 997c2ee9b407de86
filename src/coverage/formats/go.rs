//! Go's profile: after `mode: set`, a line such as `example.com/shop/fee.go:3.21,5.2 1 0` for each block.

use super::{CoverageReport, LineBlock, Malformed, WantedNames};

pub(super) fn read(
    text: &str,
    wanted: &WantedNames<'_>,
    report: &mut CoverageReport,
) -> Result<(), Malformed> {
    for (number, line) in (1..).zip(text.lines().map(str::trim)) {
        // Profiles that were joined by `cat` repeat the mode.
        if line.is_empty() || line.starts_with("mode:") {
            continue;
        }
        let (name, block, statements) = parse_block(line).ok_or_else(|| {
            Malformed::at(number, "it is not FILE:LINE.COLUMN,LINE.COLUMN STATEMENTS COUNT")
        })?;
        let file = report.open(name, wanted);
        if statements > 0 {
            file.add(block);
        }
    }
    Ok(())
}

/// The file's name, the block, and how many statements it has.
fn parse_block(line: &str) -> Option<(&str, LineBlock, u64)> {
    let (name, rest) = line.rsplit_once(':')?;
    let mut numbers = rest.split(['.', ',', ' ']).map(|number| number.parse::<u64>().ok());
    let [first, _, last, _, statements, count] = std::array::from_fn(|_| numbers.next().flatten());
    let (first, last) = (usize::try_from(first?).ok()?, usize::try_from(last?).ok()?);
    let block = LineBlock { first, last, has_run: count? > 0 };
    (first <= last && numbers.next().is_none()).then_some((name, block, statements?))
}
