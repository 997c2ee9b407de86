api() { path=$1; shift; curl -fsS -H "PRIVATE-TOKEN: $token" "$CI_API_V4_URL/$path" "$@"; }
request="projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID"
{ command -v jq || apk add jq || { apt-get update && apt-get install -y jq; }; } > /dev/null
