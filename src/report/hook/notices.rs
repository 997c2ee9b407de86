//! What the stop hook had to tell the person, below the rest of `status`.

use jiff::Timestamp;
use serde::Serialize;

use crate::error::{Diagnostics, Exit};
use crate::hook::Reply;
use crate::report::{Page, Report, Tone};

pub(crate) struct NoticesReport<R> {
    pub(crate) rest: R,
    pub(crate) notices: Vec<(Timestamp, Reply)>,
}

#[derive(Serialize)]
struct NoticeJson {
    at: Timestamp,
    notice: String,
}

impl<R> NoticesReport<R> {
    fn lines(&self) -> Vec<NoticeJson> {
        let line = |(at, reply): &(Timestamp, Reply)| {
            Some(NoticeJson { at: *at, notice: super::notice(reply)? })
        };
        self.notices.iter().filter_map(line).collect()
    }
}

impl<R: Report> Report for NoticesReport<R> {
    fn diagnostics(&self) -> Diagnostics {
        self.rest.diagnostics()
    }

    fn exit(&self) -> Exit {
        self.rest.exit()
    }

    fn json(&self) -> impl Serialize {
        #[derive(Serialize)]
        struct NoticesJson<Rest> {
            #[serde(flatten)]
            rest: Rest,
            #[serde(skip_serializing_if = "Vec::is_empty")]
            notices: Vec<NoticeJson>,
        }
        NoticesJson { rest: self.rest.json(), notices: self.lines() }
    }

    fn page(&self, page: &mut Page) {
        self.rest.page(page);
        for NoticeJson { at, notice } in self.lines() {
            page.end()
                .tone(Tone::Doubt, format_args!("the stop hook, at {at:.0}:"))
                .end()
                .line(notice);
        }
    }
}
