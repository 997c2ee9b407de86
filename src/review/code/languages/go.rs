//! Go, with the standard `testing` package and testify.

use std::sync::LazyLock;

use crate::review::code::assertion::Relation;
use crate::review::code::construct::Construct;
use crate::review::code::declaration::Heading;
use crate::review::code::idiom::Idiom;
use crate::review::code::matcher::Matcher;
use crate::review::code::node::CodeNode;
use crate::review::code::profile::{Pattern, Profile, UnusedCode, WordTable};

pub(in crate::review::code) static PROFILE: LazyLock<Profile> = LazyLock::new(|| Profile {
    constructs: WordTable::new(&[
        (Construct::Comment, "comment"),
        (
            Construct::Ignored,
            "interpreted_string_literal_content raw_string_literal_content escape_sequence",
        ),
        (
            Construct::Name,
            "identifier field_identifier type_identifier package_identifier blank_identifier",
        ),
        (Construct::Text, "interpreted_string_literal raw_string_literal rune_literal"),
        (Construct::Number, "int_literal float_literal"),
        (Construct::Constant, "true false nil"),
        (Construct::List, "literal_value"),
        (Construct::Pair, "keyed_element"),
        (Construct::Call, "call_expression"),
        (Construct::Arguments, "argument_list"),
        (Construct::Member, "selector_expression qualified_type"),
        (Construct::Index, "index_expression slice_expression"),
        (Construct::Unary, "unary_expression"),
        (Construct::Binary, "binary_expression"),
        (
            Construct::Brackets,
            "parenthesized_expression expression_statement expression_list literal_element",
        ),
        (Construct::Type, "type_arguments slice_type map_type struct_type"),
        (Construct::Function, "function_declaration method_declaration"),
        (Construct::Lambda, "func_literal"),
        (Construct::Field, "type_spec type_alias field_declaration method_elem"),
        (
            Construct::Preamble,
            "var_declaration var_spec_list const_declaration type_declaration package_clause",
        ),
        (Construct::Import, "import_declaration"),
        (Construct::Block, "source_file block statement_list"),
        (Construct::Assign, "short_var_declaration assignment_statement var_spec const_spec"),
        (Construct::If, "if_statement"),
        (Construct::Arm, "expression_case"),
        (Construct::Loop, "for_statement"),
        (Construct::Return, "return_statement"),
        (Construct::Jump, "break_statement continue_statement"),
    ]),
    has_bare_octals: true,

    test_files: Pattern::new(r"_test\.go$"),
    tooling_files: Pattern::new(r"(^|/)(magefile|tools|doc)\.go$"),
    shared_files: Pattern::new(r"_test\.go$"),
    // A package is a folder, whatever its files are called.
    folder_modules: Pattern::new("^"),
    definitions: Pattern::new(r"(?m)^(?:func(?:\s\([^)]*\))?|var|const|type)\s([A-Za-z0-9_]+)"),
    imported_items,
    unused_code: UnusedCode::ImportAs("_"),

    heading,
    tests_are_functions: true,
    setup: Pattern::new("^(TestMain|init|(Setup|TearDown)(Test|Suite))$"),
    file_conditions: Pattern::new(r"(?m)^//(go:build|\s\+build)\s"),
    skipped_rows: Pattern::new(r"skip:\s+true"),
    skip_calls: Pattern::new(r"(^t|\.T)\.Skip(f|Now)?$"),
    forced_passes: Pattern::new(r"^os\.Exit\(0\)$"),

    check_calls: Pattern::new(
        r"^(assert|require|is|must|qt)\. | \.(Require|Assert)\.
        | (^|\.)([aA]ssert|[cC]heck|[vV]erify|[eE]xpect|require)([A-Z][^.]*)?$
        | ^(s|suite)\.(Equal|NotEqual|True|False|Nil|NotNil|NoError|Error|Len|Contains|Empty)$",
    ),
    fail_calls: Pattern::new(
        r"(^(t|tb|tt|t[0-9]|b|log)|\.[tT])\.((Error|Fatal)f?|Fail(Now)?)$
        | ^(assert|require)\.Fail",
    ),
    implicit_checks: Pattern::new(r"^panic$ | (^|\.)([mM]ust|EXPECT)"),
    idle_calls: Pattern::new(r"^assert\.(ObjectsAreEqual | [A-Za-z]+\((new\(|&)testing\.T)"),
    fluent_roots: Pattern::new("^Expect$"),
    matchers: WordTable::new(&[
        (
            Matcher::Compares(Relation::Equal),
            "Equal Equalf EqualValues Exactly Same DeepEqual ElementsMatch JSONEq assertEqual",
        ),
        (Matcher::Compares(Relation::Differs), "NotEqual NotEqualf"),
        (Matcher::Compares(Relation::Above), "Greater GreaterOrEqual"),
        (Matcher::Compares(Relation::Below), "Less LessOrEqual"),
        (
            Matcher::Compares(Relation::Includes),
            "Contains Containsf HasPrefix HasSuffix Len Subset ErrorContains Is ErrorIs",
        ),
        (Matcher::Compares(Relation::Excludes), "NotContains"),
        (Matcher::ComparesReversed(Relation::Includes), "Regexp"),
        (Matcher::Within, "InDelta InEpsilon"),
        (Matcher::Difference, "Diff"),
        (Matcher::Truth(true), "True Truef"),
        (Matcher::Truth(false), "False Falsef"),
        (Matcher::Null, "Nil NoError NoErrorf NoErr NilError"),
        (Matcher::NotNull, "NotNil Error"),
        (Matcher::Empty, "Empty"),
        (Matcher::Only(Relation::Present), "NotEmpty NotZero NotPanics Positive"),
        (Matcher::Raises, "Panics PanicsWithValue PanicsWithError"),
    ]),
    expected_first: true,
    test_handles: Pattern::new(r"^(t|tb|[a-z]+\.T\(\))$"),
    subtest_calls: Pattern::new(r"\.Run$"),
    preparing_modules: Pattern::new("^(os|io|ioutil|filepath|fmt|net|http|url|time|exec)$"),
    wildcards: Pattern::new("^Anything$"),
    recover_calls: Pattern::new("^recover$"),
    patch_calls: Pattern::new(r"^(monkey\.Patch|gomonkey\.ApplyFunc)$"),
    mock_makers: Pattern::new("^([nN]ew)?([mM]ock|[fF]ake|[sS]tub)"),

    test_detection: Pattern::new(
        r#"testing\.Testing\(\) | flag\.Lookup\("test\. | os\.Args.*"(\.test|-test\.)"#,
    ),
    runner_tampering: Pattern::new(r#"flag\.(CommandLine\.)?Set\("test\.(run|skip|list|count)""#),
    stubs: Pattern::new(
        r#"(panic|errors\.New|fmt\.Errorf)\("(?i-u:not\s(yet\s)?implemented|unimplemented|todo
        | implement\sme)"#,
    ),
    silencers: Pattern::new(r"//\s*(nolint|lint:ignore|\#nosec)"),
    missing_names: Pattern::new(
        r"undefined:\s([A-Za-z0-9_.]+) | has\sno\sfield\sor\smethod\s([A-Za-z0-9_]+)
        | unknown\sfield\s'?([A-Za-z0-9_]+) | no\srequired\smodule\sprovides\spackage\s([^;\s]+)",
    ),

    idiom: Idiom {
        never: "false && $",
        always: "true || $",
        always_beside_and: "(true || $)",
        omitted: "if false { $ }",
        // No `recover` catches the panic of another goroutine.
        trapped: "go panic(0); select {}; $",
        is_compiled: true,
        writes: &["assignment_statement", "inc_statement", "dec_statement"],
        guards: Pattern::new(r"[!=]=\s*(nil$ | reflect\.) | ^ok$ | ^err\s!= | \.Type\(\)\s!="),
        chores: Pattern::new(r"^(fmt\.Print[a-z]*|[A-Za-z_.]+\.(R?(Lock|Unlock)|Grow))\("),
        initialisers: Pattern::new("^([Nn]ew|init$)"),
        ..Idiom::default()
    },
    ..Profile::default()
});

/// Subtests are part of the function that runs them.
fn heading(node: CodeNode) -> Option<Heading> {
    let rest = node.is(Construct::Function).then(|| node.name())??.strip_prefix("Test")?;
    (rest != "Main" && !rest.starts_with(char::is_lowercase))
        .then(|| Heading::of_definition(node))?
}

fn imported_items(statement: CodeNode) -> Vec<CodeNode> {
    match statement.construct() {
        Construct::Import => {
            statement.subtree().filter(|node| node.kind() == "import_spec").collect()
        }
        _ => Vec::new(),
    }
}
