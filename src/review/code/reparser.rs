//! Parses the versions of one file in turn, and reuses what did not change.

use std::collections::HashMap;

use tree_sitter::{InputEdit, Point, Tree};

use super::Language;

/// The parser's tree can take a hundred times its text, so two large ones are never held at once.
const MAX_REUSED_BYTES: usize = 256 << 10;

#[derive(Default)]
pub(crate) struct Reparser {
    last: Option<(String, Tree)>,
    /// By their text. `None` for one that does not parse.
    snippets: HashMap<String, Option<Tree>>,
}

impl Reparser {
    pub(super) fn parse(&mut self, language: Language, text: &str) -> Option<Tree> {
        let reused = self.last.take().and_then(|(old, mut tree)| {
            edits_between(&old, text).iter().for_each(|edit| tree.edit(edit));
            language.parse_after(text, Some(&tree))
        });
        // How the parser recovers from an error depends on what it reuses.
        let tree =
            reused.filter(|tree| !tree.root_node().has_error()).or_else(|| language.parse(text))?;
        if text.len() <= MAX_REUSED_BYTES {
            self.last = Some((text.to_owned(), tree.clone()));
        }
        Some(tree)
    }

    /// A piece of the file that is parsed on its own, such as a macro's arguments. `None` if it has
    /// an error.
    pub(super) fn parse_snippet(&mut self, language: Language, text: String) -> Option<Tree> {
        let parse = |text: &String| language.parse(text).filter(|it| !it.root_node().has_error());
        self.snippets.entry(text).or_insert_with_key(parse).clone()
    }
}

/// Edits that turn `old` into `new`, to be applied in order. After a difference, the texts meet
/// again at a line that `new` has only once. That takes linear time, and need not be the least edit.
fn edits_between(old: &str, new: &str) -> Vec<InputEdit> {
    let (mut places, mut offset) = (HashMap::new(), 0);
    for line in new.split_inclusive('\n') {
        places.entry(line).and_modify(|place| *place = None).or_insert(Some(offset));
        offset += line.len();
    }
    // How far each text is accounted for, and how many lines of `new` that is.
    let (mut old_done, mut new_done, mut row) = (0, 0, 0);
    let (mut edits, mut offset) = (Vec::new(), 0);
    for line in old.split_inclusive('\n') {
        let goes_on = offset == old_done && new[new_done..].starts_with(line);
        let place = if goes_on { Some(new_done) } else { places.get(line).copied().flatten() };
        if let Some(place) = place.filter(|&place| place >= new_done && line.ends_with('\n')) {
            if !goes_on {
                let edit = replacing(new_done, row, &old[old_done..offset], &new[new_done..place]);
                row = edit.new_end_position.row;
                edits.push(edit);
            }
            (old_done, new_done, row) = (offset + line.len(), place + line.len(), row + 1);
        }
        offset += line.len();
    }
    edits.push(replacing(new_done, row, &old[old_done..], &new[new_done..]));
    edits
}

/// The edit at `start`, where the line `row` begins.
fn replacing(start: usize, row: usize, removed: &str, added: &str) -> InputEdit {
    let end_of = |text: &str| Point {
        row: row + text.matches('\n').count(),
        column: text.rsplit('\n').next().map_or(0, str::len),
    };
    InputEdit {
        start_byte: start,
        old_end_byte: start + removed.len(),
        new_end_byte: start + added.len(),
        start_position: Point { row, column: 0 },
        old_end_position: end_of(removed),
        new_end_position: end_of(added),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_edits_turn_one_text_into_the_other() {
        let texts = ["", "a", "a\n", "a\nb\nc\n", "x\nb\ny\nc", "c\nb\na\n", "b\nb\né\nab\nc\nd\n"];
        for (old, new) in texts.iter().flat_map(|old| texts.map(|new| (*old, new))) {
            let mut text = old.to_owned();
            for edit in edits_between(old, new) {
                let added = &new[edit.start_byte..edit.new_end_byte];
                text.replace_range(edit.start_byte..edit.old_end_byte, added);
                assert_eq!(edit.start_position.row, new[..edit.start_byte].matches('\n').count());
            }
            assert_eq!(text, new, "from {old:?}");
        }
    }
}
