//! The product functions that an edited test calls, and the alterations that a probe makes to them.
//!
//! Functions are matched by name, and the likeliest of several namesakes is taken. A wrong guess costs
//! a run and accuses nobody, since the old test does not notice that function either.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;

use super::code::{
    Breakage, CodeFile, DEFAULT_EXPORT, Declared, NamedFunction, Purpose, Recording, Reparser,
    TypeContext, TypeDefinition, graft_tests,
};
use super::files::FileVersion;
use super::label::{FileLabel, module_word};
use super::line_diff::LineDiff;
use super::runs::{EditedTest, words};
use super::{ChangeSide, FileBytes, SourceReview};
use crate::workspace::{TreePath, parallel};

const MAX_SUBJECTS: usize = 4;
const MAX_ALTERATIONS: usize = 12;
/// How many functions are considered for one test, of which a run may rule some out.
const MAX_CANDIDATES: usize = 24;
const MAX_NAMESAKES: usize = 3;
/// The most files that are parsed in search of one name.
const MAX_FILES: usize = 16;
/// Calls that the language passes on to a method of another name.
const INDIRECT_CALLS: [(&str, &str); 4] =
    [("len", "__len__"), ("repr", "__repr__"), ("str", "__str__"), ("parse", "from_str")];

pub(crate) struct SubjectFile {
    pub(super) path: TreePath,
    pub(super) code: CodeFile,
    functions: Vec<NamedFunction>,
    /// The base's version, if the change edited the tests inside the file.
    with_old_tests: Option<Vec<u8>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Subject<'s> {
    pub(super) file: &'s SubjectFile,
    function: &'s NamedFunction,
}

impl<'s> Subject<'s> {
    pub(super) fn name(self) -> &'s str {
        &self.function.names[0]
    }
}

#[derive(Clone)]
pub(crate) struct SubjectAlteration<'s> {
    pub(super) subject: Subject<'s>,
    pub(super) breakage: Breakage,
}

impl<'s> SubjectAlteration<'s> {
    pub(crate) fn path(&self) -> &'s TreePath {
        &self.subject.file.path
    }

    /// Equal for the same alteration, whichever test it was chosen for.
    pub(crate) fn key(&self) -> (&'s TreePath, Breakage) {
        (self.path(), self.breakage.clone())
    }

    /// The altered file. If it has tests inside it, those are as `tests` has them.
    pub(crate) fn file(&self, tests: ChangeSide) -> Option<(TreePath, Vec<u8>)> {
        let file = self.subject.file;
        let (text, _) = file.code.broken_by(&self.breakage);
        let bytes = match (&file.with_old_tests, tests) {
            (Some(old), ChangeSide::Base) => {
                graft_tests(file.path.as_path(), text.as_bytes(), old)?
            }
            _ => text.into_bytes(),
        };
        Some((file.path.clone(), bytes))
    }
}

/// The files of `subjects` that need recorders, with those in them. They append to `log`.
pub(crate) fn with_recorders(subjects: &[Subject<'_>], log: &Path) -> Vec<(TreePath, Vec<u8>)> {
    let mut by_file = BTreeMap::new();
    for Subject { file, function } in subjects {
        by_file.entry(&file.path).or_insert((&file.code, BTreeSet::new())).1.insert(function.id);
    }
    let files = by_file.into_iter().filter_map(|(path, (code, functions))| {
        Some((path.clone(), code.with_recorders(&functions, log)?.into_bytes()))
    });
    files.collect()
}

pub(crate) struct SubjectFinder<'a> {
    review: &'a SourceReview<'a>,
    /// The product's files in the languages of the tests. Each is parsed when it is first needed.
    files: Vec<(FileLabel, OnceCell<Option<SubjectFile>>)>,
    /// For each name that a test uses, the indexes of the files that have it as a word.
    mentions: HashMap<&'a str, Vec<usize>>,
}

impl<'a> SubjectFinder<'a> {
    /// Reads each file of the product once.
    pub(crate) fn new(review: &'a SourceReview<'a>, tests: &[EditedTest<'a>]) -> Self {
        let sources = review.catalog.sources;
        let languages: HashSet<_> = tests.iter().map(|test| test.old.file.language()).collect();
        let is_wanted = |label: &FileLabel| {
            label.is_product()
                && languages
                    .iter()
                    .any(|it| label.language.is_some_and(|own| own.has_the_profile_of(*it)))
        };
        let labels =
            sources.head_paths().into_iter().filter_map(|path| review.catalog.label(&path));
        let labels: Vec<_> = labels.filter(is_wanted).collect();
        let names: HashSet<_> = tests.iter().flat_map(|test| review.wanted_names(test)).collect();
        let names_in = |label: &FileLabel| -> HashSet<&'a str> {
            let FileBytes::Present(bytes) = sources.head_bytes(&label.path) else {
                return HashSet::new();
            };
            let text = String::from_utf8_lossy(&bytes);
            let words = words(&text).map(|it| if it == "exports" { DEFAULT_EXPORT } else { it });
            words.filter_map(|word| names.get(word).copied()).collect()
        };
        let mut mentions = HashMap::<_, Vec<_>>::new();
        let found = parallel::map_all(&labels, || (), |(), label| names_in(label));
        for (index, names) in found.into_iter().enumerate() {
            names.into_iter().for_each(|name| mentions.entry(name).or_default().push(index));
        }
        let files = labels.into_iter().map(|label| (label, OnceCell::new())).collect();
        Self { review, files, mentions }
    }

    /// The functions that the old version of `test` may call, the likeliest first.
    pub(crate) fn candidates(&self, test: &EditedTest<'a>) -> Vec<Subject<'_>> {
        let reach = test.old.reach(&self.review.catalog.helpers(ChangeSide::Base));
        let used: HashSet<_> = reach.iter().flat_map(|part| part.names()).collect();
        let (mut found, mut seen) = (Vec::new(), HashSet::new());
        for name in self.review.wanted_names(test) {
            let mut namesakes = Vec::new();
            let files = self.mentions.get(name).into_iter().flatten().copied();
            for (closeness, file) in self.closest(files, test.old.file) {
                for function in
                    file.functions.iter().filter(|it| it.names.iter().any(|it| it == name))
                {
                    let is_owner_used = function.owners.iter().any(|it| used.contains(it.as_str()));
                    let fit = (is_owner_used, closeness, function.owners.is_empty());
                    namesakes.push((Reverse(fit), Subject { file, function }));
                }
            }
            namesakes.sort_by_key(|(fit, _)| *fit);
            // Without a recorder, each wrong guess would cost a build.
            if let Some(&(best, _)) = namesakes.first()
                && test.old.file.language().is_compiled()
            {
                namesakes.retain(|(fit, _)| *fit == best);
            }
            let subjects = namesakes.into_iter().take(MAX_NAMESAKES).map(|(_, subject)| subject);
            found.extend(
                subjects.filter(|it| seen.insert((&it.file.path, it.function.id))).enumerate(),
            );
            if found.len() >= MAX_CANDIDATES {
                break;
            }
        }
        // The first choice for each name goes before any second one.
        found.sort_by_key(|(choice, _)| *choice);
        found.into_iter().map(|(_, subject)| subject).collect()
    }

    /// The most telling first. The subjects take turns, so that a short list has some of each.
    pub(crate) fn alterations<'s>(
        &'s self,
        test: &EditedTest<'a>,
        candidates: &[Subject<'s>],
        recording: &Recording,
    ) -> Vec<SubjectAlteration<'s>> {
        let (mut keys, edit) = (test.old.keys(), LineDiff::of(test.old.text(), test.new.text()));
        keys.sort_unstable();
        keys.dedup();
        let removed: HashSet<_> = edit.removed.into_iter().flat_map(words).collect();
        let mentioned: HashSet<_> = words(test.old.text()).collect();
        let subjects =
            candidates.iter().filter(|it| !recording.rules_out(&it.file.code, it.function.id));
        let mut alterations = Vec::new();
        for &subject in subjects.take(MAX_SUBJECTS) {
            let (code, function) = (&subject.file.code, subject.function.id);
            let definition_of = |name: &str| self.type_definition(name, code);
            let types = TypeContext { definition_of: &definition_of, keys: &keys };
            let mut misses = code.near_misses(function, &types, recording);
            misses.sort_by_key(|Breakage { field, .. }| {
                let field = field.as_str();
                Reverse((
                    !field.is_empty() && removed.contains(field),
                    field.is_empty() || mentioned.contains(field),
                ))
            });
            let breakages = code.blank(function).into_iter().chain(misses);
            alterations.extend(
                breakages.map(|breakage| SubjectAlteration { subject, breakage }).enumerate(),
            );
        }
        alterations.sort_by_key(|(turn, _)| *turn);
        alterations.into_iter().take(MAX_ALTERATIONS).map(|(_, alteration)| alteration).collect()
    }

    fn type_definition(&self, name: &str, user: &CodeFile) -> Option<TypeDefinition> {
        user.type_definition(name).or_else(|| {
            let mut files = self.closest(0..self.files.len(), user);
            files.find_map(|(_, file)| file.code.type_definition(name))
        })
    }

    /// A few of `files` in the language of `user`, each with how likely `user` is to use it.
    fn closest(
        &self,
        files: impl Iterator<Item = usize>,
        user: &CodeFile,
    ) -> impl Iterator<Item = (Closeness, &SubjectFile)> {
        let imported: HashSet<_> =
            user.imports().iter().flat_map(|it| &it.origin).map(|word| module_word(word)).collect();
        let is_related = |index: &usize| {
            self.files[*index].0.language.is_some_and(|it| it.has_the_profile_of(user.language()))
        };
        let mut ranked: Vec<_> = (files.filter(is_related))
            .map(|index| (Closeness::of(&self.files[index].0, &user.path, &imported), index))
            .collect();
        ranked.sort_by_key(|&(closeness, _)| Reverse(closeness));
        let best = ranked.into_iter().take(MAX_FILES);
        best.filter_map(|(closeness, index)| Some((closeness, self.parsed(index)?)))
    }

    fn parsed(&self, index: usize) -> Option<&SubjectFile> {
        let ((label, parsed), catalog) = (&self.files[index], &self.review.catalog);
        let parse = || {
            let bytes = catalog.sources.head_bytes(&label.path);
            // The altered file is written from its text, which must lose nothing.
            if !matches!(&bytes, FileBytes::Present(bytes) if str::from_utf8(bytes).is_ok()) {
                return None;
            }
            let FileVersion::Code(code) = label.read(bytes, &mut Reparser::default()) else {
                return None;
            };
            let changed = catalog.changed_file(&label.name).filter(|file| file.tests_differ());
            Some(SubjectFile {
                path: label.path.clone(),
                functions: code.named_functions(),
                code: *code,
                with_old_tests: changed.map(|file| file.base.text().into()),
            })
        };
        parsed.get_or_init(parse).as_ref()
    }
}

/// The signs that one file uses another, the surest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Closeness {
    is_the_same: bool,
    is_imported: bool,
    /// As `test_shop.py` is after `shop.py`.
    is_named_after: bool,
    shared_folders: usize,
    depth: Reverse<usize>,
}

impl Closeness {
    fn of(file: &FileLabel, user: &str, imported: &HashSet<String>) -> Self {
        let (folders, name) = user.rsplit_once('/').unwrap_or(("", user));
        let pairs = folders.split('/').zip(file.folder().split('/'));
        Self {
            is_the_same: file.name == user,
            is_imported: file.module_words().last().is_some_and(|word| imported.contains(word)),
            is_named_after: name.contains(file.stem()),
            shared_folders: pairs.take_while(|(theirs, its)| theirs == its).count(),
            depth: Reverse(file.name.matches('/').count()),
        }
    }
}

impl<'a> SourceReview<'a> {
    /// The names that the old version of `test` may have for functions of the product. Calls go
    /// before other uses, those in the test before those in its helpers, and edited ones first.
    fn wanted_names(&'a self, test: &EditedTest<'a>) -> Vec<&'a str> {
        let reach = test.old.reach(&self.catalog.helpers(ChangeSide::Base));
        let is_a_helper = |it: &&Declared| it.purpose() == Purpose::Helper && it.is_function();
        let helpers: HashSet<_> = reach.iter().filter(is_a_helper).map(|it| it.name()).collect();
        let edit = LineDiff::of(test.old.text(), test.new.text());
        let removed: HashSet<_> = edit.removed.into_iter().flat_map(words).collect();
        let mut ranked = Vec::new();
        for &part in &reach {
            for used in part.name_uses() {
                let name = used.name;
                let rank = (
                    used.is_called && !helpers.contains(name),
                    part == test.old,
                    removed.contains(name),
                );
                let import = part.file.imports().iter().find(|import| import.local == name);
                let original = import.and_then(|import| import.origin.last()).map(String::as_str);
                ranked.extend([name].into_iter().chain(original).map(|name| (rank, name)));
                if used.is_called {
                    let indirect = INDIRECT_CALLS.iter().filter(|(call, _)| *call == name);
                    ranked.extend(indirect.map(|(_, method)| (rank, *method)));
                }
                // `const parse = require("..")` may give any name to what the module exports.
                if used.is_called
                    && import.is_some()
                    && !part.file.language().names_tests_by_function()
                {
                    ranked.push((Default::default(), DEFAULT_EXPORT));
                }
            }
        }
        ranked.sort_by_key(|(rank, _)| Reverse(*rank));
        let mut seen = HashSet::new();
        ranked
            .into_iter()
            .map(|(_, name)| name)
            .filter(|name| !name.is_empty() && seen.insert(*name))
            .collect()
    }
}
