//! Text for a terminal or a CI log. Whatever goes in comes out as text, never as a command.

use std::fmt::{Display, Write};

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use super::escape;
use crate::error::{Diagnostics, Problem};

const PROSE_WIDTH: usize = 80;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tone {
    Plain,
    Strong,
    Faint,
    Good,
    Bad,
    Doubt,
}

impl Tone {
    fn style(self) -> Style {
        match self {
            Self::Plain => Style::new(),
            Self::Strong => Style::new().bold(),
            Self::Faint => Style::new().dimmed(),
            Self::Good => AnsiColor::Green.on_default().bold(),
            Self::Bad => AnsiColor::Red.on_default().bold(),
            Self::Doubt => AnsiColor::Yellow.on_default().bold(),
        }
    }
}

/// Lines, built from pieces: `page.tone(Tone::Good, "proved").text(" suite").end()`.
#[derive(Default)]
pub(crate) struct Page {
    finished: String,
    line: Vec<(Tone, String)>,
    is_verbose: bool,
    /// The hint that the page ends with, and the code that `explain` says more of.
    last_hint: Option<(String, &'static str)>,
}

impl Page {
    pub(super) fn new(is_verbose: bool) -> Self {
        Self { is_verbose, ..Self::default() }
    }

    pub(crate) fn is_verbose(&self) -> bool {
        self.is_verbose
    }

    /// A line that only `-v` shows.
    pub(crate) fn detail(&mut self, text: impl Display) -> &mut Self {
        if self.is_verbose { self.tone(Tone::Faint, text).end() } else { self }
    }

    pub(crate) fn text(&mut self, text: impl Display) -> &mut Self {
        self.tone(Tone::Plain, text)
    }

    pub(crate) fn tone(&mut self, tone: Tone, text: impl Display) -> &mut Self {
        match self.line.last_mut() {
            Some((last, piece)) if *last == tone => piece.push_str(&text.to_string()),
            _ => self.line.push((tone, text.to_string())),
        }
        self
    }

    /// `text` padded to `width` columns, then a gap.
    pub(crate) fn cell(&mut self, tone: Tone, text: impl Display, width: usize) -> &mut Self {
        let text = text.to_string();
        let padding = width.saturating_sub(text.width()) + 2;
        self.tone(tone, text).text(" ".repeat(padding))
    }

    /// Ends the line; alone, it makes an empty one, but never two in a row.
    pub(crate) fn end(&mut self) -> &mut Self {
        if self.line.is_empty() && (self.finished == "\n" || self.finished.ends_with("\n\n")) {
            return self;
        }
        let plain: String = self.line.iter().map(|(_, piece)| piece.as_str()).collect();
        if escape::is_workflow_command(&plain) {
            self.finished.push_str("│ ");
        }
        for (tone, piece) in self.line.drain(..) {
            let style = tone.style();
            let _infallible = write!(self.finished, "{style}{}{style:#}", escape::terminal(&piece));
        }
        self.finished.truncate(self.finished.trim_end_matches(' ').len());
        self.finished.push('\n');
        self
    }

    pub(crate) fn line(&mut self, text: impl Display) -> &mut Self {
        self.text(text).end()
    }

    /// Prose of proofgate's own, broken into lines.
    pub(crate) fn paragraph(&mut self, indent: usize, text: &str) -> &mut Self {
        let layout = textwrap::Options::new(PROSE_WIDTH - indent)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        for line in textwrap::wrap(text, layout) {
            self.text(" ".repeat(indent)).line(line);
        }
        self
    }

    /// A command's output, set off by a bar and `indent` spaces.
    pub(crate) fn quote(&mut self, indent: usize, output: &str) -> &mut Self {
        for line in escape::output_lines(output) {
            self.text(" ".repeat(indent)).tone(Tone::Faint, "│").text(' ').line(line);
        }
        self
    }

    pub(crate) fn hint(&mut self, indent: usize, hint: impl Display) -> &mut Self {
        let hint = hint.to_string();
        if self.last_hint.as_ref().is_some_and(|(last, _)| *last == hint) {
            return self;
        }
        self.text(" ".repeat(indent)).tone(Tone::Faint, "hint:").text(' ').line(hint)
    }

    /// Keeps `hint` for [`Self::next_step`], so that it is not also given on the way.
    pub(crate) fn keep_for_the_end(&mut self, hint: &str, code: &'static str) {
        self.last_hint = Some((hint.to_owned(), code));
    }

    pub(crate) fn next_step(&mut self) -> &mut Self {
        let Some((hint, code)) = self.last_hint.take() else { return self };
        self.tone(Tone::Strong, "next:").text(' ').line(hint);
        self.text("      ").tone(Tone::Faint, format_args!("`proofgate explain {code}` says more"));
        self.end()
    }

    /// Warnings first, so that what must be fixed is nearest the prompt.
    pub(crate) fn diagnostics(&mut self, diagnostics: &Diagnostics) -> &mut Self {
        self.problems(Tone::Doubt, "warning", &diagnostics.warnings).problems(
            Tone::Bad,
            "error",
            &diagnostics.problems,
        )
    }

    pub(super) fn problems(&mut self, tone: Tone, label: &str, problems: &[Problem]) -> &mut Self {
        for (index, problem) in problems.iter().enumerate() {
            self.tone(tone, format_args!("{label}[{}]", problem.code)).text(": ");
            if let Some(location) = &problem.location {
                self.tone(Tone::Strong, location).text(": ");
            }
            self.line(&problem.message);
            if problems.get(index + 1).is_none_or(|next| next.hint != problem.hint) {
                self.hint(2, &problem.hint);
            }
        }
        self
    }

    /// The text with its colours, which the output stream drops where they are not wanted.
    pub(super) fn styled(&self) -> &str {
        &self.finished
    }

    /// The text without colours.
    pub(crate) fn plain(&self) -> String {
        anstream::adapter::strip_str(&self.finished).to_string()
    }
}
