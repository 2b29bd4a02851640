//! Shared scenes: alone with pretended users, and as real processes on both network hubs.

use std::net::TcpListener;
use std::process::Command;

use test_tools::test_needs;

use crate::support::{CAMERA, Folder, Live, Process, passes, passes_with, wait_for};

#[test]
fn a_node_that_joins_a_stream_hears_what_is_stored_and_no_past_events() {
    passes(
        "<node id='a'><stream name='one'/></node>
         <node id='b'><scalar id='room' value='2'/><stream name='room({$room})'/></node>
         <node id='c' disabled='true'><stream name='one'/></node>",
        r#"1 join 2 guest
           1 receive /node/a/send set_title hello 1.5
           1 receive /node/a/send sub_level 2.5
           1 receive /node/a/send dec_level
           1 receive /node/a/send evt_cheer
           1 hub 2 room3 set_door open
           1 hub 2 room3 evt_knock
           2 expect heard a "level_changed -3.5" 1 times
           5 receive /node/b/room 3
           5 receive /node/c/disabled 0
           7 expect heard b "door_changed open" 1 times
           7 expect heard b knock_evt 0 times
           7 expect heard c "title_changed hello 1.5" 1 times
           7 expect heard c level_changed 1 times
           7 expect heard c cheer_evt 0 times
           8 hub 2 room2 evt_late
           8 expect heard b late_evt 0 times"#,
    );
}

#[test]
fn what_a_hub_cannot_do_is_said_and_its_answers_never_loop() {
    passes(
        "<node id='a'><stream name='one'/></node><node id='spy'><stream name='Avatar_2'/></node>",
        r#"1 join 2 guest
           1 receive /node/a/send set_set word
           2 receive /node/a/send inc_set
           3 receive /node/a/send add_n many
           3 receive /node/spy/send set_mood grim
           9 expect heard a set_changed 1 times
           9 expect heard a changed_changed 0 times
           9 expect warned "a sum needs"
           9 expect warned add_n
           9 expect warned "only an avatar's own user"
           9 expect heard spy mood_changed 0 times"#,
    );
}

const FIGURE: &str =
    "<template id='figure'><node><box/></node><on at='0'>me.send(\"set_ready\", me.name);</on></template>";

#[test]
fn a_drone_glides_after_its_pilot_and_goes_with_its_user() {
    passes(
        &format!("{FIGURE}<node position='0 5 0'><avatar href='#figure'/></node>"),
        r#"1 join 7 "Ann B"
           2 expect avatar_7:name == "Ann B"
           2 expect heard avatar_1 "ready_changed visitor" 1 times
           2 expect heard avatar_7 ready_changed 0 times
           3 hub 7 Avatar_7 set_@pose 4 0 0 0 0 170
           3 expect avatar_7:world_position == 4 5 0
           4 hub 7 Avatar_7 set_@pose 8 0 0 0 0 -170
           4 expect avatar_7:x == 5
           4 expect avatar_7:rotation == 0 0 175
           7 expect avatar_7:x == 8
           8 receive /node/avatar_7/x 0
           8 expect avatar_7:x == 8
           9 part 7
           10 join 7 other
           10 expect avatar_7:x == 1.25"#,
    );
}

#[test]
fn a_pilot_on_the_camera_is_closed_to_the_mouse_unless_it_is_put_in_view() {
    let scene = |offset: &str| {
        format!(
            "{}<avatar href='#figure' follow='viewpoint' {offset}/><node id='wall'><plane size='9'/></node>",
            FIGURE.replace("<node>", "<node id='body'>")
        )
    };
    passes_with(
        &[("ahead.xml", &format!("<scene>{CAMERA}{}</scene>", scene("offset='0 0 -3'")))],
        &scene(""),
        "1 move 400 400\n1 expect avatar_1:position == 0 0 10\n1 expect wall:hovered == true
         2 receive /sensor/hand 0 0 10\n2 expect heard body sensor-hand-in
         3 reload ahead.xml\n4 expect avatar_1:z == 7\n4 expect body:hovered == true\n4 expect heard avatar_1 set_ready 1 times",
    );
}

#[test]
fn what_is_stored_wins_over_what_frame_zero_sets() {
    passes(
        "<node id='it' shared='true'><scalar id='level'/><on at='0'>me.level = 1;</on></node>",
        "0 join 2 guest\n0 hub 2 Node_it set_@$level 7\n5 expect it:level == 7",
    );
}

#[test]
fn the_last_write_in_the_hubs_order_wins() {
    passes(
        "<node id='lamp' shared='true'><scalar id='level'/><table id='names' type='string' value='a'/></node>",
        r#"1 join 2 guest
           5 hub 2 Node_lamp set_@$level 3
           5 hub 2 Node_lamp set_@state lit
           5 hub 2 Node_lamp set_@$names "b c"
           5 expect lamp:level == 3
           5 expect lamp:state == lit
           5 expect lamp:names[1] == "b c"
           6 receive /node/lamp/level 4
           6 hub 2 Node_lamp set_@$level 5
           9 expect lamp:level == 4
           10 receive /node/lamp/level 6
           11 hub 2 Node_lamp set_@$level 7
           15 expect lamp:level == 7
           16 hub 2 Node_lamp set_@pose 1 2 3
           25 expect lamp:position == 1 2 3"#,
    );
}

#[test]
fn only_the_owner_of_a_body_simulates_it_and_one_user_drags_it_at_a_time() {
    passes(
        "<ground y='-3'/><node id='goal' position='5 0 0' volume_detect='true' interactable='false'><box size='2'/></node>
         <node id='ball' position='0 5 0' shared='true' physical='true'><sphere/></node>",
        r#"1 join 2 guest
           1 expect ball:is_owner == true
           5 hub 2 Node_ball set_@holder 2 true
           5 hub 2 Node_ball set_@pose 5 0 0
           1s expect ball:is_owner == false
           1s expect ball:position == 5 0 0
           1s expect heard goal collision_start 0 times
           61 aim ball
           62 press right
           63 aim 0 0 0
           70 expect ball:position == 5 0 0
           70 release right
           71 hub 2 Node_ball set_@holder 2 false
           72 aim ball
           73 press right
           75 expect ball:is_owner == true
           75 expect heard goal collision_start 1 times
           80 hub 2 Node_ball set_@holder 2 true
           80 expect ball:caught == false
           81 hub 2 Node_ball set_@pose 0 0 0 0 0 0 1 1 1 -6 0 0
           90 part 2
           100 expect ball:is_owner == true
           100 expect ball:x == -1.1 within 0.15
           3s expect heard ball land_collision_start"#,
    );
}

const ROOM: &str = "<scene><viewpoint position='0 0 10' look_at='0 0 0' fov='90'/><ground y='-3'/>
    <template id='figure' phantom='true'><on at='0'>if me.is_pilot { node[\"root\"].own = me.session; }</on></template>
    <avatar href='#figure'/><scalar id='own' type='int'/><scalar id='left' type='int'/>
    <on every='frame'>for step in 0..min(me.left, 5) { me.left -= 1; node[\"board\"].send(\"inc_score\"); node[\"board\"].send(\"evt_step\", me.own, me.left); }</on>
    <node id='board'><stream name='game'/><scalar id='score' type='int'/>
      <on message='score_changed'>me.score = event.args[0];</on><on message='step_evt'>print(`step ${event.args}`);</on></node>
    <node id='ball' shared='true' physical='true'><sphere/><scalar id='luck'/><on at='0'>me.luck = rand(0, 1);</on></node></scene>";

#[derive(PartialEq)]
enum HubKind {
    Serve,
    Redis,
}

/// A hub as a process of its own, with a store that outlives it.
struct Hub {
    folder: Folder,
    kind: HubKind,
    port: u16,
    process: Option<Process>,
}

impl Hub {
    fn open(kind: HubKind) -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let folder = Folder::with(&[("scene.xml", ROOM), ("token", "open sesame\n")]);
        let mut hub = Self { folder, kind, port, process: None };
        hub.start();
        hub
    }

    fn start(&mut self) {
        let mut redis = Command::new("redis-server");
        let settings = format!("--bind 127.0.0.1 --port {} --appendonly yes --appendfsync always", self.port);
        redis.current_dir(self.folder.path("")).args(settings.split(' ')).args(["--requirepass", "open sesame"]);
        let mut serve = self.folder.command(&format!("serve --listen 127.0.0.1:{} --token-file token", self.port));
        let (command, ready) =
            if self.kind == HubKind::Redis { (&mut redis, "Ready to accept") } else { (&mut serve, "listening on") };
        self.process.insert(Process::start(command)).wait_until_it_prints(ready, 1);
    }

    /// Starts a copy of the scene at this hub, and returns it with its session number.
    fn visit(&self, arguments: &str) -> (Live, String) {
        let scheme = if self.kind == HubKind::Redis { "redis" } else { "tcp" };
        let live =
            self.folder.start(&format!("--hub {scheme}://127.0.0.1:{} --token-file token {arguments}", self.port));
        let session = wait_for("a session", || Some(live.ask("root/own")).filter(|session| session != "0"));
        (live, session)
    }
}

fn steps(live: &Live) -> Vec<String> {
    live.process.printed().lines().filter(|line| line.starts_with("step")).map(String::from).collect()
}

fn real_copies_count_every_step_in_one_order_and_a_late_one_gets_only_the_state(hub: Hub) {
    let copies = [1, 2, 3]
        .map(|seed| hub.visit(&format!("--name twin --seed {seed} --record {seed}.cues --trace {seed}.jsonl")));
    copies.iter().for_each(|(live, _)| live.send("/node/root/left 200"));
    for (live, _) in &copies {
        live.wait_until("board/score", "600");
        wait_for("every event", || (steps(live).len() == 600).then_some(()));
        assert_eq!(steps(live), steps(&copies[0].0));
        live.wait_until("ball/luck", &copies[0].0.ask("ball/luck"));
    }
    let [(first, _), (second, session), (third, _)] = copies;
    second.send(format!("/node/avatar_{session}/x 4"));
    let (late, own) = hub.visit("--name twin");
    late.wait_until("board/score", "600");
    late.wait_until(&format!("avatar_{session}/x"), "4");
    // Which seat it takes depends on whether it came before, during or after that move.
    assert_eq!(late.ask(&format!("avatar_{own}/x")).parse::<f64>().unwrap() % 1.25, 0.0);
    assert_eq!(late.ask(&format!("avatar_{session}/name")), "twin");
    assert!(steps(&late).is_empty());

    third.send("/node/ball/x 7");
    for live in [&first, &late] {
        live.wait_until("ball/x", "7");
    }
    assert_eq!([first.ask("ball/is_owner"), second.ask("ball/is_owner")], ["true", "false"]);
    first.stop();
    second.wait_until("ball/is_owner", "true");
    second.stop();
    for seed in [1, 2] {
        let replayed = hub.folder.run(&format!("simulate --cues {seed}.cues")).succeeds();
        assert!(replayed.contains("user_joined") && replayed == hub.folder.read(&format!("{seed}.jsonl")));
    }
}

#[test]
fn at_serve_real_copies_count_every_step_in_one_order_and_a_late_one_gets_only_the_state() {
    real_copies_count_every_step_in_one_order_and_a_late_one_gets_only_the_state(Hub::open(HubKind::Serve));
}

#[test_needs(redis)]
fn at_redis_real_copies_count_every_step_in_one_order_and_a_late_one_gets_only_the_state() {
    real_copies_count_every_step_in_one_order_and_a_late_one_gets_only_the_state(Hub::open(HubKind::Redis));
}

fn a_hub_that_is_killed_in_mid_traffic_counts_every_step_once(mut hub: Hub) {
    let copies = [0, 1].map(|_| hub.visit(""));
    let score = |live: &Live| live.ask("board/score").parse::<u32>().unwrap();
    for round in 1..=3 {
        copies.iter().for_each(|(live, _)| live.send("/node/root/left 400"));
        wait_for("traffic", || (score(&copies[0].0) > (round - 1) * 800 + 50).then_some(()));
        // Dropping the process kills it.
        hub.process = None;
        copies.iter().for_each(|(live, _)| live.wait_until("root/left", "0"));
        hub.start();
        copies.iter().for_each(|(live, _)| live.wait_until("board/score", &(round * 800).to_string()));
    }
    for (live, session) in copies {
        assert!(live.process.printed().contains("is away") && live.ask("root/own") == session);
        live.stop();
    }
    hub.visit("").0.wait_until("board/score", "2400");
}

#[test]
fn at_serve_a_hub_that_is_killed_in_mid_traffic_counts_every_step_once() {
    a_hub_that_is_killed_in_mid_traffic_counts_every_step_once(Hub::open(HubKind::Serve));
}

#[test_needs(redis)]
fn at_redis_a_hub_that_is_killed_in_mid_traffic_counts_every_step_once() {
    a_hub_that_is_killed_in_mid_traffic_counts_every_step_once(Hub::open(HubKind::Redis));
}

#[test]
fn a_password_in_a_bad_address_is_never_printed() {
    let folder = Folder::with(&[("scene.xml", "<scene/>")]);
    assert!(!folder.run("run scene.xml --hub http://:secret@127.0.0.1:1").fails_saying(2, "tcp://").contains("secret"));
}

#[test]
fn avatars_start_side_by_side() {
    passes(
        "<template id='figure'><box size='2'/></template><avatar href='#figure'/>",
        "1 join 2 b\n1 join 3 c\n2 expect avatar_1:x == 0\n2 expect avatar_2:x == 2.5\n2 expect avatar_3:x == -2.5",
    );
}

#[test]
fn a_newcomer_on_the_camera_stands_beside_the_first_user() {
    let hub = Hub::open(HubKind::Serve);
    hub.folder.write("scene.xml", ROOM.replace("<avatar ", "<avatar follow='viewpoint' "));
    let [(first, _), (second, _)] = [(); 2].map(|()| hub.visit(""));
    for copy in [first, second].iter() {
        copy.wait_until("avatar_1/position", "0 0 10");
        copy.wait_until("avatar_2/position", "1.25 0 10");
    }
}

#[test]
fn two_different_scenes_in_one_room_are_both_warned() {
    let hub = Hub::open(HubKind::Serve);
    let (first, _) = hub.visit("--no-watch");
    hub.folder.write("scene.xml", ROOM.replace('\n', "\r\n  "));
    let (alike, _) = hub.visit("--no-watch");
    hub.folder.write("scene.xml", ROOM.replace("<sphere/>", "<box/>"));
    let (other, session) = hub.visit("--no-watch");
    for copy in [&first, &alike, &other] {
        copy.process.wait_until_it_prints("runs a different scene", 1);
    }
    let printed = first.process.printed();
    assert!(
        printed.matches("different scene").count() == 1 && printed.contains(&format!("session {session} in")),
        "{printed}"
    );
}
