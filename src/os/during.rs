//! Says which step of a set-up the kernel refused.

use std::io;

pub(crate) trait During<T> {
    fn during(self, step: &str) -> Result<T, String>;
}

impl<T, E: Into<io::Error>> During<T> for Result<T, E> {
    fn during(self, step: &str) -> Result<T, String> {
        self.map_err(|error| format!("cannot {step}: {}", error.into()))
    }
}
