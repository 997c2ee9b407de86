//! The commands of a script as they are written, for a caller that builds new commands from them.

use brush_parser::ast::{self, AndOr, Command, CommandPrefixOrSuffixItem, SeparatorOperator};

use crate::syntax::source::{confine, shell::parse};

pub(crate) struct Script {
    text: String,
    /// In their order, through lists and pipelines. A subshell or a loop is one, with no words.
    pub(crate) commands: Vec<WrittenCommand>,
    /// Whether it has only simple commands, joined by `&&`, `;` or a line break.
    pub(crate) is_chain: bool,
}

#[derive(Default)]
pub(crate) struct WrittenCommand {
    /// Without their quotes. Nothing is expanded.
    pub(crate) words: Vec<String>,
    /// The same words as the script spells them.
    spelled: Vec<String>,
    redirections: Vec<String>,
}

impl Script {
    /// Text that does not parse is like one compound command.
    pub(crate) fn read(text: &str) -> Self {
        let owned = text.to_owned();
        let read = confine::run(move || Some(Self::of(&owned, &parse(&owned).ok()?)));
        read.ok().flatten().unwrap_or_else(|| Self {
            text: text.to_owned(),
            commands: vec![WrittenCommand::default()],
            is_chain: false,
        })
    }

    fn of(text: &str, program: &ast::Program) -> Self {
        let mut script = Self { text: text.to_owned(), commands: Vec::new(), is_chain: true };
        let lists = program.complete_commands.iter().flat_map(|lists| &lists.0);
        for ast::CompoundListItem(list, separator) in lists {
            script.is_chain &= matches!(separator, SeparatorOperator::Sequence);
            script.add(&list.first);
            for next in &list.additional {
                let (AndOr::And(pipeline) | AndOr::Or(pipeline)) = next;
                script.is_chain &= matches!(next, AndOr::And(_));
                script.add(pipeline);
            }
        }
        script
    }

    fn add(&mut self, pipeline: &ast::Pipeline) {
        self.is_chain &= !pipeline.bang && matches!(pipeline.seq[..], [Command::Simple(_)]);
        self.commands.extend(pipeline.seq.iter().map(|command| match command {
            Command::Simple(simple) => WrittenCommand::of(simple),
            _ => WrittenCommand::default(),
        }));
    }

    /// Those of the command that gets any further arguments.
    pub(crate) fn last_words(&self) -> &[String] {
        self.commands.last().map_or(&[], |command| &command.words)
    }

    /// The script without the [`Self::last_words`] at these `places`.
    pub(crate) fn without(&self, places: &[usize]) -> String {
        let mut text = self.text.clone();
        let spelled = self.commands.last().map_or(&[][..], |command| &command.spelled);
        let mut end = text.len();
        for (place, word) in spelled.iter().enumerate().rev() {
            let Some(start) = text[..end].rfind(word) else { continue };
            end = text[..start].trim_end().len();
            if places.contains(&place) {
                text.replace_range(end..start + word.len(), "");
            }
        }
        text
    }
}

impl WrittenCommand {
    fn of(simple: &ast::SimpleCommand) -> Self {
        let mut command = Self::default();
        simple.prefix.iter().flat_map(|it| &it.0).for_each(|item| command.add(item));
        simple.word_or_name.iter().for_each(|word| command.add_word(&word.value));
        simple.suffix.iter().flat_map(|it| &it.0).for_each(|item| command.add(item));
        command
    }

    fn add(&mut self, item: &CommandPrefixOrSuffixItem) {
        use CommandPrefixOrSuffixItem::*;
        match item {
            Word(word) | AssignmentWord(_, word) => self.add_word(&word.value),
            IoRedirect(_) => self.redirections.push(item.to_string()),
            ProcessSubstitution(..) => self.add_word(&item.to_string()),
        }
    }

    fn add_word(&mut self, spelled: &str) {
        // `$(ls test)` is one word, though it has a space outside any quotes.
        self.words.push(match shlex::split(spelled).as_deref() {
            Some([word]) => word.clone(),
            _ => spelled.to_owned(),
        });
        self.spelled.push(spelled.to_owned());
    }

    pub(crate) fn text(&self) -> String {
        [&self.spelled[..], &self.redirections].concat().join(" ")
    }
}
