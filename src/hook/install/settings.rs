//! The hook's entries in a host's JSON settings, edited in place so that all else stays as it is.

use std::time::Duration;

use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};

use super::{allow_rules, refusal};
use crate::error::{Code, Error, Problem, Result};
use crate::hook::Host;
use crate::hook::host::EventKind;
use crate::syntax::document::{Document, Format};

/// For taking a baseline, which may have to hash every file.
const SHORT_TIMEOUT: Duration = Duration::from_secs(120);

/// Which hook a handler runs.
#[derive(Clone, Copy)]
pub(super) struct HookEntry<'a> {
    pub(super) host: Host,
    /// The root from the top of the repository, if the settings are up there.
    pub(super) project: Option<&'a str>,
}

impl HookEntry<'_> {
    fn command(self) -> String {
        let project = self.project.and_then(|folder| shlex::try_quote(folder).ok());
        let project = project.map(|folder| format!(" --project={folder}")).unwrap_or_default();
        let Self { host, .. } = self;
        format!("proofgate hook run {host}{project}{}", host.profile().handler.command_suffix)
    }

    fn is_run_by(self, handler: &CstObject) -> bool {
        let command = setting(handler, self.host.profile().handler.command_key).unwrap_or_default();
        let words = command.as_str().and_then(shlex::split).unwrap_or_default();
        let from_program = words.iter().skip_while(|word| !word.ends_with("proofgate"));
        let subcommand = from_program.skip_while(|word| *word != "hook").take(3);
        subcommand.eq(["hook", "run", self.host.name()])
            && words.iter().find_map(|word| word.strip_prefix("--project=")) == self.project
    }
}

pub(super) fn with_hook(
    file: &str,
    text: &str,
    hook: HookEntry,
    stop_timeout: Duration,
    allow_rules: &[String],
) -> Result<String> {
    let host = hook.host;
    let misshapen = |fault: &str| refusal(file, fault);
    let root = parse(file, if text.trim().is_empty() { "{}\n" } else { text })?;
    let top = root.object_value().ok_or_else(|| misshapen("does not hold an object"))?;
    let format = &host.profile().handler;
    if format.is_flat && top.get("version").is_none() {
        top.insert(0, "version", 1.into());
    }
    let hooks = if lists_events(file, &top, host) {
        Some(top.clone())
    } else {
        top.object_value_or_create("hooks")
    };
    let hooks = hooks.ok_or_else(|| misshapen("has a `hooks` that is not an object"))?;
    for &(kind, event) in host.profile().events {
        let timeout = match kind {
            EventKind::Start | EventKind::Prompt | EventKind::SubagentStart => SHORT_TIMEOUT,
            EventKind::Stop | EventKind::SubagentStop => stop_timeout,
            EventKind::End => format.end_timeout,
        };
        let list = hooks.array_value_or_create(event);
        let list = list.ok_or_else(|| misshapen(&format!("has a `{event}` that is not a list")))?;
        let own: Vec<_> = handlers(&list).filter(|handler| hook.is_run_by(handler)).collect();
        if own.is_empty() {
            list.append(entry(hook, kind, timeout));
        }
        // What else the person has changed in an entry, such as the program's path, is theirs.
        own.iter().for_each(|handler| raise_timeout(handler, host, timeout));
    }
    if !allow_rules.is_empty() {
        let list = top.object_value_or_create("permissions");
        let list = list.and_then(|permissions| permissions.array_value_or_create("allow"));
        let list = list.ok_or_else(|| misshapen("has no list at `permissions.allow`"))?;
        let present: Vec<_> = list.elements().iter().filter_map(text_of).collect();
        for rule in allow_rules.iter().filter(|rule| !present.contains(rule)) {
            list.ensure_multiline();
            list.append(rule.as_str().into());
        }
    }
    Ok(root.to_string())
}

/// Empty if nothing else was in the file.
pub(super) fn without_hook(file: &str, text: &str, hook: HookEntry) -> Result<String> {
    let host = hook.host;
    if text.trim().is_empty() {
        return Ok(text.to_owned());
    }
    let root = parse(file, text)?;
    let hooks = root.object_value().and_then(|top| {
        if lists_events(file, &top, host) { Some(top) } else { top.object_value("hooks") }
    });
    let lists =
        hooks.iter().flat_map(CstObject::properties).filter_map(|event| event.array_value());
    let own_handlers = lists.flat_map(|list| handlers(&list)).filter(|it| hook.is_run_by(it));
    let mut own: Vec<CstNode> = own_handlers.map(CstNode::from).collect();
    if host.profile().takes_allow_rules {
        let list = root
            .object_value()
            .and_then(|top| top.object_value("permissions")?.array_value("allow"));
        let rules = list.iter().flat_map(CstArray::elements);
        own.extend(rules.filter(|rule| text_of(rule).is_some_and(|it| allow_rules::is_own(&it))));
    }
    if own.is_empty() {
        return Ok(text.to_owned());
    }
    own.into_iter().for_each(remove_with_husks);
    let text = root.to_string();
    let is_husk = matches!(&*text.replace(char::is_whitespace, ""), "{}" | r#"{"version":1}"#);
    Ok(if is_husk { String::new() } else { text })
}

/// Whether the events are keys of `top` itself, and not of its `hooks`.
fn lists_events(file: &str, top: &CstObject, host: Host) -> bool {
    host.profile().hook_files.contains(&file) && top.get("hooks").is_none()
}

fn parse(file: &str, text: &str) -> Result<CstRootNode> {
    // The editor would read more than the host does, and take one of two equal keys.
    Document::parse(file, text, Format::Json).map_err(|faults| {
        let recode = |fault: Problem| Problem {
            location: fault.location,
            ..Problem::new(Code::InvalidSettings, fault.message)
        };
        Error::Refused(faults.into_iter().map(recode).collect())
    })?;
    CstRootNode::parse(text, &<_>::default())
        .map_err(|error| refusal(file, &format!("is not JSON: {error}")))
}

fn timeout_setting(host: Host, timeout: Duration) -> (&'static str, u64) {
    let format = &host.profile().handler;
    let units = timeout.as_millis() / format.timeout_unit.as_millis();
    (format.timeout_key, u64::try_from(units).unwrap_or(u64::MAX))
}

fn entry(hook: HookEntry, kind: EventKind, timeout: Duration) -> CstInputValue {
    let format = &hook.host.profile().handler;
    let (timeout_key, timeout) = timeout_setting(hook.host, timeout);
    let mut keys = vec![
        ("type", "command".into()),
        (format.command_key, hook.command().into()),
        (timeout_key, timeout.into()),
    ];
    if let (EventKind::Stop, Some(key)) = (kind, format.block_limit_key) {
        keys.push((key, CstInputValue::Null));
    }
    let handler = object(keys);
    if format.is_flat { handler } else { object(vec![("hooks", vec![handler].into())]) }
}

fn object(keys: Vec<(&str, CstInputValue)>) -> CstInputValue {
    CstInputValue::Object(keys.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
}

fn handlers(list: &CstArray) -> impl Iterator<Item = CstObject> + use<> {
    let objects = |list: &CstArray| -> Vec<CstObject> {
        list.elements().iter().filter_map(CstNode::as_object).collect()
    };
    objects(list).into_iter().flat_map(move |entry| match entry.array_value("hooks") {
        Some(group) => objects(&group),
        None => vec![entry],
    })
}

fn setting(handler: &CstObject, key: &str) -> Option<serde_json::Value> {
    handler.get(key)?.value()?.to_serde_value()
}

fn text_of(node: &CstNode) -> Option<String> {
    node.as_string_lit()?.decoded_value().ok()
}

fn raise_timeout(handler: &CstObject, host: Host, timeout: Duration) {
    let (key, wanted) = timeout_setting(host, timeout);
    if setting(handler, key).and_then(|value| value.as_u64()).is_some_and(|set| set >= wanted) {
        return;
    }
    match handler.get(key) {
        Some(property) => property.set_value(wanted.into()),
        None => drop(handler.append(key, wanted.into())),
    }
}

/// Removes a handler or a rule, and each list, group and key around it that was there for it alone.
fn remove_with_husks(node: CstNode) {
    let mut outermost = node;
    while let Some(parent) = outermost.parent() {
        let is_top = parent.parent().is_none_or(|above| above.is_root());
        let holds_more = parent.children().iter().any(CstNode::is_comment)
            || !parent.is_object_prop() && parent.children_exclude_trivia_and_tokens().len() > 1;
        // A group is nothing without its handlers, whatever its matcher.
        let is_group = parent.is_object() && parent.parent().is_some_and(|above| above.is_array());
        if is_top || holds_more && !is_group {
            break;
        }
        outermost = parent.into();
    }
    outermost.remove();
}
