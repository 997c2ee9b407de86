//! A line for each node as it finishes and, on a terminal, a live line for those that run.

use std::collections::BTreeMap;
use std::io::IsTerminal;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressState, ProgressStyle};

use super::{headline, remarks, seconds, tone_of};
use crate::error::wording::count;
use crate::plan::NodeId;
use crate::probe::{ProbeProgress, ProbeStage};
use crate::proof::{Event, NodeReport, ProofStep, Verdict};
use crate::report::{Console, Page, Tone};

pub(crate) struct Progress<'a> {
    console: &'a Console,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    id_width: usize,
    running: BTreeMap<NodeId, ProofStep>,
    live: Option<ProgressBar>,
}

impl<'a> Progress<'a> {
    pub(crate) fn new(console: &'a Console) -> Self {
        Self { console, state: Mutex::default() }
    }

    pub(crate) fn show(&self, event: Event<'_>) {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        match event {
            Event::Planned(nodes) => {
                state.id_width = nodes.iter().map(|node| node.id.as_str().len()).max().unwrap_or(0);
                state.live = std::io::stderr().is_terminal().then(|| live_line(nodes.len()));
            }
            Event::Probing(progress) => return self.show_probing(&mut state, progress),
            Event::Running(node, step) => drop(state.running.insert(node.clone(), step)),
            Event::Finished(node) => {
                state.running.remove(&node.id);
                let page = line_of(node, state.id_width);
                match &state.live {
                    Some(live) => {
                        live.suspend(|| self.console.show(&page));
                        live.inc(1);
                    }
                    None => self.console.show(&page),
                }
            }
        }
        if let Some(live) = &state.live {
            let running = state.running.iter().map(|(id, step)| format!("{id} ({})", step.name()));
            live.set_message(running.collect::<Vec<_>>().join(", "));
        }
    }

    /// A log gets one line, so that it does not seem stuck.
    fn show_probing(
        &self,
        state: &mut State,
        ProbeProgress { stage, settled, total, deadline }: ProbeProgress,
    ) {
        let what = match stage {
            ProbeStage::EditedTests => "edited test",
            ProbeStage::ChangedLines => "changed line",
        };
        match (&state.live, settled) {
            (Some(live), 0) => {
                live.set_style(probing_style(what, deadline));
                live.set_length(total as u64);
                live.set_position(0);
            }
            (Some(live), _) => live.set_position(settled as u64),
            (None, 0) if !self.console.is_json() => {
                let (work, left) = (count(total, what), seconds_until(deadline));
                self.console.note(
                    Page::default().line(format_args!("probing {work}, at most {left}s left")),
                );
            }
            (None, _) => {}
        }
    }
}

impl Drop for State {
    fn drop(&mut self) {
        self.live.iter().for_each(ProgressBar::finish_and_clear);
    }
}

pub(in crate::report) fn live_line(steps: usize) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{spinner} {pos}/{len} {elapsed:>3} {prefix}{wide_msg}")
            .expect("the template is fixed");
    let live = ProgressBar::new(steps as u64).with_style(style);
    live.enable_steady_tick(Duration::from_millis(120));
    live
}

fn probing_style(what: &str, deadline: Instant) -> ProgressStyle {
    let left = move |_: &ProgressState, out: &mut dyn std::fmt::Write| {
        let _into_a_string = write!(out, "{}", seconds_until(deadline));
    };
    ProgressStyle::with_template(&format!(
        "{{spinner}} probing {{pos}}/{{len}} {what}s, at most {{left}}s left"
    ))
    .expect("the template is fixed")
    .with_key("left", left)
}

fn seconds_until(deadline: Instant) -> f64 {
    deadline.saturating_duration_since(Instant::now()).as_secs_f64().ceil()
}

fn line_of(node: &NodeReport, id_width: usize) -> Page {
    let verdict_width = Verdict::Inconclusive.name().len();
    let ran = !node.commands.is_empty() && !node.reused;
    let took = if ran { format!("{:.2}s", seconds(node.duration_ms)) } else { String::new() };
    let mut page = Page::default();
    page.cell(tone_of(node), node.verdict, verdict_width)
        .cell(Tone::Strong, &node.id, id_width)
        .cell(Tone::Faint, format_args!("{took:>7}"), 0)
        .text(headline(&node.evidence));
    let remarks = remarks(node);
    if !remarks.is_empty() {
        page.text(' ').tone(Tone::Faint, format_args!("({})", remarks.join("; ")));
    }
    page.end();
    for note in &node.notes {
        page.cell(Tone::Plain, "", verdict_width).tone(Tone::Faint, note).end();
    }
    page
}
