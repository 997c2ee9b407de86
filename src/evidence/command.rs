//! A command as one line of shell, however it was given.

use std::borrow::Cow;
use std::ffi::OsString;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::process::{Secrets, installed_program};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct CommandLine(String);

impl CommandLine {
    pub(super) const MAX_BYTES: usize = 64 << 10;

    pub(crate) fn new(text: &str) -> Self {
        Self(text.trim().to_owned())
    }

    /// The line that a shell would split into `argv`.
    pub(crate) fn of_argv(argv: &[OsString]) -> Self {
        let words = argv.iter().map(|word| word.to_string_lossy()).enumerate();
        let words: Vec<_> =
            words.map(|(index, word)| quote(&word, index == 0).into_owned()).collect();
        Self(words.join(" "))
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    /// How to run it: with bash, whose rules agents write for, if that is installed.
    pub(crate) fn argv(&self) -> Vec<OsString> {
        let bash = installed_program("bash");
        vec![bash.map_or("/bin/sh".into(), Into::into), "-c".into(), self.0.clone().into()]
    }

    /// Whether its program is rather a line of shell or an assignment, which [`quote`] has quoted.
    pub(crate) fn needs_a_shell(&self) -> bool {
        self.0.starts_with('\'')
    }

    /// Good enough to choose a hint: a `|` in quotes counts too.
    pub(super) fn has_pipe(&self) -> bool {
        self.0.replace("||", "").contains('|')
    }

    /// Whether a shell does the same with both.
    pub(super) fn is_same(&self, other: &Self) -> bool {
        self.0 == other.0 || self.words().is_some_and(|words| other.words() == Some(words))
    }

    /// Whether `cited` stands for this. It may lack quotes that the agent never had to type.
    pub(super) fn is_cited_by(&self, cited: &Self) -> bool {
        self.0 == cited.0 || self.words().is_some_and(|words| shlex::split(&cited.0) == Some(words))
    }

    /// Its words, if it has no operator and nothing in it is expanded.
    fn words(&self) -> Option<Vec<String>> {
        let mut open = None;
        for character in self.0.chars() {
            match (open, character) {
                (None, '\'' | '"') => open = Some(character),
                (Some(quote), _) if quote == character => open = None,
                (None | Some('"'), '$' | '`' | '\\') => return None,
                (None, _) if "|&;<>()*?[{~#!\n".contains(character) => return None,
                _ => {}
            }
        }
        shlex::split(&self.0).filter(|words| words.first().is_some_and(|it| !it.contains('=')))
    }

    /// Its start, for a message. It is masked first, since a part of a secret is not known for one.
    pub(crate) fn brief(&self) -> String {
        let masked = Secrets::new([]).mask(&self.0);
        let line = masked.lines().next().unwrap_or_default();
        let start = &line[..line.floor_char_boundary(100)];
        format!("{start}{}", if start.len() < masked.len() { " …" } else { "" })
    }
}

fn quote(word: &str, is_program: bool) -> Cow<'_, str> {
    let is_plain =
        |it: char| it.is_alphanumeric() || "-_./:,+@%".contains(it) || it == '=' && !is_program;
    if !word.is_empty() && word.chars().all(is_plain) {
        word.into()
    } else {
        format!("'{}'", word.replace('\'', r#"'"'"'"#)).into()
    }
}

impl fmt::Display for CommandLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.brief())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_arguments_come_back_from_their_line() {
        let mut random = fastrand::Rng::with_seed(1);
        let alphabet: Vec<char> = "ab -=é'\"$`\\|;*#\n".chars().collect();
        for _ in 0..2000 {
            let mut word =
                || (0..random.usize(..5)).map(|_| random.choice(&alphabet).unwrap()).collect();
            let words: Vec<String> = vec!["pytest".into(), word(), word()];
            let argv: Vec<_> = words.iter().map(OsString::from).collect();
            assert_eq!(CommandLine::of_argv(&argv).words(), Some(words));
        }
    }

    #[test]
    fn only_quoting_that_changes_nothing_is_the_same_command() {
        let same = |a, b| CommandLine::new(a).is_same(&CommandLine::new(b));
        assert!(same("pytest  -k \"a or b\"", "pytest -k 'a or b'"));
        assert!(!same("pytest && lint", "pytest '&&' lint"));
        assert!(!same("pytest t/*.py", "pytest 't/*.py'"));
        assert!(!same("pytest \"$X\"", "pytest '$X'"));
    }
}
