//! The scripts with which a job reads approvals and keeps its comment. The binary itself has no
//! network code, so they use curl and jq.

const PAGES: &str = include_str!("scripts/pages.sh");
const COMPOSE_COMMENT: &str = include_str!("scripts/compose-comment.sh");
const GITHUB_API: &str = include_str!("scripts/github-api.sh");
const GITLAB_API: &str = include_str!("scripts/gitlab-api.sh");

/// Sets the step's output `commits` to those that were approved.
pub(super) fn github_approvals() -> String {
    [GITHUB_API, PAGES, include_str!("scripts/github-approvals.sh")].concat()
}

pub(super) fn github_comment() -> String {
    [GITHUB_API, PAGES, COMPOSE_COMMENT, include_str!("scripts/github-comment.sh")].concat()
}

/// Has a pull request's newest run start again, after a review.
pub(super) fn github_rerun() -> String {
    [GITHUB_API, include_str!("scripts/github-rerun.sh")].concat()
}

/// Prints the approved commits.
pub(super) fn gitlab_approvals() -> String {
    [GITLAB_API, PAGES, include_str!("scripts/gitlab-approvals.sh")].concat()
}

pub(super) fn gitlab_comment() -> String {
    [GITLAB_API, PAGES, COMPOSE_COMMENT, include_str!("scripts/gitlab-comment.sh")].concat()
}
