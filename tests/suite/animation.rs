use crate::support::{on_key, passes};

#[test]
fn animate_takes_keys_colours_repeats_and_easing() {
    passes(
        r#"<node id="n" color="black"><scalar id="level"/>
             <animate attribute="color" to="white" dur="2"/><animate id="hop" attribute="y" values="0; 4; 0" dur="1" repeat="2"/>
             <animate attribute="level" from="0" to="1" ease="smooth" repeat="forever"/><animate attribute="scale" to="3" begin="1" end="halt" dur="2"/>
           </node>"#,
        "20 expect n:level == 0.25\n1s expect n:color == 0.5 0.5 0.5 1\n1.25s expect n:y == 2\n119 expect heard n hop_end 0 times
         2s receive halt\n2s expect heard n hop_end 1 times\n3s expect n:scale == 2 2 2\n620 expect n:level == 0.25",
    );
}

#[test]
fn a_new_animation_takes_over_from_where_the_old_one_is() {
    passes(
        r#"<node id="n"><animate attribute="x" to="({$1})" begin="go"/><animate attribute="x" to="0" begin="back"/></node>"#,
        "0 receive go 8\n30 expect n:x == 4\n31 receive back\n61 expect n:x == 1.99 within 0.02\n200 expect n:x == 0",
    );
}

fn lift(schedule: &str) -> String {
    let keys = [0, 2, 6].map(|y| format!(r#"<transformation geometry="translation" y="{y}"/>"#)).concat();
    format!(r#"<node id="n"><interpolator type="transformation">{schedule}{keys}</interpolator></node>"#)
}

#[test]
fn each_mode_and_fill_moves_as_vc_does() {
    for (schedule, heights) in [
        (r#"mode="linear" repeatCount="2""#, [0.0, 1.0, 1.0, 6.0]),
        (r#"mode="linear-periodic" repeatCount="2""#, [0.0, 1.0, 4.0, 0.0]),
        (r#"mode="sinus-periodic" repeatCount="2" ini="2""#, [2.0, 2.58579, 5.41421, 2.0]),
        (r#"end="2" fill="remove""#, [0.0, 0.5, 0.0, 0.0]),
    ] {
        let cues: String = ["0.5s", "1.5s", "3.5s", "9s"]
            .iter()
            .zip(heights)
            .map(|(time, y)| format!("{time} expect n:world_position[2] == {y}\n"))
            .collect();
        passes(&lift(&format!(r#"<schedule begin="1" dur="2" {schedule}/>"#)), &cues);
    }
    passes(
        &lift(r#"<schedule begin="1" before="hide" fill="hide"/>"#),
        "1 expect n:displayed == false\n1.5s expect n:displayed == true\n2s expect n:displayed == false",
    );
    passes(
        &lift(r#"<schedule mode="linear-random" repeatCount="forever"/>"#),
        "1s expect n:world_position[2] > 0\n7s expect n:world_position[2] < 6",
    );
}

#[test]
fn schedules_follow_each_other() {
    passes(
        &lift(r#"<schedule dur="1" ini="1" end="2"/><schedule begin="2" dur="1" ini="2" end="3"/>"#),
        "1.5s expect n:world_position[2] == 2\n2.5s expect n:world_position[2] == 4",
    );
}

#[test]
fn a_variables_schedule_can_be_started_again_and_runs_its_scripts() {
    let restart = r#"<set_schedule_attribute_value variable="mix" index="1"><schedule begin="now" dur="0.5"/></set_schedule_attribute_value>"#;
    passes(
        &format!(
            r#"<table id="mix" type="float" size="2"><interpolator type="table" size="2">
                 <schedule begin="10000" dur="9" mode="linear">
                   <updateScript><command><action><write_console value="update"/></action></command></updateScript>
                   <completionScript><command><action><write_console value="done {{@root:mix}}"/></action></command></completionScript>
                 </schedule>
                 <table size="2" value="(0, 10)"/><table size="2" value="(4, 0)"/>
               </interpolator></table>{}"#,
            on_key("k", &[restart])
        ),
        "9 expect root:mix == 0 10\n10 key k\n25 expect root:mix == 2 5\n99 expect said \"done 4 0\" 1 times\n99 expect said update 31 times\n100 key k\n200 expect said done* 2 times",
    );
}

#[test]
fn node_keys_blend_poses_colours_and_shapes() {
    passes(
        r#"<interpolator type="node"><schedule dur="2"/>
             <node id="blob" color="red"><sphere id="s" radius="1"/></node><node position="4 0 0" color="blue"><sphere radius="3"/></node>
           </interpolator>
           <interpolator id="fade" type="scalar"><schedule dur="2"/><scalar value="10"/><scalar value="20"/></interpolator>"#,
        "1s expect blob:x == 2\n1s expect blob:color == 0.5 0 0.5 1\n1s expect blob:s.radius == 2\n1s expect root:fade == 15",
    );
}

#[test]
fn animations_of_position_end_in_order_and_the_later_name_wins_a_coordinate() {
    passes(
        r#"<scalar id='ended' type='string'/>
           <repeat id='i' end='3'><node id='n{#i}'><box/>
             <animate id='trip' attribute='position' values='0 0 0; {#i} 2 0; 0 4 0' dur='1' begin='(0.3 - {#i} * 0.1)'/>
             <animate attribute='y' from='10' to='20' dur='0.5' begin='lift'/>
             <on message='trip_end'>node["root"].ended += me.id;</on></node></repeat>"#,
        "15 expect n3:position == 1.5 1 0\n15 expect n3:bounds == 1 0.5 -0.5 2 1.5 0.5\n21 receive /node/n3/send lift
         36 expect n3:position == 2.4 15 0\n37 receive /node/n2/disabled 1\n60 expect n3:position == 0 4 0
         61 receive /node/n2/disabled 0\n2s expect root:ended == n3n2n1",
    );
}
