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
api "actions/runs/$run/rerun" -X POST
