//! Tests of names that the base lacks, which must not keep other tests from running there.

use crate::results::TestId;
use crate::review::code::without_names;
use crate::review::{ChangeSide, Pruned, SourceReview};
use crate::workspace::TreePath;

impl SourceReview<'_> {
    /// The functions, types, fields and modules that product code newly defines, sorted.
    pub(crate) fn new_names(&self) -> Vec<String> {
        self.renames.fresh.iter().cloned().collect()
    }

    /// One of [`Self::new_names`] that the test or a helper of it uses.
    pub(crate) fn new_api_of(&self, id: &TestId) -> Option<String> {
        let (test, _) = self.find_test(id, ChangeSide::Head)?;
        for part in test.reach(&self.catalog.helpers(ChangeSide::Head)) {
            let locals = part.local_names();
            for name in part.names().filter(|name| !locals.contains(name)) {
                let import = part.file.imports().iter().find(|import| import.local == name);
                let origin = import.into_iter().flat_map(|import| import.origin.iter().rev());
                let mut spellings = [name].into_iter().chain(origin.map(String::as_str));
                if let Some(fresh) = spellings.find(|name| self.renames.fresh.contains(*name)) {
                    return Some(fresh.to_owned());
                }
            }
        }
        None
    }

    /// The file without the tests, helpers and imports that need one of `names`. `None` if it has
    /// none, or is not UTF-8 code in a language that is read.
    pub(crate) fn without_new_api(
        &self,
        path: &TreePath,
        bytes: &[u8],
        names: &[String],
    ) -> Option<Pruned> {
        without_names(path.as_path(), bytes, self.catalog.label(path)?.is_test, names)
    }
}
