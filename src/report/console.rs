//! Standard output and standard error, for people or under `--json`.

use std::io::{self, Write};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::Serialize;
use serde_json::{Map, Value};

use super::{Page, escape};
use crate::error::{Code, Diagnostics, Error, Exit, Problem};

/// The version of the `--json` format.
const SCHEMA: u32 = 1;

/// What a command found, in both its forms.
pub(crate) trait Report {
    fn diagnostics(&self) -> Diagnostics {
        Diagnostics::default()
    }

    fn exit(&self) -> Exit {
        self.diagnostics().exit()
    }

    /// An object with the keys that stand beside `schema`, `command`, `ok`, `problems` and `warnings`.
    fn json(&self) -> impl Serialize;

    /// The whole report for people, with [`Page::findings`] where they belong.
    fn page(&self, page: &mut Page);
}

pub(crate) struct Console {
    command: String,
    json: bool,
    verbose: bool,
    has_shown: AtomicBool,
    /// Why standard output, a file, did not take all that was printed.
    no_room: OnceLock<io::Error>,
}

impl Console {
    pub(crate) fn new(command: &str, json: bool) -> Self {
        Self {
            command: command.to_owned(),
            json,
            verbose: false,
            has_shown: false.into(),
            no_room: OnceLock::new(),
        }
    }

    #[must_use]
    pub(crate) fn verbose(self, verbose: bool) -> Self {
        Self { verbose, ..self }
    }

    /// An empty page, which shows details if `-v` asks for them.
    pub(crate) fn page(&self) -> Page {
        Page::new(self.verbose)
    }

    pub(crate) fn is_json(&self) -> bool {
        self.json
    }

    /// Prints a command's one report and gives its exit.
    pub(crate) fn finish(&self, report: &impl Report) -> Exit {
        let exit = report.exit();
        if self.json {
            let keys = serde_json::to_value(report.json()).expect("a report's keys are strings");
            self.object(exit, keys, &report.diagnostics());
        } else {
            let mut page = self.page();
            report.page(&mut page);
            self.show(&page);
        }
        exit
    }

    /// Prints a file of proofgate's own making as a command's one report.
    pub(crate) fn text(&self, text: &str) -> Exit {
        if self.json {
            self.object(
                Exit::Success,
                serde_json::json!({ "text": text }),
                &Diagnostics::default(),
            );
        } else {
            self.raw(text.as_bytes());
        }
        Exit::Success
    }

    /// Prints why a command could not do its job and gives its exit.
    pub(crate) fn fail(&self, error: &Error) -> Exit {
        let diagnostics = Diagnostics::from(error.problems());
        if self.json {
            self.object(error.exit(), Value::Null, &diagnostics);
        } else {
            self.note(Page::default().diagnostics(&diagnostics));
        }
        error.exit()
    }

    /// Part of a report for people, on standard output. `--json` leaves it out.
    pub(crate) fn show(&self, page: &Page) {
        if self.json {
            return;
        }
        // An empty line only sets a part off from an earlier one.
        let is_first = !self.has_shown.swap(true, Ordering::Relaxed);
        let text = if is_first { page.styled().trim_start_matches('\n') } else { page.styled() };
        self.print(anstream::stdout().lock(), text.as_bytes());
    }

    /// A remark beside the output, on standard error.
    pub(crate) fn note(&self, page: &Page) {
        let _nowhere_to_say_so = emit(anstream::stderr().lock(), page.styled().as_bytes());
    }

    /// A line of a log, in order with the report. Under `--json` it goes to standard error.
    pub(crate) fn log(&self, page: &Page) {
        if self.json { self.note(page) } else { self.show(page) }
    }

    /// Bytes for another program, unchanged, on standard output.
    pub(crate) fn raw(&self, bytes: &[u8]) {
        self.print(io::stdout().lock(), bytes);
    }

    /// Bytes for another program, unchanged, on standard error.
    pub(crate) fn raw_error(&self, bytes: &[u8]) {
        let _nowhere_to_say_so = emit(io::stderr().lock(), bytes);
    }

    /// Commands for a CI service. It reads both streams, and `--json` keeps standard output to itself.
    pub(crate) fn to_the_runner(&self, commands: &str) {
        if self.json { self.raw_error(commands.as_bytes()) } else { self.raw(commands.as_bytes()) }
    }

    /// A JSON document of its own, without the keys of a report, on standard output.
    pub(crate) fn document(&self, document: &impl Serialize) {
        let text = serde_json::to_string_pretty(document).expect("a document's keys are strings");
        self.raw((escape::json(&text) + "\n").as_bytes());
    }

    /// Says so if the output was cut short, and gives the exit that this calls for.
    pub(crate) fn report_lost_output(&self) -> Option<Exit> {
        let message = format!("cannot write standard output: {}", self.no_room.get()?);
        let hint = "only the output is incomplete; free some space, or send it elsewhere";
        let diagnostics = Diagnostics::from(vec![Problem::new(Code::IoError, message).hint(hint)]);
        self.note(Page::default().diagnostics(&diagnostics));
        Some(diagnostics.exit())
    }

    /// A reader that has gone away changes nothing: the exit status and the receipt still tell.
    fn print(&self, stdout: impl Write, bytes: &[u8]) {
        use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
        if let Err(error) = emit(stdout, bytes)
            && matches!(error.kind(), StorageFull | QuotaExceeded | FileTooLarge)
        {
            self.no_room.get_or_init(|| error);
        }
    }

    fn object(&self, exit: Exit, keys: Value, diagnostics: &Diagnostics) {
        #[derive(Serialize)]
        struct Object<'a> {
            schema: u32,
            command: &'a str,
            ok: bool,
            #[serde(flatten)]
            keys: Map<String, Value>,
            #[serde(flatten)]
            diagnostics: &'a Diagnostics,
        }
        let mut keys = if let Value::Object(keys) = keys { keys } else { Map::new() };
        keys.retain(|_, value| !value.is_null());
        self.document(&Object {
            schema: SCHEMA,
            command: &self.command,
            ok: exit.status() == 0,
            keys,
            diagnostics,
        });
    }
}

fn emit(mut stream: impl Write, bytes: &[u8]) -> io::Result<()> {
    stream.write_all(bytes).and_then(|()| stream.flush())
}
