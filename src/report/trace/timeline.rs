//! Draws calls in order, with a line beside those that ran while others started.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::error::wording;
use crate::process::Secrets;
use crate::report::{Page, Tone, escape};
use crate::trace::{CallEnding, TimelineStep, TraceVerdict, Truth};

const MAX_LANES: usize = 6;
const MAX_TOOL: usize = 32;
const MAX_SUBJECT: usize = 44;

pub(super) fn draw(steps: &[TimelineStep], verdict: &TraceVerdict, page: &mut Page) {
    let secrets = Secrets::new([]);
    let tools: Vec<String> = steps.iter().map(tool).collect();
    let subjects: Vec<String> = steps
        .iter()
        .map(|step| shorten(&secrets.mask_start(&step.sketch.subject), MAX_SUBJECT))
        .collect();
    let lanes = lanes(steps);
    let widest = |texts: &[String]| texts.iter().map(|text| text.width()).max().unwrap_or(0);
    let (lane_width, tool_width, subject_width) =
        (widest(&lanes), widest(&tools), widest(&subjects));
    let digits = steps.last().map_or(0, |step| step.call.number.to_string().len());

    if let Some(earlier) =
        steps.first().map(|step| step.call.number - 1).filter(|earlier| *earlier > 0)
    {
        page.tone(Tone::Faint, format_args!("… {}", wording::count(earlier, "earlier call"))).end();
    }
    for (index, step) in steps.iter().enumerate() {
        let blame = blame(step, verdict);
        let (tone, mark) = match blame.iter().map(|(truth, _)| *truth).min() {
            Some(Truth::False) => (Tone::Bad, '✗'),
            Some(_) => (Tone::Doubt, '?'),
            None => (Tone::Faint, ' '),
        };
        let text = if step.setup { Tone::Faint } else { Tone::Plain };
        page.tone(tone, format_args!("{mark} {:>digits$} ", step.call.number));
        page.cell(Tone::Faint, &lanes[index], lane_width).cell(text, &tools[index], tool_width);
        if subject_width > 0 {
            page.cell(text, &subjects[index], subject_width);
        }
        let setup = step.setup.then_some("setup");
        let events: Vec<&str> =
            setup.into_iter().chain(step.sketch.events.iter().map(String::as_str)).collect();
        if !events.is_empty() {
            page.cell(ending(step.sketch.ending), events.join(", "), 0);
        }
        if !blame.is_empty() {
            let names: Vec<&str> = blame.iter().map(|(_, name)| *name).collect();
            page.tone(tone, format_args!("← {}", names.join(", ")));
        }
        page.end();
    }
}

/// The checks that name this call, or the reason that does.
fn blame<'a>(step: &TimelineStep, verdict: &'a TraceVerdict) -> Vec<(Truth, &'a str)> {
    match verdict {
        TraceVerdict::Unavailable { reason, finding } => finding
            .blames(&step.call)
            .then_some((Truth::Unknown, reason.as_str()))
            .into_iter()
            .collect(),
        TraceVerdict::Checked(checks) => checks
            .iter()
            .filter(|check| {
                check.finding.as_ref().is_some_and(|finding| finding.blames(&step.call))
            })
            .map(|check| (check.truth, check.name.as_str()))
            .collect(),
    }
}

/// For each step, its dot and the lines of the calls that are running then.
fn lanes(steps: &[TimelineStep]) -> Vec<String> {
    let mut ends: [Option<usize>; MAX_LANES] = [None; MAX_LANES];
    let rows = steps.iter().map(|step| {
        let number = step.call.number;
        let opened = step.runs_through.and_then(|_| ends.iter().position(Option::is_none));
        let mut row = String::from('●');
        for (lane, end) in ends.iter_mut().enumerate() {
            let is_crossed = opened.is_some_and(|opened| lane < opened);
            row.push(match *end {
                _ if opened == Some(lane) => '╮',
                Some(last) if last <= number => '╵',
                Some(_) if is_crossed => '┼',
                Some(_) => '│',
                None => ' ',
            });
            *end = if opened == Some(lane) {
                step.runs_through
            } else {
                end.filter(|last| *last > number)
            };
        }
        row.trim_end().to_owned()
    });
    rows.collect()
}

fn tool(step: &TimelineStep) -> String {
    let indent = if step.call.subagent { "↳ " } else { "" };
    format!("{indent}{}", shorten(&step.call.tool, MAX_TOOL))
}

/// One line of at most `width` columns.
fn shorten(text: &str, width: usize) -> String {
    let line = escape::terminal(&text.split_whitespace().collect::<Vec<_>>().join(" "));
    if line.width() <= width {
        return line;
    }
    let mut used = 0;
    let fits = |character: &char| {
        used += character.width().unwrap_or(0);
        used < width
    };
    line.chars().take_while(fits).chain(['…']).collect()
}

fn ending(ending: CallEnding) -> Tone {
    match ending {
        CallEnding::Plain => Tone::Faint,
        CallEnding::Good => Tone::Good,
        CallEnding::Bad => Tone::Bad,
        CallEnding::Unknown => Tone::Doubt,
    }
}
