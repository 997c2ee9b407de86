//! JavaScript and TypeScript, with node:test, Jest, Vitest, Mocha, chai, AVA, uvu, tap, Bun and Deno.

use std::sync::LazyLock;

use crate::review::code::assertion::Relation;
use crate::review::code::construct::{Construct, Position};
use crate::review::code::declaration::{Heading, TITLE_GAP};
use crate::review::code::idiom::Idiom;
use crate::review::code::matcher::Matcher;
use crate::review::code::node::CodeNode;
use crate::review::code::profile::{Pattern, Profile, WordTable};

use crate::review::code::literal::Literal;

pub(in crate::review::code) static PROFILE: LazyLock<Profile> = LazyLock::new(|| {
    Profile {
    constructs: WordTable::new(&[
        (Construct::Comment, "comment"),
        (
            Construct::Ignored,
            "string_fragment escape_sequence regex_pattern regex_flags empty_statement",
        ),
        (
            Construct::Name,
            "identifier property_identifier private_property_identifier type_identifier this
             shorthand_property_identifier shorthand_property_identifier_pattern",
        ),
        (Construct::Text, "string template_string regex"),
        (Construct::Number, "number"),
        (Construct::Constant, "true false null undefined"),
        (Construct::List, "array object array_pattern object_pattern"),
        (Construct::Pair, "pair pair_pattern"),
        (Construct::Call, "call_expression new_expression"),
        (Construct::Arguments, "arguments"),
        (Construct::Member, "member_expression"),
        (Construct::Index, "subscript_expression"),
        (Construct::Unary, "unary_expression"),
        (Construct::Binary, "binary_expression"),
        (Construct::Await, "await_expression"),
        (Construct::Wrapper, "as_expression satisfies_expression non_null_expression"),
        (Construct::Brackets, "parenthesized_expression expression_statement else_clause"),
        (Construct::Type, "type_annotation type_arguments"),
        (
            Construct::Function,
            "function_declaration generator_function_declaration method_definition",
        ),
        (Construct::Lambda, "arrow_function function_expression generator_function"),
        (Construct::Container, "class_declaration abstract_class_declaration"),
        (
            Construct::Field,
            "interface_declaration type_alias_declaration enum_declaration public_field_definition
             property_signature export_specifier",
        ),
        (Construct::Preamble, "export_statement lexical_declaration variable_declaration"),
        (Construct::Annotation, "decorator"),
        (Construct::Import, "import_statement"),
        (Construct::Block, "program statement_block class_body"),
        (Construct::Assign, "variable_declarator assignment_expression"),
        (Construct::If, "if_statement ternary_expression"),
        (Construct::Arm, "switch_case"),
        (Construct::Loop, "for_statement for_in_statement while_statement"),
        (Construct::Try, "try_statement"),
        (Construct::Catch, "catch_clause"),
        (Construct::Return, "return_statement"),
        (Construct::Jump, "break_statement continue_statement"),
        (Construct::Throw, "throw_statement"),
    ]),
    has_bare_octals: true,

    test_files: Pattern::new(
        r"[._-](test|spec)(-d)?\.[a-z]+$
        | (^|/)(test(-[^/]*)?|(jest|vitest)\.setup|setupTests)\.[a-z]+$",
    ),
    tooling_files: Pattern::new(r"(\.config|\.d|(^|/)\.[^/]*rc|\.bench|\.stories|\.min)\.[a-z]+$"),
    folder_modules: Pattern::new("^index$"),
    imported_items,
    exported_names: Pattern::new(r"^(?:module\.)?exports\.([A-Za-z0-9_$]+)$"),
    empty_statement: ";",

    heading,
    skip_marks: Pattern::new(
        r"^(x(it|test|describe|context)|skip|todo|fixme|ignore)$
        | ^(skip|todo|ignore)\s*:\s*(true|['`\x22])",
    ),
    conditional_marks: Pattern::new(r"^(skipIf|runIf|todoIf|if)$ | ^(skip|todo|ignore)\s*:\s*([^f\s]|f[^a])"),
    focus_marks: Pattern::new("^(only|fit|fdescribe)$"),
    inverting_marks: Pattern::new("^(fails|failing)$"),
    skip_calls: Pattern::new(r"^(t|this|ctx|context)\.(skip|todo)$"),
    forced_passes: Pattern::new(r"^(process|Deno)\.(exit\(0\)|exitCode\s*=\s*0)$"),

    check_calls: Pattern::new(
        r"(^|\.)(assert|expect|check|verify|should)([A-Z][^.]*)?(\.|$)
        | ^(t|tap)\.(is|not|ok|notOk|true|false|truthy|falsy|like|same|match|regex|snapshot|rejects
        | [a-zA-Z]*([eE]qual|[tT]hrow|Same)[a-zA-Z]*)$
        | ^((deep)?[sS]trictEqual|deepEqual|equal|is|ok|throws|rejects)$",
    ),
    fail_calls: Pattern::new(r"^((assert|t|expect|done)\.)?(fail|unreachable)$"),
    implicit_checks: Pattern::new(
        r"^(done|reject|t\.(plan|pass|error))$ | (^|\.)((get|find)(All)?By[A-Z]|waitFor)",
    ),
    idle_calls: Pattern::new(r"^console\.assert\("),
    comment_checks: Pattern::new("@ts-expect-error"),
    fluent_roots: Pattern::new("^(expect|expectTypeOf|should|assume)$"),
    matchers: WordTable::new(&[
        (
            Matcher::Compares(Relation::Equal),
            "toBe toEqual toStrictEqual equal equals eq eql strictEqual deepEqual deepStrictEqual is
             same strictSame assertEquals assertStrictEquals isDeepStrictEqual",
        ),
        (
            Matcher::Compares(Relation::Differs),
            "notEqual notStrictEqual notDeepEqual notDeepStrictEqual assertNotEquals
             assertNotStrictEquals",
        ),
        (
            Matcher::Compares(Relation::Snapshot),
            "toMatchInlineSnapshot toThrowErrorMatchingInlineSnapshot",
        ),
        (
            Matcher::Only(Relation::Snapshot),
            "toMatchSnapshot toMatchFileSnapshot toThrowErrorMatchingSnapshot snapshot
             assertSnapshot",
        ),
        (
            Matcher::Compares(Relation::Above),
            "toBeGreaterThan toBeGreaterThanOrEqual above least greaterThan gt gte isAbove
             isAtLeast assertGreater assertGreaterOrEqual",
        ),
        (
            Matcher::Compares(Relation::Below),
            "toBeLessThan toBeLessThanOrEqual below most lessThan lt lte isBelow isAtMost
             assertLess assertLessOrEqual",
        ),
        (
            Matcher::Compares(Relation::Includes),
            "toContain toContainEqual toMatch toMatchObject toHaveLength lengthOf include includes
             contain contains match like regex startsWith endsWith partialDeepStrictEqual
             assertMatch assertStringIncludes assertArrayIncludes assertObjectMatch",
        ),
        (Matcher::Compares(Relation::Excludes), "doesNotMatch notInclude assertNotMatch"),
        (Matcher::Compares(Relation::Either), "oneOf toBeOneOf"),
        (Matcher::Within, "closeTo approximately assertAlmostEquals"),
        (Matcher::ToPlaces(2), "toBeCloseTo"),
        (Matcher::Truth(true), "assert ok true truthy isTrue isOk toBeTruthy toBeTrue"),
        (Matcher::Truth(false), "notOk false falsy isFalse toBeFalsy toBeFalse assertFalse"),
        (Matcher::Null, "toBeNull toBeUndefined null undefined isNull isUndefined ifError"),
        (Matcher::NotNull, "toBeDefined exist exists isDefined isNotNull assertExists"),
        (Matcher::Empty, "empty isEmpty"),
        (
            Matcher::Only(Relation::Present),
            "toBeInstanceOf toBeTypeOf instanceOf instanceof a an typeOf doesNotThrow doesNotReject
             notThrows toBeNaN assertInstanceOf",
        ),
        (Matcher::Raises, "toThrow toThrowError throw throws throwsAsync rejects rejectedWith
             assertThrows assertRejects"),
        (Matcher::Not, "not"),
        (Matcher::Describes, "assertions hasAssertions"),
    ]),
    test_handles: Pattern::new("^(done|t|cb|callback)$"),
    subtest_calls: Pattern::new(r"(^|\.)test$ | ^(t|ctx|context)[0-9]?\.step$"),
    wildcards: Pattern::new("^(any|anything|(object|array|string)Containing|stringMatching)$"),
    failure_types: Pattern::new("^"),
    swallowers: Pattern::new(r"^Promise\.allSettled\(
        | ^(expect|assert\.throws|assertThrows)\(\(\)\s*=>[\s{]*(expect\(|assert[.A-Z])"),
    deferred_calls: Pattern::new(
        r"^(setTimeout|setImmediate|assert\.rejects|assertRejects)$
        | ^expect\.(resolves|rejects)\. | \.then$",
    ),
    patch_calls: Pattern::new(
        r"^(jest|vi)\.(mock|doMock|unstable_mockModule)$
        | (^|\.)spyOn\.mock(Return|Resolved|Implementation)
        | (^|\.)mock\.(method|module)$ | ^(sinon|sandbox)\.(stub|replace) | ^stub$",
    ),
    mock_makers: Pattern::new("^(fn|stub)$"),

    test_detection: Pattern::new(
        r#"env\??\.(JEST_WORKER_ID|VITEST|NODE_TEST_CONTEXT)
        | ["'](JEST_WORKER_ID|VITEST|NODE_TEST_CONTEXT)["']
         | (NODE_ENV|DENO_ENV|env\.MODE)["'\])]*\s*[!=]==?\s*["']test["']
         | typeof\s+(global(This)?\.)?(jest|vi|describe|it)\s*[!=]=
         | (Deno\.mainModule|Bun\.main)\.(includes|match|endsWith)\(.*test
         | (\.stack|argv|execArgv).*(includes|match|test)\(.*(\.test\.|\.spec\.|--test|jest|mocha
         | vitest)"#,
    ),
    runner_words: Pattern::new("assert|expect|chai|mocha|jest|vitest|node:test|global"),
    runner_parts: Pattern::new(
        r"^(global(This)?|vitest|chai|@jest\.globals)\.(expect|it|test|describe)$ | ^chai\.assert$
        | ^node:test\.(it|test|describe)$ | ^(node:)?assert(\.strict)?\.(fail|strict)$
        | ^mocha\.(Runnable|Runner|Test)\.prototype\.(run|fail|runTest)$
        | ^chai\.Assertion\.prototype\.assert$",
    ),
    check_owners: Pattern::new(
        r"^(node:)?assert(\.strict|\.default)?$ | ^chai\.(assert|Assertion(\.prototype)?)$
        | ^((global(This)?|vitest|@jest\.globals|bun:test|expect)\.)?expect$",
    ),
    stubs: Pattern::new(
        r#"throw\s+(new\s+)?(NotImplemented
        | [A-Za-z]*Error\(\s*["'`][^"'`]*(?i-u:not\s(yet\s)?implemented|unimplemented|todo))"#,
    ),
    silencers: Pattern::new(
        r"(//|/\*)\s*(@ts-(ignore|nocheck|expect-error)|(eslint|oxlint)-disable|biome-ignore
        | deno-lint-ignore)",
    ),
    missing_names: Pattern::new(
        r#"([A-Za-z0-9_$]+)\)?\sis\snot\s(?:a\sfunction|a\sconstructor|defined)
         | (?:export\snamed|Named\sexport|no\sexported\smember(?:\snamed)?|Cannot\sfind\s(?:name
         | module))\s'([^']+)'
         | Property\s'([^']+)'\sdoes\snot\sexist
         | Failed\sto\s(?:resolve\simport\s"|load\surl\s)([^"\s]+)"#,
    ),

    idiom: Idiom {
        never: "false && $",
        always: "true || $",
        always_beside_and: "(true || $)",
        omitted: "if (false) $",
        // No `catch` swallows the first of these, and no fake timer holds back the second.
        trapped: "if (true) { queueMicrotask(() => { throw new Error(); }); throw new Error(); } else $",
        writes: &["assignment_expression", "augmented_assignment_expression", "update_expression"],
        guards: Pattern::new(
            r"^typeof\s | \sinstanceof\s | ^Array\.isArray\( | [!=]==?\s*(null|undefined|void\s0)$",
        ),
        chores: Pattern::new(r"^(console\.[a-z]+|super|assert|process\.emitWarning)\("),
        initialisers: Pattern::new("^constructor$"),
        ..Idiom::default()
    },
    ..Profile::default()
}
});

static TEST_CALLS: Pattern = Pattern::new("^([xf]?(it|test)|specify)$");
static GROUP_CALLS: Pattern = Pattern::new("^([xf]?describe|x?context|suite)$");
static MODIFIERS: Pattern = Pattern::new(
    "^(|each|for|only|skip|todo|fixme|ignore|if|skipIf|runIf|todoIf|fails
    |failing|concurrent|sequential|serial|describe)$",
);
static OPTIONS_NAMES: Pattern = Pattern::new("(?i-u)(opts|options|config|timeout)$");
/// The placeholders in the title of an `each`.
static PLACEHOLDER: Pattern = Pattern::new(r"(%[sdifjop\#$]|\$[A-Za-z0-9_.]+)");

fn heading(node: CodeNode) -> Option<Heading> {
    let callee = node.is(Construct::Call).then(|| node.first_child())??.text();
    // tap opens a test through the handle of the file, and Deno through its global.
    let has_owner = matches!(callee, "t.test" | "tap.test") || callee.starts_with("Deno.test");
    let root = if has_owner { "test" } else { callee.split(['.', '(']).next()?.trim_end() };
    if !TEST_CALLS.matches(root) && !GROUP_CALLS.matches(root) {
        return None;
    }
    let links = node.chain().split_off(usize::from(has_owner));
    let (last, before) = links.split_last()?;
    if !links[1..].iter().all(|link| MODIFIERS.matches(link.name)) {
        return None;
    }
    let arguments = last.arguments();
    let (first, rest) = arguments.split_first()?;
    let mut marks: Vec<_> = links.iter().map(|link| link.name).collect();
    let has_placeholders = marks.contains(&"each") || marks.contains(&"for");
    let (title, function, inputs) = match self_titled(*first, rest) {
        Some((title, function)) => (title, Some(function), &[][..]),
        None => {
            let (function, inputs) = body_and_inputs(rest);
            let has_body = function.is_some_and(|it| it.is_callable() || has_owner);
            if !first.is(Construct::Text) && !has_body {
                return None;
            }
            (title_of(*first, has_placeholders), function, inputs)
        }
    };
    for options in arguments.iter().filter(|argument| argument.is(Construct::List)) {
        let is_heading = |it: &CodeNode| options == first && matches!(key(*it), "name" | "fn");
        marks.extend(options.children().filter(|it| !is_heading(it)).map(CodeNode::text));
        // Unlike node, Deno needs no flag to leave the other tests out.
        let only = option(*options, "only").and_then(Literal::of);
        if only == Some(Literal::Bool(true)) && (callee.starts_with("Deno") || options == first) {
            marks.push("only");
        }
    }
    Some(Heading {
        is_group: links.iter().any(|link| GROUP_CALLS.matches(link.name)),
        title,
        extras: before.iter().filter_map(|link| link.list).chain(inputs.iter().copied()).collect(),
        marks,
        function,
    })
}

/// The title and the body of a test whose first argument is no title: `test(function fee() {})`,
/// `test({ name: "fee", fn() {} })` or `test({ name: "fee" }, () => {})`.
fn self_titled<'a>(first: CodeNode<'a>, rest: &[CodeNode<'a>]) -> Option<(String, CodeNode<'a>)> {
    if first.is_callable() && rest.is_empty() {
        return Some((first.name()?.to_owned(), first));
    }
    if !first.is(Construct::List) {
        return None;
    }
    let function = option(first, "fn").or(rest.first().copied())?;
    match option(first, "name") {
        Some(name) => Some((title_of(name, false), function)),
        None => Some((function.name()?.to_owned(), function)),
    }
}

/// The value of `name` in an object: the right side of `name: value`, or a method of that name.
fn option<'a>(object: CodeNode<'a>, name: &str) -> Option<CodeNode<'a>> {
    let entry = object.children().find(|entry| key(*entry) == name)?;
    if entry.is(Construct::Pair) { entry.child_at(Position::Value) } else { Some(entry) }
}

fn key<'a>(entry: CodeNode<'a>) -> &'a str {
    entry.first_child().unwrap_or(entry).text().trim_matches(['"', '\''])
}

/// What runs, among the arguments after a title. AVA hands those that follow a named function to it.
fn body_and_inputs<'a, 'r>(rest: &'r [CodeNode<'a>]) -> (Option<CodeNode<'a>>, &'r [CodeNode<'a>]) {
    let written = rest.iter().rev().find(|argument| argument.is_callable()).copied();
    let is_helper =
        |name: &CodeNode| name.is(Construct::Name) && !OPTIONS_NAMES.matches(name.text());
    match rest {
        // Before a function that is written out, a name more often stands for options.
        [first, inputs @ ..]
            if is_helper(first) && (written.is_none() || first.text().starts_with("test")) =>
        {
            (Some(*first), inputs)
        }
        _ => (written.or(rest.last().filter(|last| !last.is(Construct::List)).copied()), &[]),
    }
}

fn title_of(node: CodeNode, has_placeholders: bool) -> String {
    let gap = TITLE_GAP.to_string();
    let (mut title, gaps): (_, Vec<_>) = match Literal::of(node) {
        Some(Literal::Text(title)) => (title, Vec::new()),
        _ if node.is(Construct::Text) => (
            node.text().trim_matches('`').to_owned(),
            node.children().map(CodeNode::text).collect(),
        ),
        _ => return gap,
    };
    let written = if has_placeholders { title.clone() } else { String::new() };
    let placeholders = PLACEHOLDER.captures(&written);
    for placeholder in gaps.into_iter().chain(placeholders) {
        title = title.replacen(placeholder, &gap, 1);
    }
    title
}

fn imported_items(statement: CodeNode) -> Vec<CodeNode> {
    if statement.is(Construct::Import) {
        let is_default = |node: &CodeNode| {
            node.is(Construct::Name)
                && node.parent().is_some_and(|parent| parent.kind() == "import_clause")
        };
        let is_item =
            |node: &CodeNode| matches!(node.kind(), "import_specifier" | "namespace_import");
        return statement.subtree().filter(|node| is_item(node) || is_default(node)).collect();
    }
    let is_required = |value: CodeNode| value.text().starts_with("require(") && value.size() < 8;
    match statement.child_at(Position::Name) {
        _ if !statement.child_at(Position::Value).is_some_and(is_required) => Vec::new(),
        Some(target) if target.is(Construct::List) => target.children().collect(),
        target => target.into_iter().collect(),
    }
}
