//! Facts about the samples that `render` mixes, and what spatializers are told.

pub mod formats;
mod resampling;
mod streaming;

use std::f32::consts::TAU;

use rosc::OscType::{Float, Int};
use test_tools::test_needs;

use crate::support::{Folder, Peer, message, passes};

/// 440 Hz at half of full scale. It starts and ends at a peak, which would click.
pub fn write_tone(folder: &Folder, name: &str, rate: u32, seconds: f32) {
    let spec =
        hound::WavSpec { channels: 1, sample_rate: rate, bits_per_sample: 16, sample_format: hound::SampleFormat::Int };
    let mut writer = hound::WavWriter::create(folder.path(name), spec).unwrap();
    let sample = |index| ((index as f32 * 440.0 / rate as f32 * TAU).cos() * 16_384.0) as i16;
    (0..(rate as f32 * seconds) as u32).for_each(|index| writer.write_sample(sample(index)).unwrap());
}

pub struct Mix([Vec<f32>; 2]);

impl Mix {
    /// Renders one second of a scene, as heard from the origin.
    pub fn of(folder: &Folder, content: &str) -> Self {
        folder.write("scene.xml", format!("<scene><viewpoint/>{content}</scene>"));
        let output = folder.run("render scene.xml -o out.wav");
        assert!(output.status == Some(0) && output.stderr.is_empty(), "{}", output.stderr);
        let mix = Self::read(folder);
        assert!(mix.0.iter().all(|channel| channel.len() == 48_000));
        mix
    }

    fn read(folder: &Folder) -> Self {
        let reader = hound::WavReader::open(folder.path("out.wav")).unwrap();
        let samples: Vec<_> =
            reader.into_samples::<i16>().map(|sample| f32::from(sample.unwrap()) / 32_768.0).collect();
        Self([0, 1].map(|channel| samples[channel..].iter().step_by(2).copied().collect()))
    }

    fn of_tone(content: &str) -> Self {
        let folder = Folder::with(&[]);
        write_tone(&folder, "tone.wav", 22_050, 0.25);
        Self::of(&folder, content)
    }

    pub fn peaks(&self, from: f32, to: f32) -> [f32; 2] {
        let span = (from * 48_000.0) as usize..(to * 48_000.0) as usize;
        self.0
            .each_ref()
            .map(|channel| channel[span.clone()].iter().fold(0.0, |peak: f32, value| peak.max(value.abs())))
    }

    fn largest_jump(&self) -> f32 {
        self.0.iter().flat_map(|channel| channel.windows(2)).map(|pair| (pair[1] - pair[0]).abs()).fold(0.0, f32::max)
    }
}

#[test]
fn a_source_is_louder_on_its_own_side_and_quieter_when_far() {
    let at = |place: &str| {
        Mix::of_tone(&format!("<node position='{place}'><sound href='tone.wav' begin='0' reach='2'/></node>"))
            .peaks(0.05, 0.2)
    };
    let (left, right, ahead, far) = (at("-2 0 0"), at("2 0 0"), at("0 0 -2"), at("0 0 -8"));
    assert!(left[0] > 4.0 * left[1] && left[1] > 0.0 && (right[1] - left[0]).abs() < 0.001, "{left:?} {right:?}");
    assert!((ahead[0] - 0.354).abs() < 0.005 && (ahead[0] - ahead[1]).abs() < 0.001, "{ahead:?}");
    assert!((far[0] * 4.0 - ahead[0]).abs() < 0.005, "{far:?}");
    let turned = "<node rotation='0 180 0'><viewpoint current='true'/></node>";
    let behind = Mix::of_tone(&format!("{turned}<node position='-2 0 0'><sound href='tone.wav' begin='0'/></node>"))
        .peaks(0.05, 0.2);
    assert!(behind[1] > 4.0 * behind[0]);
    let music =
        Mix::of_tone("<node position='-90 0 0'><sound href='tone.wav' begin='0' placed='false' level='0.5'/></node>");
    assert!(music.peaks(0.05, 0.2).iter().all(|peak| (peak - 0.25).abs() < 0.005));
}

#[test]
fn a_sound_plays_between_its_times_once_or_over_and_over() {
    let once = Mix::of_tone("<sound href='tone.wav' begin='0.5'/>");
    assert!(once.peaks(0.0, 0.5)[0] == 0.0 && once.peaks(0.5, 0.51)[0] > 0.3 && once.peaks(0.751, 1.0)[0] == 0.0);
    let fast = Mix::of_tone("<sound href='tone.wav' begin='0' speed='2'/>");
    assert!(fast.peaks(0.11, 0.12)[0] > 0.3 && fast.peaks(0.126, 1.0)[0] == 0.0);
    let looped = Mix::of_tone("<sound href='tone.wav' begin='0' end='0.8' type='soundloop'/>");
    assert!(looped.peaks(0.79, 0.8)[0] > 0.3 && looped.peaks(0.86, 1.0)[0] == 0.0);
}

#[test]
fn a_sound_starts_at_its_time_jumps_when_that_is_set_and_tells_of_its_end() {
    let late_start = Mix::of_tone("<sound href='tone.wav' begin='0' time='0.15'/>");
    assert!(late_start.peaks(0.02, 0.08)[0] > 0.2 && late_start.peaks(0.12, 1.0)[0] == 0.0);
    let (folder, sound) = (Folder::with(&[]), "<sound id='bell' href='tone.wav' begin='0'/>");
    write_tone(&folder, "tone.wav", 48_000, 0.25);
    let handlers =
        "<on at='0.2'>print(me[\"bell.time\"]); me[\"bell.time\"] = 0;</on><on message='bell_end'>print(frame);</on>";
    let rewound = Mix::of(&folder, &format!("{sound}{handlers}"));
    assert!(rewound.peaks(0.38, 0.44)[0] > 0.2 && rewound.peaks(0.47, 1.0)[0] == 0.0);
    folder.write("scene.cues", "60 expect said 0.2\n60 expect said 27\n60 expect heard root bell_end 1 times");
    folder.run("simulate --quiet --cues scene.cues").succeeds();
}

#[test]
fn starts_stops_restarts_jumps_and_crowds_neither_click_nor_clip() {
    // The tone itself changes by up to 0.029 from one sample to the next.
    let restless = Mix::of_tone(
        "<node position='-1 0 0'><sound href='tone.wav' begin='0.05'/><on at='0.4'>me.play();</on><on at='0.45'>me.x = 1;</on>
           <on at='0.5'>me.play();</on><on at='0.6'>me.stop();</on><on at='0.7'>me.play();</on><on at='0.8'>me.remove();</on></node>",
    );
    assert!(restless.peaks(0.75, 0.8)[1] > 0.4 && restless.largest_jump() < 0.05, "{}", restless.largest_jump());
    let crowd = Mix::of_tone("<repeat id='i' end='20'><node><sound href='tone.wav' begin='0'/></node></repeat>");
    // A whole wave stays this near its peak for four samples, and a clipped one for fifty.
    let flat_tops = crowd.0[0][2400..9600].windows(6).filter(|run| run.iter().all(|value| value.abs() > 0.975)).count();
    assert!((0.9..0.99).contains(&crowd.peaks(0.0, 0.25)[0]) && flat_tops == 0);
}

#[test_needs(ffmpeg)]
fn each_format_plays_at_its_own_pitch_and_keeps_its_channels() {
    let folder = Folder::with(&[]);
    write_tone(&folder, "mono.wav", 44_100, 1.0);
    for name in ["left.wav", "left.flac", "left.ogg", "left.mp3"] {
        formats::ffmpeg(&folder, &format!("-i mono.wav -af pan=stereo|c0=c0 {name}"));
        let mix = Mix::of(&folder, &format!("<sound href='{name}' begin='0'/>"));
        let rises = mix.0[0][12_000..36_000].windows(2).filter(|pair| pair[0] < 0.0 && pair[1] >= 0.0).count();
        let [left, right] = mix.peaks(0.25, 0.75);
        assert!(
            rises.abs_diff(220) <= 1 && (left - 0.5).abs() < 0.05 && right < 0.01,
            "{name}: {rises} {left} {right}"
        );
        assert!(mix.peaks(0.0, 0.01)[0] > 0.3, "{name} starts late");
    }
}

#[test]
fn a_file_that_is_no_sound_is_a_warning() {
    let folder = Folder::with(&[
        ("scene.xml", "<scene>\n<sound href='noise.mp3' begin='0'/></scene>"),
        ("noise.mp3", "RIFF no"),
    ]);
    let output = folder.run("simulate scene.xml");
    assert!(
        output.stderr.contains("scene.xml:2")
            && output.stderr.contains("cannot play")
            && output.succeeds().contains("start noise.mp3")
    );
}

#[test]
fn a_sound_that_can_never_be_heard_is_a_warning() {
    let folder = Folder::with(&[]);
    write_tone(&folder, "tone.wav", 8000, 0.1);
    let hall = "<host id='hall' address='9' listen_sound_messages='true'/>";
    for (content, warning) in [
        ("<sound href='tone.wav' begin='5' end='2'/>", Some("ends before it begins")),
        ("<sound begin='0'/>", Some("no file to play")),
        ("<sound source='1'/><host id='desk' address='9'/>", Some("no spatializer")),
        ("<sound href='tone.wav' source='0' placed='false'/>", Some("is not told")),
        ("<sound href='tone.wav' source='1' end='2'/>", None),
        (&format!("<sound source='1'/>{hall}"), None),
    ] {
        folder.write("scene.xml", format!("<scene>{content}</scene>"));
        let found = folder.run("check scene.xml --format json").json();
        assert_eq!(found.as_array().unwrap().len(), warning.iter().len(), "{content}: {found}");
        assert!(warning.is_none_or(|words| found[0]["message"].as_str().unwrap().contains(words)), "{found}");
    }
}

#[cfg(all(target_os = "linux", feature = "audio"))]
#[test_needs(alsa)]
fn a_device_gets_the_mix_and_without_one_the_scene_runs_on_with_one_note() {
    use crate::support::Output;

    let folder = Folder::with(&[(
        "scene.xml",
        "<scene><viewpoint/><node position='-1 0 0'><sound href='tone.wav' begin='0' type='soundloop'/></node></scene>",
    )]);
    write_tone(&folder, "tone.wav", 22_050, 0.25);
    let run = |devices: &str, options: &str| {
        folder.write("alsa.conf", devices);
        let mut command =
            folder.command(&format!("run scene.xml --headless --listen 127.0.0.1:0 --frames 20 {options}"));
        let output =
            Output::of(command.env("ALSA_CONFIG_PATH", folder.path("alsa.conf")).env("PULSE_SERVER", "unix:none"));
        assert_eq!(output.status, Some(0));
        output.stderr
    };
    let said = run("", "");
    assert!(
        said.matches("warning").count() == 1 && said.contains("no sound device") && !said.contains("ALSA"),
        "{said}"
    );
    // This device takes samples as fast as they come, so only the first of them are kept.
    let device = |name: &str| {
        let keep = format!("|tr -d '\\\\000' | head -c 4096 > {name}.raw; cat > /dev/null");
        format!(
            "pcm.{name} {{ type file; slave.pcm {{ type null }}; file \"{keep}\"; format raw; hint.description \"The {name}\" }}\n"
        )
    };
    let heard = |name: &str| std::fs::read(folder.path(name)).unwrap_or_default().len();
    let both = device("default") + device("stage").as_str();
    let said = run(&both, "");
    assert!(!said.contains("warning") && [heard("default.raw"), heard("stage.raw")] == [4096, 0], "{said}");
    let said = run(&both, "--audio-device STAGE");
    assert!(!said.contains("warning") && heard("stage.raw") == 4096, "{said}");
    let said = run(&both, "--audio-device hall");
    assert!(said.contains("no sound device `hall`") && said.contains("The stage"), "{said}");
}

#[test]
fn a_spatializer_hears_of_starts_moves_and_stops_in_the_viewpoints_space() {
    passes(
        "<host id='hall' address='9' listen_sound_messages='true' range='20'/><host id='desk' address='9'/>
         <node id='bird' position='-4 2 0'><sound id='song' source='3' begin='0.1' level='0.5'/><sound begin='0'/></node>",
        r#"0 expect warned "no file to play" 1 times
           5 expect sent hall * 0 times
           6 expect sent hall "/adm/obj/3/xyz -0.2 0.5 0.1" 1 times
           6 expect sent hall "/adm/obj/3/gain 0.5" 1 times
           6 expect sent hall "/adm/obj/3/mute 0" 1 times
           20 receive /node/bird/position 100 0 12
           30 expect sent hall "/adm/obj/3/xyz 1 -0.02 0" 1 times
           30 expect sent hall "/adm/obj/3/xyz *" 2 times
           31 receive /node/bird/disabled 1
           40 expect sent hall "/adm/obj/3/mute 1" 1 times
           40 expect sent desk * 0 times"#,
    );
}

#[test]
fn a_spatializer_gets_the_types_of_adm_osc_and_plays_in_our_place() {
    let peer = Peer::new();
    let host = format!("<host id='hall' address='{}' listen_sound_messages='true'/>", peer.address());
    let folder = Folder::with(&[(
        "scene.xml",
        &format!(
            "<scene><viewpoint/>{host}<node position='0 0 -5'><sound source='1' begin='0' level='2'/></node></scene>"
        ),
    )]);
    let live = folder.start("");
    assert_eq!(peer.packet(), message("/adm/obj/1/xyz", [Float(0.0), Float(0.5), Float(0.0)]));
    assert_eq!(peer.packet(), message("/adm/obj/1/gain", [Float(2.0)]));
    assert_eq!(peer.packet(), message("/adm/obj/1/mute", [Int(0)]));
    live.stop();
    assert_eq!(peer.packet(), message("/adm/obj/1/mute", [Int(1)]));
    assert_eq!(Mix::of_tone(&format!("{host}<sound href='tone.wav' source='1' begin='0'/>")).peaks(0.0, 1.0), [0.0; 2]);
}

#[test]
fn a_source_beyond_the_range_keeps_its_direction() {
    passes(
        "<host id='hall' address='4001' listen_sound_messages='true' range='10'/><node position='40 0 0'><sound source='1' begin='0'/></node>",
        "1 expect sent hall \"/adm/obj/1/xyz 1 0.25 0\"",
    );
}

#[test]
fn each_channel_of_five_point_one_goes_to_its_side_at_its_usual_level() {
    let folder = Folder::with(&[]);
    let spec = hound::WavSpec {
        channels: 6,
        sample_rate: 48_000,
        bits_per_sample: 16,
        sample_format: hound::SampleFormat::Int,
    };
    let mut writer = hound::WavWriter::create(folder.path("six.wav"), spec).unwrap();
    // The channels take turns, a tenth of a second each.
    for (frame, channel) in (0..28_800).flat_map(|frame| (0..6).map(move |channel| (frame, channel))) {
        writer
            .write_sample(if frame / 4800 == channel { ((frame as f32 / 48.0 * TAU).sin() * 8192.0) as i16 } else { 0 })
            .unwrap();
    }
    drop(writer);
    let mix = Mix::of(&folder, "<sound href='six.wav' begin='0' placed='false'/>");
    let wanted = [[1.0, 0.0], [0.0, 1.0], [0.71, 0.71], [0.0, 0.0], [0.71, 0.0], [0.0, 0.71]];
    for (channel, wanted) in (0..6_u8).map(f32::from).zip(wanted) {
        let peaks = mix.peaks(channel / 10.0 + 0.04, channel / 10.0 + 0.08);
        assert!(peaks.iter().zip(wanted).all(|(peak, gain)| (peak * 4.0 - gain).abs() < 0.02), "{channel}: {peaks:?}");
    }
}
