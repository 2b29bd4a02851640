//! A tone at another rate or speed keeps its level, and brings no other tone with it.

use std::f64::consts::TAU;
use std::ops::Range;

use super::Mix;
use crate::support::Folder;

const AMPLITUDE: f64 = 0.5;
/// A fifth of a second, which holds whole waves of every tone here.
const MEASURED: Range<usize> = 4800..14_400;

/// A quarter of a second, with one tone in each channel.
fn tones(rate: u32, pitches: &[f64]) -> Folder {
    let (folder, channels) = (Folder::with(&[]), pitches.len() as u16);
    let spec =
        hound::WavSpec { channels, sample_rate: rate, bits_per_sample: 32, sample_format: hound::SampleFormat::Float };
    let mut writer = hound::WavWriter::create(folder.path("tone.wav"), spec).unwrap();
    for (frame, pitch) in (0..rate / 4).flat_map(|frame| pitches.iter().map(move |pitch| (frame, pitch))) {
        writer.write_sample((AMPLITUDE * (TAU * pitch * f64::from(frame) / f64::from(rate)).sin()) as f32).unwrap();
    }
    writer.finalize().unwrap();
    folder
}

fn looped(folder: &Folder, speed: f64, handlers: &str) -> Mix {
    let sound = format!("<sound id='s' href='tone.wav' begin='0' type='soundloop' placed='false' speed='{speed}'/>");
    Mix::of(folder, &format!("<node>{sound}{handlers}</node>"))
}

fn decibels(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    10.0 * (values.map(|value| value * value).sum::<f64>() / count / (AMPLITUDE * AMPLITUDE / 2.0)).log10()
}

/// The level of the tone at `pitch`, and that of all else together, against the file's tone.
fn tone_and_rest(values: &[f32], pitch: f64) -> (f64, f64) {
    let wave = |index: usize| glam::DVec2::from_angle(TAU * pitch * index as f64 / 48_000.0);
    let values = values.iter().map(|value| f64::from(*value)).enumerate();
    let sum: glam::DVec2 = values.clone().map(|(index, value)| wave(index) * value).sum();
    let tone = sum * 2.0 / values.len() as f64;
    (20.0 * (tone.length() / AMPLITUDE).log10(), decibels(values.map(|(index, value)| value - tone.dot(wave(index)))))
}

#[test]
fn a_tone_too_high_for_the_mix_is_not_heard() {
    for (rate, speed, pitches) in [
        (96_000, 1.0, [30_000.0, 24_100.0]),
        (48_000, 2.0, [15_000.0, 23_000.0]),
        (44_100, 1.25, [19_300.0, 21_000.0]),
        (192_000, 1.0, [50_000.0, 95_000.0]),
        (48_000, 20.0, [1220.0, 9000.0]),
        (48_000, 1e15, [100.0, 1000.0]),
    ] {
        let mix = looped(&tones(rate, &pitches), speed, "");
        let levels = mix.0.map(|channel| decibels(channel[MEASURED].iter().map(|value| f64::from(*value))));
        assert!(levels.iter().all(|level| *level < -60.0), "{pitches:?} at {rate} by {speed}: {levels:?}");
    }
}

#[test]
fn a_tone_keeps_its_level_and_has_no_images_even_across_a_loops_seam() {
    for (rate, speed, pitches) in [
        (44_100, 1.0, &[1000.0, 20_000.0][..]),
        (8000, 1.0, &[3600.0]),
        (22_040, 1.0, &[100.0, 9000.0]),
        (96_000, 1.0, &[1000.0, 20_000.0]),
        (48_000, 2.0, &[10_000.0]),
        (48_000, 0.5, &[440.0, 21_000.0]),
        (48_000, 1.0 + 1.0 / 128.0, &[19_200.0]),
        (44_100, 1.5, &[13_000.0]),
        (48_000, 20.0, &[1000.0]),
    ] {
        let mix = looped(&tones(rate, pitches), speed, "");
        for (channel, pitch) in mix.0.iter().zip(pitches) {
            let (tone, rest) = tone_and_rest(&channel[MEASURED], pitch * speed);
            assert!(tone.abs() < 1.0 && rest < -60.0, "{pitch} at {rate} by {speed}: {tone} and {rest}");
        }
    }
}

#[test]
fn a_change_of_speed_neither_clicks_nor_folds_a_tone_back() {
    let changes =
        "<on at='0.3'>let s = me.part(`s`); s.speed = 2;</on><on at='0.6'>let s = me.part(`s`); s.speed = 0.5;</on>";
    let Mix([low, high]) = looped(&tones(48_000, &[200.0, 15_000.0]), 1.0, changes);
    for (from, pitch) in [(4800, 200.0), (16_800, 400.0), (33_600, 100.0)] {
        let (tone, rest) = tone_and_rest(&low[from..][..9600], pitch);
        assert!(tone.abs() < 1.0 && rest < -60.0, "{pitch}: {tone} and {rest}");
    }
    // At its fastest, the low tone changes by 0.0262 from one sample to the next.
    assert!(low.windows(2).all(|pair| (pair[1] - pair[0]).abs() < 0.027));
    // The high tone would fold back to 18 kHz. The window is centred on the change.
    let hann = |index: usize| (std::f32::consts::PI * index as f32 / 960.0).sin().powi(2) * 2.0;
    let around: Vec<_> = high[14_000..][..960].iter().enumerate().map(|(index, value)| value * hann(index)).collect();
    let (kept, folded) = (tone_and_rest(&around, 15_000.0).0, tone_and_rest(&around, 18_000.0).0);
    assert!((-12.0..-3.0).contains(&kept) && folded < -60.0, "{kept} and {folded}");
    assert!(high[14_700..28_800].iter().all(|value| value.abs() < 0.0005));
}

#[test]
fn a_gliding_speed_never_brings_a_tone_back_from_above() {
    let glide = "<on every='0.01'>let s = me.part(`s`); s.speed += 0.03;</on>";
    let mix = looped(&tones(48_000, &[200.0, 15_000.0]), 1.625, glide);
    let [low, high] = mix.peaks(0.05, 1.0);
    let rises = mix.0[0].windows(2).filter(|pair| pair[0] < 0.0 && pair[1] >= 0.0).count();
    assert!((low - 0.5).abs() < 0.005 && high < 0.0005 && rises > 450, "{low} {high} {rises}");
}

#[test]
fn a_slow_sound_that_speeds_up_plays_to_its_end() {
    let sound = "<sound id='s' href='tone.wav' begin='0' placed='false' speed='0.0625'/>";
    let mix = Mix::of(
        &tones(8000, &[2000.0]),
        &format!("<node>{sound}<on at='0.75'>let s = me.part(`s`); s.speed = 1;</on></node>"),
    );
    assert!(mix.peaks(0.93, 0.94)[0] > 0.45 && mix.peaks(0.97, 1.0)[0] == 0.0);
}
