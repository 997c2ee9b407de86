//! The tutorial is one session, and the README quotes it.

use super::Page;

#[test]
fn the_readme_shows_only_transcripts_of_the_tutorial() {
    let tutorial = Page::read("docs/tutorial.md").blocks();
    let mut shown = Page::read("README.md").blocks();
    shown.retain(|block| block.info == "console");
    assert!(!shown.is_empty());
    for block in shown {
        assert!(tutorial.iter().any(|it| it.text == block.text), "{}", block.place);
    }
}

mod live {
    use super::super::{Block, Page, transcript};
    use crate::support::{Repo, project};

    /// The text of a `diff` block before and after its edit.
    fn sides(block: &Block) -> [String; 2] {
        ['+', '-'].map(|other| {
            let lines = block.text.lines().filter(|line| !line.starts_with(other));
            lines.map(|line| format!("{}\n", &line[1..])).collect()
        })
    }

    #[test]
    #[ignore = "needs .ci/install-runners"]
    fn each_step_does_what_the_tutorial_shows() {
        let repo = Repo::without_git();
        let python = project("target/runners/python/bin");
        let prelude = format!("PATH={}:$PATH; [ ! -d shop ] || cd shop", python.display());
        for block in Page::read("docs/tutorial.md").blocks() {
            match block.info.as_str() {
                "sh" if block.lead == "<!-- before the session -->" => {}
                "sh" => {
                    let script = format!("set -e; {prelude}\n{}", block.text);
                    repo.finish(repo.program("sh").args(["-c", &script])).exits(0);
                }
                "diff" => {
                    let [old, new] = sides(&block);
                    repo.edit(&format!("shop/{}", block.marked("edit").unwrap()), &old, &new);
                }
                "console" => transcript::check(&block, &repo, &prelude),
                other => panic!("{}: nothing checks a block of {other}", block.place),
            }
        }
    }
}
