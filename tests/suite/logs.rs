//! What reaches a `<log>`, and what a replay does to one.

use crate::support::{Folder, passes};

#[test]
fn small_numbers_keep_their_digits() {
    passes(
        "<log id='l'/><on at='0'>log(\"l\", 0.000001234, -0.00123456, 1.0 / 3.0, 0.0, 2.5e-20, 0.005);</on>",
        "0 expect logged l 0.000001234,-0.001235,0.33333,0,2.5e-20,0.005",
    );
}

#[test]
fn a_row_of_the_wrong_length_is_reported_and_kept() {
    for (values, row) in [("1", "1"), ("1, vec3(2, 3, 4)", "1,2,3,4")] {
        passes(
            &format!("<log id='l' columns='trial place'/><on at='0'>log(\"l\", {values});</on>"),
            &format!("0 expect warned \"does not fit the columns\" 1 times\n0 expect logged l {row}"),
        );
    }
}

#[test]
fn a_replay_leaves_the_recorded_runs_log_as_it_was() {
    let folder =
        Folder::with(&[("scene.xml", "<scene><log id='l' columns='n'/><on at='0'>log(\"l\", 1);</on></scene>")]);
    let run = "run --headless --listen 127.0.0.1:0 --frames 2";
    folder.run(&format!("{run} scene.xml --record take.cues")).succeeds();
    assert!(folder.run(&format!("{run} --cues take.cues")).stderr.contains("l-2.csv"));
    folder.run("simulate --cues take.cues --output output").succeeds();
    assert_eq!(["l", "l-2", "l-3"].map(|name| folder.read(&format!("output/{name}.csv"))), ["n\n1\n"; 3]);
}

#[test]
fn a_replay_warns_of_each_option_that_departs_from_its_recording() {
    let folder = Folder::with(&[("scene.xml", "<scene><set id='n' value='1'/><node position='{#n} 0 0'/></scene>")]);
    folder.run("run --headless --listen 127.0.0.1:0 --frames 2 scene.xml --set n=2 --record take.cues").succeeds();
    for option in ["--size 640x360", "--seed 5", "--set n=3"] {
        let warning = format!("another `{}`", option.split(' ').next().unwrap());
        assert!(folder.run(&format!("simulate --cues take.cues {option}")).stderr.contains(&warning));
    }
    assert_eq!(folder.run("simulate --cues take.cues --size 1280x720 --set n=2").stderr, "");
}
