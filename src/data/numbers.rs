//! Decides which columns hold numbers, and whether their commas are decimal commas.

use crate::diagnostic::{Problem, quoted};
use crate::value::Value;

pub type Column<'a> = Vec<&'a str>;

/// The values of each column. A number such as `1,234` can be read in two ways, and the other columns or a file's
/// semicolons then decide. If they cannot, the error has the index of its row.
pub fn typed(columns: &[Column], has_semicolons: bool) -> Result<Vec<Vec<Value>>, (usize, Problem)> {
    let readings: Vec<_> = columns.iter().map(|cells| [numbers(cells, '.', ','), numbers(cells, ',', '.')]).collect();
    let some_column_needs = |style: usize| readings.iter().any(|it| it[style].is_some() && it[1 - style].is_none());
    let (needs_points, needs_commas) = (some_column_needs(0), some_column_needs(1));
    let choose = |(cells, reading): (&Column, [Option<Vec<Value>>; 2])| match reading {
        [Some(with_point), Some(with_comma)] => {
            let Some(row) = (0..cells.len()).find(|row| with_point[*row] != with_comma[*row]) else {
                return Ok(with_point);
            };
            match (cells[row].contains(','), needs_points, needs_commas) {
                (true, false, _) if needs_commas || has_semicolons => Ok(with_comma),
                (true, true, false) | (false, _, false) => Ok(with_point),
                _ => {
                    let message = format!("{} may be {} or {}", quoted(cells[row]), with_point[row], with_comma[row]);
                    Err((
                        row,
                        Problem::new(message).hint("save the file with decimal points, and no marks between thousands"),
                    ))
                }
            }
        }
        [first, second] => {
            Ok(first.or(second).unwrap_or_else(|| cells.iter().map(|cell| Value::text(*cell)).collect()))
        }
    };
    columns.iter().zip(readings).map(choose).collect()
}

/// An empty cell stays empty text.
fn numbers(cells: &Column, decimal: char, thousands: char) -> Option<Vec<Value>> {
    cells
        .iter()
        .map(|cell| if cell.is_empty() { Some(Value::NOTHING) } else { number(cell, decimal, thousands) })
        .collect()
}

fn number(cell: &str, decimal: char, thousands: char) -> Option<Value> {
    let (sign, digits) = cell.strip_prefix(['-', '−']).map_or(("", cell), |digits| ("-", digits));
    let (whole, fraction) = digits.split_at(digits.find(decimal).unwrap_or(digits.len()));
    let groups: Vec<_> = whole.split([thousands, '\u{a0}', '\u{202f}']).collect();
    let is_grouped =
        (1..=3).contains(&groups[0].len()) && groups[0] != "0" && groups[1..].iter().all(|it| it.len() == 3);
    if groups.len() > 1 && !is_grouped || fraction.contains(thousands) {
        return None;
    }
    // A code with a leading 0 or with too many digits for a number stays text, so that none of it is lost.
    let is_too_long = fraction.is_empty() && whole.len() > 18;
    let value = Value::from_word(&format!("{sign}{}{}", groups.concat(), fraction.replace(decimal, ".")));
    Some(value).filter(|value| !matches!(value, Value::Text(_)) && !is_too_long)
}
