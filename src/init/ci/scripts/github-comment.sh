old=$(pages "issues/$NUMBER/comments" | jq -s --arg mark "$mark" '
  map(select(.user.login == "github-actions[bot]" and (.body | startswith($mark))))[0].id // empty')
if [ -n "$old" ]; then
  api "issues/comments/$old" -X PATCH -o /dev/null -H "Content-Type: application/json" -d @comment.json
elif [ -n "$news" ]; then
  api "issues/$NUMBER/comments" -o /dev/null -H "Content-Type: application/json" -d @comment.json
fi
