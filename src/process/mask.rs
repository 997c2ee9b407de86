//! Keeps secrets out of logs, reports and receipts.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use regex::bytes::Regex;

use super::env_files;

const MASK: &[u8] = b"***";
/// Shorter values are ordinary words and numbers far more often than they are secrets.
const SHORTEST_SECRET: usize = 6;
/// Enough bytes for any shape to have begun matching. A URL's password matches only at its `@`.
const SHAPE_LOOKAHEAD: usize = 4096;
/// A match that is still growing at this length is cut off, to bound memory.
const LONGEST_MATCH: usize = 64 * 1024;

/// Well-known tokens: a literal that each one holds, and its pattern. The first group, if any, is the secret.
const SHAPES: &[(&[&str], &str)] = &[
    (&["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], r"gh[pousr]_[A-Za-z0-9_]{20,}"),
    (&["github_pat_"], r"github_pat_\w{20,}"),
    (&["glpat-", "gldt-", "glrt-", "glcbt-"], r"gl(?:pat|dt|rt|cbt)-[\w.-]{20,}"),
    (&["AKIA", "ASIA"], r"A[KS]IA[A-Z0-9]{16}"),
    (&["AIza"], r"AIza[\w-]{35}"),
    (&["xox"], r"xox[abeoprs]-[A-Za-z0-9-]{10,}"),
    (&["sk-"], r"(?:\b|[0-9]m)(sk-(?:(?:ant|proj|svcacct)-[\w-]{20,}|[A-Za-z0-9]{32,}))"),
    (&["k_live_"], r"[sr]k_live_[A-Za-z0-9]{16,}"),
    (&["npm_"], r"npm_[A-Za-z0-9]{36,}"),
    (&["hf_"], r"hf_[A-Za-z0-9]{34,}"),
    (&["pypi-Ag"], r"pypi-Ag[\w-]{30,}"),
    (&[".eyJ"], r"eyJ[\w-]{8,}\.eyJ[\w.-]{8,}"),
    (&["PRIVATE KEY"], r"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----\s*([A-Za-z0-9+/=\\\s]*)"),
    (&["Bearer ", "bearer "], r"[Bb]earer ([\w.~+/=-]{20,})"),
    (&["ation: "], r"(?i:authorization: (?:basic|bearer|token)) ([\w.~+/=-]{8,})"),
    (&["://"], r"://[\w.%+-]*:([^\s/@]+)@"),
];

/// Compiling the patterns takes as long as a trivial proof, so it waits until a literal is seen.
static SHAPE_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    let patterns: Vec<&str> = SHAPES.iter().map(|(_, pattern)| *pattern).collect();
    Regex::new(&format!("(?-u){}", patterns.join("|"))).expect("the patterns are valid")
});

/// The values of secret-named variables, and the shapes of well-known tokens.
#[derive(Debug)]
pub(crate) struct Secrets {
    /// None of them holds a line end.
    spellings: BTreeSet<Vec<u8>>,
    values: AhoCorasick,
    shape_literals: AhoCorasick,
}

impl Secrets {
    /// From proofgate's whole environment, the project's `.env` files, and the variables that a plan sets.
    pub(crate) fn new<'a>(set: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let set = set.into_iter().map(|(name, value)| (name.into(), value.into()));
        let in_files = env_files::variables().into_iter();
        Self::of(
            std::env::vars_os()
                .chain(in_files.map(|(name, value)| (name.into(), value.into())))
                .chain(set)
                .filter(|(name, _)| is_secret_name(name))
                .map(|(_, value)| value),
        )
    }

    fn of(values: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        let spellings: BTreeSet<_> =
            values.into_iter().flat_map(|value| spellings(value.as_ref().as_bytes())).collect();
        let literals = SHAPES.iter().flat_map(|(literals, _)| *literals);
        Self { values: searcher(&spellings), shape_literals: searcher(literals), spellings }
    }

    /// `text` with its secrets masked.
    pub(crate) fn mask(&self, text: &str) -> String {
        masked(text, self.find(text.as_bytes()))
    }

    /// Like [`Self::mask`], for the start of a text whose rest was dropped to bound memory. A secret
    /// may begin in it and end in the rest.
    pub(crate) fn mask_start(&self, start: &str) -> String {
        let mut found = self.find(start.as_bytes());
        found.extend(self.find_cut_off(start.as_bytes()));
        masked(start, found)
    }

    pub(crate) fn masker(&self) -> Masker<'_> {
        let held = self.spellings.iter().map(Vec::len).fold(SHAPE_LOOKAHEAD, usize::max);
        Masker { secrets: self, held, pending: Vec::new() }
    }

    fn find(&self, bytes: &[u8]) -> Vec<FoundSecret> {
        let mut found = Vec::new();
        if !self.spellings.is_empty() {
            let values = self.values.find_overlapping_iter(bytes);
            found.extend(values.map(|value| FoundSecret::all_of(value.range())));
        }
        if self.shape_literals.is_match(bytes) {
            found.extend(SHAPE_PATTERN.captures_iter(bytes).map(|groups| {
                let whole = groups.get_match();
                FoundSecret {
                    whole: whole.range(),
                    secret: groups.iter().flatten().last().unwrap_or(whole).range(),
                }
            }));
        }
        found
    }

    /// The beginning of a value at the very end of `bytes`, as a cap or a timeout leaves it.
    fn find_cut_off(&self, bytes: &[u8]) -> Option<FoundSecret> {
        let beginnings = self.spellings.iter().filter_map(|value| {
            (SHORTEST_SECRET..value.len()).rfind(|length| bytes.ends_with(&value[..*length]))
        });
        beginnings.max().map(|length| FoundSecret::all_of(bytes.len() - length..bytes.len()))
    }
}

/// The ways in which a value gets printed: whole or line by line, and plain or escaped.
fn spellings(value: &[u8]) -> Vec<Vec<u8>> {
    let value = value.trim_ascii();
    let lines = value.split(is_line_end).map(<[u8]>::trim_ascii);
    let mut all = Vec::new();
    for part in lines.chain([value]).filter(|part| part.len() >= SHORTEST_SECRET) {
        all.push(part.to_vec());
        all.extend(str::from_utf8(part).into_iter().flat_map(escaped).map(String::into_bytes));
    }
    all.retain(|spelling| !spelling.iter().any(is_line_end));
    all
}

/// `text` in a JSON string, in a finding's message, in single quotes, in XML and in a URL.
fn escaped(text: &str) -> [String; 5] {
    let unquoted = |quoted: String| quoted[1..quoted.len() - 1].to_owned();
    let in_url = |byte: u8| match byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    [
        unquoted(serde_json::Value::from(text).to_string()),
        unquoted(format!("{text:?}")),
        text.replace('\\', r"\\").replace('\'', r"\'"),
        quick_xml::escape::escape(text).into_owned(),
        text.bytes().map(in_url).collect(),
    ]
}

fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

fn searcher(patterns: impl IntoIterator<Item = impl AsRef<[u8]>>) -> AhoCorasick {
    let built = AhoCorasick::builder().kind(Some(AhoCorasickKind::ContiguousNFA)).build(patterns);
    built.expect("an environment is far below the searcher's limits")
}

struct FoundSecret {
    whole: Range<usize>,
    secret: Range<usize>,
}

impl FoundSecret {
    fn all_of(range: Range<usize>) -> Self {
        Self { whole: range.clone(), secret: range }
    }
}

fn masked(text: &str, found: Vec<FoundSecret>) -> String {
    let mut masked = Vec::with_capacity(text.len());
    emit_masked(text.as_bytes(), found, &mut |bytes| masked.extend_from_slice(bytes));
    String::from_utf8_lossy(&masked).into_owned()
}

/// Secrets that overlap become one mask.
fn emit_masked(bytes: &[u8], mut found: Vec<FoundSecret>, emit: &mut dyn FnMut(&[u8])) {
    found.retain(|found| !found.secret.is_empty());
    found.sort_by_key(|found| found.secret.start);
    let mut done = 0;
    for FoundSecret { secret, .. } in found {
        if secret.start >= done {
            emit(&bytes[done..secret.start]);
            emit(MASK);
        }
        done = done.max(secret.end);
    }
    emit(&bytes[done..]);
}

/// Masks a stream. Whole lines pass at once; the end of an open line waits, as a secret may straddle two reads.
pub(crate) struct Masker<'a> {
    secrets: &'a Secrets,
    /// How much of an open line waits.
    held: usize,
    pending: Vec<u8>,
}

impl Masker<'_> {
    pub(crate) fn feed(&mut self, bytes: &[u8], emit: &mut dyn FnMut(&[u8])) {
        let line_end = memchr::memrchr2(b'\n', b'\r', bytes).map(|at| self.pending.len() + at + 1);
        self.pending.extend_from_slice(bytes);
        let length = self.pending.len();
        if line_end.is_none() && length < 2 * self.held {
            return;
        }
        let settled = line_end.unwrap_or(0).max(length.saturating_sub(self.held));
        let mut found = self.secrets.find(&self.pending);
        found.sort_by_key(|found| found.whole.end);
        // A match waits whole if it reaches past what is settled, or may yet grow.
        let mut done = settled;
        while let Some(last) = found.pop_if(|last| last.whole.end > done.min(length - 1)) {
            done = done.min(last.whole.start);
        }
        emit_masked(&self.pending[..done], found, emit);
        if settled - done > LONGEST_MATCH {
            emit(MASK);
            done = settled;
        }
        self.pending.drain(..done);
    }

    pub(crate) fn finish(self, emit: &mut dyn FnMut(&[u8])) {
        let mut found = self.secrets.find(&self.pending);
        found.extend(self.secrets.find_cut_off(&self.pending));
        emit_masked(&self.pending, found, emit);
    }
}

fn is_secret_name(name: &OsStr) -> bool {
    let name = name.to_string_lossy().to_ascii_uppercase();
    let words: Vec<&str> = name.split(['_', '-', '.']).collect();
    let names_a_place =
        matches!(words.last(), Some(&("FILE" | "PATH" | "DIR" | "SOCK" | "USER" | "USERNAME")));
    let is_secret = |word: &&str| {
        matches!(
            *word,
            "KEY"
                | "PASS"
                | "AUTH"
                | "PAT"
                | "JWT"
                | "DSN"
                | "COOKIE"
                | "SECRETS"
                | "CREDENTIALS"
                | "WEBHOOK"
        ) || ["TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "APIKEY", "CREDENTIAL"]
            .iter()
            .any(|end| word.ends_with(end))
    };
    // git passes settings to its children as GIT_CONFIG_KEY_0 and so on.
    !names_a_place
        && !name.starts_with("GIT_CONFIG_KEY_")
        && (words.iter().any(is_secret) || name.ends_with("_PWD"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_hold_secrets() {
        for name in [
            "API_KEY",
            "GITHUB_TOKEN",
            "PGPASSWORD",
            "npm_config_authToken",
            "AWS_SECRET_ACCESS_KEY",
            "MYSQL_PWD",
        ] {
            assert!(is_secret_name(name.as_ref()), "{name}");
        }
        for name in [
            "PATH",
            "PWD",
            "SSH_AUTH_SOCK",
            "TOKENIZERS_PARALLELISM",
            "KEYBOARD",
            "TOKEN_FILE",
            "GIT_AUTHOR_NAME",
        ] {
            assert!(!is_secret_name(name.as_ref()), "{name}");
        }
    }

    #[test]
    fn shapes_are_masked_and_lookalikes_are_not() {
        let secrets = Secrets::of([""; 0]);
        let filler = "a1B2".repeat(10);
        for prefix in [
            "ghp_",
            "github_pat_",
            "glpat-",
            "xoxb-",
            "sk-",
            "sk-ant-",
            "sk_live_",
            "npm_",
            "hf_",
            "pypi-Ag",
        ] {
            assert_eq!(secrets.mask(&format!("x {prefix}{filler} y")), "x *** y", "{prefix}");
        }
        assert_eq!(secrets.mask("postgres://app:hunter2@db/x"), "postgres://app:***@db/x");
        assert_eq!(secrets.mask("Authorization: Basic dXNlcjpwYXNz"), "Authorization: Basic ***");
        let ordinary = "task-a-very-long-name-for-a-thing-that-is-no-secret http://localhost:80/a@b npm_config_x";
        assert_eq!(secrets.mask(ordinary), ordinary);
    }

    #[test]
    fn a_value_is_masked_in_its_escaped_spellings() {
        let secrets = Secrets::of([r#"a"b&c d/e"#]);
        for spelling in [r#"a\"b&c d/e"#, "a&quot;b&amp;c d/e", "a%22b%26c%20d%2Fe"] {
            assert_eq!(secrets.mask(&format!("<{spelling}>")), "<***>");
        }
    }

    #[test]
    fn a_value_is_masked_as_source_code_and_messages_escape_it() {
        let secrets = Secrets::of(["it's\u{7f}secret", "first\nsay \"when\""]);
        for spelling in ["it\\'s\u{7f}secret", r"it's\u{7f}secret", r#"say \"when\""#] {
            assert_eq!(secrets.mask(&format!("<{spelling}>")), "<***>");
        }
    }

    #[test]
    fn the_start_of_a_text_may_end_inside_a_value() {
        assert_eq!(Secrets::of(["swordfish"]).mask_start("a swordfi"), "a ***");
    }

    #[test]
    fn a_whole_line_passes_at_once_and_an_open_one_waits() {
        let (secrets, mut passed) = (Secrets::of(["swordfish"]), Vec::new());
        secrets.masker().feed(b"swordfish\nsword", &mut |bytes| passed.extend_from_slice(bytes));
        assert_eq!(passed, b"***\n");
    }

    #[test]
    fn an_endless_token_is_not_kept() {
        let secrets = Secrets::of([""; 0]);
        let mut masker = secrets.masker();
        masker.feed(b"ghp_", &mut |_| {});
        for _ in 0..40 {
            masker.feed(&[b'z'; 8192], &mut |_| {});
            assert!(masker.pending.len() <= LONGEST_MATCH + SHAPE_LOOKAHEAD);
        }
    }

    #[test]
    fn chunking_never_changes_the_result() {
        let secrets = Secrets::of(["swordfish", "fishing-rod", "line one\nline two"]);
        let pieces = [
            "swordfish",
            "swordfishing-rod",
            " line two ",
            &format!(" ghp_{} ", "z".repeat(5000)),
            &format!(" https://u:{}@", "pw".repeat(900)),
            "-----BEGIN PRIVATE KEY-----\nMIIE\r\nMIIE\n-----END PRIVATE KEY-----",
            "\n",
            &"filler ".repeat(400),
        ];
        let mut random = fastrand::Rng::with_seed(1);
        for round in 0..60 {
            let text: String = (0..20).map(|_| *random.choice(&pieces).unwrap()).collect();
            let (mut masker, mut streamed, mut rest) =
                (secrets.masker(), Vec::new(), text.as_bytes());
            while !rest.is_empty() {
                let longest = rest.len().min([9, 700, 9000][round % 3]);
                let (chunk, after) = rest.split_at(random.usize(1..=longest));
                masker.feed(chunk, &mut |bytes| streamed.extend_from_slice(bytes));
                rest = after;
            }
            masker.finish(&mut |bytes| streamed.extend_from_slice(bytes));
            let streamed = String::from_utf8(streamed).unwrap();
            assert_eq!(streamed, secrets.mask(&text));
            let leaks = ["fish", "rod", "two", "zzz", "pw", "MIIE"];
            assert!(!leaks.iter().any(|leak| streamed.contains(leak)), "{streamed}");
        }
    }
}
