//! YAML that a project keeps for other tools, such as a CI service.

use serde_json::Value;

/// The last document, since GitLab allows a header before a pipeline. Null if the text is no YAML.
pub(crate) fn to_json(text: &str) -> Value {
    let options = serde_saphyr::options! {
        // GitLab takes the last of two equal keys, and `on` is a word in GitHub's workflows.
        duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins,
        strict_booleans: true,
    };
    let documents = serde_saphyr::from_multiple_with_options::<Value>(text, options);
    documents.unwrap_or_default().pop().unwrap_or_default()
}

/// Each string of a list, with those of the lists in it. A string is a list of one.
pub(crate) fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        _ => value.as_str().into_iter().collect(),
    }
}
