//! Every copy of a repeated element has the same texts, with other constants. Such a text is parsed once, with a gap
//! for each constant, and each copy fills the gaps. The result is always what parsing it afresh would give.

use rustc_hash::FxHashMap;

use super::{Expr, Fact, Function, Parameter, Scope, Syntax, parse_with};
use crate::diagnostic::{Limits, Problem, Result};
use crate::value::{Text, Value};

/// A long included file may have many texts that each occur once. They must not all be kept.
const MOST_TEXTS: usize = 4096;

#[derive(Default)]
pub struct PreparedTexts(FxHashMap<Syntax, FxHashMap<Text, Option<Prepared>>>);

/// An expression in which a [`Parameter`] stands for each constant.
struct Prepared {
    expr: Expr,
    /// It reads no variable and draws no random number, so plain constants give it a value.
    has_value: bool,
}

impl PreparedTexts {
    /// Returns `None` if the text must be parsed afresh. That is so for every problem, which then gets its place.
    pub fn parse<'a>(
        &mut self,
        functions: &'static [Function],
        source: &str,
        syntax: Syntax,
        find: impl Fn(&str) -> Option<&'a Expr>,
        limits: &Limits,
    ) -> Option<Expr> {
        let (texts, mut gaps) = (self.0.entry(syntax).or_default(), Gaps { find, limits });
        if let Some(known) = texts.get(source) {
            return gaps.fill(known.as_ref()?);
        }
        if texts.len() == MOST_TEXTS {
            texts.clear();
        }
        gaps.fill(texts.entry(source.into()).or_insert(Prepared::new(functions, source, syntax, limits)).as_ref()?)
    }
}

impl Prepared {
    fn new(functions: &'static [Function], source: &str, syntax: Syntax, limits: &Limits) -> Option<Self> {
        let gap = |name: &str| Ok(Expr::Parameter(Box::new(Parameter { name: name.into(), default: None })));
        let parse = |syntax| parse_with(functions, source, syntax, &gap, limits).ok();
        // In these cases the parser looks at the values of constants, to choose how to read on.
        let needs_values = syntax == Syntax::Words
            || syntax == Syntax::Any && parse(Syntax::Text).is_none()
            || has_nested_references(source);
        let expr = parse(syntax).filter(|_| !needs_values)?;
        let varies = |expr: &Expr| match expr {
            Expr::Call(function, _) => function.is_random(),
            _ => matches!(expr, Expr::Variable(_) | Expr::Fact(_)),
        };
        Some(Self { has_value: !expr.any(varies), expr })
    }
}

fn has_nested_references(source: &str) -> bool {
    let braces = || source.bytes().filter(|byte| matches!(byte, b'{' | b'}'));
    braces().zip(braces().skip(1)).any(|pair| pair == (b'{', b'{'))
}

/// The constants of one copy.
struct Gaps<'l, F> {
    find: F,
    limits: &'l Limits,
}

impl<'a, F: Fn(&str) -> Option<&'a Expr>> Gaps<'_, F> {
    fn fill(&mut self, prepared: &Prepared) -> Option<Expr> {
        match prepared.has_value.then(|| prepared.expr.eval(self)) {
            Some(Ok(value)) => Some(value.into()),
            _ => self.rebuild(&prepared.expr),
        }
    }

    /// Puts the constants in, and folds from the inside out as the parser does.
    fn rebuild(&self, expr: &Expr) -> Option<Expr> {
        let all = |items: &[Expr]| items.iter().map(|item| self.rebuild(item)).collect::<Option<_>>();
        let whole = match expr {
            Expr::Parameter(gap) => return (self.find)(&gap.name).cloned(),
            Expr::Constant(_) | Expr::Fact(_) | Expr::Variable(_) | Expr::Item(_) => return Some(expr.clone()),
            Expr::Join(pieces) => Expr::Join(all(pieces)?),
            Expr::List(items) => Expr::List(all(items)?),
            Expr::Call(function, operands) => Expr::Call(function, all(operands)?),
            Expr::Chain(first, rest) => {
                let rest = rest.iter().map(|(operator, operand)| Some((*operator, self.rebuild(operand)?)));
                Expr::Chain(Box::new(self.rebuild(first)?), rest.collect::<Option<_>>()?)
            }
        };
        whole.folded(self.limits).ok()
    }
}

impl<'a, F: Fn(&str) -> Option<&'a Expr>> Scope for Gaps<'_, F> {
    fn parameter(&mut self, gap: &Parameter) -> Result<Value> {
        let value = (self.find)(&gap.name).and_then(Expr::constant).cloned();
        value.ok_or_else(|| Problem::new("this constant has no plain value"))
    }

    fn variable(&mut self, _: Option<&str>, _: &str) -> Result<Value> {
        unreachable!("an expression that reads variables is only rebuilt")
    }

    fn fact(&mut self, _: Fact) -> Result<Value> {
        unreachable!("an expression that reads facts is only rebuilt")
    }

    fn random(&mut self) -> f64 {
        unreachable!("an expression that draws numbers is only rebuilt")
    }

    fn limits(&self) -> &Limits {
        self.limits
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prepared_text_gives_what_parsing_it_afresh_gives() {
        use Syntax::{Any, Content, Label, List, Number, Prose, Words};
        let pieces: Vec<_> =
            "{#a}|{#b}|{#a}|{#b}|{#c}|{#{#b}}|{$v}|{$v{#a}}|{$t[{#a}]}|{$1}|(|(|)|)|({#a} * 2)|(1 / {#b})|\
            sin(|rand(0, {#a})|hsl({#a}, 1, 0.5)| | | |, | + | - |*|0|2.5|red|now|\\|\"|{|}"
                .split('|')
                .collect();
        let parameter = Expr::Parameter(Box::new(Parameter { name: "p".into(), default: None }));
        let values = [Value::Int(0), 1.5.into(), Value::text("a"), Value::text("1 2"), glam::Vec3::X.into()];
        let values: Vec<_> = values.map(Expr::from).into_iter().chain([parameter]).collect();
        let (mut random, limits, mut texts) =
            (fastrand::Rng::with_seed(1), Limits::default(), PreparedTexts::default());
        let mut prepared_count = 0;
        for _ in 0..30_000 {
            let source: String = (0..random.usize(1..7)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let (a, b) = (&values[random.usize(..values.len())], &values[random.usize(..values.len())]);
            let find = |name: &str| [("a", a), ("b", b)].into_iter().find(|it| it.0 == name).map(|it| it.1);
            let constants = |name: &str| find(name).cloned().ok_or(Problem::missing("no such constant"));
            for syntax in [Syntax::Text, Label, Prose, Content, Number, List, Words, Any] {
                if let Some(prepared) = texts.parse(&[], &source, syntax, find, &limits) {
                    assert_eq!(
                        Ok(prepared),
                        parse_with(&[], &source, syntax, &constants, &limits),
                        "{source} {syntax:?}"
                    );
                    prepared_count += 1;
                }
            }
        }
        assert!(prepared_count > 60_000, "{prepared_count}");
    }
}
