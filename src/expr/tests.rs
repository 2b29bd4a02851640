use proptest::prelude::*;

use super::*;
use crate::diagnostic::Problem;

fn constant(name: &str) -> Result<Value> {
    match name {
        "n" => Ok(Value::Int(-3)),
        "sly" => Ok(Value::text("(1+1){$x}")),
        "phrase" => Ok(Value::text("glow 0.5")),
        _ => Err(Problem::missing("no such constant")),
    }
}

fn evaluate(source: &str, syntax: Syntax) -> Result<Value> {
    let limits = Limits::default();
    parse(source, syntax, &|name| constant(name).map(Expr::from), &limits)?.eval(&mut LoadScope::new(1, limits))
}

fn printed(source: &str, syntax: Syntax) -> String {
    evaluate(source, syntax).map_or_else(|problem| format!("! {}", problem.message), |value| value.to_string())
}

#[test]
fn text_takes_expressions_anywhere() {
    for (source, expected) in [
        ("a (1 + 2*3) (-2 - -3) (7%3) (1/3)", "a 7 1 1 0.33333"),
        ("(2-{#n}) x{#n}", "5 x-3"),
        (":( sad (1+1)", ":( sad 2"),
        (r":) \(1+1) \{#n} {x} a\b", r":) (1+1) {#n} {x} a\b"),
        ("{#sly}", "(1+1){$x}"),
        ("(floor(2*sin(30))) (cos(90)) (atan(1)) (1e-2) (sign(-4))", "1 0 45 0.01 -1"),
        ("(norm(3, 4)) (toEuler(fromEuler(10, 20, 30)))", "5 10 20 30"),
        ("(fromEuler(0, 0, 90) * (1, 0, 0))", "0 1 0"),
        ("(inv(fromEuler(0, 0, 90)) * (0, 1, 0))", "1 0 0"),
        ("(1/0)", "! the result is not a finite number"),
    ] {
        assert_eq!(printed(source, Syntax::Text), expected, "{source}");
    }
}

#[test]
fn lists_take_spaces_commas_and_parentheses() {
    for source in ["-3 -2 3", "(-3 -2 3)", "-3,-2, 3", "({#n}, -2, 3)", "({#n} -2 3)", "{#n} (1 - 3) -{#n}"] {
        assert_eq!(printed(source, Syntax::List), "-3 -2 3", "{source}");
    }
    assert!(printed("(1 + )", Syntax::List).starts_with("! expected a number"));
}

#[test]
fn a_path_keeps_its_parentheses_and_backslashes() {
    assert_eq!(printed(r"takes\{#n}\photo (1)_({#n}+4).png", Syntax::Label), r"takes\-3\photo (1)_1.png");
}

#[test]
fn words_are_typed_and_quotes_keep_them_whole() {
    let words = evaluate(r#"{#phrase} 2 "two words" "3" :( ;"#, Syntax::Words).unwrap();
    let expected =
        [Value::text("glow"), 0.5.into(), Value::Int(2), Value::text("two words"), Value::text("3"), Value::text(":(")];
    assert_eq!(words, Value::list(expected));
}

#[test]
fn deep_nesting_is_refused_and_long_sums_are_not() {
    let deep = format!("{}1{}", "(".repeat(100_000), ")".repeat(100_000));
    let refusal = crate::stack::with_deep_stack(|| printed(&deep, Syntax::Text));
    assert!(refusal.contains("`depth` limit"), "{refusal}");
    assert_eq!(printed(&format!("(now{})", "+1".repeat(100_000)), Syntax::Text), "100000");
}

proptest! {
    #![proptest_config(crate::seeded(2000))]

    #[test]
    fn no_text_makes_the_parser_panic(
        source in r#"([(){}\[\]$#@:,.+*/%\\" é1e-]|\{\$|\{#n\}|min|inv|event|now|\PC){0,24}"#,
    ) {
        for syntax in [Syntax::Text, Syntax::Label, Syntax::Number, Syntax::List, Syntax::Words, Syntax::Any] {
            if let Err(problem) = evaluate(&source, syntax) {
                prop_assert!(problem.within.clone().is_none_or(|range| source.get(range).is_some()));
            }
        }
    }
}
