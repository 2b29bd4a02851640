//! What MIDI devices, serial ports and trackers send.

use std::sync::{Arc, LazyLock};

use super::recordings::assert_reads_back;
use super::{files_in, low_limits};
use crate::scene::{Scene, Setup, load};
use crate::value::{Input, Message};
use crate::wire::{self, Packet, lines};
use crate::world::{StepInput, World};

pub fn midi(bytes: &[u8]) -> bool {
    const ACTIVE_SENSING: u8 = 0xFE;
    let messages = midi_messages(bytes.iter().copied());
    // A device may send this byte between any two others.
    assert_eq!(midi_messages(bytes.iter().flat_map(|byte| [*byte, ACTIVE_SENSING])), messages);
    for message in &messages {
        assert_eq!(midi_messages(wire::midi::encode(message).unwrap()), std::slice::from_ref(message));
        assert_reads_back(&Input::Receive { message: message.clone(), sender: None });
    }
    !messages.is_empty()
}

fn midi_messages(bytes: impl IntoIterator<Item = u8>) -> Vec<Message> {
    let mut decoder = wire::midi::Decoder::default();
    bytes.into_iter().filter_map(|byte| decoder.push(byte).ok().flatten()).collect()
}

/// No line may change how a later one is read.
pub fn serial(bytes: &[u8]) -> bool {
    let is_break = |byte: &u8| b"\r\n".contains(byte);
    let messages = serial_messages(bytes);
    assert_eq!(bytes.split_inclusive(is_break).flat_map(serial_messages).collect::<Vec<_>>(), messages);
    for message in &messages {
        assert_eq!(lines::encode(message).into_iter().filter(is_break).count(), 1);
        assert_reads_back(&Input::Receive { message: message.clone(), sender: None });
    }
    !messages.is_empty()
}

fn serial_messages(bytes: &[u8]) -> Vec<Message> {
    let mut decoder = lines::Decoder::default();
    let words = bytes.iter().filter_map(|byte| decoder.push(*byte).ok().flatten());
    words.map(|words| Message::new("/board", words)).collect()
}

/// It takes TUIO, blobs and MIDI's ticks, besides the addresses that every scene answers.
const RIG: &str = r##"<scene>
  <template id="thing"><scalar id="track"/><scalar id="marker"/></template>
  <node id="table"><tracker href="#thing" tuio="true" timeout="0.05"/></node>
  <node id="floor"><tracker href="#thing" osc="/blob" size="8 4" plane="xz" timeout="0.05"/></node>
  <node id="lamp"><box/><scalar id="level"/></node>
  <midi id="keys" clock="beat"/>
  <clock id="beat"/>
</scene>"##;

/// Each line is a datagram for one frame of a running scene. Whatever is tracked must go once they end.
pub fn messages(bytes: &[u8]) -> bool {
    const MOST_FRAMES: usize = 32;
    const FRAMES_TO_TIME_OUT: usize = 6;
    static SCENE: LazyLock<Arc<Scene>> = LazyLock::new(|| {
        let setup = Setup { files: vec!["a.xml".into()], limits: low_limits(), ..Setup::default() };
        let loaded = load(&setup, files_in(RIG.as_bytes(), "a.xml"));
        loaded.scene.unwrap_or_else(|| panic!("{:?}", loaded.diagnostics))
    });
    let mut world = World::new(Arc::clone(&SCENE));
    let at_start = nodes_after_frame(&mut world, b"");
    let datagrams = bytes.split(|byte| *byte == b'\n').take(MOST_FRAMES);
    let most = datagrams.map(|datagram| nodes_after_frame(&mut world, datagram)).max();
    (0..FRAMES_TO_TIME_OUT).for_each(|_| _ = nodes_after_frame(&mut world, b""));
    assert_eq!(nodes_after_frame(&mut world, b""), at_start);
    most > Some(at_start)
}

fn nodes_after_frame(world: &mut World, datagram: &[u8]) -> usize {
    let messages = match wire::decode(datagram) {
        Ok(Packet::Osc(timed)) => timed.into_iter().map(|(message, _)| message).collect(),
        Ok(Packet::Text(messages)) => messages,
        _ => Vec::new(),
    };
    let inputs: Vec<_> = messages.into_iter().map(|message| Input::Receive { message, sender: None }).collect();
    world.step(StepInput { inputs: &inputs, ..StepInput::default() }, &mut Vec::new(), |_| {});
    world.state().all_nodes().len()
}
