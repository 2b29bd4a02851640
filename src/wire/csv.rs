//! The rows of a `<log>`.

use crate::value::Value;

/// Formats one row, with no line ending. Text that a spreadsheet would run as a formula gets a `'` before it.
pub fn row(cells: impl Iterator<Item = Value>) -> String {
    let harmless = cells.map(|cell| match &cell {
        Value::Text(text)
            if text.trim_start_matches(' ').starts_with(['=', '+', '-', '@', '\t', '\r'])
                && Value::from_digits(text).is_none() =>
        {
            format!("'{text}")
        }
        Value::Number(number) => with_enough_digits(*number),
        _ => cell.to_string(),
    });
    let mut writer = csv::WriterBuilder::new().buffer_capacity(256).from_writer(Vec::new());
    writer.write_record(harmless).expect("writing to memory cannot fail");
    let mut row = String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned();
    row.pop();
    row
}

/// Five decimals, as numbers print elsewhere, but at least four significant digits.
fn with_enough_digits(number: f64) -> String {
    if number == 0.0 || number.abs() >= 0.01 {
        return Value::Number(number).to_string();
    }
    let rounded: f64 = format!("{number:.3e}").parse().unwrap_or(number);
    if rounded.abs() < 1e-12 { format!("{rounded:e}") } else { rounded.to_string() }
}
