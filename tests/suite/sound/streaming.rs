//! A long sound is decoded while it plays, and is heard just as one that is held in memory.

use std::fs::OpenOptions;
use std::io::{Seek, SeekFrom, Write};

use test_tools::test_needs;

use super::Mix;
use super::formats::{bytes, ffmpeg};
use crate::support::Folder;

/// A file of more than 32 MiB is left on the disk.
const PADDING: u32 = 33 << 20;
/// Room for the start of a sound, and far from all of a long one.
const LITTLE_MEMORY: &str = "--limit memory=2000000";

fn noise(frames: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(7);
    (0..2 * frames).flat_map(|_| random.i16(-8000..8000).to_le_bytes()).collect()
}

/// Stereo at 48 kHz, with no sizes. The padding is a hole, which takes no room on most disks.
fn write_wav(folder: &Folder, name: &str, padding: u32, samples: &[u8]) {
    let header = b"RIFF\0\0\0\0WAVEfmt \x10\0\0\0\x01\0\x02\0\x80\xbb\0\0\0\xee\x02\0\x04\0\x10\0JUNK";
    let mut file = std::fs::File::create(folder.path(name)).unwrap();
    file.write_all(&[&header[..], &padding.to_le_bytes()].concat()).unwrap();
    file.seek(SeekFrom::Current(padding.into())).unwrap();
    file.write_all(&[b"data\0\0\0\0", samples].concat()).unwrap();
}

fn scene(name: &str, attributes: &str, handlers: &str) -> String {
    let sound = format!("<sound id='s' href='{name}' begin='0' placed='false' {attributes}/>");
    format!("<scene><node id='n'>{sound}{handlers}</node></scene>")
}

/// Returns the mix and the warnings.
fn render(folder: &Folder, arguments: &str) -> (Mix, String) {
    let output = folder.run(&format!("render {arguments} -o out.wav"));
    assert_eq!(output.status, Some(0), "{}", output.stderr);
    (Mix::read(folder), output.stderr)
}

#[test]
fn a_streamed_file_gives_the_samples_of_a_held_one() {
    let (folder, samples) = (Folder::with(&[]), noise(110_003));
    write_wav(&folder, "held.wav", 0, &samples);
    write_wav(&folder, "streamed.wav", PADDING, &samples);
    let restless = "<on at='0.6'>let s = me.part(`s`); s.speed = 0.7;</on><on at='0.7'>let s = me.part(`s`); s.speed = 9;</on><on at='0.9'>me.play();</on>";
    for (attributes, handlers, frames) in [
        ("", "", 150),
        ("type='soundloop'", "", 300),
        ("speed='2.7'", "", 60),
        ("type='soundloop' speed='3.3'", restless, 75),
    ] {
        let [held, streamed] = ["held.wav", "streamed.wav"].map(|name| {
            folder.write("scene.xml", scene(name, attributes, handlers));
            let limit = if name == "held.wav" { "" } else { "--limit memory=850000" };
            render(&folder, &format!("scene.xml --frames {frames} {limit}"))
        });
        assert!(held.0.0 == streamed.0.0 && streamed.1.is_empty(), "{attributes}: {}", streamed.1);
        assert!(streamed.0.peaks(0.8, 0.84)[0] > 0.05);
    }
}

#[test]
fn a_streamed_file_that_comes_in_midway_starts_at_the_same_sample() {
    let (folder, samples) =
        (Folder::with(&[("cues.cues", "30 reload next.xml\n45 reload next.xml\n")]), noise(110_003));
    write_wav(&folder, "first.wav", 0, &noise(100));
    write_wav(&folder, "held.wav", 0, &samples);
    write_wav(&folder, "streamed.wav", PADDING, &samples);
    // The first file is played so fast that the next one comes in during its first lap, or its fifth.
    for speed in [4.2, 20.0] {
        folder.write("scene.xml", scene("first.wav", &format!("type='soundloop' speed='{speed}'"), ""));
        let [held, streamed] = ["held.wav", "streamed.wav"].map(|name| {
            folder.write("next.xml", scene(name, "type='soundloop'", ""));
            render(&folder, "scene.xml --cues cues.cues --frames 60").0
        });
        assert!(held.0 == streamed.0 && streamed.peaks(0.51, 0.52)[0] > 0.2, "{speed}");
    }
}

#[test_needs(ffmpeg)]
fn a_small_file_of_a_long_sound_is_streamed_within_the_memory_limit() {
    let folder = Folder::with(&[]);
    write_wav(&folder, "noise.wav", 0, &noise(20_011));
    for name in ["short.opus", "short.ogg"] {
        // A chain of copies is the same sound as a loop of one.
        ffmpeg(&folder, &format!("-ignore_length 1 -i noise.wav {name}"));
        folder.write("long.ogg", bytes(&folder, name).repeat(100));
        let [held, streamed] = [(name, "type='soundloop'"), ("long.ogg", "")].map(|(name, attributes)| {
            folder.write("scene.xml", scene(name, attributes, ""));
            render(&folder, "scene.xml --frames 240 --limit memory=8000000").0
        });
        assert!(held.0 == streamed.0 && streamed.peaks(3.9, 4.0)[0] > 0.1, "{name}");
    }
}

#[test]
fn an_hour_of_wav_plays_in_little_memory() {
    let folder = Folder::with(&[("scene.xml", &scene("hour.wav", "", ""))]);
    write_wav(&folder, "hour.wav", 0, &noise(144_000));
    OpenOptions::new().write(true).open(folder.path("hour.wav")).unwrap().set_len(3600 * 48_000 * 4).unwrap();
    let (mix, said) = render(&folder, &format!("scene.xml --frames 180 {LITTLE_MEMORY}"));
    assert!(mix.peaks(2.9, 3.0)[0] > 0.2 && said.is_empty(), "{said}");
}

#[test]
fn a_recording_names_a_large_file_and_says_when_it_is_changed_or_missing() {
    let handlers = "<on osc='/again'>me.play();</on>";
    let folder = Folder::with(&[("scene.xml", &scene("my track.wav", "", handlers))]);
    let (samples, is_quiet) = (noise(144_000), |said: &str| !said.contains("warning"));
    write_wav(&folder, "my track.wav", PADDING, &samples);
    let live = folder.start("--record night.cues --trace live.jsonl");
    live.send("/again");
    live.ask("n/x");
    live.stop();
    let trace = folder.read("live.jsonl");
    assert_eq!(std::fs::read_dir(folder.path("night.files")).unwrap().count(), 1);
    let replay = |folder: &Folder| {
        let output = folder.run("simulate --cues night.cues");
        let said = output.stderr.clone();
        assert_eq!(output.succeeds(), trace);
        said
    };
    assert!(is_quiet(&replay(&folder)) && trace.matches("start s").count() == 2);
    let moved = Folder::with(&[]);
    let take = |name| std::fs::rename(folder.path(name), moved.path(name)).unwrap();
    take("night.cues");
    take("night.files");
    assert!(render(&moved, "--cues night.cues").0.peaks(0.0, 0.01)[0] > 0.2);
    take("my track.wav");
    assert!(is_quiet(&replay(&moved)));
    write_wav(
        &moved,
        "my track.wav",
        PADDING,
        &[&samples[..300_000], &[!samples[300_000]], &samples[300_001..]].concat(),
    );
    assert!(replay(&moved).contains("my track.wav` has changed since this run was recorded"));
    std::fs::remove_file(moved.path("my track.wav")).unwrap();
    assert!(replay(&moved).contains("my track.wav` is missing"));
}

#[test]
fn a_large_file_that_appears_or_is_saved_reloads_the_scene_and_replays() {
    let folder = Folder::with(&[("scene.xml", &scene("track.wav", "", ""))]);
    let live = folder.start("--record night.cues --trace live.jsonl");
    for (saves, frames) in [(1, 100_000), (2, 120_000)] {
        write_wav(&folder, "draft.wav", PADDING, &noise(frames));
        std::fs::rename(folder.path("draft.wav"), folder.path("track.wav")).unwrap();
        live.process.wait_until_it_prints("reloaded", saves);
    }
    live.stop();
    assert_eq!(folder.read("night.cues").matches(" streamed track.wav ").count(), 2);
    let output = folder.run("simulate --cues night.cues");
    assert_eq!(output.stderr.matches("has changed since").count(), 1, "{}", output.stderr);
    assert_eq!(output.succeeds(), folder.read("live.jsonl"));
}
