//! Finds the expressions and references in an attribute's text.

use std::ops::Range;

use smallvec::SmallVec;

use super::{Expr, Fact, Function, Variable};
use crate::diagnostic::{Cause, Limit, Limits, Problem, Result, one_of, quoted};
use crate::value::{Text, Value, list_words};

/// How a text is read, which depends on what it is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Syntax {
    /// Text with expressions and references spliced in.
    Text,
    /// A path or title. `\` is literal, and so are parentheses that contain no reference.
    Label,
    /// Words for an audience. Among other words, parentheses that contain no reference are literal.
    Prose,
    /// Words between tags. Only references are spliced in.
    Content,
    /// One expression, whose outer parentheses may be left off.
    Number,
    /// Numbers or expressions, separated by spaces or commas.
    List,
    /// The words of a message. A reference is one word whatever it yields.
    Words,
    /// A value whose type only its destination knows: a number, a list in parentheses, or text.
    Any,
}

pub type Constants<'a> = &'a dyn Fn(&str) -> Result<Expr>;

pub fn parse(source: &str, syntax: Syntax, constants: Constants, limits: &Limits) -> Result<Expr> {
    parse_with(&[], source, syntax, constants, limits)
}

/// `functions` hide the usual ones of the same names.
pub fn parse_with(
    functions: &'static [Function],
    source: &str,
    syntax: Syntax,
    constants: Constants,
    limits: &Limits,
) -> Result<Expr> {
    let mut parser = Parser { source, at: 0, end: source.len(), depth: 0, constants, functions, limits };
    match syntax {
        Syntax::Text | Syntax::Label | Syntax::Content => parser.text(syntax),
        Syntax::Prose if has_words_outside_parentheses(source) => parser.text(syntax),
        // In `({$pitch}) (Hz)`, the only other word is an expression.
        Syntax::Prose => parser
            .part(0..source.len(), |parser| parser.text(Syntax::Text))
            .or_else(|problem| if holds_a_reference(source) { parser.text(syntax) } else { Err(problem) }),
        Syntax::Number => parser.number(),
        Syntax::List => parser.list(),
        Syntax::Words => parser.words(),
        Syntax::Any => parser.any(),
    }
}

pub(super) struct Parser<'a> {
    pub source: &'a str,
    pub at: usize,
    /// Reading stops here, so that a part can be parsed with offsets into the whole.
    pub end: usize,
    depth: u64,
    constants: Constants<'a>,
    pub functions: &'static [Function],
    pub limits: &'a Limits,
}

impl<'a> Parser<'a> {
    pub fn rest(&self) -> &'a str {
        &self.source[self.at..self.end]
    }

    pub fn eat(&mut self, expected: char) -> bool {
        let found = self.rest().starts_with(expected);
        self.at += if found { expected.len_utf8() } else { 0 };
        found
    }

    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.limits.check(Limit::Depth, self.depth + 1)?;
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    fn part<T>(&mut self, range: Range<usize>, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let resume = (self.at, self.end);
        (self.at, self.end) = (range.start, range.end);
        let parsed = parse(self);
        (self.at, self.end) = resume;
        parsed
    }

    pub fn is_at_reference(&self) -> bool {
        matches!(self.rest().as_bytes(), [b'{', b'#' | b'$' | b'@', ..])
    }

    fn text(&mut self, syntax: Syntax) -> Result<Expr> {
        if is_literal(self.rest()) {
            return Ok(Expr::Constant(Value::text(self.rest())));
        }
        let mut pairs = paired_parentheses(self.rest(), self.at, syntax).into_iter().peekable();
        let (mut pieces, mut literal) = (Vec::new(), String::new());
        while let Some(next) = self.rest().chars().next() {
            while pairs.next_if(|pair| pair.start < self.at).is_some() {}
            let pair = pairs.next_if(|pair| pair.start == self.at).filter(|_| syntax != Syntax::Content);
            let piece = match pair {
                Some(pair) if syntax == Syntax::Text || holds_a_reference(&self.source[pair.clone()]) => {
                    self.parenthesised().map_err(hint_at_escape)?
                }
                _ if self.is_at_reference() => self.reference()?,
                _ => {
                    let escapes = match self.rest().as_bytes() {
                        [b'\\', b'{', ..] => syntax != Syntax::Label,
                        [b'\\', b'(' | b')', ..] => !matches!(syntax, Syntax::Label | Syntax::Content),
                        _ => false,
                    };
                    self.at += usize::from(escapes);
                    let character = self.rest().chars().next().unwrap_or(next);
                    literal.push(character);
                    self.at += character.len_utf8();
                    continue;
                }
            };
            pieces.extend(take_literal(&mut literal));
            pieces.push(piece);
        }
        pieces.extend(take_literal(&mut literal));
        // An expression with no text around it keeps its type and its full precision.
        if pieces.len() == 1 { Ok(pieces.remove(0)) } else { Expr::Join(pieces.into()).folded(self.limits) }
    }

    fn number(&mut self) -> Result<Expr> {
        let written = self.rest().trim();
        if let Some(number) = Value::from_digits(written) {
            return Ok(Expr::Constant(number));
        }
        match self.part(self.at..self.end, Self::whole_sum) {
            Err(problem) if problem.cause == Cause::Fault && !written.contains('(') => self.text(Syntax::Text),
            parsed => parsed,
        }
    }

    fn any(&mut self) -> Result<Expr> {
        let written = self.rest().trim();
        if let Some(number) = Value::from_digits(written).filter(|number| number.to_text() == written) {
            return Ok(Expr::Constant(number));
        }
        if matches!(written, "now" | "currentFrame") {
            return self.number();
        }
        let is_plain_list = written.starts_with('(')
            && list_words(written).count() > 2
            && list_words(written).all(|word| Value::from_digits(word).is_some());
        if is_plain_list || written.starts_with("hsl(") && written.ends_with(')') {
            return self.list();
        }
        self.part(self.at..self.end, |parser| parser.text(Syntax::Text)).or_else(|problem| {
            let is_numeric = |list: &Expr| list.constant().is_none_or(Value::is_numeric);
            self.list().ok().filter(is_numeric).ok_or(problem)
        })
    }

    fn list(&mut self) -> Result<Expr> {
        // Skip the expression parser for a colour's name, because formatting its error is slow.
        let word = self.rest().trim();
        if word.starts_with('#')
            || word.bytes().all(|byte| byte.is_ascii_lowercase()) && !matches!(word, "" | "now" | "true" | "false")
        {
            return self.text(Syntax::Text);
        }
        // Try plain numbers first, because `(1 -2 3)` is a list and not a subtraction.
        let plain: Option<SmallVec<[Value; 4]>> = list_words(self.rest()).map(Value::from_digits).collect();
        if let Some(numbers) = plain {
            return Ok(Expr::Constant(Value::List(numbers.into_iter().collect())));
        }
        let words = self.split(|c| c == ',' || c.is_whitespace(), false);
        let mut items: Vec<_> = match words.iter().map(|word| self.part(word.clone(), Self::number)).collect() {
            Ok(items) => items,
            Err(problem) => return self.bracketed_list(&words).ok_or(problem),
        };
        if items.len() == 1 { Ok(items.remove(0)) } else { Expr::List(items.into()).folded(self.limits) }
    }

    /// Reads `({#x} 2 3)` or `(red, green)`, whose parentheses hold no single expression.
    fn bracketed_list(&mut self, words: &[Range<usize>]) -> Option<Expr> {
        let [word] = words else { return None };
        let inside = self.source[word.clone()].strip_prefix('(')?.strip_suffix(')')?;
        let inside = word.start + 1..word.start + 1 + inside.len();
        let words = self.part(inside, |parser| Ok(parser.split(|c| c == ',' || c.is_whitespace(), false))).ok()?;
        let is_operator = |word: &Range<usize>| self.source[word.clone()].ends_with(['+', '-', '*', '/', '%']);
        if words.len() < 2 || words.iter().any(is_operator) {
            return None;
        }
        let items = words.into_iter().map(|word| self.part(word, Self::number).ok()).collect::<Option<_>>()?;
        Expr::List(items).folded(self.limits).ok()
    }

    fn words(&mut self) -> Result<Expr> {
        // Drop a final `;`, which authors who know Pure Data tend to write.
        let unended = self.rest().trim_end();
        self.end = self.at + unended.strip_suffix(';').unwrap_or(unended).len();
        let mut words = Vec::new();
        for range in self.split(char::is_whitespace, true) {
            let written = &self.source[range.clone()];
            let is_quoted = written.len() > 1 && written.starts_with('"') && written.ends_with('"');
            let range = if is_quoted { range.start + 1..range.end - 1 } else { range };
            match self.part(range, |parser| parser.text(Syntax::Text))? {
                word if is_quoted => words.push(Expr::Join([word].into()).folded(self.limits)?),
                Expr::Constant(Value::Text(text)) => {
                    words.extend(text.split_whitespace().map(|word| Expr::Constant(Value::from_word(word))));
                }
                word => words.push(word),
            }
        }
        Expr::List(words.into()).folded(self.limits)
    }

    /// Splits the remaining text at separators outside expressions and references. With `respects_quotes`, quoted words
    /// stay whole too.
    fn split(&self, is_separator: impl Fn(char) -> bool, respects_quotes: bool) -> SmallVec<[Range<usize>; 4]> {
        let mut pairs = paired_parentheses(self.rest(), self.at, Syntax::Text).into_iter().peekable();
        let (mut words, mut start, mut at) = (SmallVec::new(), self.at, self.at);
        while let Some(next) = self.source[at..self.end].chars().next() {
            let rest = &self.source[at..self.end];
            while pairs.next_if(|pair| pair.start < at).is_some() {}
            at += match rest.as_bytes() {
                _ if let Some(pair) = pairs.next_if(|pair| pair.start == at) => pair.len(),
                [b'\\', b'{', ..] => 2,
                [b'{', b'#' | b'$' | b'@', ..] => braced_length(rest).unwrap_or(rest.len()),
                [b'"', ..] if respects_quotes && at == start => rest[1..].find('"').map_or(1, |length| length + 2),
                _ if is_separator(next) => {
                    words.extend(Some(start..at).filter(|word| !word.is_empty()));
                    start = at + next.len_utf8();
                    next.len_utf8()
                }
                _ => next.len_utf8(),
            };
        }
        words.extend(Some(start..at).filter(|word| !word.is_empty()));
        words
    }

    pub fn reference(&mut self) -> Result<Expr> {
        let start = self.at;
        let Some(length) = braced_length(self.rest()) else {
            return Err(Problem::new("this reference is never closed")
                .hint("end it with `}`")
                .within(start..start + 2));
        };
        self.at += length;
        let inside = start + 2..self.at - 1;
        self.nested(|parser| match parser.source.as_bytes()[start + 1] {
            b'#' => {
                let name = parser.part(inside, Self::name)?;
                let name = name.constant().ok_or_else(|| Problem::new("a constant's name must be known at load"))?;
                (parser.constants)(&name.to_text())
            }
            _ => parser.part(inside, Self::variable),
        })
        .map_err(|problem| problem.within(start..start + length))
    }

    fn name(&mut self) -> Result<Expr> {
        let (rest, trimmed) = (self.rest(), self.rest().trim());
        if trimmed.is_empty() {
            return Err(
                Problem::new("this reference lacks a name").hint("write `{$node:name}`, `{$name}` or `{#name}`")
            );
        }
        self.at += rest.len() - rest.trim_start().len();
        self.end = self.at + trimmed.len();
        self.text(Syntax::Text)
    }

    fn variable(&mut self) -> Result<Expr> {
        if let Ok(position) = self.rest().trim().parse() {
            return match position {
                0 => Err(Problem::new("arguments count from 1").hint("write `{$1}` for the first")),
                _ => Ok(Expr::Fact(Fact::Argument(position))),
            };
        }
        let (start, end) = (self.at, self.end);
        let colon = self.last_outermost(':');
        let name_start = colon.map_or(start, |colon| colon + 1);
        let bracket = self.last_outermost('[').filter(|bracket| *bracket >= name_start);
        let node = colon.map(|colon| self.part(start..colon, Self::name)).transpose()?;
        let name = self.part(name_start..bracket.unwrap_or(end), Self::name)?;
        let index = bracket.map(|bracket| self.part(bracket + 1..end, Self::index)).transpose()?;
        let fixed = |expr: &Expr| expr.constant().map(Value::to_text);
        let fact = match (node.as_ref().and_then(fixed).as_deref(), fixed(&name)) {
            (Some("event"), Some(name)) => Some(event_fact(&name)?),
            // VC also has a node named `config`, whose variables are read the same way.
            (Some("config"), Some(name)) => Fact::named(&name, Fact::OF_CONFIG),
            _ => None,
        };
        Ok(match (fact, index) {
            (Some(fact), None) => Expr::Fact(fact),
            (Some(fact), Some(index)) => Expr::Item(Box::new([Expr::Fact(fact), index])),
            (None, None) => Expr::Variable(Box::new(Variable { node, name })),
            (None, Some(index)) => Expr::Item(Box::new([Expr::Variable(Box::new(Variable { node, name })), index])),
        })
    }

    fn index(&mut self) -> Result<Expr> {
        let Some(inside) = self.rest().trim_end().strip_suffix(']') else {
            return Err(Problem::new("this index is never closed")
                .hint("end it with `]`")
                .within(self.at - 1..self.at));
        };
        self.end = self.at + inside.len();
        self.whole_sum()
    }

    /// The position of the last `mark` in the remaining text that is outside all brackets.
    fn last_outermost(&self, mark: char) -> Option<usize> {
        let (mut depth, mut last) = (0_usize, None);
        for (at, c) in self.rest().char_indices() {
            if c == mark && depth == 0 {
                last = Some(self.at + at);
            }
            match c {
                '(' | '{' | '[' => depth += 1,
                ')' | '}' | ']' => depth = depth.saturating_sub(1),
                _ => {}
            }
        }
        last
    }
}

/// Whether a text holds no expression, reference or escape.
pub fn is_literal(text: &str) -> bool {
    // With no early exit, the compiler tests many bytes at once.
    !text.bytes().fold(false, |found, byte| found | matches!(byte, b'(' | b'{' | b'\\'))
}

fn event_fact(name: &Text) -> Result<Fact> {
    let names = || Fact::OF_EVENT.iter().map(|(name, _)| name);
    Fact::named(name, Fact::OF_EVENT).ok_or_else(|| {
        Problem::new(format!("an event has no {}", quoted(name)))
            .hint(format!("write {}", one_of(names())))
            .suggest(name, names())
    })
}

fn hint_at_escape(problem: Problem) -> Problem {
    match &problem.hint {
        Some(hint) if problem.cause == Cause::Fault => {
            let hint = format!("{hint}; for a parenthesis that is only text, write `\\(`").replace("?; f", "? F");
            problem.hint(hint)
        }
        _ => problem,
    }
}

fn holds_a_reference(text: &str) -> bool {
    ["{#", "{$", "{@"].iter().any(|start| text.match_indices(start).any(|(at, _)| !text[..at].ends_with('\\')))
}

fn has_words_outside_parentheses(text: &str) -> bool {
    let mut end = 0;
    for pair in paired_parentheses(text, 0, Syntax::Text) {
        if pair.start > end && !text[end..pair.start].trim().is_empty() {
            return true;
        }
        end = end.max(pair.end);
    }
    !text[end..].trim().is_empty()
}

fn take_literal(literal: &mut String) -> Option<Expr> {
    (!literal.is_empty()).then(|| Expr::Constant(Value::text(std::mem::take(literal))))
}

/// The length of the `{…}` that `text` starts with.
fn braced_length(text: &str) -> Option<usize> {
    let mut depth = 0;
    let closing = text.bytes().position(|byte| {
        depth += i64::from(byte == b'{') - i64::from(byte == b'}');
        depth == 0
    });
    closing.map(|at| at + 1)
}

/// The range of each matched pair of parentheses, in order of opening.
fn paired_parentheses(text: &str, offset: usize, syntax: Syntax) -> SmallVec<[Range<usize>; 4]> {
    let (mut open, mut pairs) = (SmallVec::<[usize; 8]>::new(), SmallVec::<[Range<usize>; 4]>::new());
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'(' | b')' if syntax != Syntax::Label && text[..at].ends_with('\\') => {}
            b'(' => open.push(offset + at),
            b')' => pairs.extend(open.pop().map(|start| start..offset + at + 1)),
            _ => {}
        }
    }
    pairs.sort_unstable_by_key(|pair| pair.start);
    pairs
}
