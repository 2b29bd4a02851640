//! The numbers after a PLY header, as text or binary.

use std::ops::Range;

use super::header::Element;
use crate::diagnostic::{Problem, Result, quoted};
use crate::mesh::import::malformed;
use crate::mesh::import::number::Number;

pub enum Body<'a> {
    /// Each word comes with the number of its line.
    Text {
        words: Box<dyn Iterator<Item = (usize, &'a str)> + 'a>,
        line: usize,
    },
    Binary {
        rest: &'a [u8],
        is_big_endian: bool,
    },
}

/// The values of one vertex, face or other item.
#[derive(Default)]
pub struct Row {
    values: Vec<f64>,
    /// Where each property's values are.
    ranges: Vec<Range<usize>>,
}

impl Row {
    pub fn list(&self, property: usize) -> &[f64] {
        &self.values[self.ranges[property].clone()]
    }

    pub fn number(&self, property: usize) -> f64 {
        self.list(property).first().copied().unwrap_or(0.0)
    }
}

impl<'a> Body<'a> {
    pub fn after_lines(text: &'a str, header_lines: usize) -> Self {
        let lines = (1..).zip(text.lines()).skip(header_lines);
        let words = lines.flat_map(|(number, line)| line.split_whitespace().map(move |word| (number, word)));
        Self::Text { words: Box::new(words), line: header_lines }
    }

    pub fn read_row(&mut self, element: &Element, row: &mut Row) -> Result<()> {
        row.values.clear();
        row.ranges.clear();
        for property in &element.properties {
            let start = row.values.len();
            for _ in 0..property.length.map_or(Ok(1.0), |length| self.next(length))? as usize {
                row.values.push(self.next(property.number)?);
            }
            row.ranges.push(start..row.values.len());
        }
        Ok(())
    }

    fn next(&mut self, number: Number) -> Result<f64> {
        let cut_short = || malformed("the file is cut short");
        match self {
            Self::Text { words, line } => {
                let word;
                (*line, word) = words.next().ok_or_else(cut_short)?;
                let no_number =
                    || Problem::new(format!("{} is not a number", quoted(word))).hint("write one such as `-1.5`");
                word.parse().map_err(|_| no_number())
            }
            Self::Binary { rest, is_big_endian } => {
                let bytes = rest.split_off(..number.size()).ok_or_else(cut_short)?.iter();
                Ok(if *is_big_endian { number.read(bytes) } else { number.read(bytes.rev()) })
            }
        }
    }

    pub fn is_at_end(&mut self) -> bool {
        match self {
            Self::Text { words, .. } => words.next().is_none(),
            Self::Binary { rest, .. } => rest.trim_ascii().is_empty(),
        }
    }

    /// Adds the line that was read last, if the file is text.
    pub fn with_place(&self, problem: Problem) -> Problem {
        match self {
            Self::Text { line, .. } => problem.about(format_args!("line {line}")),
            Self::Binary { .. } => problem,
        }
    }
}
