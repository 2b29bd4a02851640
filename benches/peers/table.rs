//! The Markdown table, printed a row at a time.

use std::sync::Once;

/// A bound on our figure divided by the other's.
#[derive(Clone, Copy)]
pub enum Target {
    AtMost(f64),
    TimesAsFast(f64),
    None,
}

impl Target {
    /// The cells for the ratio, the target and the result.
    pub fn judge(self, ours: f64, other: f64) -> String {
        let (ratio, speed) = (ours / other, other / ours);
        match self {
            Self::AtMost(most) => format!("{} | at most {most} | {}", rounded(ratio), verdict(ratio <= most)),
            Self::TimesAsFast(least) => {
                format!("{} times as fast | at least {least} | {}", rounded(speed), verdict(speed >= least))
            }
            Self::None => format!("{} | |", rounded(ratio)),
        }
    }
}

/// Times are in milliseconds. A peer that was skipped has none.
pub fn compare(work: &str, ours: f64, beside: &str, other: Option<f64>, target: Target) {
    let rest = other
        .map_or("skipped | | |".to_owned(), |other| format!("{} | {}", duration(other), target.judge(ours, other)));
    print_row(&format!("{work} | {} | {beside} | {rest}", duration(ours)));
}

pub fn amount_within(work: &str, amount: f64, unit: &str, limit: f64) {
    print_row(&format!("{work} | {amount:.0} {unit} | | | | at most {limit} | {}", verdict(amount <= limit)));
}

pub fn bytes_under(work: &str, bytes: f64, limit: f64) {
    print_row(&format!("{work} | {bytes:.0} B | | | | under {limit} B | {}", verdict(bytes < limit)));
}

fn print_row(cells: &str) {
    static HEAD: Once = Once::new();
    HEAD.call_once(|| println!("| Work | Ours | Beside | Theirs | Ratio | Target | Result |\n{}|", "|---".repeat(7)));
    println!("| {cells} |");
}

pub fn verdict(is_met: bool) -> &'static str {
    if is_met { "met" } else { "**missed**" }
}

pub fn duration(milliseconds: f64) -> String {
    let (scale, unit) = match milliseconds {
        1000.0.. => (1e-3, "s"),
        1.0.. => (1.0, "ms"),
        0.001.. => (1e3, "µs"),
        _ => (1e6, "ns"),
    };
    format!("{} {unit}", rounded(milliseconds * scale))
}

/// Formats a number to three significant digits.
fn rounded(value: f64) -> String {
    let decimals = (2.0 - value.abs().log10().floor()).clamp(0.0, 6.0) as usize;
    format!("{value:.decimals$}")
}

/// Formats a count with commas between thousands.
pub fn grouped(count: usize) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", grouped(count / 1000), count % 1000) }
}
