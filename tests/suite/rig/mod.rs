//! Devices, lamps, trackers, OSCQuery, projectors and followers, each against a real peer where there is one.

#[cfg(unix)]
mod followers;
mod lamps;
#[cfg(unix)]
mod midi;
mod oscquery;
mod screens;
#[cfg(target_os = "linux")]
mod serial;
mod sound_in;
mod trackers;

use std::process::Command;

use crate::support::{Folder, Process, in_repository, python, with_scene};

fn peer(script: &str) -> Command {
    let mut command = Command::new(python());
    command.arg(in_repository("tests/peers").join(script));
    command
}

/// Runs a shell script in a network of its own, where this machine is 10.9.0.1. All that it starts ends with it.
fn in_namespace(folder: &Folder, script: &str) -> Process {
    let network = "ip link set lo up; ip link add near type veth peer name far; ip link set near up; ip link set far up
        ip address add 10.9.0.1/24 brd + dev near; ip route add default dev near";
    let mut command = Command::new("unshare");
    // OLA refuses to run as root.
    command.args([
        "--map-user=1000",
        "--keep-caps",
        "--net",
        "--pid",
        "--kill-child",
        "sh",
        "-ec",
        &format!("{network}\n{script}"),
    ]);
    command.current_dir(folder.path(".")).env("CHOREOGRAPH", env!("CARGO_BIN_EXE_choreograph")).env("PYTHON", python());
    Process::start(command.env("PEERS", in_repository("tests/peers")))
}

#[test]
fn what_a_device_names_is_checked_at_load() {
    for (content, warning) in [
        ("<template id='visitor'/><tracker href='#visiter'/>", "did you mean `visitor`"),
        ("<dmx channel='1'/>", "there is no host that takes DMX"),
        ("<host id='a' format='sacn'/><dmx channel='511'/>", "there is no channel 513"),
        ("<host id='a' format='sacn'/><dmx channel='1' value='255'/>", "divide a DMX value by 255"),
        ("<host id='a' format='sacn' universe='0'/>", "write one from 1 to 63999"),
        ("<host id='a' format='artnet'/>", "`address`"),
        ("<host id='a' address='9' universe='1'/>", "`universe`"),
        ("<serial id='board' baud='0'/>", "hangs up"),
        ("<midi id='keys' clock='beat'/>", "there is no clock `beat`"),
        ("<audio_input id='ear' sound='song'/>", "there is no sound `song`"),
        ("<screen viewpoint='wall'/>", "there is no viewpoint `wall`"),
        ("<screen rect='0 0 1920 1080'/>", "write shares"),
        ("<screen corners='0 0 1 0 0 1 1 1'/>", "clockwise from the top left"),
        ("<scalar id='a' min='2' max='1'/>", "`max` is not above `min`"),
    ] {
        let said = with_scene(content).run("check scene.xml").stderr;
        assert!(said.matches("-->").count() == 1 && said.contains(warning), "{content}\n{said}");
    }
}
