//! `<audio_input>`, on a file of the scene and on a device.

use std::f32::consts::TAU;

use test_tools::test_needs;

use crate::support::{Folder, Live, wait_for, with_scene};

fn write_wav(folder: &Folder, name: &str, samples: impl IntoIterator<Item = f32>) {
    let spec = hound::WavSpec {
        channels: 1,
        sample_rate: 48_000,
        bits_per_sample: 32,
        sample_format: hound::SampleFormat::Float,
    };
    let mut writer = hound::WavWriter::create(folder.path(name), spec).unwrap();
    samples.into_iter().for_each(|sample| writer.write_sample(sample).unwrap());
}

fn tone(hertz: f32, seconds: usize) -> impl Iterator<Item = f32> {
    (0..48_000 * seconds).map(move |index| 0.5 * (TAU * hertz * (index % 48_000) as f32 / 48_000.0).sin())
}

#[test]
fn a_tone_shows_in_its_band_has_one_onset_and_dies_away() {
    let folder = with_scene(
        "<node id='song'><sound href='a.wav' begin='0'/></node><audio_input id='ear' sound='song' bands='3'/>",
    );
    // The middle band of three is around 800 Hz. The file is long enough to be streamed.
    write_wav(&folder, "a.wav", tone(800.0, 32));
    let cues = "31s expect ear:level == 0.5 within 0.01\n31s expect ear:bands == 0.05 0.5 0.05 within 0.02
        33s expect ear:level == 0\n33s expect heard ear onset 1 times";
    folder.write("scene.cues", cues);
    folder.run("simulate --quiet --cues scene.cues").succeeds();
}

#[test]
fn a_reload_may_change_the_number_of_bands() {
    let folder = with_scene("<sound id='song' href='a.wav' begin='0'/><audio_input id='ear' sound='song' bands='4'/>");
    write_wav(&folder, "a.wav", tone(800.0, 1));
    folder.write("next.xml", folder.read("scene.xml").replace("'4'", "'3'"));
    folder.write("scene.cues", "3 reload next.xml\n30 expect ear:bands[2] == 0.5 within 0.02");
    assert!(!folder.run("simulate --cues scene.cues").succeeds().contains("warning"));
}

#[test]
fn steady_noise_and_a_bass_note_have_no_onsets_but_their_first() {
    let folder = with_scene("<sound id='song' href='a.wav' begin='0'/><audio_input id='ear' sound='song'/>");
    folder.write("scene.cues", "9s expect heard ear onset 1 times");
    let mut random = fastrand::Rng::with_seed(1);
    for samples in [tone(41.0, 10).collect::<Vec<_>>(), (0..480_000).map(|_| random.f32() - 0.5).collect()] {
        write_wav(&folder, "a.wav", samples);
        folder.run("simulate --quiet --cues scene.cues").succeeds();
    }
}

#[test_needs(alsa)]
fn a_microphone_is_heard_once_it_is_there() {
    let folder = with_scene("<audio_input id='ear' device='stage'/>");
    folder.write("tone.raw", tone(800.0, 1).flat_map(f32::to_le_bytes).collect::<Vec<_>>());
    let device = |name: &str, file: &str| {
        format!(
            "pcm.{name} {{ type file; slave.pcm {{ type null }}; file /dev/null; infile \"{file}\"; hint {{ show on; description {name} }} }}\n"
        )
    };
    folder.write("alsa.conf", device("default", "/dev/zero"));
    let mut command = folder.command("run scene.xml --headless --listen 127.0.0.1:0");
    command
        .env("ALSA_CONFIG_PATH", folder.path("alsa.conf"))
        .env("PULSE_SERVER", "unix:none")
        .env("JACK_DEFAULT_SERVER", "none");
    let live = Live::start(command);
    live.process.wait_until_it_prints("there is no sound input `stage`", 1);
    // This device gives samples as fast as they are taken, so a pipe feeds it the tone again and again.
    let pipe = folder.path("pipe");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let samples = std::fs::read(folder.path("tone.raw")).unwrap();
    std::thread::spawn(move || {
        while let Ok(mut file) = std::fs::File::options().write(true).open(&pipe) {
            while samples.chunks(4096).all(|chunk| std::io::Write::write_all(&mut file, chunk).is_ok()) {}
        }
    });
    folder.write("alsa.conf", device("default", "/dev/zero") + device("stage", "pipe").as_str());
    wait_for("the tone", || live.ask("ear/level").parse::<f32>().ok().filter(|level| (level - 0.5).abs() < 0.01));
    assert_eq!(live.process.printed().matches("warning").count(), 1);
}
