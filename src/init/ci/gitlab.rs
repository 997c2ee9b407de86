//! GitLab CI jobs.

use serde_json::Value;

use super::{InstallSource, JobOptions, READ_LABELS, Site, block, quoted, review, source, tools};
use crate::init::stack::{DetectedSuite, shell_word};
use crate::syntax::yaml;

pub(super) const MAIN_FILE: &str = ".gitlab-ci.yml";
/// For a project that has a pipeline already.
pub(super) const OWN_FILE: &str = ".gitlab/proofgate.yml";

/// GitLab gates a merge by the merge request's pipeline alone, and without these rules a job that has
/// none of its own would stay behind in the branch's.
const WORKFLOW: &str = r#"# All jobs run in the merge request's pipeline, which is the only one that gates a merge.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"
      when: never
    - when: always

"#;

/// Any merge request can write the caches that the others read, so the stored results travel as an
/// artifact of the default branch. Without them the base is run afresh.
const FETCH_RESULTS: &str = r#"results="${CI_API_V4_URL:-}/projects/$CI_PROJECT_ID/jobs/artifacts/${CI_DEFAULT_BRANCH:-}/raw/proofgate-out/results.tar"
if [ -n "${CI_JOB_TOKEN:-}" ] && curl -fsL -o /tmp/proofgate/results.tar "$results?job=JOB_NAME&job_token=$CI_JOB_TOKEN"; then
  tar -xf /tmp/proofgate/results.tar
fi"#;

/// A merge request's pipeline does not fetch its target, which for a fork is in another project.
const FETCH_TARGET: &str = r#"target="${CI_MERGE_REQUEST_TARGET_BRANCH_NAME:-$CI_DEFAULT_BRANCH}" remote=origin
[ "${CI_MERGE_REQUEST_PROJECT_ID:-$CI_PROJECT_ID}" = "$CI_PROJECT_ID" ] || remote="$CI_MERGE_REQUEST_PROJECT_URL.git"
git fetch "$remote" "+refs/heads/$target:refs/remotes/origin/$target""#;

const KEEP_THE_TOKEN_OUT: &str = r#"if [ -n "${PROOFGATE_COMMENT_TOKEN:-}" ]; then
  echo "This job runs the change's code. Limit PROOFGATE_COMMENT_TOKEN to the environment proofgate-comment." >&2
  exit 1
fi"#;

/// `existing` is the project's own pipeline, if it has one.
pub(super) fn pipeline(
    options: &JobOptions,
    site: &Site,
    suites: &[DetectedSuite],
    existing: &str,
) -> String {
    let existing = &yaml::to_json(existing);
    let source = options
        .source
        .as_ref()
        .map(|source| format!("    PROOFGATE_SOURCE: {}\n", quoted(source.as_str())));
    let is_archive = options.source.as_ref().is_some_and(InstallSource::is_archive);
    let own_image = if is_archive { tools::PLAIN_IMAGE } else { tools::RUST_IMAGE };
    let image = suites.first().map_or(own_image.to_owned(), |suite| tools::image(site, suite));
    let (name, parallel, flags, verify) = match options.shards {
        1 => ("proofgate", String::new(), "", String::new()),
        shards => (
            "proofgate-shard",
            format!("  parallel: {shards}\n"),
            " \\\n  --shard \"$CI_NODE_INDEX/$CI_NODE_TOTAL\" --receipt \"/tmp/proofgate/out/$CI_NODE_INDEX.json\"",
            verify(site, own_image),
        ),
    };
    let mut script = vec![read_approvals()];
    script.extend(site.install(suites));
    // GitLab calls a parallel job `proofgate-shard 1/4`.
    let number = if options.shards == 1 { "" } else { "%20$CI_NODE_INDEX%2F$CI_NODE_TOTAL" };
    script.push(FETCH_RESULTS.replace("JOB_NAME", &format!("{name}{number}")));
    script.push(format!("LABELS=\"${{CI_MERGE_REQUEST_LABELS:-}}\"\n{READ_LABELS}"));
    script.push(format!(
        "{} run --base auto --probe --accept-protected \"$accept\" --approved-at \"$approved\" \\\n  \
         --junit /tmp/proofgate/out/junit.xml --markdown \"/tmp/proofgate/out/report${{CI_NODE_INDEX:-}}.md\"{flags}",
        site.proofgate()
    ));
    // Only the artifacts of a job that passed are served.
    let results = shell_word(&site.results_folder());
    script.push(format!("tar -cf /tmp/proofgate/out/results.tar {results} 2> /dev/null || true"));
    if options.shards == 1 {
        script.push("touch /tmp/proofgate/out/passed".to_owned());
    }
    format!(
        r#"{workflow}# To allow a protected change, approve the merge request or add the label that the failed job names,
# and then run a new pipeline. Approvals count once the variable PROOFGATE_READ_TOKEN is set.
.proofgate:
{stage}  interruptible: true
  # The project's default scripts and caches are for other images.
  inherit:
    default: [retry, services, tags, timeout]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    GIT_DEPTH: "0"
{submodules}{source}  before_script:
    - |
{guard}
proofgate-build:
  extends: .proofgate
  image: {own_image}
  needs: []
  script:
    - |
      prefix=/tmp/proofgate
{install}      cp "$prefix/bin/proofgate" proofgate-tool
  artifacts:
    paths: [proofgate-tool]
    expire_in: 1 day

{name}:
  extends: .proofgate
  # It must hold the tools of every suite in the plan.
  image: {image}
  needs: [proofgate-build]
{parallel}  script:
    - |
{start}{script}  after_script:
    - cp -R /tmp/proofgate/out proofgate-out
  artifacts:
    when: always
    paths: [proofgate-out]
    reports:
      junit: proofgate-out/junit.xml
{verify}{comment}"#,
        guard = block(KEEP_THE_TOKEN_OUT, 6),
        comment = comment(name, options.shards),
        source = source.unwrap_or_default(),
        workflow = if existing.get("workflow").is_some() { "" } else { WORKFLOW },
        stage = stage(existing).map(|it| format!("  stage: {}\n", quoted(it))).unwrap_or_default(),
        submodules =
            if site.has_submodules() { "    GIT_SUBMODULE_STRATEGY: recursive\n" } else { "" },
        install = block(&source::script(options.source.as_ref()), 6),
        start = start(suites.first().and_then(tools::completes_image)),
        script = block(&script.join("\n"), 6),
    )
}

/// Leaves the approved commits in `$approved`. The job's own token cannot read approvals.
fn read_approvals() -> String {
    format!(
        r#"approved=
if [ -n "${{PROOFGATE_READ_TOKEN:-}}" ] && [ -n "${{CI_MERGE_REQUEST_IID:-}}" ]; then
  (
    token=$PROOFGATE_READ_TOKEN
{}  ) > /tmp/proofgate/approved || echo "The approvals could not be read. Check PROOFGATE_READ_TOKEN." >&2
  approved=$(paste -sd, /tmp/proofgate/approved)
elif [ -n "${{CI_MERGE_REQUEST_IID:-}}" ]; then
  echo "PROOFGATE_READ_TOKEN is not set, so only the label can allow a protected change." >&2
fi
unset PROOFGATE_READ_TOKEN"#,
        block(&review::gitlab_approvals(), 4)
    )
}

/// A job of its own, which checks nothing out, since its token can write. `prover` makes the reports.
fn comment(prover: &str, shards: u8) -> String {
    let needs = if shards == 1 { prover.to_owned() } else { format!("{prover}, proofgate") };
    format!(
        r#"
proofgate-comment:
  extends: .proofgate
  image: {image}
  needs: [{needs}]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $PROOFGATE_COMMENT == "true"
      when: always
  allow_failure: true
  environment: {{ name: proofgate-comment, action: verify }}
  variables:
    GIT_STRATEGY: none
    GIT_SUBMODULE_STRATEGY: none
  before_script: []
  script:
    - |
      token=$PROOFGATE_COMMENT_TOKEN REPORTS=proofgate-out RUN=$CI_PIPELINE_URL RESULT=failed
      [ ! -e proofgate-out/passed ] || RESULT=success
{script}      rm -rf proofgate-out comment.json
"#,
        image = tools::PLAIN_IMAGE,
        script = block(&review::gitlab_comment(), 6),
    )
}

/// What a person must do to the `existing` pipeline for all its jobs to go on gating merges.
pub(super) fn advice(existing: &str) -> Vec<&'static str> {
    let existing = yaml::to_json(existing);
    let workflow = match existing.get("workflow") {
        None => Some(
            "its `workflow:` rules move your other jobs from the branch pipeline to the merge request's, which alone gates a merge",
        ),
        Some(workflow) if workflow["rules"].to_string().contains("merge_request_event") => None,
        Some(_) => Some(
            "add `- if: $CI_PIPELINE_SOURCE == \"merge_request_event\"` to your `workflow:` rules, or no merge request gets these jobs",
        ),
    };
    let mut jobs = existing.as_object().into_iter().flatten().filter(|(key, _)| *key != "workflow");
    let has_own_rules =
        jobs.any(|(_, job)| ["only", "rules", "except"].iter().any(|key| job.get(key).is_some()));
    let own_rules = "check that each job with `rules`, `only` or `except` runs for merge requests, or it gates none";
    workflow.into_iter().chain(has_own_rules.then_some(own_rules)).collect()
}

/// The first stage of a pipeline that lacks `test`, which is where a job goes unless it names one.
fn stage(pipeline: &Value) -> Option<&str> {
    let names = yaml::strings(&pipeline["stages"]);
    // A pipeline with jobs only in `.pre` and `.post` does not run.
    if names.contains(&"test") { None } else { names.into_iter().find(|it| !it.starts_with('.')) }
}

/// Artifacts arrive in the project's folder, where they would be part of the tree.
fn start(first: Option<&str>) -> String {
    let take_tool = "mkdir -p /tmp/proofgate/bin\nmv proofgate-tool /tmp/proofgate/bin/proofgate\n\
                     export PATH=\"/tmp/proofgate/bin:$PATH\"";
    first.into_iter().chain([take_tool, FETCH_TARGET]).map(|script| block(script, 6)).collect()
}

fn verify(site: &Site, image: &str) -> String {
    format!(
        "
proofgate:
  extends: .proofgate
  image: {image}
  needs: [proofgate-build, proofgate-shard]
  when: always
  script:
    - |
{}      mv proofgate-out /tmp/proofgate/out
      {} verify-receipt /tmp/proofgate/out/*.json
      mkdir proofgate-out && touch proofgate-out/passed
  artifacts:
    paths: [proofgate-out]
",
        start(None),
        site.proofgate(),
    )
}
