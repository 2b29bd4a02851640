//! Each kind of sound file plays whole and on time, and a damaged one costs only itself.

use std::process::Command;

use test_tools::test_needs;

use super::{Mix, write_tone};
use crate::support::{Folder, Output};

pub fn ffmpeg(folder: &Folder, arguments: &str) {
    let arguments = ["-v", "error", "-y"].into_iter().chain(arguments.split(' '));
    Output::of(Command::new("ffmpeg").current_dir(folder.path("")).args(arguments)).succeeds();
}

pub fn bytes(folder: &Folder, name: &str) -> Vec<u8> {
    std::fs::read(folder.path(name)).unwrap()
}

fn played(folder: &Folder, name: &str) -> Mix {
    Mix::of(folder, &format!("<sound href='{name}' begin='0' placed='false'/>"))
}

fn largest_difference(one: &Mix, other: &Mix) -> f32 {
    one.0.concat().iter().zip(other.0.concat()).map(|(one, other)| (one - other).abs()).fold(0.0, f32::max)
}

/// Rising tones, so that a shift in time shows. Their length is no whole number of packets or milliseconds.
fn write_sweep(folder: &Folder) {
    let waves = "0.4*sin(2*PI*(200+900*t)*t)|0.2*sin(2*PI*(500+300*t)*t)";
    ffmpeg(folder, &format!("-f lavfi -i aevalsrc={waves}:s=48000 -af atrim=end_sample=30011 sweep.wav"));
}

#[test]
fn a_wav_with_long_sizes_or_none_plays_as_a_plain_one() {
    let folder = Folder::with(&[]);
    write_tone(&folder, "plain.wav", 48_000, 0.5);
    let (plain, wanted) = (bytes(&folder, "plain.wav"), played(&folder, "plain.wav"));
    let (format, samples) = (&plain[12..36], &plain[44..]);
    let (size, zero, unknown) = (&plain[40..44], &[0; 4][..], &[0xff; 4][..]);
    let tags = [&b"LIST\x04\x04\0\0note"[..], &[0x55; 1024]].concat();
    let long_sizes = |size: &[u8]| [&b"WAVEds64\x1c\0\0\0"[..], &[0; 8], size, &[0; 16]].concat();
    let files: [&[&[u8]]; 7] = [
        &[b"RIFF", zero, b"WAVE", format, b"data", zero, samples],
        &[b"RIFF\x24\0\0\0WAVE", format, b"data", zero, samples],
        &[b"RIFF", zero, b"WAVE", format, b"data", size, samples, &tags],
        &[b"RIFF", unknown, b"WAVE", format, b"odd \x01\0\0\0!\0data", unknown, samples],
        &[b"RF64", unknown, &long_sizes(size), format, b"data", unknown, samples, &tags],
        &[b"BW64", unknown, &long_sizes(size), format, b"data", unknown, samples, &tags],
        &[b"RF64", unknown, &long_sizes(zero), format, b"data", unknown, samples],
    ];
    assert!(wanted.peaks(0.48, 0.49)[0] > 0.49);
    for (index, parts) in files.iter().enumerate() {
        folder.write("other.wav", parts.concat());
        assert!(played(&folder, "other.wav").0 == wanted.0, "file {index}");
    }
    folder.write("other.wav", [&plain[..40], zero, &tags].concat());
    assert!(folder.run("check scene.xml").stderr.contains("it is empty"));
}

#[test_needs(ffmpeg)]
fn opus_aac_and_rf64_start_and_end_on_the_sample() {
    let folder = Folder::with(&[]);
    write_sweep(&folder);
    let wanted = played(&folder, "sweep.wav");
    // The default AAC coder of ffmpeg garbles the sweep's sudden start.
    for (name, options, tolerance) in [
        ("long.wav", "-rf64 always", 0.0),
        ("a.opus", "-b:a 192k", 0.03),
        ("b.opus", "-b:a 192k -frame_duration 60", 0.03),
        ("a.m4a", "-b:a 256k -aac_coder fast", 0.03),
        ("b.m4a", "-b:a 256k -aac_coder fast -movflags +faststart", 0.03),
        ("opus.mp4", "-c:a libopus -b:a 192k", 0.03),
        ("film.mp4", "-f lavfi -i color=s=16x16:d=0.6 -b:a 256k -aac_coder fast", 0.03),
    ] {
        ffmpeg(&folder, &format!("-i sweep.wav {options} {name}"));
        let mix = played(&folder, name);
        let difference = largest_difference(&mix, &wanted);
        let last = mix.0[0].iter().rposition(|value| *value != 0.0);
        assert!(difference <= tolerance && last == Some(30_010), "{name}: {difference} {last:?}");
    }
}

#[test_needs(ffmpeg)]
fn opus_of_each_mode_and_layout_is_what_libopus_makes_of_it() {
    let folder = Folder::with(&[]);
    write_sweep(&folder);
    for options in [
        "-b:a 96k -frame_duration 2.5",
        "-b:a 10k -ac 1 -application voip",
        // At a higher rate the encoder changes mode midway, and each decoder may bridge that in its own way.
        "-b:a 20k -application voip -frame_duration 120",
        "-b:a 32k -ac 1 -application voip",
        "-af pan=5.1|FL=c0|FC=c1|LFE=c0|BR=0.5*c0",
        "-af pan=7.1|FR=c0|SL=c1|LFE=c1|BL=0.5*c0 -mapping_family 1",
    ] {
        ffmpeg(&folder, &format!("-i sweep.wav {options} a.opus"));
        ffmpeg(&folder, "-c:a libopus -i a.opus decoded.wav");
        let mix = played(&folder, "a.opus");
        let difference = largest_difference(&mix, &played(&folder, "decoded.wav"));
        assert!(difference < 0.001 && mix.peaks(0.1, 0.5)[0] > 0.1, "{options}: {difference}");
    }
}

#[test_needs(ffmpeg)]
fn a_chained_ogg_plays_every_stream_at_its_own_pitch() {
    let folder = Folder::with(&[]);
    let streams = [(400, "-ar 44100 -ac 2"), (800, "-ar 22050"), (1200, "-c:a libopus"), (600, "-ar 44100 -c:a flac")];
    let mut chain = Vec::new();
    for (pitch, options) in streams {
        // `bitexact` gives every stream the same serial number, as joining copies of one file does.
        let tone = format!("aevalsrc=0.5*sin(2*PI*{pitch}*t):s=48000:d=0.2");
        ffmpeg(&folder, &format!("-f lavfi -i {tone} {options} -fflags +bitexact part.ogg"));
        chain.extend(bytes(&folder, "part.ogg"));
    }
    folder.write("chain.ogg", chain);
    let mix = played(&folder, "chain.ogg");
    for (index, (pitch, _)) in streams.into_iter().enumerate() {
        let middle = &mix.0[1][index * 9600 + 2400..][..4800];
        let rises = middle.windows(2).filter(|pair| pair[0] < 0.0 && pair[1] >= 0.0).count();
        assert!(rises.abs_diff(pitch / 10) <= 1 && middle.iter().any(|value| *value > 0.3), "{pitch}: {rises}");
    }
    assert!(mix.peaks(0.79, 0.795)[0] > 0.3 && mix.peaks(0.801, 1.0)[0] == 0.0);
}

#[test_needs(ffmpeg)]
fn a_damaged_file_plays_what_it_can_or_is_a_warning() {
    let (folder, mut random) = (Folder::with(&[]), fastrand::Rng::with_seed(1));
    write_tone(&folder, "tone.wav", 48_000, 0.1);
    for (name, options) in
        [("a.wav", "-rf64 always"), ("a.opus", "-ac 6"), ("a.m4a", "-ac 2"), ("a.mp4", "-c:a libopus")]
    {
        ffmpeg(&folder, &format!("-i tone.wav {options} {name}"));
        let (whole, mut scene) = (bytes(&folder, name), String::new());
        for index in 0..200 {
            let mut damaged = whole.clone();
            // Headers lie at the start, or in an MP4 file at the end.
            let place =
                [random.usize(..100), random.usize(..whole.len()), whole.len() - random.usize(1..700)][index % 3];
            match index % 4 {
                0 => damaged.truncate(place),
                _ => damaged[place] = [0, 0xff, random.u8(..)][random.usize(..3)],
            }
            folder.write(&format!("{index}-{name}"), damaged);
            scene += &format!("<node><sound href='{index}-{name}' begin='0'/></node>\n");
        }
        folder.write("scene.xml", format!("<scene>{scene}</scene>"));
        let output = folder.run("render scene.xml -o out.wav --frames 2");
        let said = output.stderr.clone();
        assert!(said.contains("cannot play") && !said.contains("panicked"), "{name}: {said}");
        output.succeeds();
    }
}

#[test_needs(ffmpeg)]
fn a_small_file_that_unpacks_past_the_memory_limit_is_refused() {
    let folder = Folder::with(&[("scene.xml", "<scene><sound href='silence.flac'/></scene>")]);
    ffmpeg(&folder, "-f lavfi -i anullsrc=r=48000:d=20 silence.flac");
    assert!(bytes(&folder, "silence.flac").len() < 100_000);
    folder.run("check scene.xml --limit memory=2000000").fails_saying(1, "past the `memory` limit");
}
