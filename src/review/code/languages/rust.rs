//! Rust, with the `assert` macros, insta, rstest and test-case.

use std::sync::LazyLock;

use crate::review::code::assertion::Relation;
use crate::review::code::construct::{Construct, Position};
use crate::review::code::declaration::Heading;
use crate::review::code::idiom::Idiom;
use crate::review::code::matcher::Matcher;
use crate::review::code::node::CodeNode;
use crate::review::code::profile::{Pattern, Profile, UnusedCode, WordTable};

pub(in crate::review::code) static PROFILE: LazyLock<Profile> = LazyLock::new(|| Profile {
    constructs: WordTable::new(&[
        (Construct::Comment, "line_comment block_comment"),
        (Construct::Ignored, "string_content escape_sequence empty_statement"),
        (
            Construct::Name,
            "identifier field_identifier type_identifier shorthand_field_identifier self",
        ),
        (Construct::Text, "string_literal raw_string_literal char_literal"),
        (Construct::Number, "integer_literal float_literal"),
        (Construct::Constant, "boolean_literal"),
        (Construct::List, "array_expression tuple_expression tuple_pattern field_initializer_list"),
        (Construct::Pair, "field_initializer"),
        (Construct::Call, "call_expression macro_invocation"),
        (Construct::Arguments, "arguments"),
        (Construct::Tokens, "token_tree"),
        (Construct::Member, "field_expression scoped_identifier"),
        (Construct::Index, "index_expression"),
        (Construct::Unary, "unary_expression negative_literal"),
        (Construct::Binary, "binary_expression"),
        (Construct::Await, "await_expression"),
        (Construct::Wrapper, "reference_expression type_cast_expression generic_function"),
        (Construct::Brackets, "parenthesized_expression expression_statement else_clause"),
        (Construct::Propagate, "try_expression"),
        (Construct::Type, "type_arguments"),
        (Construct::Function, "function_item macro_definition"),
        (Construct::Lambda, "closure_expression"),
        (Construct::Container, "mod_item impl_item trait_item"),
        (
            Construct::Field,
            "struct_item enum_item type_item enum_variant field_declaration
             function_signature_item",
        ),
        (Construct::Annotation, "attribute_item"),
        (Construct::Modifiers, "visibility_modifier"),
        (Construct::Import, "use_declaration"),
        (Construct::Block, "source_file block declaration_list"),
        (Construct::Assign, "let_declaration assignment_expression const_item static_item"),
        (Construct::If, "if_expression"),
        (Construct::Arm, "match_arm"),
        (Construct::Loop, "for_expression while_expression"),
        (Construct::Return, "return_expression"),
        (Construct::Jump, "break_expression continue_expression"),
    ]),
    tokens_as_call: Some(tokens_as_call),

    test_files: Pattern::new(r"(^|/|_)tests?\.rs$"),
    tooling_files: Pattern::new(r"(^|/)(build\.rs$|xtask/|fuzz/)"),
    folder_modules: Pattern::new("^(lib|main|mod)$"),
    imported_items,
    unused_code: UnusedCode::MarkWith("#[allow(unused)]"),

    heading,
    tests_are_functions: true,
    test_only_marks: Pattern::new(
        r"^\#\[(cfg\((all\(([^()]*,\s*)?)?test[,)] | ([a-z_]+::)*(test|rstest|test_case)[\](])",
    ),
    skip_marks: Pattern::new(r"^\#\[(ignore|cfg\((any\(\)|false|FALSE|not\(test\))\))"),
    conditional_marks: Pattern::new(r"^\#\[(cfg_attr\(.*ignore | cfg\(([^t]|t[^e]))"),
    inverting_marks: Pattern::new(r"^\#\[should_panic"),
    file_conditions: Pattern::new(r"(?m)^\#!\[cfg\(([^t]|t[^e])"),

    check_calls: Pattern::new(
        r"(^|\.)((debug_|prop_)?assert|check|verify|ensure)(_[^.]*)?$ | \.assert\.",
    ),
    fail_calls: Pattern::new("^(panic|unreachable|bail)$"),
    implicit_checks: Pattern::new(
        r"\.(unwrap|unwrap_err|expect|expect_[a-z_]+|compile_fail)(\.|$)",
    ),
    matchers: WordTable::new(&[
        (
            Matcher::Compares(Relation::Equal),
            "assert_eq debug_assert_eq prop_assert_eq assert_str_eq eq",
        ),
        (Matcher::Compares(Relation::Differs), "assert_ne debug_assert_ne prop_assert_ne"),
        (
            Matcher::Compares(Relation::Snapshot),
            "assert_snapshot assert_debug_snapshot assert_json_snapshot assert_yaml_snapshot
             assert_display_snapshot assert_compact_debug_snapshot assert_ron_snapshot",
        ),
        (
            Matcher::Compares(Relation::Includes),
            "contains starts_with ends_with matches assert_matches",
        ),
        (Matcher::Within, "assert_abs_diff_eq assert_relative_eq assert_approx_eq"),
        (Matcher::Null, "is_none"),
        (Matcher::NotNull, "is_some"),
        (Matcher::Empty, "is_empty"),
        (Matcher::Truth(true), "assert debug_assert prop_assert"),
    ]),
    swallowers: Pattern::new(r"^([a-z_]+::)*catch_unwind\("),
    deferred_calls: Pattern::new(r"(^|\.)thread\.spawn$"),
    mock_makers: Pattern::new("^(Mock|Fake|Stub|(mock|fake|stub)_)"),

    test_detection: Pattern::new(
        r#"cfg!\((not\()?test\) | \#\[cfg\(not\(test\)\)\] | "(NEXTEST|RUST_TEST_)[A-Z_]*"
        | thread::current\(\)\.name\(\).*"test"#,
    ),
    runner_words: Pattern::new(r"macro_rules!\s*assert"),
    stubs: Pattern::new(
        r#"(?-u:\b)(todo|unimplemented)!\s*\( | panic!\("(?i-u:not\s(yet\s)?implemented|todo)"#,
    ),
    silencers: Pattern::new(r"\#!?\[allow\("),
    missing_names: Pattern::new(
        r"cannot\sfind\s[a-z,\s]+\s`([^`]+)` | no\s`([^`]+)`\sin\s | could\snot\sfind\s`([^`]+)`\sin
        | unresolved\simport\s`([^`]+)` | use\sof\s(?:undeclared|unresolved)\s[a-z\s]+\s`([^`]+)`
        | no\s[a-z,\s]+\snamed\s`([^`]+)` | no\sfield\s`([^`]+)`\son",
    ),

    idiom: Idiom {
        never: "false && $",
        always: "true || $",
        always_beside_and: "(true || $)",
        omitted: "if false { $ }",
        trapped: "{ assert!(false); $ }",
        value_arms: Some(("match_arm", "{ assert!(false); $ }")),
        is_compiled: true,
        has_tail_values: true,
        writes: &["assignment_expression", "compound_assignment_expr"],
        binding_conditions: Pattern::new(r"(^|&&\s*)let\s"),
        guards: Pattern::new(
            r"\.is_(none|some|null|err|ok)\(\)$ | ^(let\s)?(None|Err\([a-z_]+\))\s*= | ^cfg!",
        ),
        chores: Pattern::new(
            r"^(([a-z]+::)?(e?print(ln)?|dbg|trace|debug|info|warn|error|(debug_)?assert[a-z_]*|unreachable)!
               | drop | [a-z_.]+\.(reserve|shrink_to_fit))\(",
        ),
        initialisers: Pattern::new("^(new|default|clone)$"),
    },
    ..Profile::default()
});

static TEST_MARKS: Pattern =
    Pattern::new(r"^\#\[([a-z_]+::)*([a-z_]*test|test_case|quickcheck)[\](]");

fn heading(node: CodeNode) -> Option<Heading> {
    let is_heading = match node.construct() {
        Construct::Container => true,
        Construct::Function => {
            node.annotations().iter().any(|mark| TEST_MARKS.matches(mark.text()))
        }
        _ => false,
    };
    is_heading.then(|| Heading::of_definition(node))?
}

fn tokens_as_call(tokens: &str) -> Option<String> {
    let arguments = tokens.strip_prefix(['(', '['])?.strip_suffix([')', ']'])?;
    // insta puts `@` before an inline snapshot.
    Some(format!("f({});", arguments.replace("@\"", " \"").replace("@r", " r")))
}

fn imported_items(statement: CodeNode) -> Vec<CodeNode> {
    // `mod common;` brings in a file.
    if statement.kind() == "mod_item" && statement.child_at(Position::Body).is_none() {
        return statement.child_at(Position::Name).into_iter().collect();
    }
    if !statement.is(Construct::Import) {
        return Vec::new();
    }
    let is_list = |node: &CodeNode| matches!(node.kind(), "use_list" | "scoped_use_list");
    let is_item = |node: &CodeNode| {
        let is_listed =
            node.parent().is_some_and(|parent| parent == statement || parent.kind() == "use_list");
        is_listed && !is_list(node) && !node.is(Construct::Modifiers)
    };
    statement.subtree().filter(is_item).collect()
}
