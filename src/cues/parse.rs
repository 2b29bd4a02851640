//! Reads a cue file. Every bad line is reported, not only the first.

use std::sync::Arc;

use glam::{DVec3, UVec2, Vec2};

use super::words::{Word, split};
use super::{Cue, CueAction, CueFile, Expectation, Kept, KeptFile, StoredTrace, VERSION, guests, hub_events, trace};
use crate::diagnostic::{Problem, Report, Result, SourceFile, Span, one_of, quoted};
use crate::scene::{Dialect, host_address, window_size};
use crate::value::{Button, Input, Message, Modifiers, Text, Value, frame_at, key_named};

/// How each kind of line is written, with its keyword first. Hints and the language server show these in backticks.
pub const HEADER_LINES: [&str; 13] = [
    "scene FILE…",
    "size W H",
    "seed N",
    "set NAME=VALUE",
    "host NAME=ADDRESS",
    "limit NAME=N",
    "trace FILE [KIND…]",
    "name USER",
    "dialect vc",
    "shared",
    "version 1",
    "file PATH [COPY]",
    "streamed PATH PLACE DIGEST",
];

#[rustfmt::skip]
pub const TIMED_LINES: [&str; 37] = [
    "move X Y", "aim NODE`, or `aim X Y Z", "leave", "blur", "resize W H", "wheel N", "press BUTTON", "release BUTTON", "click BUTTON",
    "modifiers N", "key K", "keydown K", "keyup K", "type TEXT", "paste TEXT", "zone NAME", "late N",
    "walk RIGHT AHEAD", "receive MESSAGE…", "action XML", "malformed REASON", "clock SECONDS", "restore NODE NAME VALUE…",
    "assign NODE NAME VALUE…", "reload [FILE]", "file PATH [COPY]", "streamed PATH PLACE DIGEST", "restart", "rewind FRAME", "end", "wait", "expect …",
    "loaded HREF", "join SESSION NAME", "part SESSION", "hub SESSION STREAM MESSAGE…", "news …",
];

/// The cues whose frame may have a stamp, as in `30+0.004`.
const STAMPED: [&str; 7] = ["key", "keydown", "keyup", "press", "release", "click", "receive"];

/// This is over two years in. A later cue must be a typo, and would keep a test running for ever.
const LAST_FRAME: u64 = u32::MAX as u64;

impl CueFile {
    pub fn parse(file: &Arc<SourceFile>, report: &mut Report) -> Self {
        let (mut cues, mut offset, mut latest) = (Self::default(), 0, 0);
        for line in file.text.split_inclusive('\n') {
            let content = line.trim();
            let start = offset + line.len() - line.trim_start().len();
            let span = file.span(start..start + content.len());
            offset += line.len();
            if cues.is_recording() && !line.ends_with('\n') {
                report.add(
                    Problem::new("the recording was cut short in this line").hint("it plays up to here").warning(span),
                );
            } else if !content.is_empty()
                && !content.starts_with('#')
                && let Err(problem) = split(content, start).and_then(|words| cues.read_line(&words, &span, &mut latest))
            {
                let span = problem.within.clone().map_or(span, |within| file.span(within));
                report.add(problem.error(span));
            }
        }
        // A click puts its release on the next frame, which may be ahead of later lines for the click's own frame.
        cues.cues.sort_by_key(|cue| cue.frame);
        cues
    }

    fn read_line(&mut self, words: &[Word], span: &Span, latest: &mut u64) -> Result<()> {
        // A lone `#` starts a comment, unless it names a key or is compared with.
        let comment = words.windows(2).position(|pair| {
            pair[1].is("#") && !pair[0].is("key") && !pair[0].is("keydown") && !pair[0].is("keyup") && !pair[0].is("==")
        });
        let [first, rest @ ..] = &words[..comment.map_or(words.len(), |before| before + 1)] else { return Ok(()) };
        if first.text.starts_with(char::is_alphabetic) {
            return self.read_header_line(first, rest, span);
        }
        let (frame, stamp) = time_of(first).map_err(|problem| first.locate(problem))?;
        if frame < std::mem::replace(latest, frame) {
            return Err(first.locate(
                Problem::new(format!("frame {frame} comes before the line above")).hint("put cues in rising order"),
            ));
        }
        let [verb, rest @ ..] = rest else {
            return Err(Problem::new("this line says when, but not what").hint("write it as `5 press left`"));
        };
        if verb.is("news") {
            let event = hub_events::read(rest, self.cues.last_mut().map(|cue| &mut cue.action))?;
            self.cues.extend(event.map(|event| Cue {
                frame,
                action: CueAction::Input(Input::Hub(event)),
                span: span.clone(),
            }));
            return Ok(());
        }
        let mut add = |frame, action| self.cues.push(Cue { frame, action, span: span.clone() });
        if let Some(seconds) = stamp {
            if !STAMPED.iter().any(|name| verb.is(name)) {
                return Err(first.locate(
                    Problem::new("this cue has no stamp").hint(format!("only {} take a `+`", one_of(STAMPED))),
                ));
            }
            add(frame, CueAction::Input(Input::Stamp(seconds)));
        }
        match (verb.text.to_ascii_lowercase().as_str(), rest) {
            ("type", [_, ..]) => {
                for character in rest.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ").chars() {
                    add(frame, CueAction::Input(Input::Key(key_named(&character.to_string())?)));
                }
            }
            ("click", [button]) => {
                add(frame, CueAction::Input(Input::Press(button_of(button)?)));
                add(frame + 1, CueAction::Input(Input::Release(button_of(button)?)));
            }
            ("expect", _) => add(frame, CueAction::Expect(Box::new(Expectation::parse(rest)?))),
            ("reload", [] | [_]) => add(frame, CueAction::Reload(rest.first().map(path_of))),
            ("file", [original, copy @ ..]) if copy.len() < 2 => add(frame, CueAction::File(kept_file(original, copy))),
            ("streamed", [original, place, digest]) => add(frame, CueAction::File(streamed(original, place, digest)?)),
            ("loaded", [href]) => add(frame, CueAction::Loaded(href.to_text())),
            ("restart", []) => add(frame, CueAction::Restart),
            ("rewind", [to]) => add(frame, CueAction::Rewind(frame_of(&to.text).map_err(|it| to.locate(it))?)),
            ("wait", []) => add(frame, CueAction::Wait),
            (name, _) if let Some(guest) = guests::parse(name, rest)? => add(frame, CueAction::Guest(guest)),
            (name, _) => {
                add(frame, CueAction::Input(input(name, rest)?.ok_or_else(|| usage_error(verb, &TIMED_LINES))?))
            }
        }
        Ok(())
    }

    fn read_header_line(&mut self, keyword: &Word, rest: &[Word], span: &Span) -> Result<()> {
        let setup = &mut self.setup;
        match (keyword.text.to_ascii_lowercase().as_str(), rest) {
            ("scene", [_, ..]) => setup.files.extend(rest.iter().map(path_of)),
            ("size", [width, height]) => setup.size = Some(size_of(width, height)?),
            ("seed", [seed]) => {
                setup.seed = seed
                    .text
                    .parse()
                    .map_err(|_| seed.locate(Problem::new("a seed is a whole number").hint("write `seed 1`")))?
            }
            ("set", _) if let Some(constant) = assignment(rest, span) => setup.constants.push(constant),
            ("host", _) if let Some((name, address)) = assignment(rest, span) => {
                setup.hosts.push((name, host_address(&address)?))
            }
            ("name", [user]) => setup.user = Some(user.to_text()),
            ("dialect", [name]) => setup.dialect = Some(Dialect::named(&name.text).map_err(|it| name.locate(it))?),
            ("shared", []) => self.has_own_hub = true,
            ("limit", [limit]) => setup.limits.assign(&limit.text)?,
            ("file", [original, copy @ ..]) if copy.len() < 2 => self.kept_files.push(kept_file(original, copy)),
            ("streamed", [original, place, digest]) => self.kept_files.push(streamed(original, place, digest)?),
            ("trace", [path, kinds @ ..]) => {
                let kinds =
                    kinds.iter().map(|kind| trace::Kind::named(&kind.text).map_err(|problem| kind.locate(problem)));
                self.stored_trace =
                    Some(StoredTrace { path: path_of(path), kinds: kinds.collect::<Result<_>>()?, span: span.clone() });
            }
            ("version", [version]) if version.text.parse() == Ok(VERSION) => {}
            ("version", [version]) => {
                let problem = Problem::new(format!("this program reads cue files of version {VERSION}"))
                    .hint("use a newer choreograph");
                return Err(version.locate(problem));
            }
            (name, _) if is_among(&TIMED_LINES, name) && !is_among(&HEADER_LINES, name) => {
                return Err(keyword.locate(
                    Problem::new("this cue does not say when").hint(format!("put a frame first, as in `1 {name} …`")),
                ));
            }
            _ => return Err(usage_error(keyword, &HEADER_LINES)),
        }
        Ok(())
    }
}

/// Parses a cue that is an input. Returns `None` if the words match no input.
fn input(verb: &str, words: &[Word]) -> Result<Option<Input>> {
    let value = |words: &[Word]| match words {
        [open, items @ .., close] if open.is("(") && close.is(")") => Value::list(items.iter().map(Word::value)),
        [only] => only.value(),
        _ => Value::list(words.iter().map(Word::value)),
    };
    Ok(Some(match (verb, words) {
        ("move", [x, y]) => Input::Move(Vec2::new(pixels_of(x)?, pixels_of(y)?)),
        ("aim", [node]) => Input::AimAtNode(node.to_text()),
        ("aim", [x, y, z]) => Input::AimAtPoint(DVec3::new(x.number()?, y.number()?, z.number()?)),
        ("walk", [right, ahead]) => Input::Walk(Vec2::new(pixels_of(right)?, pixels_of(ahead)?)),
        ("leave", []) => Input::Leave,
        ("blur", []) => Input::Blur,
        ("end", []) => Input::End,
        ("resize", [width, height]) => Input::Resize(size_of(width, height)?),
        ("wheel", [notches]) => Input::Wheel(pixels_of(notches)?),
        ("press", [button]) => Input::Press(button_of(button)?),
        ("release", [button]) => Input::Release(button_of(button)?),
        ("modifiers", [sum]) => Input::Modifiers(Modifiers(sum.number()? as u8)),
        ("key", [key]) => Input::Key(key_of(key)?),
        ("keydown", [key]) => Input::KeyDown(key_of(key)?),
        ("keyup", [key]) => Input::KeyUp(key_of(key)?),
        ("paste", [words]) => Input::Paste(words.to_text()),
        ("zone", [name]) => Input::Zone(name.to_text()),
        ("late", [count]) => Input::LateFrames(count.number()? as u64),
        // A whole message in one pair of quotes, as expectations write it.
        ("receive", [whole]) if whole.text.contains(' ') && whole.text.len() + 2 == whole.range.len() => {
            Input::Receive { message: Message::from_words(&whole.value())?, sender: None }
        }
        ("receive", [name, args @ ..]) => {
            Input::Receive { message: Message::new(name.to_text(), args.iter().map(Word::value)), sender: None }
        }
        ("action", [xml]) => Input::Action(xml.to_text()),
        ("malformed", [reason]) => Input::Malformed(reason.to_text()),
        ("clock", [seconds]) => Input::Clock(seconds.number()?),
        ("restore", [node, name, rest @ ..]) => {
            Input::Restore { node: node.to_text(), name: name.to_text(), value: value(rest) }
        }
        ("assign", [node, name, rest @ ..]) => {
            Input::Set { node: node.to_text(), name: name.to_text(), value: value(rest) }
        }
        _ => return Ok(None),
    }))
}

fn keywords(usages: &[&'static str]) -> impl Iterator<Item = &'static str> {
    usages.iter().filter_map(|usage| usage.split(' ').next())
}

fn is_among(usages: &[&'static str], name: &str) -> bool {
    keywords(usages).any(|keyword| keyword == name)
}

fn usage_error(keyword: &Word, usages: &[&'static str]) -> Problem {
    keyword.locate(match keywords(usages).position(|known| keyword.is(known)) {
        Some(index) => Problem::new(format!("{} is followed by the wrong words", quoted(&keyword.text)))
            .hint(format!("write `{}`; a word with spaces goes in double quotes", usages[index])),
        None => Problem::new(format!("{} is no cue", quoted(&keyword.text)))
            .hint(format!("write {}", one_of(keywords(usages))))
            .suggest(&keyword.text, keywords(usages)),
    })
}

/// Reads `30`, `0.5s` or `30+0.004`: the frame, and any seconds since the frame before it, which may be negative.
fn time_of(word: &Word) -> Result<(u64, Option<f64>)> {
    let parts = word.text.find(['+', '-']).map(|sign| word.text.split_at(sign));
    match parts.filter(|(frame, _)| !frame.is_empty() && !frame.ends_with(['e', 'E'])) {
        Some((frame, seconds)) => Ok((frame_of(frame)?, Some(Value::text(seconds).as_number()?))),
        None => Ok((frame_of(&word.text)?, None)),
    }
}

/// Reads `90` or `1.5s`.
pub fn frame_of(written: &str) -> Result<u64> {
    let frame = match written.strip_suffix(['s', 'S']) {
        Some(seconds) => Some(Value::text(seconds).as_number()?).filter(|seconds| *seconds >= 0.0).map(frame_at),
        None => written.parse().ok(),
    };
    frame.filter(|frame| *frame <= LAST_FRAME).ok_or_else(|| {
        Problem::new(format!("{} is no frame or time", quoted(written)))
            .hint("write a frame such as `90`, or a time such as `1.5s`")
    })
}

fn pixels_of(word: &Word) -> Result<f32> {
    const FURTHEST: f32 = 1e9;
    word.number().map(|number| word.text.parse().unwrap_or(number as f32).clamp(-FURTHEST, FURTHEST))
}

fn size_of(width: &Word, height: &Word) -> Result<UVec2> {
    window_size(&width.text, &height.text).map_err(|problem| problem.within(width.range.start..height.range.end))
}

fn key_of(word: &Word) -> Result<Text> {
    key_named(&word.text).map_err(|problem| word.locate(problem))
}

fn button_of(word: &Word) -> Result<Button> {
    Button::named(&word.text).map_err(|problem| word.locate(problem))
}

fn path_of(word: &Word) -> std::path::PathBuf {
    word.text.replace('\\', "/").into()
}

fn kept_file(original: &Word, copy: &[Word]) -> KeptFile {
    KeptFile { original: path_of(original), kept: copy.first().map(path_of).map_or(Kept::Missing, Kept::Copy) }
}

fn streamed(original: &Word, place: &Word, digest: &Word) -> Result<KeptFile> {
    let digest = u128::from_str_radix(&digest.text, 16).map_err(|_| {
        digest.locate(Problem::new("a digest is 32 hexadecimal digits").hint("leave this line as `--record` wrote it"))
    })?;
    Ok(KeptFile { original: path_of(original), kept: Kept::Streamed { place: path_of(place), digest } })
}

/// Parses `NAME=VALUE`. Quotes may surround the value, or the whole assignment.
fn assignment(words: &[Word], line: &Span) -> Option<(Text, Text)> {
    let written = match words {
        [only] if only.is_quoted => return only.text.split_once('=').map(|(name, value)| (name.into(), value.into())),
        _ => &line.file.text[words.first()?.range.start..words.last()?.range.end],
    };
    let (name, value) = written.split_once('=')?;
    let unquoted = value.trim().strip_prefix('"').and_then(|value| value.strip_suffix('"'));
    Some((name.trim().into(), unquoted.unwrap_or(value.trim()).into()))
}
