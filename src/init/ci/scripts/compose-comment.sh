mark='<!-- proofgate comment -->'
# A report's last line says what it holds. Those that need a decision come first.
reports() {
  for file in "$REPORTS"/*.md; do
    if tail -n 1 "$file" 2> /dev/null | grep -q " $1 -->"; then cat "$file"; fi
  done
}
faults=$(reports held && reports failed)
news=$(reports held && reports failed && reports noted)
text=$(printf '%s\n' "${news:-## proofgate: passed}" | sed '2,$s/^## proofgate:/## Another shard:/')
if [ -z "$faults" ] && [ "$RESULT" != success ]; then
  text=$(printf '## proofgate: failed\n\nThe log says why.\n\n%s' "$(reports noted | grep -v '^## proofgate')")
fi
# The change's code could have written the text, so no line of it may be a slash command.
printf '%s\n' "$text" | jq -Rs --arg mark "$mark" --arg run "$RUN" '
  (.[:60000] | split("\n")[:-1] | join("\n") + "\n") as $start
  | (if $start == . then "" else "This is only the start of the report. " end) as $cut
  | { body: "\($mark)\n\($cut)[Open the run](\($run))\n\n\($start)" | split("\n/") | join("\n /") }' > comment.json
