pages() {
  page=1
  while :; do
    batch=$(api "$1?per_page=100&page=$page") || return
    printf '%s' "$batch" | jq -c '.[]' || return
    [ "$(printf '%s' "$batch" | jq length)" = 100 ] || return 0
    page=$((page + 1))
  done
}
