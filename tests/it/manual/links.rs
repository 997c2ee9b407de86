//! The manual's pages lead to each other.

use super::pages;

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
        let name = page.path.file_name().unwrap().to_str().unwrap();
        assert!(readme.contains(&format!("(docs/{name})")), "{name}");
    }
}

#[test]
fn the_plans_page_names_each_key() {
    let schema = crate::support::Repo::without_git().run(["generate", "schema", "plan"]).value();
    let page = std::fs::read_to_string(crate::support::project("docs/reference/plan.md")).unwrap();
    let code: String = page.split('`').skip(1).step_by(2).flat_map(|code| [code, " "]).collect();
    let words: Vec<_> = code.split(|it: char| !it.is_alphabetic() && it != '_').collect();
    let tables = schema["$defs"].as_object().unwrap().values().chain([&schema]);
    for key in tables.filter_map(|table| table["properties"].as_object()).flat_map(|it| it.keys()) {
        assert!(key == "$schema" || words.contains(&key.as_str()), "{key}");
    }
}
