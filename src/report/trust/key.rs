//! A new key pair.

use std::path::Path;

use serde::Serialize;
use serde_json::json;

use crate::public_key::PublicKey;
use crate::receipt::key::public_half;
use crate::report::{Page, Report, Tone};

pub(crate) struct KeyReport<'a> {
    pub(crate) path: &'a Path,
    pub(crate) public: PublicKey,
}

impl Report for KeyReport<'_> {
    fn json(&self) -> impl Serialize {
        json!({
            "private_key_file": self.path.to_string_lossy(),
            "public_key_file": public_half(self.path).to_string_lossy(),
            "public_key": self.public.to_string(),
            "key_id": self.public.id(),
        })
    }

    fn page(&self, page: &mut Page) {
        const WIDTH: usize = "private key".len();
        page.cell(Tone::Strong, "private key", WIDTH)
            .text(self.path.display())
            .tone(Tone::Faint, " (keep it out of git, and where no test can read it)")
            .end();
        page.cell(Tone::Strong, "public key", WIDTH).line(public_half(self.path).display());
        page.cell(Tone::Strong, "key id", WIDTH).line(self.public.id());
        page.end().line("To trust it, merge this into the plan:").end();
        page.line("[trust]").line(format_args!("keys = [\"{}\"]", self.public));
    }
}
