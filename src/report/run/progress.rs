//! A line for each node as it finishes. What runs is a live line on a terminal, and a line for each step in a CI log.

use std::collections::BTreeMap;
use std::io::IsTerminal;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressState, ProgressStyle};

use super::{headline, remarks, result_of, seconds};
use crate::error::wording::count;
use crate::plan::NodeId;
use crate::probe::{ProbeProgress, ProbeStage};
use crate::proof::{Event, NodeReport, ProofStep};
use crate::report::{Console, Page, Tone};
use crate::workspace::is_hosted_ci;

pub(crate) struct Progress<'a> {
    console: &'a Console,
    /// Whether each step gets a line as it starts.
    logs_steps: bool,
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
        let is_ci = std::env::var_os("CI").is_some() || is_hosted_ci();
        let logs_steps = is_ci && !console.is_json() || console.page().is_verbose();
        Self { console, logs_steps, state: Mutex::default() }
    }

    pub(crate) fn show(&self, event: Event<'_>) {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        match event {
            Event::Planned(nodes) => {
                state.id_width = nodes.iter().map(|node| node.id.as_str().len()).max().unwrap_or(0);
                let is_watched = std::io::stderr().is_terminal() && !self.logs_steps;
                state.live = is_watched.then(|| live_line(nodes.len()));
            }
            Event::Probing(progress) => return self.show_probing(&mut state, progress),
            Event::Running(node, step) => {
                let is_new = state.running.insert(node.clone(), step) != Some(step);
                if is_new && self.logs_steps {
                    let mut page = Page::default();
                    page.cell(Tone::Faint, node, state.id_width).tone(Tone::Faint, activity(step));
                    self.console.log(page.end());
                }
            }
            Event::Finished(node) => {
                state.running.remove(&node.id);
                let page = line_of(node, state.id_width, self.console.page());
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
            let running =
                state.running.iter().map(|(id, step)| format!("{id}: {}", activity(*step)));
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

/// What a node does during `step`.
pub(in crate::report) fn activity(step: ProofStep) -> &'static str {
    match step {
        ProofStep::Positive => "running its command",
        ProofStep::Retry => "running the failed tests again",
        ProofStep::Negative => "running its negative command",
        ProofStep::Setup => "setting up a copy",
        ProofStep::Base => "running the old tests on the old code",
        ProofStep::OldTests => "running the old tests on the new code",
        ProofStep::Break => "undoing the change in a copy",
        ProofStep::Red => "running the new tests on the old code",
        ProofStep::Control => "checking that the tests pass in a copy",
        ProofStep::Probe => "running the tests in a copy, before the probes",
    }
}

fn line_of(node: &NodeReport, id_width: usize, mut page: Page) -> Page {
    let (tone, result) = result_of(node);
    page.cell(Tone::Strong, &node.id, id_width).tone(tone, result);
    let mut remarks = remarks(node);
    if !node.commands.is_empty() && !node.reused {
        remarks.push(format!("{:.1}s", seconds(node.duration_ms)));
    }
    if !remarks.is_empty() {
        page.text(' ').tone(Tone::Faint, format_args!("({})", remarks.join("; ")));
    }
    page.end();
    let indent = " ".repeat(id_width + 2);
    page.detail(format_args!("{indent}{}: {}", node.verdict, headline(&node.evidence)));
    for note in &node.notes {
        if page.is_verbose() || !NodeReport::is_routine(note) {
            page.text(&indent).tone(Tone::Faint, note).end();
        }
    }
    page
}
