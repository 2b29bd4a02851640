//! The cue `rewind`, and runs and films that start in the middle.

use test_tools::test_needs;

use crate::export::gif_frames;
use crate::support::{Folder, Peer, passes};

const COUNTER: &str = r#"<scalar id="presses" type="int"/><host id="out" address="127.0.0.1:1"/>
    <node id="ball" position="0 20 0" physical="true"><sphere radius="0.5"/></node>
    <on key="p">me.presses += 1; udp("out", "count", me.presses); print(`pressed in ${frame}`);</on>"#;

#[test]
fn a_rewind_undoes_later_inputs_and_what_they_caused_while_cues_count_on() {
    let cues = "30 key p\n60 expect ball:y == 15.07 within 0.05\n90 key p\n90 expect sent out count* 2 times
        201 rewind 1s\n201 key p\n201 expect root:presses == 1\n201 expect ball:y == 15.07 within 0.05
        201 expect sent out count* 1 times\n202 expect said \"pressed in 61\"\n260 expect root:presses == 2
        261 rewind 0\n261 expect said * 0 times\n261 expect ball:y == 20 within 0.01";
    passes(COUNTER, cues);
}

#[test]
fn a_rewind_takes_back_reloads_and_other_users_but_stops_at_a_restart() {
    let folder = Folder::with(&[
        ("scene.xml", "<scene><node id='game'><stream name='game'/><scalar id='v' value='1'/></node></scene>"),
        ("new.xml", "<scene><node id='game'><stream name='game'/><scalar id='v' value='2'/></node></scene>"),
        (
            "scene.cues",
            "2 join 2 ann\n3 hub 2 game inc_score\n10 hub 2 game inc_score\n12 reload new.xml\n20 rewind 5\n20 expect game:v == 1
             21 hub 2 game add_score 10\n22 expect heard game \"score_changed 11\"\n30 restart\n30 expect game:v == 2\n40 rewind 11",
        ),
    ]);
    let said = folder.run("simulate --quiet --cues scene.cues").fails_saying(1, "the scene has not reached frame 11");
    assert!(
        said.contains("it is in its frame 9") && said.contains("scene.cues:11:") && said.matches("error").count() == 1,
        "{said}"
    );
}

#[test]
fn a_rewind_is_refused_at_a_real_hub() {
    let folder = Folder::with(&[("scene.xml", "<scene/>"), ("scene.cues", "9 rewind 3")]);
    let said = folder
        .run("run --headless --cues scene.cues --hub tcp://127.0.0.1:1")
        .fails_saying(1, "cannot go back in time");
    assert!(said.contains("scene.cues:1:"), "{said}");
}

#[test]
fn a_run_from_the_middle_sends_only_what_follows_and_still_traces_all() {
    let (folder, peer) = (Folder::with(&[("scene.cues", "30 key p\n590s key p\n35403 wait")]), Peer::new());
    folder.write("scene.xml", format!("<scene>{COUNTER}</scene>"));
    let run =
        format!("run --headless --listen 127.0.0.1:0 --cues scene.cues --host out={} --frames 35403", peer.address());
    let trace = folder.run(&format!("{run} --from 590s --trace -")).succeeds();
    assert_eq!(peer.text(), "count 2;\n");
    assert_eq!(trace, folder.run("simulate --cues scene.cues").succeeds());
    folder
        .run(&format!("{run} --from 600s"))
        .fails_saying(1, "`--from` is frame 36000, but the run ends with frame 35403");
}

#[test]
fn a_sound_file_from_the_middle_is_the_end_of_the_whole_one() {
    let folder = Folder::with(&[("scene.xml", "<scene><sound href='bell.ogg' begin='0'/></scene>")]);
    folder.write("bell.ogg", std::fs::read(crate::support::in_repository("scenes/interaction/bell.ogg")).unwrap());
    let [whole, end] = ["", "--from 0.25s"].map(|from| {
        folder.run(&format!("render scene.xml -o out.wav --frames 30 {from}")).succeeds();
        let samples = hound::WavReader::open(folder.path("out.wav")).unwrap().into_samples::<i16>();
        Vec::from_iter(samples.map(Result::unwrap))
    });
    // The first of its frames holds the fade-in.
    let (frame, middle) = (1600, whole.len() / 2);
    assert!(end.len() == middle && end[frame..].iter().any(|sample| sample.abs() > 1000));
    assert!(end[frame..].iter().zip(&whole[middle + frame..]).all(|(a, b)| a.abs_diff(*b) < 100));
}

#[test_needs(egl, ffmpeg)]
fn a_film_from_the_middle_shows_its_video_from_there() {
    let scene = "<scene><node><plane size='4'><texture href='fire.webm'/></plane></node></scene>";
    let folder = Folder::with(&[("scene.xml", scene)]);
    folder.write("fire.webm", std::fs::read(crate::support::in_repository("scenes/pieces/fire.webm")).unwrap());
    let [whole, end] = ["", "--from 40"].map(|from| {
        folder.run(&format!("render scene.xml -o out.gif --size 64x64 --frames 60 --fps 6 {from}")).succeeds();
        Vec::from_iter(gif_frames(&folder.path("out.gif")).into_iter().map(image::Frame::into_buffer))
    });
    // Each film has palettes of its own, so equal pictures differ a little.
    let distance = |a: &[u8], b: &[u8]| a.iter().zip(b).map(|(a, b)| u32::from(a.abs_diff(*b))).sum::<u32>();
    let nearest = end.iter().map(|picture| (0..whole.len()).min_by_key(|index| distance(picture, &whole[*index])));
    assert_eq!(Vec::from_iter(nearest), [Some(4), Some(5)]);
}
