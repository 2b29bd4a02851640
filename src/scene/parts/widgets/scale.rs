//! The numbers that a slider can take, and where each lies on its track.

#[derive(Clone, Copy, PartialEq)]
pub struct Scale {
    pub min: f64,
    pub max: f64,
    pub step: Option<f64>,
}

impl Scale {
    /// Where a value lies on the track, from 0 to 1.
    pub fn share_of(self, value: f64) -> f64 {
        if self.min == self.max { 0.0 } else { ((value - self.min) / (self.max - self.min)).clamp(0.0, 1.0) }
    }

    /// The nearest stop to a place on the track. With no `step`, the value is rounded to the digits that are shown.
    pub fn value_at(self, share: f64) -> f64 {
        let distance = share.clamp(0.0, 1.0) * (self.max - self.min);
        let value = self.min + self.step.map_or(distance, |step| (distance / step).round() * step);
        let rounded: f64 = self.format(value).parse().unwrap_or(value);
        match share {
            ..=0.0 => self.min,
            1.0.. if self.step.is_none() => self.max,
            _ => rounded.clamp(self.min.min(self.max), self.min.max(self.max)),
        }
    }

    /// The nearest number that the slider can take.
    pub fn nearest(self, value: f64) -> f64 {
        match self.step {
            Some(_) => self.value_at(self.share_of(value)),
            None => value.clamp(self.min.min(self.max), self.min.max(self.max)),
        }
    }

    /// The value that lies so many presses of an arrow key from another.
    pub fn nudged(self, value: f64, presses: f64) -> f64 {
        let stride = self.step.map_or(0.01, |step| step / (self.max - self.min).abs().max(f64::MIN_POSITIVE));
        self.value_at(self.share_of(value) + presses * stride)
    }

    /// A value, with as many decimals as tell its neighbours apart.
    pub fn format(self, value: f64) -> String {
        const MOST_DECIMALS: usize = 9;
        let decimals_of = |number: f64| number.to_string().split_once('.').map_or(0, |(_, digits)| digits.len());
        let decimals = match self.step {
            Some(step) => decimals_of(step).max(decimals_of(self.min)),
            None => libm::log10(200.0 / (self.max - self.min).abs()).ceil() as usize,
        };
        let text = format!("{value:.*}", decimals.min(MOST_DECIMALS));
        if text.parse() == Ok(0.0) { text.replace('-', "") } else { text }
    }
}
