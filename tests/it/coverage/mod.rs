//! Patch coverage: the changed lines that no test runs.

mod findings;
mod formats;
mod gates;
mod init;
mod live;
mod paths;
mod probes;
mod sums;

use crate::support::{Outcome, Repo};

const APPROVE: &str = "review.approve = ['uncovered_change']";

const OLD_FEE: &str = "def fee(n)\n  n\nend\n";
/// Lines 4 to 12 are new. The review cannot parse Ruby.
const NEW_FEE: &str = "\
def fee(n)
  n
end

def rebate(n)
  if n > 100
    log(n)
    # A tenth.
    return n / 10
  end
  0
end
";

/// A node whose one test passes, and which reports what `reports/ID` holds, a file or a folder.
fn node(id: &str, keys: &str) -> String {
    format!(
        "[node.{id}]\nevidence = 'Every test passes'\ntests = true\n{keys}\n\
         positive = '''cp -R \"$(git rev-parse --show-toplevel)/reports/{id}\" \"$PROOFGATE_COVERAGE\"; \
         printf 'TAP version 13\\n1..1\\nok 1 - pays\\n' | grep . '''\n"
    )
}

/// A change that adds `rebate` to `lib/fee.rb`, under a plan of `settings` and the node `suite`.
fn shop(settings: &str) -> Repo {
    shop_with(&format!("{settings}\n{}", node("suite", "")))
}

fn shop_with(plan: &str) -> Repo {
    let repo = Repo::new();
    repo.write("proofgate.toml", plan).write(".gitignore", "reports\n__pycache__\n");
    repo.write("lib/fee.rb", OLD_FEE).commit().branch("work");
    repo.write("lib/fee.rb", NEW_FEE);
    repo
}

fn lcov(file: &str, ran: &[usize], missed: &[usize]) -> String {
    let lines = |lines: &[usize], count| -> String {
        lines.iter().map(|line| format!("DA:{line},{count}\n")).collect()
    };
    format!("TN:\nSF:{file}\n{}{}end_of_record\n", lines(ran, 3), lines(missed, 0))
}

/// No test takes the branch of `rebate`.
fn without_the_branch(file: &str) -> String {
    lcov(file, &[1, 2, 5, 6, 11], &[7, 9])
}

fn with_the_branch(file: &str) -> String {
    lcov(file, &[1, 5, 6, 7, 9], &[2, 11])
}

/// Each `uncovered_change`, as `lib/fee.rb:7-9`.
#[track_caller]
fn uncovered(outcome: &Outcome) -> Vec<String> {
    let value = outcome.value();
    assert!(outcome.status < 2, "{outcome}");
    let items = value["review"].as_array().into_iter().flatten();
    items
        .filter(|item| item["code"] == "uncovered_change")
        .map(|it| format!("{}:{}-{}", it["file"].as_str().unwrap(), it["line"], it["end_line"]))
        .collect()
}
