//! Files that users have stored keep opening. Those in `tests/released` were written by the program as it was
//! released, and must never be made again with a later one.

use serde_json::{Value as Json, json};

use crate::support::{Folder, Live, Process};

/// Replays a recording, checks that it gives the trace of its live run, and returns the nodes of the final dump.
fn replay(name: &str) -> Json {
    let folder = Folder::copy_of("tests/released/0.1.0/recording");
    let trace = folder.run(&format!("simulate --cues {name}.cues --dump dump.json")).succeeds();
    assert_eq!(trace, folder.read(&format!("{name}.jsonl")));
    serde_json::from_str::<Json>(&folder.read("dump.json")).unwrap()["nodes"].take()
}

#[test]
fn a_released_recording_replays_its_network_input_and_reloads() {
    let nodes = replay("night");
    assert_eq!(
        nodes["root"]["variables"],
        json!({"count": 420, "luck": 0.48342282744550163, "started": 1798373883.178102, "word": "héllo two words 0.5"})
    );
    assert_eq!(nodes["lamp"]["position"], json!([1.0, 2.5, -3.0]));
    assert_eq!(nodes["ball"]["position"], json!([0.5827999114990234, -1.500068187713623, 0.0]));
}

#[test]
fn a_released_recording_replays_what_its_hub_said() {
    let nodes = replay("visit");
    assert_eq!(nodes["board"]["variables"], json!({"score": 42, "title": "café/1.5"}));
    assert_eq!(nodes["avatar_1"]["variables"]["name"], "Ada");
}

#[test]
fn a_released_store_of_variables_is_read_and_added_to() {
    let folder = Folder::copy_of("tests/released/0.1.0/variables");
    for best in [14, 15] {
        let live = folder.start("--store store");
        assert_eq!(live.ask("root/best"), best.to_string());
        assert_eq!(
            ["root/level", "root/word", "root/open", "left/lamp/levels", "left/lamp@2/levels"].map(|it| live.ask(it)),
            ["0.1", "café", "true", "0.5 1 -2", "7 8 9"]
        );
        live.send("/node/root/best 15");
        live.wait_until("root/best", "15");
        live.stop();
    }
}

#[test]
fn a_released_hub_store_keeps_its_rooms_and_is_added_to() {
    let folder = Folder::copy_of("tests/released/0.1.0/hub");
    let hub = Process::start(&mut folder.command("serve --listen 127.0.0.1:0 --store store"));
    let address = hub.wait_until_it_prints("listening on ", 1);
    let visit = |room: &str| -> Live { folder.start(&format!("--hub tcp://{address} --room {room}")) };

    let hall = visit("hall");
    hall.wait_until("board/score", "42");
    hall.wait_until("board/title", "café/1.5");
    hall.wait_until("ball/position", "1 2.5 -3");
    hall.wait_until("ball/state", "lit");
    hall.wait_until("ball/marks", "0.25 4");
    hall.send("/node/board/send inc_score");
    hall.wait_until("board/score", "43");

    let attic = visit("attic");
    attic.wait_until("board/score", "7");
    assert_eq!(attic.ask("ball/position"), "0 0 0");
}
