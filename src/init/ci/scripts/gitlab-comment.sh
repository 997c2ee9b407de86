self=$(api user | jq -e .id)
notes=$(pages "$request/notes")
old=$(printf '%s' "$notes" | jq -s --argjson self "$self" --arg mark "$mark" '
  map(select(.author.id == $self and (.body | startswith($mark))))[0].id // empty')
if [ -n "$old" ]; then
  api "$request/notes/$old" -X PUT -o /dev/null -H "Content-Type: application/json" -d @comment.json
elif [ -n "$news" ]; then
  api "$request/notes" -o /dev/null -H "Content-Type: application/json" -d @comment.json
fi
