//! A GitHub Actions workflow.

use super::{InstallSource, JobOptions, READ_LABELS, Site, block, quoted, review, source, tools};
use crate::init::stack::DetectedSuite;

pub(super) const FILE: &str = ".github/workflows/proofgate.yml";

/// To GitHub, a check that a review starts is another one than that of the pull request, whose failure
/// would stand. And a job that is skipped there would count as passed. So a review has its own workflow.
const REVIEW_WORKFLOW: &str = "\
# A review of a fork's pull request gets no token that can write, so this only wakes proofgate-rerun.yml.
name: proofgate review
run-name: Review ${{ github.event.review.state }}

on:
  pull_request_review:
    types: [submitted, dismissed]

permissions: {}

jobs:
  reviewed:
    if: github.event.review.state != 'commented'
    runs-on: ubuntu-latest
    steps:
      - run: 'true'
";

/// The files that make the check follow the reviews.
pub(super) fn companions() -> Vec<(&'static str, String)> {
    let rerun = format!(
        "\
# Runs the proofgate check again after a review. GitHub takes this file from the default branch.
name: proofgate rerun

on:
  workflow_run:
    workflows: [proofgate review]
    types: [completed]

permissions:
  actions: write

jobs:
  rerun:
    if: github.event.workflow_run.conclusion == 'success'
    concurrency: proofgate-rerun-${{{{ github.event.workflow_run.head_sha }}}}-${{{{ github.event.workflow_run.actor.id }}}}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - shell: bash
        env:
          TOKEN: ${{{{ github.token }}}}
        run: |
{}",
        block(&review::github_rerun(), 10)
    );
    vec![
        (".github/workflows/proofgate-review.yml", REVIEW_WORKFLOW.to_owned()),
        (".github/workflows/proofgate-rerun.yml", rerun),
    ]
}

pub(super) fn workflow(options: &JobOptions, site: &Site, suites: &[DetectedSuite]) -> String {
    let source = match &options.source {
        Some(source) => format!("PROOFGATE_SOURCE: {}", quoted(source.as_str())),
        None => {
            "# Pull requests from forks get no variables; write the value here if you take them.\n\
                 PROOFGATE_SOURCE: ${{ vars.PROOFGATE_SOURCE }}"
                .to_owned()
        }
    };
    let jobs = match options.shards {
        1 => format!(
            "  proofgate:\n    runs-on: ubuntu-latest\n    steps:\n{}",
            prove(options, site, suites, "")
        ),
        _ => sharded(options, site, suites),
    };
    format!(
        "\
# An approving review allows the protected changes. So does the label that the failed job names.
name: proofgate

on:
  pull_request:
    # `edited` is how GitHub says that a pull request has another base.
    types: [opened, synchronize, reopened, edited, labeled, unlabeled]
  merge_group:
  push:
    branches: [{branch}]

# The jobs that run the change's code can only read.
permissions:
  actions: read
  contents: read
  pull-requests: read

concurrency:
  group: proofgate-${{{{ github.event.pull_request.number || github.run_id }}}}
  cancel-in-progress: true

env:
{source}
jobs:
{jobs}
{comment}",
        comment = comment(),
        branch = quoted(site.branch),
        source = block(&source, 2),
    )
}

/// For a job that has the whole history, the project's dependencies and proofgate.
pub(super) fn step(site: &Site) -> String {
    proving_step(site, "", "")
}

/// A job of its own, which checks nothing out, since its token can write.
fn comment() -> String {
    format!(
        r#"  comment:
    needs: proofgate
    # A fork's token cannot write. The job's summary has the same report.
    if: ${{{{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}}}
    runs-on: ubuntu-latest
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          pattern: report-*
          merge-multiple: true
          path: ${{{{ runner.temp }}}}/reports
      - name: Keep the comment up to date
        shell: bash
        env:
          TOKEN: ${{{{ github.token }}}}
          NUMBER: ${{{{ github.event.pull_request.number }}}}
          RESULT: ${{{{ needs.proofgate.result }}}}
          REPORTS: ${{{{ runner.temp }}}}/reports
          RUN: ${{{{ github.server_url }}}}/${{{{ github.repository }}}}/actions/runs/${{{{ github.run_id }}}}
        run: |
{}"#,
        block(&review::github_comment(), 10)
    )
}

/// It comes before any code of the change. If it fails, nothing counts as approved.
fn approvals() -> String {
    format!(
        r#"      - name: Read the approvals
        id: approvals
        if: github.event_name == 'pull_request'
        continue-on-error: true
        shell: bash
        env:
          TOKEN: ${{{{ github.token }}}}
        run: |
{}"#,
        block(&review::github_approvals(), 10)
    )
}

fn sharded(options: &JobOptions, site: &Site, suites: &[DetectedSuite]) -> String {
    let shards = options.shards;
    let numbers: Vec<_> = (1..=shards).map(|shard| shard.to_string()).collect();
    let flags = format!(
        " \\\n  --shard \"${{{{ matrix.shard }}}}/{shards}\" --receipt \"$RUNNER_TEMP/receipts/${{{{ matrix.shard }}}}.json\""
    );
    format!(
        r#"  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [{numbers}]
    steps:
{prove}      - uses: actions/upload-artifact@v6
        with:
          name: receipt-${{{{ matrix.shard }}}}
          path: ${{{{ runner.temp }}}}/receipts
          overwrite: true

  proofgate:
    needs: shard
    # GitHub counts a skipped job as a passed check, so this one always runs.
    if: always()
    runs-on: ubuntu-latest
    steps:
      - name: Every shard passed
        if: needs.shard.result != 'success'
        run: exit 1
{start}      - uses: actions/download-artifact@v7
        with:
          pattern: receipt-*
          merge-multiple: true
          path: ${{{{ runner.temp }}}}/receipts
      - name: The shards proved the whole plan
        run: {proofgate} verify-receipt "$RUNNER_TEMP"/receipts/*.json
"#,
        numbers = numbers.join(", "),
        prove = prove(options, site, suites, &flags),
        start = check_out(site) + &install(options),
        proofgate = site.proofgate(),
    )
}

fn check_out(site: &Site) -> String {
    let mut step =
        "      - uses: actions/checkout@v6\n        with:\n          fetch-depth: 0\n          \
                    persist-credentials: false\n"
            .to_owned();
    if site.has_submodules() {
        step += "          submodules: recursive\n";
    }
    if site.text(".gitattributes").contains("filter=lfs") {
        step += "          lfs: true\n";
    }
    step
}

fn install(options: &JobOptions) -> String {
    let script =
        format!("prefix=\"$RUNNER_TEMP/proofgate\"\n{}", source::script(options.source.as_ref()));
    let script = format!("        run: |\n{}", block(&script, 10));
    let on_path = "      - run: echo \"$RUNNER_TEMP/proofgate/bin\" >> \"$GITHUB_PATH\"\n";
    if options.source.as_ref().is_some_and(InstallSource::is_archive) {
        return format!("      - name: Install proofgate\n{script}{on_path}");
    }
    let cache = "        with:\n          path: ${{ runner.temp }}/proofgate\n          \
                 key: proofgate-${{ runner.os }}-${{ runner.arch }}-${{ env.PROOFGATE_SOURCE }}\n";
    // The binary is saved before any code of the change runs, and only if its source is pinned.
    format!(
        r#"      - uses: actions/cache/restore@v5
        id: cached
{cache}      - name: Install proofgate
        if: steps.cached.outputs.cache-hit != 'true'
{script}      - uses: actions/cache/save@v5
        if: steps.cached.outputs.cache-hit != 'true' && contains(env.PROOFGATE_SOURCE, '#')
{cache}{on_path}"#
    )
}

/// The steps that restore and save the stored results. A cache that a pull request writes is for that
/// pull request alone, so the others read only what a push to the default branch saved.
fn results_cache(options: &JobOptions, site: &Site) -> (String, String) {
    let shard = if options.shards == 1 { "" } else { "${{ matrix.shard }}-" };
    let (path, key) = (quoted(&site.results_folder()), format!("proofgate-results-{shard}"));
    let with = format!(
        "        with:\n          path: {path}\n          key: {key}${{{{ github.sha }}}}\n"
    );
    (
        format!("      - uses: actions/cache/restore@v5\n{with}          restore-keys: {key}\n"),
        format!(
            "      - uses: actions/cache/save@v5\n        if: github.event_name == 'push'\n{with}"
        ),
    )
}

fn prove(options: &JobOptions, site: &Site, suites: &[DetectedSuite], flags: &str) -> String {
    let mut steps = check_out(site) + &approvals() + &install(options);
    steps += &block(&tools::github_steps(site, suites), 6);
    let install = site.install(suites);
    if !install.is_empty() {
        steps += "      - name: Install dependencies\n        run: |\n";
        steps += &block(&install.join("\n"), 10);
    }
    let (restore, save) = results_cache(options, site);
    let part = if options.shards == 1 { "1" } else { "${{ matrix.shard }}" };
    let report = format!("${{{{ runner.temp }}}}/reports/{part}.md");
    let variables =
        format!("APPROVED_AT: ${{{{ steps.approvals.outputs.commits }}}}\nREPORT: {report}");
    let flags = format!(
        " \\\n  --approved-at \"${{APPROVED_AT:-}}\" ${{REPORT:+--markdown \"$REPORT\"}}{flags}"
    );
    let keep_report = format!(
        r#"      - uses: actions/upload-artifact@v6
        if: ${{{{ !cancelled() && github.event_name == 'pull_request' }}}}
        with:
          name: report-{part}
          path: {report}
          overwrite: true
          retention-days: 7
"#
    );
    steps + &restore + &block(&proving_step(site, &variables, &flags), 6) + &save + &keep_report
}

fn proving_step(site: &Site, variables: &str, flags: &str) -> String {
    let run = format!(
        "{READ_LABELS}\n{} run --base auto --probe --accept-protected \"$accept\"{flags}",
        site.proofgate()
    );
    let start = "- name: Prove\n  env:\n    \
                 LABELS: ${{ join(github.event.pull_request.labels.*.name, ',') }}\n";
    start.to_owned() + &block(variables, 4) + "  run: |\n" + &block(&run, 4)
}
