//! LCOV: `SF:path`, then `DA:line,count` for each line, then `end_of_record`.

use lcov::Record;

use super::{CoverageReport, LineBlock, Malformed, WantedNames};

/// Tools disagree on how to write functions and branches, so only these records are parsed.
const READ_RECORDS: [&str; 3] = ["SF:", "DA:", "end_of_record"];

pub(super) fn read(
    text: &str,
    wanted: &WantedNames<'_>,
    report: &mut CoverageReport,
) -> Result<(), Malformed> {
    let mut file = None;
    for (number, line) in (1..).zip(text.lines().map(str::trim)) {
        if !READ_RECORDS.iter().any(|start| line.starts_with(start)) {
            continue;
        }
        match line.parse().map_err(|fault| Malformed::at(number, fault))? {
            Record::SourceFile { .. } if file.is_some() => {
                return Err(Malformed::at(number, "the record before it has no `end_of_record`"));
            }
            Record::SourceFile { path } => {
                file = Some(report.open(&path.to_string_lossy(), wanted))
            }
            Record::LineData { line, count, .. } => match &mut file {
                Some(file) => file.add(LineBlock::of_line(line as usize, count > 0)),
                None => return Err(Malformed::at(number, "no `SF:` line names its file")),
            },
            _ => file = None,
        }
    }
    if file.is_some() { Err(Malformed::CutOff) } else { Ok(()) }
}
