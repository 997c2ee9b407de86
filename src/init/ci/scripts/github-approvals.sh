pull() { jq -r ".pull_request.$1" "$GITHUB_EVENT_PATH"; }
runs() { api actions/runs -G --data-urlencode "branch=$(pull head.ref)" "$@" | jq -r '.workflow_runs[-1].head_sha // ""'; }
# An approval from before the base was switched is of another change.
since=$(pages "issues/$(pull number)/timeline" |
  jq -rs 'map(select(.event | test("base_ref_(changed|force_pushed)|base_change_succeeded")).created_at) | max // ""')
# Each person's last verdict counts.
approvals=$(pages "pulls/$(pull number)/reviews" | jq -rs --arg author "$(pull user.login)" --arg since "$since" '
  map(select(.user.type == "User" and .user.login != $author and .state != "COMMENTED" and .state != "PENDING"))
  | group_by(.user.login)[] | max_by(.submitted_at) | select(.state == "APPROVED" and .submitted_at > $since)
  | "\(.user.login) \(.commit_id) \(.submitted_at) \(.submitted_at | fromdate + 60 | todate)"')
commits=
while read -r login commit at soon; do
  [ -n "$login" ] || continue
  api "collaborators/$login/permission" | jq -e '.permission == "admin" or .permission == "write"' > /dev/null || continue
  # GitHub may move an approval to a later commit. The run that the review started keeps the first.
  [ -n "$(runs -d "head_sha=$commit" --data-urlencode "created=<=$at")" ] ||
    commit=$(runs -d event=pull_request_review -d "actor=$login" -d "created=$at..$soon")
  [ -n "$commit" ] || { echo "::warning::It is unknown which commit $login approved. Approve again."; continue; }
  echo "$login approved $commit"
  commits="$commits,$commit"
  # If this run is older than the review, the reviewer had its very merge commit before them.
  if [ "$commit" = "$(pull head.sha)" ] && [[ "$at" > "$(pull updated_at)" ]]; then commits="$commits,$GITHUB_SHA"; fi
  # A force push leaves the commit on no branch.
  git cat-file -e "$commit" 2> /dev/null ||
    git -c "http.extraheader=Authorization: Basic $(printf 'x-access-token:%s' "$TOKEN" | base64 -w0)" \
      fetch -q --no-recurse-submodules origin "$commit" || true
done <<< "$approvals"
echo "commits=$commits" >> "$GITHUB_OUTPUT"
