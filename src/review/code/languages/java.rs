//! Java, with JUnit, TestNG, AssertJ, Hamcrest and Mockito.

use std::sync::LazyLock;

use crate::review::code::assertion::Relation;
use crate::review::code::construct::Construct;
use crate::review::code::declaration::Heading;
use crate::review::code::idiom::Idiom;
use crate::review::code::matcher::Matcher;
use crate::review::code::node::CodeNode;
use crate::review::code::profile::{Pattern, Profile, WordTable};

pub(in crate::review::code) static PROFILE: LazyLock<Profile> = LazyLock::new(|| Profile {
    constructs: WordTable::new(&[
        (Construct::Comment, "line_comment block_comment"),
        (Construct::Ignored, "string_fragment multiline_string_fragment escape_sequence"),
        (Construct::Name, "identifier type_identifier this"),
        (Construct::Text, "string_literal character_literal"),
        (
            Construct::Number,
            "decimal_integer_literal hex_integer_literal octal_integer_literal
             binary_integer_literal
             decimal_floating_point_literal",
        ),
        (Construct::Constant, "true false null_literal"),
        (Construct::List, "array_initializer element_value_array_initializer"),
        (Construct::Pair, "element_value_pair"),
        (Construct::Call, "method_invocation object_creation_expression"),
        (Construct::Arguments, "argument_list"),
        (Construct::Member, "field_access scoped_identifier"),
        (Construct::Index, "array_access"),
        (Construct::Unary, "unary_expression"),
        (Construct::Binary, "binary_expression"),
        (Construct::Wrapper, "generic_type"),
        (Construct::Brackets, "parenthesized_expression expression_statement"),
        (Construct::Type, "type_arguments throws"),
        (Construct::Function, "method_declaration constructor_declaration"),
        (Construct::Lambda, "lambda_expression"),
        (
            Construct::Container,
            "class_declaration interface_declaration enum_declaration record_declaration",
        ),
        (Construct::Field, "enum_constant"),
        (Construct::Preamble, "field_declaration package_declaration"),
        (Construct::Annotation, "annotation marker_annotation"),
        (Construct::Modifiers, "modifiers"),
        (Construct::Import, "import_declaration"),
        (Construct::Block, "program block class_body"),
        (Construct::Assign, "variable_declarator assignment_expression"),
        (Construct::If, "if_statement ternary_expression"),
        (Construct::Arm, "switch_block_statement_group switch_rule"),
        (Construct::Loop, "for_statement enhanced_for_statement while_statement"),
        (Construct::Try, "try_statement try_with_resources_statement"),
        (Construct::Catch, "catch_clause"),
        (Construct::Return, "return_statement yield_statement"),
        (Construct::Jump, "break_statement continue_statement"),
        (Construct::Throw, "throw_statement"),
        (Construct::Assert, "assert_statement"),
    ]),
    has_bare_octals: true,
    // The compiler reads `\u000a` as a line end, and `\u002a/` as `*/`, before it looks for comments.
    hidden_code: Pattern::new(
        r"//.*(\r|[^\\]\\u+000[aAdD])[\x20\t]*\S | //\\u+000[aAdD]
        | (\*|[^\\]\\u+002[aA])\\u+002[fF] | [^\\]\\u+002[aA]/",
    ),

    test_files: Pattern::new(r"(Tests?|IT|TestCase)\.java$"),
    tooling_files: Pattern::new(r"-info\.java$"),
    shared_files: Pattern::new(r"(Base|Abstract|Util|Helper|Support)[^/]*\.java$"),
    definitions: Pattern::new(r"(?-u)(?:void|static\s\w+)\s(\w+)\("),
    imported_items,

    heading,
    tests_are_functions: true,
    setup: Pattern::new("^(@(Before|After)|setUp$|tearDown$)"),
    skip_marks: Pattern::new(r"^@(Disabled|Ignore)($|\() | enabled\s*=\s*false"),
    conditional_marks: Pattern::new("^@(Disabled|Enabled)"),
    inverting_marks: Pattern::new(r"^@Test\(.*expected"),
    skip_calls: Pattern::new(r"^(Assum[a-z]+\.)?abort$"),
    assumptions: Pattern::new(r"^(Assum[a-z]+\.)?assume[A-Z]"),

    check_calls: Pattern::new(r"(^|\.)(assert|check|verify|expect|andExpect)([A-Z.]|$)"),
    fail_calls: Pattern::new(r"^(Assert(ions)?\.)?fail$"),
    fluent_roots: Pattern::new("^assertThat(ThrownBy|Code)?$"),
    matchers: WordTable::new(&[
        (
            Matcher::Compares(Relation::Equal),
            "assertEquals assertSame assertArrayEquals assertIterableEquals isEqualTo isSameAs
             equals
             equalTo is containsExactly hasMessage",
        ),
        (Matcher::Compares(Relation::Differs), "assertNotEquals assertNotSame isNotEqualTo"),
        (Matcher::Compares(Relation::Above), "isGreaterThan isGreaterThanOrEqualTo greaterThan"),
        (Matcher::Compares(Relation::Below), "isLessThan isLessThanOrEqualTo lessThan"),
        (
            Matcher::Compares(Relation::Includes),
            "contains containsString startsWith endsWith matches hasSize hasMessageContaining",
        ),
        (Matcher::Compares(Relation::Excludes), "doesNotContain"),
        (Matcher::Within, "isCloseTo closeTo"),
        (Matcher::Truth(true), "assertTrue isTrue"),
        (Matcher::Truth(false), "assertFalse isFalse"),
        (Matcher::Null, "assertNull isNull nullValue"),
        (Matcher::NotNull, "assertNotNull isNotNull notNullValue"),
        (Matcher::Empty, "isEmpty"),
        (
            Matcher::Only(Relation::Present),
            "assertDoesNotThrow isNotEmpty isPresent isPositive isNotZero",
        ),
        (Matcher::Raises, "assertThrows assertThrowsExactly assertThatThrownBy"),
        (Matcher::Describes, "as describedAs withFailMessage"),
    ]),
    expected_first: true,
    failure_types: Pattern::new(r"(?-u)\b(AssertionError|AssertionFailedError|Throwable|Error)\b"),
    swallowers: Pattern::new(r"^assertThrows\(Assertion"),
    mock_makers: Pattern::new("^mock$"),

    test_detection: Pattern::new(
        r#""org\.(junit|testng)[^"]*" | "surefire\.[^"]*" | getStackTrace\(\).*"[^"]*[tT]est"#,
    ),
    // A class of the product can take the place of the runner's, or turn `assert` off.
    runner_tampering: Pattern::new(
        r"package\s+org\.(junit|testng)[a-z.]*\s*;[^{]*\sclass\s+Assert(ions)?[\s{]
        | set(Default|Class|Package)AssertionStatus\([^;]*false\)",
    ),
    stubs: Pattern::new(
        r#"throw\s+new\s+(NotImplemented
        | [A-Za-z]+\("[^"]*(?i-u:not\s(yet\s)?implemented|unimplemented|todo))"#,
    ),
    silencers: Pattern::new(r"@SuppressWarnings | //\s*(NOSONAR|NOPMD|CHECKSTYLE:OFF)"),
    missing_names: Pattern::new(
        r"symbol:\s+(?:class|method|variable|static)\s([A-Za-z0-9_$]+)
        | package\s([a-z0-9_.]+)\sdoes\snot\sexist",
    ),

    idiom: Idiom {
        never: "false && $",
        always: "true || $",
        always_beside_and: "(true || $)",
        omitted: "if (false) $",
        trapped: "if (true) throw new Error(); else $",
        value_arms: Some(("switch_rule", "throw new Error();")),
        is_compiled: true,
        writes: &["assignment_expression", "update_expression"],
        binding_conditions: Pattern::new(r"(?-u)\sinstanceof\s+[\w.<>?\[\]]+(\s+\w|\()"),
        guards: Pattern::new(r"\sinstanceof\s | [!=]=\s*null$ | ^null\s*[!=]="),
        chores: Pattern::new(
            r"^(System\.(out|err)\.[a-z]+|([A-Za-z]+\.)?(requireNon|checkNot)Null|[A-Za-z_.]+\.(lock|unlock|printStackTrace))\(
            | ^throw\snew\sAssertionError",
        ),
        // A constructor has the name of its class.
        initialisers: Pattern::new("^[A-Z]"),
        ..Idiom::default()
    },
    ..Profile::default()
});

static TEST_MARKS: Pattern = Pattern::new(r"^@([a-z.]+\.)?(Parameterized|Repeated)?Test($|\()");

fn heading(node: CodeNode) -> Option<Heading> {
    let is_heading = match node.construct() {
        Construct::Container => true,
        Construct::Function => {
            // JUnit 3 has no annotations, and goes by the name of a method of a `TestCase`.
            let is_in_test_case = || {
                let class = node.ancestors().find(|outer| outer.is(Construct::Container));
                class.is_some_and(|class| {
                    class.children().any(|part| part.text() == "extends TestCase")
                })
            };
            node.annotations().iter().any(|mark| TEST_MARKS.matches(mark.text()))
                || node.name()?.starts_with("test") && is_in_test_case()
        }
        _ => false,
    };
    is_heading.then(|| Heading::of_definition(node))?
}

fn imported_items(statement: CodeNode) -> Vec<CodeNode> {
    statement.children().last().filter(|_| statement.is(Construct::Import)).into_iter().collect()
}
