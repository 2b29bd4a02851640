//! The clients in `examples/`, run by the real programs against a running scene.

use std::process::Command;

use test_tools::test_needs;

use crate::support::{Folder, Live, Peer, Process, in_repository, python};

/// Each client strikes the bell, prints what comes back, and answers that by setting the bell's state.
fn converse(client: impl FnOnce(u16, u16) -> Command, printed: &str, state: &str) {
    let (folder, own_port) = (Folder::with(&[]), Peer::new().address().port());
    let mut scene = folder.command(&format!("run --headless --listen 127.0.0.1:0 --host client=127.0.0.1:{own_port}"));
    scene.arg(in_repository("examples/bell.xml"));
    let live = Live::start(scene);
    let client = Process::start(client(live.address.port(), own_port).env("HOME", folder.path("")));
    client.wait_until_it_prints(printed, 1);
    live.wait_until("bell/state", state);
}

#[test_needs(python_osc)]
fn python_osc_talks_both_ways() {
    let client = |scene: u16, own: u16| {
        let mut command = Command::new(python());
        command.arg(in_repository("examples/bell.py")).args([
            "--scene-port",
            &scene.to_string(),
            "--port",
            &own.to_string(),
        ]);
        command
    };
    converse(client, "rang 1 at 0.75", "python");
}

#[test_needs(pure_data)]
fn pure_data_talks_both_ways() {
    let client = |scene, own| {
        let mut command = Command::new("pd");
        command
            .args(["-nogui", "-nosound", "-nomidi", "-nrt", "-noprefs", "-noloadbang", "-stderr", "-open"])
            .arg(in_repository("examples/bell.pd"));
        command.args(["-send", &format!("ports {scene} {own}")]);
        command
    };
    converse(client, "rang: 1 0.75", "pd");
}

#[test_needs(supercollider)]
fn supercollider_talks_both_ways() {
    let sclang = || {
        let mut command = Command::new("sclang");
        // Its help browser needs no display here, and will not start as root inside its sandbox.
        command.env("QT_QPA_PLATFORM", "offscreen").env("QTWEBENGINE_DISABLE_SANDBOX", "1");
        command
    };
    let client = |scene: u16, own: u16| {
        let mut command = sclang();
        command.arg(in_repository("examples/bell.scd")).args([scene.to_string(), own.to_string()]);
        command
    };
    converse(client, "rang 1 at 0.75", "supercollider");
}
