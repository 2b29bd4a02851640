//! DMX over Art-Net and sACN.

use test_tools::test_needs;

use super::in_namespace;
use crate::support::{Peer, wait_for, with_scene};

#[test]
fn channels_follow_values_and_colours_and_go_dark_at_the_end() {
    let (first, second) = (Peer::new(), Peer::new());
    let folder = with_scene(&format!(
        "<host id='front' format='sacn' address='{}'/><host id='back' format='artnet' address='{}' universe='258'/>
         <scalar id='dimmer' value='0.2'/><dmx host='back' channel='2' value='({{$dimmer}}, 1)'/>
         <node id='lamp' color='1 0.6 0.2'>
           <node opacity='0.5'><dmx host='back' channel='4' order='gr'/></node><dmx host='back' channel='6' order='rgbw'/>
           <dmx channel='510'/>
         </node>
         <dmx host='back' channel='10' value='0.3' fine='true'/><dmx host='back' channel='3' value='0.5'/>",
        first.address(),
        second.address()
    ));
    let live = folder.start("");
    let wait_for_levels =
        |levels: [u8; 11]| wait_for("levels", || Some(second.bytes()).filter(|it| it[18..29] == levels));
    let packet = wait_for_levels([0, 51, 255, 77, 128, 204, 102, 0, 51, 76, 205]);
    assert_eq!((&packet[..12], &packet[14..18], packet.len()), (&b"Art-Net\0\0\x50\0\x0e"[..], &[2, 1, 2, 0][..], 530));
    assert_eq!(first.bytes()[635..], [255, 153, 51]);
    live.send("/node/root/dimmer 0.4; /node/lamp/displayed 0;");
    wait_for_levels([0, 102, 255, 0, 0, 0, 0, 0, 0, 76, 205]);
    live.stop();
    wait_for_levels([0; 11]);
    // Receivers ignore the levels of the packets that end a stream, so dark ones must come before those.
    let last: Vec<_> = std::iter::repeat_with(|| first.bytes()).take_while(|packet| packet[112] == 0).collect();
    assert!(last[last.len() - 1][126..] == [0; 512] && [first.bytes()[112], first.bytes()[112]] == [64; 2]);
}

#[test_needs(ola)]
fn ola_takes_both_formats() {
    let folder = with_scene(
        "<host id='a' format='artnet' address='10.9.0.1' universe='3'/><dmx host='a' channel='2' value='0.2 1'/>
         <host id='s' format='sacn' universe='300'/><node color='0 0.4 0.6'><dmx host='s' channel='1'/></node>",
    );
    let script = r#"
        olad --config-dir ola --no-http > /dev/null 2>&1 &
        until ola_dev_info 2> /dev/null | grep -q E1.31; do sleep 0.1; done
        patch() { ola_patch --input --port 0 --universe "$2" --device "$(ola_dev_info | grep "^Device.*$1" | tr -d : | cut -d' ' -f2)"; }
        patch ArtNet 3; patch E1.31 300
        ola_recorder --record levels --universes 3,300 > /dev/null &
        "$CHOREOGRAPH" run scene.xml --headless &
        scene=$!
        wait_for() { until grep -q "^$1" levels 2> /dev/null; do sleep 0.1; done; }
        wait_for '3 0,51,255,0'; wait_for '300 0,102,153,0'
        kill "$scene"
        wait_for '3 0,0,0,0'; wait_for '300 0,0,0,0'
        echo all is dark"#;
    in_namespace(&folder, script).wait_until_it_prints("all is dark", 1);
}
