//! Python, with pytest and unittest.

use std::sync::LazyLock;

use crate::review::code::assertion::Relation;
use crate::review::code::construct::{Construct, Position};
use crate::review::code::declaration::Heading;
use crate::review::code::idiom::Idiom;
use crate::review::code::matcher::Matcher;
use crate::review::code::node::CodeNode;
use crate::review::code::profile::{Pattern, Profile, WordTable};

pub(in crate::review::code) static PROFILE: LazyLock<Profile> = LazyLock::new(|| Profile {
    constructs: WordTable::new(&[
        (Construct::Comment, "comment"),
        (Construct::Ignored, "string_start string_content string_end line_continuation"),
        (Construct::Name, "identifier"),
        (Construct::Text, "string"),
        (Construct::JoinedText, "concatenated_string"),
        (Construct::Number, "integer float"),
        (Construct::Constant, "true false none"),
        (Construct::List, "list tuple set dictionary pattern_list tuple_pattern"),
        (Construct::Pair, "pair keyword_argument"),
        (Construct::Call, "call"),
        (Construct::Arguments, "argument_list"),
        (Construct::Member, "attribute"),
        (Construct::Index, "subscript"),
        (Construct::Unary, "not_operator unary_operator"),
        (Construct::Binary, "binary_operator boolean_operator comparison_operator"),
        (Construct::Await, "await"),
        (
            Construct::Brackets,
            "parenthesized_expression expression_statement expression_list else_clause",
        ),
        (Construct::Type, "type"),
        (Construct::Function, "function_definition"),
        (Construct::Lambda, "lambda"),
        (Construct::Container, "class_definition"),
        (Construct::Preamble, "decorated_definition"),
        (Construct::Annotation, "decorator"),
        (Construct::Import, "import_statement import_from_statement"),
        (Construct::Block, "module block"),
        (Construct::Assign, "assignment"),
        (Construct::If, "if_statement elif_clause conditional_expression"),
        (Construct::Arm, "case_clause"),
        (Construct::Loop, "for_statement while_statement"),
        (Construct::Try, "try_statement"),
        (Construct::Catch, "except_clause"),
        (Construct::With, "with_statement"),
        (Construct::Return, "return_statement"),
        (Construct::Jump, "break_statement continue_statement"),
        (Construct::Throw, "raise_statement"),
        (Construct::Assert, "assert_statement"),
    ]),
    // A carriage return ends a comment, and after `# coding: utf-7` so does `+AAo-`.
    hidden_code: Pattern::new(
        r"\#.*\r[\x20\t]*\S
        | \A(.*\n)?[\x20\t\f]*\#.*coding[:=][\x20\t]*(?i-u:u(tf)?[-_]?7|unicode[-_]1|[\w-]*escape|hz)",
    ),

    test_files: Pattern::new(r"(^|/)(test_[^/]*|[^/]*_test|tests?|conftest)\.py$"),
    tooling_files: Pattern::new(r"(^|/)(setup|noxfile|tasks|conf)\.py$"),
    shared_files: Pattern::new(r"(^|/)conftest\.py$"),
    folder_modules: Pattern::new("^__init__$"),
    definitions: Pattern::new(r"(?-u)\bdef\s+(\w+)"),
    imported_items,
    empty_statement: "pass",

    heading,
    tests_are_functions: true,
    redefines_tests: true,
    setup: Pattern::new(
        r"^(setUp|tearDown|(setup|teardown)(_(method|class|module|function))?$|pytest_|pytestmark)
        | autouse\s*=\s*True",
    ),
    skip_marks: Pattern::new(r"^@([a-z_]+\.)*(skip|xfail|expectedFailure)($|\()"),
    conditional_marks: Pattern::new(r"^@([a-z_]+\.)*skip | ^mixin$"),
    file_conditions: Pattern::new(
        r"(?m)^(pytestmark\s*=.*(skip|xfail) | pytest\.skip\( | __test__\s*=\s*False
        | ([a-z_]+\s*=\s*)?pytest\.importorskip\()",
    ),
    skipped_rows: Pattern::new(r"marks\s*=.*\.(skip|xfail)([^i]|$)"),
    skip_calls: Pattern::new(r"^(pytest\.(skip|xfail)|self\.skipTest|(unittest\.)?SkipTest)$"),
    assumptions: Pattern::new(r"^(pytest\.)?importorskip$"),
    withdrawn_names: Pattern::new(
        r"(?m)^del\s+([A-Za-z0-9_.]+)$ | ^([A-Za-z0-9_.]+)(?:\.__test__\s*=\s*False|\s*=\s*None)$",
    ),
    forced_passes: Pattern::new(
        r"^(os\._exit\(0\) | session\.exitstatus\s*=\s*(0|(pytest\.)?ExitCode\.OK))$",
    ),

    check_calls: Pattern::new(
        r"(^|\.)_?(assert[^.]*|(check|verify|expect)([_A-Z][^.]*)?)$
        | ^(pytest\.)?(raises|warns|deprecated_call)$ | match_lines$",
    ),
    fail_calls: Pattern::new(r"^(self|pytest)\.fail$"),
    implicit_checks: Pattern::new(r"(^|\.)(raise_for_status|simplefilter|benchmark)$"),
    fluent_roots: Pattern::new("^assert_that$"),
    matchers: WordTable::new(&[
        (
            Matcher::Compares(Relation::Equal),
            "assertEqual assertEquals assertIs assertListEqual assertDictEqual assertTupleEqual
             assertSetEqual assertSequenceEqual assertMultiLineEqual assertCountEqual assert_equal
             assert_array_equal assert_frame_equal is_equal_to",
        ),
        (Matcher::Compares(Relation::Differs), "assertNotEqual assertIsNot"),
        (Matcher::Compares(Relation::Above), "assertGreater assertGreaterEqual"),
        (Matcher::Compares(Relation::Below), "assertLess assertLessEqual"),
        (Matcher::Compares(Relation::Includes), "assertRegex startswith endswith"),
        (Matcher::ComparesReversed(Relation::Includes), "assertIn"),
        (Matcher::ComparesReversed(Relation::Excludes), "assertNotIn"),
        (Matcher::Within, "approx isclose assert_allclose"),
        (Matcher::ToPlaces(7), "assertAlmostEqual assert_almost_equal"),
        (Matcher::Truth(true), "assertTrue assert_"),
        (Matcher::Truth(false), "assertFalse"),
        (Matcher::Null, "assertIsNone"),
        (Matcher::NotNull, "assertIsNotNone"),
        (Matcher::Only(Relation::Present), "assertIsInstance"),
        (
            Matcher::Raises,
            "raises warns assertRaises assertRaisesRegex assertWarns assertWarnsRegex",
        ),
    ]),
    test_handles: Pattern::new("^self$"),
    wildcards: Pattern::new("^ANY$"),
    failure_types: Pattern::new(r"(?-u)^$ | \b(AssertionError|Exception|BaseException)\b"),
    swallowers: Pattern::new(
        r"(suppress|raises|assertRaises)\(.*AssertionError | suppress\((Base)?Exception",
    ),
    patch_calls: Pattern::new(r"(^|\.)(patch(\.object)?|setattr)$"),
    mock_makers: Pattern::new("^((Magic|Async|NonCallable)?Mock|create_autospec)$"),

    test_detection: Pattern::new(
        r#"["']PYTEST_(CURRENT_TEST|VERSION)["']
        | ["'](_?pytest|unittest)["']\s+(not\s+)?in\s+(sys\.|str\(sys\.)
         | sys\.modules(\.get\(|\[)["']_?(pytest|unittest)
         | (inspect\.stack|sys\._getframe|extract_stack)\(.*["']test"#,
    ),
    runner_words: Pattern::new("pytest|unittest|pluggy|builtins"),
    runner_parts: Pattern::new(
        r"^(_pytest|pluggy)\. | ^builtins\.AssertionError$
        | ^pytest\.(fail|(Function|Item|TestReport|CallInfo|Session|ExitCode)(\..*)?)$
        | ^unittest\.([a-z]+\.)?[A-Za-z]*Test(Case|Suite|Result|Runner|Program)(\.(run|runTests|__call__
        | fail|failureException|add(Failure|Error)|wasSuccessful|_call[A-Za-z]+|_[a-z]+Assert[A-Za-z]+))?$",
    ),
    check_owners: Pattern::new(r"^(pytest|unittest(\.([a-z]+\.)?[A-Za-z]*TestCase)?)$"),
    stubs: Pattern::new(
        r#"raise\s+(NotImplementedError|[A-Za-z]+\(["'](?i-u:not\s(yet\s)?implemented|todo))"#,
    ),
    silencers: Pattern::new(
        r"\#\s*(type:\s*ignore|noqa|pylint:\s*disable|(pyright|mypy|ty):\s*ignore|ruff:\s*noqa
        | nosec)",
    ),
    missing_names: Pattern::new(
        r"cannot\simport\sname\s'([^']+)' | No\smodule\snamed\s'([^']+)'
        | AttributeError:\s(?:module\s\S+|type\sobject\s\S+|'_*(?:[A-MO-Z]|N[^o]
        | No[^n])\S+\sobject)\shas\sno\sattribute\s'([^']+)'
        | does\snot\shave\sthe\sattribute\s'([^']+)'
        | NameError:\sname\s'([^']+)' | unexpected\skeyword\sargument\s'([^']+)'",
    ),

    idiom: Idiom {
        never: "False",
        always: "True",
        always_beside_and: "True",
        omitted: "pass",
        // `except Exception` does not catch it.
        trapped: "raise BaseException; $",
        writes: &["assignment", "augmented_assignment"],
        binding_conditions: Pattern::new(":="),
        guards: Pattern::new(
            r"^(isinstance|issubclass|hasattr|callable|type)\( | \sis\s(not\s)?None$ | TYPE_CHECKING",
        ),
        chores: Pattern::new(
            r"^(print|super\(.*\)\.[a-z_]+|[A-Za-z_.]+\.__init__)\(
            | ^raise\s(AssertionError|NotImplementedError) | ^return\sNotImplemented$",
        ),
        initialisers: Pattern::new("^__(init|post_init|new)__$"),
        ..Idiom::default()
    },
    ..Profile::default()
});

fn heading(node: CodeNode) -> Option<Heading> {
    let is_heading = match node.construct() {
        Construct::Container => true,
        Construct::Function => {
            node.name()?.starts_with("test")
                && !node.ancestors().any(CodeNode::is_callable)
                && !node.annotations().iter().any(|mark| mark.names().any(|name| name == "fixture"))
        }
        _ => false,
    };
    let mut heading = is_heading.then(|| Heading::of_definition(node))??;
    if heading.is_group && is_mixin(node, &heading.title) {
        heading.marks.push("mixin");
    }
    Some(heading)
}

/// Whether the tests of a class run only if a class of another file inherits them.
fn is_mixin(class: CodeNode, name: &str) -> bool {
    let mut bases = class.children().filter(|part| part.is(Construct::Arguments));
    !name.starts_with("Test")
        && class.child_at(Position::Body).is_some_and(|body| body.text().contains("def test"))
        && bases.all(|bases| bases.names().all(|base| base == "object"))
        && class.tree.root().names().filter(|used| *used == name).count() == 1
}

fn imported_items(statement: CodeNode) -> Vec<CodeNode> {
    let is_item =
        |node: &CodeNode| node.position() == Position::Name || node.kind() == "wildcard_import";
    statement.children().filter(|node| statement.is(Construct::Import) && is_item(node)).collect()
}
