//! CSV and TSV. The delimiter and the header are found from the content.

use std::ops::Range;

use super::Table;
use super::numbers::{Column, typed};
use crate::diagnostic::{Problem, Result, quoted};
use crate::value::Text;

/// A row that is not empty.
struct Record {
    cells: Vec<Text>,
    place: Range<usize>,
    has_gap_after: bool,
}

impl Record {
    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    /// The number of cells, without the empty ones at the end.
    fn width(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    fn is_all_numbers(&self) -> bool {
        self.cells.iter().all(|cell| cell.is_empty() || cell.parse().is_ok_and(f64::is_finite))
    }
}

pub fn parse(text: &str) -> Result<Table> {
    let (delimiter, mut records) = split(text);
    if let Some(last) = records.last().filter(|last| has_open_quote(&text[last.place.clone()], delimiter)) {
        let problem = Problem::new("a quote in this row is never closed").hint("close it, or write it twice as `\"\"`");
        return Err(problem.within(last.place.clone()));
    }
    let rows = records.split_off(header_index(&records).saturating_add(1).min(records.len()));
    let Some(header) = records.pop() else {
        return Err(Problem::new("this file is empty").hint("give it a row of column names").within(0..0));
    };
    if header.is_all_numbers() {
        let problem = Problem::new("this file has no header").hint("put a row of column names above the numbers");
        return Err(problem.within(header.place));
    }
    if let Some(ragged) = rows.iter().find(|row| row.cells.len() < header.width() || row.width() > header.cells.len()) {
        let (found, wanted) = (ragged.cells.len(), header.width());
        let cells = if found == 1 { "cell" } else { "cells" };
        return Err(Problem::new(format!("this row has {found} {cells}, but the header has {wanted}"))
            .hint(format!("give each row {wanted}, and put quotes around a cell that holds a {}", quoted(delimiter)))
            .within(ragged.place.clone()));
    }
    let (mut names, mut columns) = (Vec::new(), Vec::new());
    for (index, name) in header.cells.iter().enumerate() {
        let cells: Column = rows.iter().map(|row| row.cells.get(index).map_or("", Text::as_str)).collect();
        if name.is_empty() && cells.iter().all(|cell| cell.is_empty()) {
            continue;
        }
        let name = if name.is_empty() { format!("column{}", index + 1).into() } else { name.clone() };
        if names.contains(&name) {
            let problem = Problem::new(format!("there are two columns named {}", quoted(&name))).hint("rename one");
            return Err(problem.within(header.place));
        }
        names.push(name);
        columns.push(cells);
    }
    let columns =
        typed(&columns, delimiter == ';').map_err(|(row, problem)| problem.within(rows[row].place.clone()))?;
    let row = |index: usize| columns.iter().map(|column| column[index].clone()).collect();
    Ok(Table { columns: names, rows: (0..rows.len()).map(row).collect() })
}

/// Splits the text by the delimiter that gives the most rows of several cells. A file of one column has none.
fn split(text: &str) -> (char, Vec<Record>) {
    // Excel names the delimiter in a first line of its own.
    if let [b's' | b'S', b'e', b'p', b'=', delimiter @ (b',' | b';' | b'\t' | b'|'), b'\n', ..] = *text.as_bytes() {
        return (delimiter.into(), records(text, delimiter).into_iter().skip(1).collect());
    }
    let score = |records: &[Record]| {
        let table = &records[header_index(records)..];
        let header = table.first().filter(|header| header.cells.len() > 1)?;
        let fitting = table.iter().filter(|row| row.cells.len() == header.cells.len()).count();
        // Otherwise this is one column in which some cells hold the delimiter, as decimal commas do.
        let is_first = table.len() == records.len();
        (is_first || fitting > 1 && 2 * fitting > table.len() && !header.is_all_numbers()).then_some(fitting)
    };
    let tried = [b',', b';', b'\t'].map(|delimiter| (char::from(delimiter), records(text, delimiter)));
    // Of equal scores the last wins, since text holds commas far more often than tabs.
    let best = tried.into_iter().filter_map(|(delimiter, found)| Some((score(&found)?, delimiter, found)));
    best.max_by_key(|(score, ..)| *score).map_or_else(|| ('\t', records(text, b'\t')), |(_, it, found)| (it, found))
}

fn records(text: &str, delimiter: u8) -> Vec<Record> {
    let mut builder = csv::ReaderBuilder::new();
    let mut reader = builder.delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let (mut found, mut record, mut start) = (Vec::<Record>::new(), csv::StringRecord::new(), 0);
    // Reading text from memory cannot fail.
    while reader.read_record(&mut record).unwrap_or(false) {
        let line = &text[start..reader.position().byte() as usize];
        let place = start + line.len() - line.trim_start_matches('\n').len()..start + line.trim_end_matches('\n').len();
        let row = Record { cells: record.iter().map(|cell| cell.trim().into()).collect(), place, has_gap_after: false };
        if let Some(last) = found.last_mut() {
            last.has_gap_after |= row.filled() == 0 || line.starts_with('\n');
        }
        found.extend((row.filled() > 0).then_some(row));
        start += line.len();
    }
    found
}

/// Skips titles. A title fills one cell or under half of a row, or else stands apart above an empty row.
fn header_index(records: &[Record]) -> usize {
    const MOST_TITLES: usize = 20;
    let top = &records[..records.len().min(MOST_TITLES)];
    let widest = top.iter().map(Record::filled).max().unwrap_or(0);
    let is_title = |(index, row): (usize, &Record)| {
        let is_narrow = widest > 1 && (row.filled() == 1 || 2 * row.filled() < widest);
        let names_follow = || records[index + 1..].first().is_some_and(|next| !next.is_all_numbers());
        let stands_apart = row.has_gap_after && records.get(index + 1).is_some_and(|next| !next.has_gap_after);
        // An empty row right under the header is only a gap. A header is as wide as what follows it.
        let differs = || row.filled() != widest || !row.cells.iter().all(|cell| is_name(cell));
        is_narrow || stands_apart && index + 2 < records.len() && names_follow() && differs()
    };
    top.iter().enumerate().position(|row| !is_title(row)).unwrap_or(0)
}

fn is_name(cell: &str) -> bool {
    !cell.contains(' ')
}

/// The parser lets a quoted cell run to the end of the file.
fn has_open_quote(row: &str, delimiter: char) -> bool {
    let (mut is_quoted, mut may_open) = (false, true);
    for character in row.chars() {
        let toggles = character == '"' && (is_quoted || may_open);
        is_quoted ^= toggles;
        may_open = toggles || !is_quoted && character == delimiter;
    }
    is_quoted
}
