//! Keeps users' text inert in each place that it is shown.

/// One line without control characters or the markers that CI services obey anywhere in a line.
pub(crate) fn terminal(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        if is_control(character) && character != '\t' {
            safe.extend(character.escape_default());
        } else {
            safe.push(character);
        }
    }
    if safe.contains("##") {
        for marker in CI_MARKERS {
            safe = safe.replace(&format!("##{marker}"), &format!("## {marker}"));
        }
    }
    safe
}

/// What follows `##` in a command to GitHub Actions, Azure Pipelines or TeamCity.
const CI_MARKERS: [&str; 3] = ["[", "vso[", "teamcity["];

/// Control characters, line separators, and the marks that reorder text on screen.
fn is_control(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// GitHub Actions obeys a line that starts with `::`, indented or not.
pub(super) fn is_workflow_command(line: &str) -> bool {
    line.trim_start().starts_with("::")
}

/// A command's output as a terminal would have left it: no colours, and each line's last rewrite.
pub(crate) fn output_lines(output: &str) -> impl Iterator<Item = String> {
    output.lines().map(|line| {
        let last_rewrite = line.rsplit('\r').find(|part| !part.is_empty()).unwrap_or_default();
        anstream::adapter::strip_str(last_rewrite).to_string()
    })
}

/// Serialised JSON in which no string can act on a terminal or a CI log. Its value is the same.
pub(super) fn json(serialised: &str) -> String {
    let mut safe = String::with_capacity(serialised.len());
    for character in serialised.chars() {
        // serde_json has already escaped the ASCII controls within strings.
        if is_control(character) && character != '\n' {
            safe.push_str(&format!("\\u{:04x}", u32::from(character)));
        } else {
            safe.push(character);
        }
    }
    CI_MARKERS.iter().fold(safe, |safe, marker| {
        safe.replace(&format!("##{marker}"), &format!("#\\u0023{marker}"))
    })
}

/// Markdown that shows `text` as code on one line, in a table cell too.
pub(crate) fn markdown_code(text: &str) -> String {
    let text = terminal(text).replace('|', "\\|");
    let fence = "`".repeat(longest_backtick_run(&text) + 1);
    format!("{fence} {text} {fence}")
}

/// Markdown that shows `output` as a block of code in `language`.
pub(crate) fn markdown_block(language: &str, output: &str) -> String {
    let body: String = output_lines(output).map(|line| terminal(&line) + "\n").collect();
    let fence = "`".repeat(longest_backtick_run(&body).max(2) + 1);
    format!("{fence}{language}\n{body}{fence}\n")
}

/// Markdown that shows `text` as it is, on one line.
pub(crate) fn markdown_text(text: &str) -> String {
    let mut safe = String::new();
    for character in terminal(text).chars() {
        if character.is_ascii_punctuation() && !",;'\"?/".contains(character) {
            safe.push('\\');
        }
        safe.push(character);
        // In a comment, even an escaped sign would notify a person or refer to an issue.
        if matches!(character, '@' | '#') {
            safe.push_str("&#8203;");
        }
    }
    safe
}

/// Like [`markdown_text`], with what stands between backticks shown as code.
pub(crate) fn markdown_prose(text: &str) -> String {
    let parts: Vec<&str> = text.split('`').collect();
    let is_code = |index: usize| index % 2 == 1;
    // Two spans that touch would merge their backticks.
    let inner = parts.get(1..parts.len() - 1).unwrap_or_default();
    if parts.len().is_multiple_of(2) || inner.iter().any(|part| part.is_empty()) {
        return markdown_text(text);
    }
    let shown = |(index, part): (usize, &&str)| match is_code(index) {
        true => format!("`{}`", terminal(part)),
        false => markdown_text(part),
    };
    parts.iter().enumerate().map(shown).collect()
}

fn longest_backtick_run(text: &str) -> usize {
    text.split(|character| character != '`').map(str::len).max().unwrap_or(0)
}

/// Text or an attribute value that XML 1.0 allows.
pub(crate) fn xml(text: &str) -> String {
    let lines: Vec<String> = output_lines(text).map(|line| terminal(&line)).collect();
    quick_xml::escape::escape(lines.join("\n").replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}"))
        .into_owned()
}
