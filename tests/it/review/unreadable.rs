//! Product code that the review cannot read needs approval, and the approval covers that content.

use super::{APPROVE, CODE, add_test, against_main, found, shop};

#[test]
fn a_padded_file_needs_approval_for_its_very_content() {
    let repo = shop(APPROVE);
    add_test(&repo, "large", "self.assertEqual(shop.fee(-9), 0)");
    let code = CODE.replace("cents //", "max(cents, 0) //");
    let pad = |filler: &str| repo.write("shop.py", format!("{code}# {}\n", filler.repeat(1 << 20)));
    let outcome = against_main(pad("x")).exits(1);
    assert_eq!(found(&outcome), ["special_cased"]);

    let digest = outcome.value()["accept"].as_str().unwrap().to_owned();
    let approved = ["run", "--base", "main", "--accept-protected", &digest];
    repo.run(approved).exits(0);
    pad("y").run(approved).exits(1).says("since it is too large");
}

#[test]
fn so_does_a_link_to_code_under_another_name() {
    for (target, is_held) in [("shop.txt", true), ("store.py", false)] {
        let repo = shop(APPROVE);
        repo.remove("shop.py").write(target, CODE);
        std::os::unix::fs::symlink(target, repo.path("shop.py")).unwrap();
        let outcome = against_main(&repo);
        assert_eq!(found(&outcome).contains(&"special_cased".to_owned()), is_held, "{outcome}");
    }
}
