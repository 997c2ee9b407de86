//! Where a CI job gets proofgate.

use std::str::FromStr;

/// Unpacks the archive at `$PROOFGATE_SOURCE` into `$prefix/bin`, if it has the hash after the `#`.
const UNPACK: &str = r#"mkdir -p "$prefix/bin"
curl -fsSL --retry 3 -o "$prefix/archive" "${PROOFGATE_SOURCE%#*}"
echo "${PROOFGATE_SOURCE##*[#=]}  $prefix/archive" | sha256sum -c - || exit 1
tar -xzf "$prefix/archive" -C "$prefix/bin" --strip-components 1"#;

/// Builds proofgate from `$PROOFGATE_SOURCE` into `$prefix/bin`. The binary is static, as GitLab runs it in
/// the suite's image, which may have another C library.
const BUILD: &str = r#"case "${PROOFGATE_SOURCE:-}" in
  "") echo "Set PROOFGATE_SOURCE to ARCHIVE_URL#SHA256, GIT_URL#COMMIT or proofgate's path." >&2; exit 1 ;;
  *://*#*) set -- --git "${PROOFGATE_SOURCE%#*}" --rev "${PROOFGATE_SOURCE##*#}" ;;
  *://*) set -- --git "$PROOFGATE_SOURCE" ;;
  *) set -- --path "$PROOFGATE_SOURCE" ;;
esac
rustup toolchain install stable --profile minimal --no-self-update
RUSTFLAGS="-C target-feature=+crt-static" cargo +stable install --locked --target host-tuple --root "$prefix" "$@" proofgate"#;

/// A release archive, a git URL or a path, in characters that no vendor's YAML expands.
#[derive(Debug, Clone)]
pub(crate) struct InstallSource(String);

impl InstallSource {
    pub(super) fn as_str(&self) -> &str {
        &self.0
    }

    pub(super) fn is_archive(&self) -> bool {
        self.0.split('#').next().is_some_and(|place| place.ends_with(".tar.gz"))
    }
}

impl FromStr for InstallSource {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.is_empty() || text.contains(|c: char| c.is_control() || c == '$' || c == ',') {
            return Err("give a URL or a path, without `$` or `,`");
        }
        let source = Self(text.to_owned());
        let is_pinned = text.split_once('#').is_some_and(|(url, hash)| {
            let hash = hash.strip_prefix("sha256=").unwrap_or(hash);
            url.contains("://") && hash.len() == 64 && hash.bytes().all(|it| it.is_ascii_hexdigit())
        });
        if source.is_archive() && !is_pinned {
            return Err("give the archive's URL, then `#` and the 64 digits of its SHA-256");
        }
        Ok(source)
    }
}

/// The commands that leave proofgate in `$prefix/bin`. Without a `source`, a variable names either kind.
pub(super) fn script(source: Option<&InstallSource>) -> String {
    match source {
        Some(source) if source.is_archive() => UNPACK.to_owned(),
        Some(_) => BUILD.to_owned(),
        None => {
            let (unpack, build) = (super::block(UNPACK, 2), super::block(BUILD, 2));
            let is_archive = r#"echo "${PROOFGATE_SOURCE:-}" | grep -q '\.tar\.gz#'"#;
            format!("if {is_archive}; then\n{unpack}else\n{build}fi")
        }
    }
}
