//! `<midi>`: its messages, its clock, and a real JACK server.

use std::process::Command;

use test_tools::test_needs;

use super::peer;
use crate::support::{Live, Output, Peer, Process, hangs_on, passes, wait_for, with_scene};

#[test]
fn what_is_no_midi_is_a_fault_of_its_script() {
    for (words, warning) in
        [("note 0 60 100", "no channel 0"), ("note 60 100", "takes 3 numbers"), ("noteon 1 2 3", "no message")]
    {
        let scene = format!("<midi id='synth'/><on key='k'>udp(\"synth\", \"{words}\");</on>");
        passes(&scene, &format!("1 key k\n1 expect warned \"{warning}\""));
    }
}

#[test]
fn a_clock_takes_the_tempo_and_stays_on_the_beat() {
    // At 100 beats a minute there is a tick every 1.5 frames. Each comes up to 2 ms late.
    let mut random = fastrand::Rng::with_seed(1);
    let mut tick = |number: u32| {
        let seconds = 1.0 + f64::from(number) * 0.025 + random.f64() * 0.002;
        let frame = (seconds * 60.0).ceil();
        format!("{frame}+{:.6} receive /keys/clock\n", seconds - (frame - 1.0) / 60.0)
    };
    let cues = "30 receive /keys/start\n59 expect beat:running == false\n".to_owned()
        + (0..800).map(&mut tick).collect::<String>().as_str()
        + "1260 expect beat:bpm == 100 within 0.5\n1260 expect beat:time == 33.333 within 0.01
           1261 receive /keys/stop\n1261 expect beat:running == false
           1300 receive /keys/position 18\n1300 receive /keys/continue\n1301 receive /keys/clock
           1301 expect beat:time == 4.5\n1301 expect beat:running == true";
    hangs_on(
        "clock",
        "<scene><midi id='keys' clock='beat'/><clock id='beat' running='false' time='9'/></scene>",
        &cues,
    );
}

#[test_needs(jack)]
fn an_instrument_on_jack_plays_hears_returns_and_is_left_silent() {
    let folder = with_scene(
        "<midi id='keys' port='keyb'/><scalar id='last' value='none'/>
         <on osc='/keys/note'>me.last = `${event.args}`; udp(\"keys\", \"note\", 2, event.args[1] + 12, event.args[2]);</on>",
    );
    let server = format!("choreograph-test-{}", std::process::id());
    let on_jack = |mut command: Command| {
        command.env("JACK_DEFAULT_SERVER", &server).env("JACK_NO_AUDIO_RESERVATION", "1");
        command
    };
    // A synchronous server waits for a busy client, and so loses none of its events.
    let jack =
        Process::start(on_jack(Command::new("jackd")).args(["--no-realtime", "--sync", "-t", "5000", "-d", "dummy"]));
    let is_up = || Output::of(on_jack(Command::new("jack_wait")).arg("--check")).stdout.trim() == "running";
    wait_for("JACK", || is_up().then_some(()));
    let live = Live::start(on_jack(folder.command("run scene.xml --headless --listen 127.0.0.1:0 --record a.cues")));
    live.process.wait_until_it_prints("cannot reach the device `keys`", 1);
    let plug_in_and_play = |times: usize, key: u8| {
        let keyboard = Process::start(&mut on_jack(peer("midi_keyboard.py")));
        let address = keyboard.wait_until_it_prints("playing from ", 1);
        keyboard.wait_until_it_prints("joined", 1);
        live.process.wait_until_it_prints("the device `keys` is back", times);
        Peer::new().0.send_to(&[0x90, key, 100], address).unwrap();
        assert_eq!(keyboard.wait_until_it_prints("heard ", 1), format!("91{:02x}64", key + 12));
        keyboard
    };
    let end = |mut process: Process| {
        process.signal("INT");
        process.exit_status();
    };
    end(plug_in_and_play(1, 60));
    live.process.wait_until_it_prints("cannot reach the device `keys`", 2);
    let keyboard = plug_in_and_play(2, 62);
    assert!(Output::of(&mut on_jack(folder.command("devices"))).succeeds().contains("  keyboard:out\n"));
    assert_eq!(live.process.printed().matches("warning").count(), 2);
    live.stop();
    assert_eq!(keyboard.wait_until_it_prints("heard ", 2), "914a00");
    [keyboard, jack].into_iter().for_each(end);
    assert!(folder.run("simulate --cues a.cues").succeeds().contains("note 2 74 100"));
}
