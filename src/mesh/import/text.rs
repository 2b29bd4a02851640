//! The lines of OBJ, MTL and STL text, each a keyword and some words.

use std::borrow::Cow;

use smallvec::SmallVec;

use crate::diagnostic::{Cause, Problem, Result, quoted};

pub struct Line<'a> {
    number: usize,
    text: Cow<'a, str>,
}

/// Leaves out comments and blank lines, and joins a line that ends in a backslash to the next.
pub fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let mut rest = text.lines().map(without_comment).zip(1..);
    std::iter::from_fn(move || {
        let (first, number) = rest.find(|(line, _)| !line.is_empty())?;
        let mut text = Cow::from(first);
        while text.ends_with('\\') {
            text.to_mut().pop();
            text.to_mut().extend([" ", rest.next().map_or("", |(line, _)| line)]);
        }
        Some(Line { number, text })
    })
}

/// Names such as `Material #25` hold the comment sign.
fn without_comment(line: &str) -> &str {
    let line = line.trim();
    let has_name = ["usemtl", "newmtl", "mtllib", "map_"].iter().any(|keyword| line.starts_with(keyword));
    let comment = if has_name { line.find(" # ") } else { line.find('#') };
    line[..comment.unwrap_or(line.len())].trim_end()
}

/// The first word, and what follows it.
pub fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim()))
}

impl Line<'_> {
    pub fn keyword(&self) -> &str {
        first_word(&self.text).0
    }

    pub fn rest(&self) -> &str {
        first_word(&self.text).1
    }

    /// Parses the rest of the line as finite numbers. There must be at least `min_count`.
    pub fn numbers(&self, min_count: usize) -> Result<SmallVec<[f32; 8]>> {
        let number = |word: &str| {
            word.parse().ok().filter(|number: &f32| number.is_finite()).ok_or_else(|| {
                Problem::new(format!("{} is not a finite number", quoted(word))).hint("write one such as `-1.5`")
            })
        };
        let numbers: SmallVec<_> = self.rest().split_whitespace().take(8).map(number).collect::<Result<_>>()?;
        if numbers.len() < min_count {
            return Err(Problem::new(format!("{} has too few numbers", quoted(self.keyword())))
                .hint(format!("write {min_count}, or see whether the file was cut short")));
        }
        Ok(numbers)
    }

    pub fn with_line_number(&self, problem: Problem) -> Problem {
        if problem.cause == Cause::Limit { problem } else { problem.about(format_args!("line {}", self.number)) }
    }
}
