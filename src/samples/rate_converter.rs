//! Brings a later stream of a chained file to the rate of the first.

use super::LowPass;

/// 192 kHz is 24 times 8 kHz. A far greater ratio would let one packet fill the memory.
const MAX_RATIO: f64 = 32.0;

pub struct RateConverter {
    /// The rate that it converts from.
    pub rate: u32,
    step: f64,
    filter: &'static LowPass,
    /// For each channel, the values that the filter may still reach.
    channels: Vec<Vec<f32>>,
    position: f64,
}

impl RateConverter {
    pub fn new(rate: u32, wanted_rate: u32, channels: usize) -> Option<Self> {
        let step = Some(f64::from(rate) / f64::from(wanted_rate)).filter(|it| it.max(1.0 / it) <= MAX_RATIO)?;
        let filter = LowPass::for_step(step);
        let reach = filter.reach();
        Some(Self { rate, step, filter, channels: vec![vec![0.0; reach]; channels], position: reach as f64 })
    }

    /// Takes interleaved `values`, and appends to `out` all that they settle.
    pub fn convert(&mut self, values: &[f32], out: &mut Vec<f32>) {
        let (count, reach) = (self.channels.len(), self.filter.reach());
        for (index, channel) in self.channels.iter_mut().enumerate() {
            channel.extend(values.iter().skip(index).step_by(count));
        }
        while self.position as usize + reach < self.channels[0].len() {
            out.extend(&self.filter.read(&self.channels, self.position).to_array()[..count]);
            self.position += self.step;
        }
        let passed = self.position as usize - reach;
        self.channels.iter_mut().for_each(|channel| _ = channel.drain(..passed));
        self.position -= passed as f64;
    }

    /// Appends the stream's last frames.
    pub fn finish(mut self, out: &mut Vec<f32>) {
        self.convert(&vec![0.0; self.filter.reach() * self.channels.len()], out);
    }
}
