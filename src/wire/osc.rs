//! OSC 1.0 and 1.1. The `rosc` crate encodes, but decoding is ours. `rosc` refuses what Max and older senders write: no
//! leading `/`, no type tags, or the type `S`. It also drops a bad part of a bundle without saying so.

use rosc::{OscBundle, OscMessage, OscPacket, OscTime, OscType};

use super::decode_characters;
use crate::diagnostic::{Problem, Result, quoted};
use crate::value::{Message, Text, Value};

/// Time tags count from 1900.
const SECONDS_BEFORE_UNIX: f64 = 2_208_988_800.0;
const TWO_TO_32: f64 = 4_294_967_296.0;
const MAX_BUNDLE_DEPTH: usize = 32;

/// Encodes a message. `types` has a letter for each argument, and its last letter repeats: `d` asks for a double and
/// `h` for a 64-bit integer. With a Unix `time`, the message is wrapped in a bundle.
pub fn encode(message: &Message, types: &str, time: Option<f64>) -> Vec<u8> {
    let letters = types.chars().chain(std::iter::repeat(types.chars().last().unwrap_or(' ')));
    // A zero byte would end a string early, and let its rest be read as other arguments.
    let string = |text: &str| text.replace('\0', "");
    let args = message.args.iter().zip(letters).map(|(arg, letter)| match *arg {
        Value::Number(number) if letter == 'd' => OscType::Double(number),
        Value::Number(number) => OscType::Float(number as f32),
        Value::Int(whole) => {
            i32::try_from(whole).ok().filter(|_| letter != 'h').map_or(OscType::Long(whole), OscType::Int)
        }
        Value::Bool(on) => OscType::Int(on.into()),
        _ => OscType::String(string(&arg.to_text())),
    });
    let slash = if message.name.starts_with('/') { "" } else { "/" };
    let mut packet =
        OscPacket::Message(OscMessage { addr: format!("{slash}{}", string(&message.name)), args: args.collect() });
    if let Some(time) = time.map(|time| time + SECONDS_BEFORE_UNIX) {
        let timetag = OscTime { seconds: (time % TWO_TO_32) as u32, fractional: (time.fract() * TWO_TO_32) as u32 };
        packet = OscPacket::Bundle(OscBundle { timetag, content: vec![packet] });
    }
    rosc::encoder::encode(&packet).expect("encoding into memory cannot fail")
}

pub fn decode(datagram: &[u8]) -> Result<Vec<(Message, Option<f64>)>> {
    let mut messages = Vec::new();
    decode_packet(Reader(datagram), None, 0, &mut messages)?;
    Ok(messages)
}

fn decode_packet(
    mut reader: Reader,
    time: Option<f64>,
    depth: usize,
    out: &mut Vec<(Message, Option<f64>)>,
) -> Result<()> {
    let name = reader.string()?;
    if name.is_empty() {
        return Err(Problem::new("it has no address"));
    }
    if name != "#bundle" {
        let args = reader.arguments().map_err(|problem| problem.about(quoted(&name)))?;
        out.push((Message { name, args: args.into() }, time));
        return Ok(());
    }
    if depth == MAX_BUNDLE_DEPTH {
        return Err(Problem::new(format!("bundles nest more than {MAX_BUNDLE_DEPTH} deep")));
    }
    // A bundle cannot be due before the one that holds it.
    let time = [reader.time()?, time].into_iter().flatten().reduce(f64::max);
    while !reader.0.is_empty() {
        let length = u32::from_be_bytes(reader.array()?);
        decode_packet(Reader(reader.take(length as usize)?), time, depth + 1, out)?;
    }
    Ok(())
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        self.0.split_off(..length).ok_or_else(|| Problem::new("it is cut short"))
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.take(N).map(|bytes| std::array::from_fn(|index| bytes[index]))
    }

    fn string(&mut self) -> Result<Text> {
        let length = self.0.iter().position(|byte| *byte == 0).unwrap_or(self.0.len());
        Ok(decode_characters(&self.take((length + 1).next_multiple_of(4))?[..length]))
    }

    /// Reads a time tag as Unix time. `None` means "immediately".
    fn time(&mut self) -> Result<Option<f64>> {
        let tag = u64::from_be_bytes(self.array()?);
        // The seconds wrap in 2036, so small values are later than that. The very smallest are not, as senders use them
        // to mean no time.
        let era = if (1 << 48..1 << 62).contains(&tag) { TWO_TO_32 } else { 0.0 };
        Ok((tag > 1).then(|| tag as f64 / TWO_TO_32 + era - SECONDS_BEFORE_UNIX))
    }

    fn arguments(&mut self) -> Result<Vec<Value>> {
        if self.0.is_empty() {
            return Ok(Vec::new());
        }
        let tags = self.string()?;
        let tags = tags.strip_prefix(',').ok_or_else(|| Problem::new("its arguments have no type tags"))?;
        // NaN and infinities become text. That keeps them out of arithmetic, and a recording reads them back unchanged.
        let number = |value: Value| {
            if value.as_number().is_ok() { value } else { Value::text(value.to_string().to_lowercase()) }
        };
        let bytes = |bytes: &[u8]| bytes.iter().map(|byte| Value::Int((*byte).into())).collect::<Vec<_>>();
        let mut args = Vec::with_capacity(tags.len());
        for tag in tags.chars() {
            match tag {
                'i' => args.push(Value::Int(i32::from_be_bytes(self.array()?).into())),
                'h' => args.push(Value::Int(i64::from_be_bytes(self.array()?))),
                'f' => args.push(number(Value::from_f32(f32::from_be_bytes(self.array()?)))),
                'd' => args.push(number(Value::Number(f64::from_be_bytes(self.array()?)))),
                's' | 'S' => args.push(Value::Text(self.string()?)),
                'c' => args.push(Value::text(
                    char::from_u32(u32::from_be_bytes(self.array()?)).unwrap_or('\u{fffd}').to_string(),
                )),
                't' => args.push(Value::Number(self.time()?.unwrap_or(0.0))),
                'T' | 'F' => args.push(Value::Bool(tag == 'T')),
                'I' => args.push(Value::Int(1)),
                'N' => args.push(Value::NOTHING),
                'r' => args.extend(self.array::<4>()?.map(|channel| Value::Number(f64::from(channel) / 255.0))),
                'm' => args.extend(bytes(self.take(4)?)),
                'b' => {
                    let length = u32::from_be_bytes(self.array()?) as usize;
                    args.extend(bytes(self.take(length)?));
                    self.take(length.next_multiple_of(4) - length)?;
                }
                '[' | ']' => {}
                unknown => return Err(Problem::new(format!("{} is not an OSC type", quoted(unknown)))),
            }
        }
        Ok(args)
    }
}
