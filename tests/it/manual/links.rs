//! The manual's pages lead to each other.

use super::pages;
use crate::support::{Repo, project};

fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    words.replace(|character: char| !(character.is_alphanumeric() || "-_".contains(character)), "")
}

#[test]
fn each_link_leads_to_a_file_and_a_heading() {
    let link = regex::Regex::new(r"\]\(([^):#]*)(?:#([^)]*))?\)").unwrap();
    let mut broken = Vec::new();
    for page in pages() {
        for found in link.captures_iter(&page.text) {
            let path = match &found[1] {
                "" => page.path.clone(),
                file => page.path.with_file_name(file),
            };
            let holds = path.is_dir()
                || std::fs::read_to_string(path).is_ok_and(|text| {
                    let mut headings = text.lines().filter(|line| line.starts_with('#'));
                    found
                        .get(2)
                        .is_none_or(|wanted| headings.any(|it| anchor(it) == wanted.as_str()))
                });
            broken.extend((!holds).then(|| format!("{}: {}", page.path.display(), &found[0])));
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_readme_leads_to_each_page() {
    let mut pages = pages();
    let readme = pages.pop().unwrap().text;
    for page in pages {
        let name = page.path.strip_prefix(project("")).unwrap().display();
        assert!(readme.contains(&format!("({name})")), "{name}");
    }
}

#[test]
fn explain_prints_each_page_that_is_for_users_and_not_generated() {
    let left_out = ["README", "architecture", "contributing", "commands", "codes"];
    let repo = Repo::without_git();
    for page in pages() {
        let name = page.path.file_stem().unwrap().to_str().unwrap();
        if !left_out.contains(&name) {
            assert!(repo.run(["explain", name]).exits(0).stdout == page.text, "{name}");
        }
    }
}

#[test]
fn each_hint_that_names_explain_leads_to_an_entry() {
    let mention = regex::Regex::new(r"proofgate explain ([a-z_-]+)").unwrap();
    let sources = walkdir::WalkDir::new(project("src")).into_iter();
    let sources = sources.filter_map(|entry| std::fs::read_to_string(entry.unwrap().path()).ok());
    let mut names = std::collections::BTreeSet::new();
    for text in sources.chain(pages().into_iter().map(|page| page.text)) {
        names.extend(mention.captures_iter(&text).map(|found| found[1].to_owned()));
    }
    assert!(names.contains("tutorial"));
    let repo = Repo::without_git();
    for name in names {
        repo.run(["explain", &name]).exits(0);
    }
}

#[test]
fn the_plans_page_names_each_key() {
    let schema = Repo::without_git().run(["generate", "schema", "plan"]).value();
    let page = std::fs::read_to_string(project("docs/reference/plan.md")).unwrap();
    let code: String = page.split('`').skip(1).step_by(2).flat_map(|code| [code, " "]).collect();
    let words: Vec<_> = code.split(|it: char| !it.is_alphabetic() && it != '_').collect();
    let tables = schema["$defs"].as_object().unwrap().values().chain([&schema]);
    for key in tables.filter_map(|table| table["properties"].as_object()).flat_map(|it| it.keys()) {
        assert!(key == "$schema" || words.contains(&key.as_str()), "{key}");
    }
}
