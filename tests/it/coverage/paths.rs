//! Which file a report means by a name.

use super::*;

/// The findings for a report on `name`, in a repository that also has the unchanged `others`.
fn findings_for(keys: &str, others: &[&str], report: impl Fn(&Repo) -> String) -> Outcome {
    let repo = shop_with(&node("suite", keys));
    repo.write("lib/fee.rb", OLD_FEE);
    for other in others {
        repo.write(other, NEW_FEE);
    }
    repo.commit().git(["branch", "-f", "main"]);
    repo.write("lib/fee.rb", NEW_FEE).write("reports/suite", report(&repo)).json(["run"]).exits(0)
}

#[test]
fn a_name_may_start_wherever_only_one_file_fits() {
    for (keys, others, name) in [
        ("", &[][..], "./lib/fee.rb"),
        ("", &[], "fee.rb"),
        ("", &[], "ROOT/lib/../lib/fee.rb"),
        ("", &[], "file://ROOT/lib/fee.rb"),
        ("", &["web/lib/fee.rb"], "lib/fee.rb"),
        ("cwd = 'lib'", &["fee.rb", "web/fee.rb"], "fee.rb"),
        ("cwd = 'lib'", &[], "lib/fee.rb"),
        ("cwd = 'web'", &["web/a.rb"], "../lib/fee.rb"),
    ] {
        let report =
            |repo: &Repo| without_the_branch(&name.replace("ROOT", repo.root().to_str().unwrap()));
        assert_eq!(uncovered(&findings_for(keys, others, report)), ["lib/fee.rb:7-9"], "{name}");
    }
}

#[test]
fn another_files_lines_are_never_taken_for_the_changed_one() {
    for (keys, others, name, why) in [
        ("", &["web/fee.rb"][..], "fee.rb", "fits several files"),
        ("", &["fee.rb"], "fee.rb", "in no coverage report"),
        ("", &[], "/usr/lib/ruby/gems/lib/fee.rb", "in no coverage report"),
        ("cwd = 'web'", &["web/lib/fee.rb"], "lib/fee.rb", "in no coverage report"),
        ("cwd = 'web'", &["web/a.rb"], "fee.rb", "in no coverage report"),
    ] {
        let outcome = findings_for(keys, others, |_| without_the_branch(name)).says(why);
        assert_eq!(outcome.warnings(), ["not_measured"], "{name}");
        assert_eq!(outcome.value()["coverage"]["lines"], 0, "{name}");
    }
}

#[test]
fn the_reports_other_names_tell_two_packages_apart() {
    let report = |_: &Repo| without_the_branch("fee.rb") + &lcov("tax.rb", &[1], &[]);
    let outcome = findings_for("", &["fee.rb", "web/fee.rb", "lib/tax.rb"], report);
    assert_eq!(uncovered(&outcome), ["lib/fee.rb:7-9"]);
}

#[test]
fn a_command_that_changes_folder_leaves_a_name_in_doubt() {
    let repo = shop_with(&node("suite", "").replace("cp -R", "cd web && cp -R"));
    repo.write("web/lib/fee.rb", NEW_FEE).write("reports/suite", without_the_branch("lib/fee.rb"));
    let outcome = repo.json(["run"]).exits(0).says("not measured: lib/fee.rb, web/lib/fee.rb");
    assert!(uncovered(&outcome).is_empty());
}

#[test]
fn a_name_below_two_of_coberturas_sources_is_not_measured() {
    let report = |_: &Repo| {
        "<coverage><sources><source>lib</source><source>r&amp;d</source></sources><packages>\
         <class filename='fee.rb'><lines><line number='7' hits='0'/></lines></class></packages></coverage>"
            .to_owned()
    };
    assert_eq!(uncovered(&findings_for("", &["web/fee.rb"], report)), ["lib/fee.rb:7-7"]);
    assert!(uncovered(&findings_for("", &["r&d/fee.rb"], report).says("fits several")).is_empty());
}

#[test]
fn a_go_name_starts_at_its_modules_folder() {
    let repo = shop("");
    repo.write("go.mod", "module example.com/shop\n")
        .write("lib/go.mod", "module \"example.com/fees/v2\"\n");
    let profile = |module: &str| format!("mode: atomic\nexample.com/{module}/fee.rb:7.1,9.9 2 0\n");
    repo.write("reports/suite", profile("fees/v2"));
    assert_eq!(uncovered(&repo.json(["run"])), ["lib/fee.rb:7-9"]);
    repo.write("reports/suite", profile("other/lib"));
    assert_eq!(repo.json(["run"]).warnings(), ["not_measured"]);
}
