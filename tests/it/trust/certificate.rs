//! A green certificate, and each way to lose it.
//!
//! proofgate has no switch for its clock. Earlier nights are real certificates whose dates the
//! test, which holds the key, moves back and signs again.

use jiff::{SignedDuration, Timestamp};

use super::waivers::waiver;
use super::*;
use crate::support::Outcome;

const UNIT: &str = "files = { spec = [\"spec.md\"], code = [\"greeting.txt\"] }\n";
const UNOWNED: &str = "[certificate]\nunowned = [\"README\"]\n";

fn certifiable() -> Repo {
    let repo = project(&format!("{PLAN}{UNIT}{UNOWNED}"));
    repo.write("spec.md", "Greet.\n").write("README", "").commit();
    repo
}

fn certify(repo: &Repo, options: &[&str]) -> Outcome {
    let usual = ["certify", "--key", KEY, "--receipt", RECEIPT, "--history", "../history"];
    repo.json([&usual[..], options].concat())
}

/// A certificate of the repository as it is, which no history gets.
fn tonight(repo: &Repo) -> Value {
    repo.run(["certify", "--key", KEY, "--receipt", RECEIPT]).exits(1);
    open(repo, RECEIPT)
}

fn file_night(repo: &Repo, name: &str, key: &str, certificate: &Value, days_ago: i64) {
    let mut moved = certificate.clone();
    for time in ["started_at", "finished_at"] {
        let then: Timestamp = moved["predicate"][time].as_str().unwrap().parse().unwrap();
        moved["predicate"][time] =
            (then - SignedDuration::from_hours(24 * days_ago)).to_string().into();
    }
    seal(repo, &format!("../history/{name}.json"), key, &moved);
}

/// A project with seven good nights. They end today, so that midnight may pass during a test.
fn after_a_week() -> (Repo, Value) {
    let repo = certifiable();
    let night = tonight(&repo);
    (0..7).for_each(|days| file_night(&repo, &days.to_string(), KEY, &night, days));
    (repo, night)
}

/// The unmet conditions, once the output, the signed file and `verify-receipt` are seen to agree.
#[track_caller]
fn unmet(repo: &Repo, options: &[&str]) -> String {
    let certified = certify(repo, options);
    let certificate = certified.value()["certificate"].clone();
    let is_green = certificate["unmet"] == json!([]);
    assert_eq!(certified.exits(i32::from(!is_green)).problems().is_empty(), is_green);
    let statement = open(repo, RECEIPT);
    assert_eq!(statement["predicate"]["certificate"], certificate);
    assert_eq!(statement["predicate"]["ok"], is_green);
    assert_eq!(statement["predicateType"] == "urn:proofgate:proved:v1", is_green);
    assert_eq!(
        refusals(repo, &[WITH_KEY, &["--require", "certificate"]].concat()).is_empty(),
        is_green
    );
    let names = certificate["unmet"].as_array().unwrap().iter().map(|it| it.as_str().unwrap());
    names.collect::<Vec<_>>().join(" ")
}

#[test]
fn the_first_night_is_red_signed_and_filed() {
    let repo = certifiable();
    let certified = repo.run(["certify", "--key", KEY, "--history", "nights"]);
    let date = regex::Regex::new(r"\d{4}-\d\d-\d\d").unwrap();
    insta::assert_snapshot!(date.replace_all(&certified.to_string(), "[DATE]"), @r"
    exit: 1
    --- stdout
    greeting  check passed ([TOOK])

    met    the files are those of a commit
    met    every node is proved afresh
    met    every unit is in sync
    met    every file is in a unit or listed as unowned
    met    nothing is waived
    met    a planted drift is detected
    unmet  the streak of nightly certificates is long enough

    error[streak_too_short]: the streak is 0 nights of 7: there is no certificate of [DATE]
      hint: certify every night with `--history DIR`

    red: 1 unmet condition; it counts towards a streak
    certificate: .proofgate/receipts/[ID].json
    history: nights/[DATE].json
    ");
    let filed = std::fs::read_dir(repo.path("nights")).unwrap().next().unwrap().unwrap().path();
    assert_eq!(open(&repo, &filed)["predicate"]["certificate"]["scan_ok"], true);

    // The history lies in the workspace without making it dirty, and what it holds counts.
    let first = repo.read(&filed);
    let again = repo.json(["certify", "--key", KEY, "--history", "nights"]).exits(1);
    assert_eq!(again.says("the streak is 1 night of 7").problems(), ["streak_too_short"]);
    assert_eq!(repo.read(&filed), first);
}

#[test]
fn a_green_certificate_is_broken_by_each_condition_in_turn() {
    let (repo, _) = after_a_week();
    assert_eq!(unmet(&repo, &[]), "");
    assert_eq!(repo.git(["status", "--porcelain"]), "");
    let good = repo.git(["rev-parse", "HEAD"]);

    let plan = repo.read("proofgate.toml");
    let failing = PLAN.replace("node.greeting", "node.other").replace("hello", "absent");
    let breaks = [
        ("greeting.txt", "hello there\n".to_owned(), false, "clean_commit"),
        ("stray.txt", String::new(), false, "clean_commit"),
        ("proofgate.toml", plan.clone() + &failing, true, "all_proved"),
        ("greeting.txt", "goodbye\n".to_owned(), true, "all_proved units_in_sync"),
        ("spec.md", "<include>gone.md</include>".to_owned(), true, "units_in_sync"),
        ("orphan.txt", String::new(), true, "files_owned"),
        ("proofgate.toml", plan.clone() + &waiver("greeting", "2999-01-01"), true, "no_waiver"),
        ("proofgate.toml", plan.clone() + &waiver("greeting", "2020-01-01"), true, "no_waiver"),
        (
            "proofgate.toml",
            plan.replace(UNIT, "").replace("README", "**"),
            true,
            "units_in_sync drift_detected",
        ),
    ];
    for (path, content, is_committed, conditions) in breaks {
        repo.write(path, content);
        if is_committed {
            repo.commit();
        }
        assert_eq!(unmet(&repo, &[]), conditions, "{path}");
        repo.git(["reset", "-q", "--hard", &good]);
        repo.git(["clean", "-qf"]);
    }
    assert_eq!(unmet(&repo, &["--nights", "8"]), "streak");
    assert_eq!(unmet(repo.write("README", "a later commit").commit(), &[]), "");
    assert_eq!(unmet(repo.remove("../history/6.json"), &[]), "streak");
}

#[test]
fn a_waiver_on_the_target_alone_keeps_it_red_and_lifts_nothing() {
    let (repo, _) = after_a_week();
    repo.git(["branch", "change"]);
    let waived = repo.read("proofgate.toml") + &waiver("greeting", "2999-01-01");
    repo.write("proofgate.toml", waived).commit().git(["checkout", "-q", "change"]);
    assert_eq!(unmet(&repo, &["--base", "main"]), "no_waiver");
    repo.write("greeting.txt", "goodbye\n").commit();
    assert_eq!(unmet(&repo, &["--base", "main"]), "all_proved units_in_sync no_waiver");
}

#[test]
fn a_proof_that_rewrites_its_own_unit_leaves_it_out_of_sync() {
    let (repo, _) = after_a_week();
    let plan = repo.read("proofgate.toml").replace("grep hello", "echo >> spec.md; grep hello");
    repo.write("proofgate.toml", format!("may_change = [\"spec.md\"]\n{plan}")).commit();
    assert!(certify(&repo, &[]).exits(1).problems().contains(&"drifted".to_owned()));
}

#[test]
fn one_bad_night_ends_the_streak() {
    let (repo, night) = after_a_week();
    keygen(&repo, "../other.pem");
    repo.branch("aside").commit();
    let aside = tonight(&repo);
    repo.git(["checkout", "-q", "main"]);
    let with = |pointer: &str, value: Value| {
        let mut edited = night.clone();
        *edited["predicate"].pointer_mut(pointer).unwrap() = value;
        edited
    };
    for (key, certificate, cause) in [
        ("../other.pem", night.clone(), "does not match its signature"),
        (KEY, with("/certificate/unowned", json!(["orphan.txt"])), "is red"),
        (KEY, with("/certificate/planted/0/detected", json!(false)), "is red"),
        (KEY, with("/nodes/0/verdict", json!("exempt")), "is red"),
        (KEY, with("/certificate", Value::Null), "is not a certificate"),
        (KEY, with("/certificate/project", json!("web/proofgate.toml")), "is about web/"),
        (KEY, with("/tool/version", json!("0.0.1")), "is by proofgate 0.0.1"),
        (KEY, with("/commit", json!("1".repeat(40))), "not behind HEAD"),
        (KEY, aside, "not behind HEAD"),
    ] {
        file_night(&repo, "3", key, &certificate, 3);
        let red = certify(&repo, &[]).exits(1).says(cause);
        assert_eq!(red.problems(), ["streak_too_short"], "{cause}");
    }
    file_night(&repo, "3", KEY, &night, 3);
    certify(&repo, &[]).exits(0);
}

#[test]
fn gaps_repeats_and_the_future_end_the_streak() {
    let (repo, night) = after_a_week();
    for (days_ago, cause) in [(2, "are both of"), (-3, "in the future")] {
        file_night(&repo, "extra", KEY, &night, days_ago);
        certify(&repo, &[]).exits(1).says(cause);
    }
    repo.remove("../history/extra.json").write("../history/4.json", "damaged");
    let red = certify(&repo, &[]).exits(1).says("there is no certificate of");
    assert_eq!(red.warnings(), ["invalid_receipt"]);

    std::fs::remove_dir_all(repo.path("../history")).unwrap();
    (2..9).for_each(|days| file_night(&repo, &days.to_string(), KEY, &night, days));
    certify(&repo, &[]).exits(1).says("the streak is 0 nights");
}

#[test]
fn nights_by_a_key_that_the_target_trusts_count_until_it_is_revoked() {
    let (repo, night) = after_a_week();
    let old = keygen(&repo, "../old.pem");
    file_night(&repo, "5", "../old.pem", &night, 5);
    let trusting = format!("{}[trust]\nkeys = [\"{old}\"]\n", repo.read("proofgate.toml"));
    certify(repo.write("proofgate.toml", &trusting).commit(), &[]).exits(0);
    repo.write("proofgate.toml", format!("{trusting}revoked = [\"{old}\"]\n")).commit();
    certify(&repo, &[]).exits(1).says("revoked key");
}

#[test]
fn a_verifier_recomputes_green_and_the_floor() {
    let repo = certifiable();
    let mut red = tonight(&repo);
    red["predicateType"] = "urn:proofgate:proved:v1".into();
    red["predicate"]["ok"] = true.into();
    let certificate = &mut red["predicate"]["certificate"];
    (certificate["green"], certificate["unmet"]) = (true.into(), json!([]));
    certificate["streak"]["required"] = 0.into();
    seal(&repo, RECEIPT, KEY, &red);
    repo.run([&["verify-receipt"], WITH_KEY].concat()).exits(1).says("0 nights of 7");

    repo.write(RECEIPT, red.to_string());
    assert_eq!(refusals(&repo, &[RECEIPT]), ["unsigned", "not_proved"]);
}

#[test]
fn a_green_run_is_no_certificate() {
    assert_eq!(
        refusals(&proved(PLAN), &[WITH_KEY, &["--require", "certificate"]].concat()),
        ["not_proved"]
    );
}

#[test]
fn an_artifact_that_a_proof_builds_is_bound_and_cannot_be_swapped() {
    let (repo, _) = after_a_week();
    repo.edit("proofgate.toml", "grep hello", "echo built > app.tar; grep hello").commit();
    certify(&repo, &["--artifact", "app.tar"]).exits(0);
    assert_eq!(open(&repo, RECEIPT)["subject"][1]["name"], "app.tar");
    let with_artifact = [WITH_KEY, &["--require", "certificate", "--artifact", "app.tar"]].concat();
    assert_eq!(refusals(&repo, &with_artifact), NONE);
    assert_eq!(refusals(repo.write("app.tar", "swapped"), &with_artifact), ["stale_receipt"]);

    let absent = certify(&repo, &["--artifact", "absent.tar"]).exits(2);
    assert_eq!(absent.problems(), ["unreadable_input"]);
    assert!(!repo.path(RECEIPT).exists());
}

#[test]
fn a_refusal_comes_before_any_proof_and_leaves_no_trace() {
    let repo = certifiable();
    (0..4097).for_each(|name| std::fs::write(repo.path(format!("../home/{name}")), "").unwrap());
    let cases: [(&[&str], &str); 4] = [
        (&[], "usage"),
        (&["--key", KEY, "--nights", "6"], "usage"),
        (&["--key", KEY, "--history", "README"], "unreadable_input"),
        (&["--key", KEY, "--history", "../home"], "input_too_large"),
    ];
    for (options, code) in cases {
        assert_eq!(repo.json([&["certify"], options].concat()).exits(2).problems(), [code]);
    }
    assert_eq!(repo.git(["status", "--porcelain", "--ignored"]), "");
}

#[test]
fn a_certificate_that_cannot_be_signed_or_filed_is_nowhere() {
    let repo = certifiable();
    let unsigned = ["certify", "--signer", "exit 1", "--public-key", PUBLIC, "--history", "../h"];
    repo.run(unsigned).exits(3);
    assert!(!repo.path("../h").exists());

    repo.edit("proofgate.toml", "grep hello", "touch ../history; grep hello").commit();
    assert_eq!(certify(&repo, &[]).exits(3).problems(), ["io_error"]);
    assert!(repo.receipts().is_empty() && !repo.path(RECEIPT).exists());
}

#[test]
fn a_project_without_git_is_never_clean() {
    let repo = certifiable();
    std::fs::remove_dir_all(repo.path(".git")).unwrap();
    assert_eq!(unmet(&repo, &[]), "clean_commit streak");
}

#[test]
fn a_secret_that_a_proof_prints_is_in_no_certificate() {
    let repo = certifiable();
    let leak = "echo $API_TOKEN; cat ../key.pem; grep hello";
    let plan = repo.read("proofgate.toml").replace("grep hello", leak);
    repo.write("proofgate.toml", format!("env = {{ pass = [\"API_TOKEN\"] }}\n{plan}")).commit();
    let mut command = repo.command(["certify", "--json", "--key", KEY, "--receipt", RECEIPT]);
    let output = repo.finish(command.env("API_TOKEN", "planted-token")).says("***").stdout;
    for text in [output, open(&repo, RECEIPT).to_string()] {
        assert!(!text.contains("planted-token"));
        assert!(!text.contains(repo.read(KEY).lines().nth(1).unwrap()));
    }
}

#[test]
fn the_drill_edits_each_side_and_both() {
    let repo = certifiable();
    repo.edit("proofgate.toml", "code = [", "tests = [\"cases.txt\"], code = [");
    repo.write("spec.md", "<include>tone.md</include>\n")
        .write("tone.md", "")
        .write("cases.txt", "");
    let night = tonight(repo.commit());
    let row = |plant: &Value| {
        ["edit", "file", "semantic", "detected"]
            .map(|key| plant[key].to_string().replace('"', ""))
            .join(" ")
    };
    let planted = night["predicate"]["certificate"]["planted"].as_array().unwrap();
    assert_eq!(
        planted.iter().map(row).collect::<Vec<_>>(),
        [
            "spec spec.md unknown true",
            "include tone.md unknown true",
            "code greeting.txt unknown true",
            "tests cases.txt unknown true",
            "both_sides spec.md conflict true",
        ]
    );
}

#[test]
fn nights_with_the_first_releases_drill_still_count() {
    let repo = certifiable();
    let mut night = tonight(&repo);
    let plant = &mut night["predicate"]["certificate"]["planted"];
    *plant = json!([{ "unit": plant[0]["unit"], "file": "greeting.txt", "detected": true }]);
    (0..7).for_each(|days| file_night(&repo, &days.to_string(), KEY, &night, days));
    assert_eq!(unmet(&repo, &[]), "");
}

#[test]
fn two_runs_that_race_for_a_night_file_one_whole_certificate() {
    let repo = certifiable();
    // Both have listed the history before either can write to it.
    let meet = "touch ../tmp/at-$$; until [ $(ls ../tmp/at-* | wc -l) = 2 ]; do sleep 0.02; done";
    repo.edit("proofgate.toml", "grep hello", &format!("{meet}; grep hello")).commit();
    let run = || repo.json(["certify", "--key", KEY, "--history", "../history"]).exits(1).value();
    let reports =
        std::thread::scope(|scope| [scope.spawn(run), scope.spawn(run)].map(|it| it.join()));
    let filed: Vec<_> = reports.iter().flatten().filter_map(|it| it["history"].as_str()).collect();
    assert!(reports.iter().all(Result::is_ok) && !filed.is_empty());
    // Midnight between their starts gives each a night of its own.
    assert_eq!(std::fs::read_dir(repo.path("../history")).unwrap().count(), filed.len());
    for path in filed {
        assert_eq!(open(&repo, path)["predicate"]["certificate"]["scan_ok"], true);
    }
}

#[test]
fn an_uncommitted_file_outside_the_root_is_dirt_too() {
    let repo = certifiable();
    std::fs::create_dir(repo.path("web")).unwrap();
    repo.git(["mv", "proofgate.toml", "greeting.txt", "spec.md", "web"]);
    let key = repo.commit().path(KEY);
    let certify = || repo.json(["-C", "web", "certify", "--key", key.to_str().unwrap()]);
    assert_eq!(certify().problems(), ["streak_too_short"]);
    repo.write("README", "edited");
    assert_eq!(certify().says("README differs").problems(), ["dirty_tree", "streak_too_short"]);
}
