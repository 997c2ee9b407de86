//! The names that a change takes away, and the names and wordings that it brings.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::ChangeSide;
use super::check_diff::cancel;
use super::files::ChangedFile;
use crate::review::code::{CodeFile, Declared, Literal, Purpose, Term};
use crate::workspace::parallel;

const SENTENCE_WORDS: usize = 3;

#[derive(Default)]
pub(super) struct Renames {
    /// What some file of product code no longer defines.
    pub(super) removed: HashSet<String>,
    removed_helpers: HashSet<String>,
    /// What some file of product code newly defines.
    pub(super) fresh: BTreeSet<String>,
    /// The pairs of neighbouring words that the strings of product code newly have.
    new_phrases: HashSet<String>,
    /// The strings that product code newly has.
    new_texts: HashSet<String>,
    /// The parameters that some function of product code no longer has.
    removed_parameters: HashSet<String>,
    /// On the base and on the head, how many arguments the edited functions of each name need.
    required_arguments: HashMap<String, [Vec<usize>; 2]>,
}

impl Renames {
    pub(super) fn of(changed: &[ChangedFile]) -> Self {
        let mut all = Self::default();
        for one in parallel::map_all(changed, || (), |(), file| Self::in_file(file)) {
            all.removed.extend(one.removed);
            all.removed_helpers.extend(one.removed_helpers);
            all.fresh.extend(one.fresh);
            all.new_phrases.extend(one.new_phrases);
            all.new_texts.extend(one.new_texts);
            all.removed_parameters.extend(one.removed_parameters);
            for (name, [before, after]) in one.required_arguments {
                let counts = all.required_arguments.entry(name).or_default();
                counts[0].extend(before);
                counts[1].extend(after);
            }
        }
        all
    }

    fn in_file(file: &ChangedFile) -> Self {
        let sides = [ChangeSide::Base, ChangeSide::Head];
        let [old_names, names] = sides.map(|side| product_names(file, side));
        let [old_helpers, helpers] = sides.map(|side| test_side_names(file, side));
        let [old_texts, texts] = sides.map(|side| product_texts(file, side));
        let known: HashSet<_> = old_texts.difference(&texts).flat_map(|it| phrases(it)).collect();
        let added = || texts.difference(&old_texts);
        let (removed_parameters, required_arguments) = signature_edits(file);
        Self {
            removed_parameters,
            required_arguments,
            removed: old_names.difference(&names).map(|&name| name.to_owned()).collect(),
            removed_helpers: old_helpers
                .difference(&helpers)
                .map(|&name| name.to_owned())
                .collect(),
            fresh: names.difference(&old_names).map(|&name| name.to_owned()).collect(),
            new_phrases: added()
                .flat_map(|it| phrases(it))
                .filter(|it| !known.contains(it))
                .collect(),
            new_texts: added().map(|text| text.trim_matches(['"', '\'', '`']).to_owned()).collect(),
        }
    }

    /// Whether product code newly has the literal, as a name or as a string.
    pub(super) fn is_introduced(&self, literal: &Literal) -> bool {
        matches!(literal, Literal::Text(text) if self.fresh.contains(text) || self.new_texts.contains(text))
    }

    pub(super) fn is_gone(&self, name: &str) -> bool {
        self.removed.contains(name) || self.removed_helpers.contains(name)
    }

    /// Whether product code had the name, and no changed file has it now.
    pub(super) fn is_gone_for_good(&self, name: &str) -> bool {
        self.removed.contains(name) && !self.fresh.contains(name)
    }

    pub(super) fn is_gone_parameter(&self, name: &str) -> bool {
        self.removed_parameters.contains(name)
    }

    pub(super) fn is_gone_helper(&self, name: &str) -> bool {
        self.removed_helpers.contains(name)
    }

    /// As `fee(n)` does once it is `fee(n, rate)`, and not once it is `fee(n, rate=10)`.
    pub(super) fn needs_more_arguments(&self, name: &str) -> bool {
        self.required_arguments.get(name).is_some_and(|[before, after]| {
            !before.is_empty() && after.iter().max() > before.iter().min()
        })
    }

    /// Whether both are sentences, and `new` follows the product's new wording.
    pub(super) fn is_reworded(&self, old: &Literal, new: &Literal) -> bool {
        let (Literal::Text(old), Literal::Text(new)) = (old, new) else { return false };
        let is_sentence = |text: &str| {
            text.split(' ').filter(|word| word.chars().all(char::is_alphabetic)).count()
                >= SENTENCE_WORDS
        };
        let known = phrases(old);
        is_sentence(old)
            && is_sentence(new)
            && phrases(new).difference(&known).any(|phrase| self.new_phrases.contains(phrase))
    }

    /// Whether `new` is `old` with other names for what is gone.
    pub(super) fn same_value(&self, old: &[Term], new: &[Term]) -> bool {
        same_but_names(old, new, |old, _| self.is_gone(old))
    }

    /// Like [`Self::same_value`], and also where the old name stays beside a new one.
    pub(super) fn same_subject(&self, old: &[Term], new: &[Term]) -> bool {
        same_but_names(old, new, |old, new| self.is_gone(old) || self.fresh.contains(new))
    }

    /// Whether two tests differ only in a consistent renaming of variables and of what is gone.
    pub(super) fn same_test(&self, old: Declared, new: Declared) -> bool {
        let (locals, mut mapping) = (old.local_names(), HashMap::new());
        old.shape() == new.shape()
            && old.names().zip(new.names()).all(|(old, new)| {
                old == new
                    || (self.is_gone(old) || locals.contains(old))
                        && *mapping.entry(old).or_insert(new) == new
            })
    }
}

fn same_but_names(old: &[Term], new: &[Term], is_rename: impl Fn(&str, &str) -> bool) -> bool {
    old.len() == new.len()
        && old.iter().zip(new).all(|(old, new)| match (old.name(), new.name()) {
            (Some(old), Some(new)) => old == new || is_rename(old, new),
            _ => old == new,
        })
}

/// The parameters that the file's functions lost, and how many arguments the edited ones need.
fn signature_edits(file: &ChangedFile) -> (HashSet<String>, HashMap<String, [Vec<usize>; 2]>) {
    let [mut before, mut after] = [ChangeSide::Base, ChangeSide::Head]
        .map(|side| file.code(side).map(CodeFile::signatures).unwrap_or_default());
    cancel(
        &mut before,
        &mut after,
        |it| (it.name, it.parameters.clone(), it.required),
        |_, _| true,
    );
    let mut required = HashMap::<_, [Vec<_>; 2]>::new();
    for (side, signatures) in [&before, &after].into_iter().enumerate() {
        for signature in signatures {
            required.entry(signature.name.to_owned()).or_default()[side].push(signature.required);
        }
    }
    let mut removed = HashSet::new();
    if !file.label.is_test {
        for (old, new) in cancel(&mut before, &mut after, |it| it.name, |_, _| true) {
            let lost = old.parameters.iter().filter(|name| !new.parameters.contains(name));
            removed.extend(lost.map(|&name| name.to_owned()));
        }
    }
    (removed, required)
}

fn product_texts(file: &ChangedFile, side: ChangeSide) -> HashSet<&str> {
    file.code(side).map(CodeFile::product_texts).unwrap_or_default()
}

fn phrases(text: &str) -> HashSet<String> {
    let words: Vec<_> =
        text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.windows(2).map(|pair| pair.join(" ")).collect()
}

/// With the name of the module itself.
fn product_names(file: &ChangedFile, side: ChangeSide) -> HashSet<&str> {
    let Some(code) = file.code(side).filter(|_| !file.label.is_test) else { return HashSet::new() };
    let is_module = !code.language().is_folder_module(file.label.stem());
    let module = is_module.then(|| file.label.stem());
    code.product_names().into_iter().chain(module).collect()
}

fn test_side_names(file: &ChangedFile, side: ChangeSide) -> HashSet<&str> {
    let declarations = file.code(side).into_iter().flat_map(|code| code.declarations());
    declarations
        .filter(|declared| declared.purpose() == Purpose::Helper)
        .map(Declared::name)
        .collect()
}
