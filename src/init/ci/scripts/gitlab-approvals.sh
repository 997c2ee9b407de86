author=$(api "$request" | jq -e .author.id) && notes=$(pages "$request/notes") &&
  versions=$(pages "$request/versions") && approvals=$(api "$request/approvals") || exit 1
# An approval from before the target was switched is of another change.
since=$(printf '%s' "$notes" | jq -rs '
  map(select(.system and (.body | test("^changed target branch|now targets the"))).created_at) | max // ""')
printf '%s' "$approvals" | jq -r --argjson author "$author" --arg since "$since" '
  .approved_by[] | select(.user.id != $author and .approved_at > $since) | "\(.user.id) \(.approved_at)"' |
  while read -r user at; do
    api "users/$user" | jq -e '.bot == false' > /dev/null || continue
    api "projects/$CI_MERGE_REQUEST_PROJECT_ID/members/all/$user" | jq -e '.access_level >= 30' > /dev/null || continue
    # An approval names no commit, so it is of the last push before it.
    commit=$(printf '%s' "$versions" | jq -ers --arg at "$at" 'map(select(.created_at < $at)) | max_by(.id).head_commit_sha') || continue
    git cat-file -e "$commit" 2> /dev/null || git fetch -q --no-recurse-submodules origin "$commit" || true
    echo "$commit"
  done
