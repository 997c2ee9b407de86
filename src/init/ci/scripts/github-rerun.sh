review() { jq -r ".workflow_run.$1" "$GITHUB_EVENT_PATH"; }
# On a public repository, anyone can review.
right=$(api "collaborators/$(review 'actor.login | @uri')/permission" | jq -r .permission)
[ "$right" = admin ] || [ "$right" = write ] || exit 0
run=$(api "actions/workflows/proofgate.yml/runs" -G -d event=pull_request -d "head_sha=$(review head_sha)" \
  --data-urlencode "branch=$(review head_branch)" | jq '.workflow_runs[0].id // empty')
[ -n "$run" ] || exit 0
conclusion() { api "actions/runs/$run" | jq -r '.conclusion // "none"'; }
case "$(review display_title): $(conclusion)" in
  *approved:\ success) exit 0 ;;
  # A run that is under way has read the reviews already.
  *:\ none) api "actions/runs/$run/cancel" -X POST || true ;;
esac
while [ "$(conclusion)" = none ]; do sleep 5; done
# The run of an older commit would cancel that of a later push, which reads the reviews itself.
newest=$(api "actions/workflows/proofgate.yml/runs" -G -d event=pull_request --data-urlencode "branch=$(review head_branch)" |
  jq -r --argjson from "$(review head_repository.id)" 'first(.workflow_runs[] | select(.head_repository.id == $from)).head_sha')
[ "$newest" = "$(review head_sha)" ] || exit 0
api "actions/runs/$run/rerun" -X POST
