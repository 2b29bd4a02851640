//! MIDI 1.0 as messages. Channels count from 1, as they do on instruments.

use std::collections::BTreeSet;

use crate::diagnostic::{Problem, Result, one_of, quoted};
use crate::value::{Message, Value};

const NOTE_OFF: u8 = 0x80;
const NOTE_ON: u8 = 0x90;
const CONTROL: u8 = 0xB0;
const SUSTAIN_PEDAL: u8 = 64;
const BEND_AT_REST: i64 = 8192;
const BEND: u8 = 0xE0;
const EXCLUSIVE: u8 = 0xF0;
const POSITION: u8 = 0xF2;
const FIRST_REAL_TIME: u8 = 0xF8;

/// Each message's name, its status byte and what its arguments are.
const KINDS: [(&str, u8, &[&str]); 11] = [
    ("note", NOTE_ON, &["CHANNEL", "KEY", "VELOCITY"]),
    ("aftertouch", 0xA0, &["CHANNEL", "KEY", "VALUE"]),
    ("cc", CONTROL, &["CHANNEL", "N", "VALUE"]),
    ("program", 0xC0, &["CHANNEL", "N"]),
    ("pressure", 0xD0, &["CHANNEL", "VALUE"]),
    ("bend", BEND, &["CHANNEL", "BEND"]),
    ("position", POSITION, &["SIXTEENTHS"]),
    ("clock", FIRST_REAL_TIME, &[]),
    ("start", 0xFA, &[]),
    ("continue", 0xFB, &[]),
    ("stop", 0xFC, &[]),
];

/// Numbers are rounded and kept in range, but a wrong channel is refused.
pub fn encode(message: &Message) -> Result<Vec<u8>> {
    let (name, names) = (message.name.trim_start_matches('/'), KINDS.map(|kind| kind.0));
    let Some((_, status, roles)) = KINDS.iter().find(|kind| kind.0 == name) else {
        let problem = Problem::new(format!("MIDI has no message {}", quoted(&message.name)));
        return Err(problem.hint(format!("send {}", one_of(names))).suggest(name, names));
    };
    let numbers = message.args.iter().flat_map(Value::items).map(|it| Ok(it.as_number()?.round() as i64));
    let numbers = numbers.collect::<Result<Vec<_>>>()?;
    if numbers.len() != roles.len() {
        let problem = Problem::new(format!("a MIDI `{name}` takes {} numbers, not {}", roles.len(), numbers.len()));
        return Err(problem.hint(format!("send `{}`", [&[name], *roles].concat().join(" "))));
    }
    let (mut bytes, wide) = (vec![*status], |number: i64| [(number & 127) as u8, (number >> 7) as u8]);
    for (role, number) in roles.iter().zip(numbers) {
        match *role {
            "CHANNEL" if (1..=16).contains(&number) => bytes[0] += number as u8 - 1,
            "CHANNEL" => return Err(Problem::new(format!("MIDI has no channel {number}")).hint("they are 1 to 16")),
            "BEND" => bytes.extend(wide(number.clamp(-BEND_AT_REST, BEND_AT_REST - 1) + BEND_AT_REST)),
            "SIXTEENTHS" => bytes.extend(wide(number.clamp(0, 16_383))),
            _ => bytes.push(number.clamp(0, 127) as u8),
        }
    }
    Ok(bytes)
}

/// Reads a stream of bytes, which may be cut anywhere.
#[derive(Default)]
pub struct Decoder {
    /// The last status byte. It also applies to later data bytes, which MIDI calls running status.
    status: Option<u8>,
    data: Vec<u8>,
}

impl Decoder {
    /// Returns the message that this byte ends. Those that have no name here, such as system exclusives, are skipped.
    pub fn push(&mut self, byte: u8) -> Result<Option<Message>> {
        match (byte, self.status) {
            // These may come in the middle of another message.
            (FIRST_REAL_TIME.., _) => return Ok(message(byte, &[])),
            (NOTE_OFF.., _) => (self.status, self.data) = (Some(byte), Vec::new()),
            (_, None) => return Err(Problem::new("MIDI data that belongs to no message")),
            (_, Some(EXCLUSIVE)) => {}
            _ => self.data.push(byte),
        }
        let Some(status) = self.status.filter(|status| *status != EXCLUSIVE) else { return Ok(None) };
        let length = match status {
            0xC0..BEND | 0xF1 | 0xF3 => 1,
            ..=0xEF | POSITION => 2,
            _ => 0,
        };
        if self.data.len() < length {
            return Ok(None);
        }
        self.status.take_if(|status| *status > EXCLUSIVE);
        Ok(message(status, &std::mem::take(&mut self.data)))
    }
}

fn message(status: u8, data: &[u8]) -> Option<Message> {
    let (kind, channel) = if status < EXCLUSIVE { (status & 0xF0, Some(status % 16 + 1)) } else { (status, None) };
    let wide = || i64::from(data[0]) + (i64::from(data[1]) << 7);
    let (kind, numbers) = match kind {
        NOTE_OFF => (NOTE_ON, vec![data[0].into(), 0]),
        BEND => (kind, vec![wide() - BEND_AT_REST]),
        POSITION => (kind, vec![wide()]),
        _ => (kind, data.iter().map(|byte| i64::from(*byte)).collect()),
    };
    let (name, ..) = KINDS.iter().find(|known| known.1 == kind)?;
    Some(Message::new(*name, channel.map(i64::from).into_iter().chain(numbers).map(Value::Int)))
}

/// The notes and sustain pedals that have been sent down and not yet up.
#[derive(Default)]
pub struct Sounding(BTreeSet<[u8; 2]>);

impl Sounding {
    /// Takes each message that is sent.
    pub fn track(&mut self, sent: &[u8]) {
        let (held, is_down) = match *sent {
            [status, key, velocity] if status & 0xF0 == NOTE_ON => ([status, key], velocity > 0),
            [status, SUSTAIN_PEDAL, value] if status & 0xF0 == CONTROL => ([status, SUSTAIN_PEDAL], value > 0),
            _ => return,
        };
        _ = if is_down { self.0.insert(held) } else { self.0.remove(&held) };
    }

    /// The messages that silence them.
    pub fn endings(&self) -> impl Iterator<Item = [u8; 3]> {
        self.0.iter().map(|[status, number]| [*status, *number, 0])
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn decoded(bytes: &[u8]) -> Vec<String> {
        let mut decoder = Decoder::default();
        let said = |byte: &u8| decoder.push(*byte).map_or(Some("?".into()), |it| it.map(|it| it.to_string()));
        bytes.iter().filter_map(said).collect()
    }

    #[test]
    fn running_status_outlasts_a_tick_but_not_a_system_message() {
        assert_eq!(decoded(&[0x91, 60, 0xF8, 100, 62, 0xFE, 0]), ["clock", "note 2 60 100", "note 2 62 0"]);
        assert_eq!(decoded(&[0x8F, 60, 64, 0xC0, 5, 6]), ["note 16 60 0", "program 1 5", "program 1 6"]);
        assert_eq!(decoded(&[0xB0, 7, 0xF0, 1, 2, 3, 0xF7, 9, 0xF2, 1, 1, 9]), ["?", "position 129", "?"]);
        assert_eq!(decoded(&[0xE0, 0, 64, 0, 0, 127, 127]), ["bend 1 0", "bend 1 -8192", "bend 1 8191"]);
    }

    proptest! {
        #![proptest_config(crate::seeded(200))]

        #[test]
        fn whatever_is_read_can_be_sent_and_read_again(bytes: Vec<u8>) {
            let mut decoder = Decoder::default();
            for message in bytes.into_iter().filter_map(|byte| decoder.push(byte).ok()?) {
                prop_assert_eq!(decoded(&encode(&message).unwrap()), [message.to_string()]);
            }
        }
    }
}
