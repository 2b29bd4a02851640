//! Asks ffprobe what a video file holds. The answer goes through [`Files`], so a recording keeps it, and a replay has the
//! same duration on a machine with another ffprobe or none.

use std::collections::HashMap;
use std::io::{BufRead, Read};
use std::path::Path;
use std::sync::{LazyLock, Mutex, PoisonError};

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::Video;
use super::ffmpeg::{self, Process};
use crate::diagnostic::{Problem, Result};
use crate::source::{Files, LargeFile};

/// Recordings hold this as JSON, so a new field needs a default.
#[derive(Clone, PartialEq, Hash, Serialize, Deserialize)]
pub struct Facts {
    /// Frames a second, as a fraction. A video whose rate varies is read at 60.
    pub rate: [u32; 2],
    /// At least 1.
    pub frames: u64,
    /// Its width and height once it is turned upright and its pixels are made square.
    pub shown_size: [u32; 2],
    /// The time stamp of the first frame.
    pub start_microseconds: i64,
    /// A container with no index lands after a key frame, so a seek must start this many seconds early.
    pub seek_margin: u8,
    pub matrix: Matrix,
    pub has_full_chroma: bool,
    pub has_alpha: bool,
    pub has_sound: bool,
    /// WebM keeps alpha beside the pictures, where only the decoders of libvpx read it.
    pub codec_with_side_alpha: Option<Vpx>,
}

#[derive(Clone, Copy, PartialEq, Hash, Serialize, Deserialize)]
pub enum Vpx {
    Vp8,
    Vp9,
}

/// How brightness and colour differences make red, green and blue.
#[derive(Clone, Copy, PartialEq, Hash, Serialize, Deserialize)]
pub enum Matrix {
    Bt601,
    Bt709,
    Bt2020,
}

impl Matrix {
    /// The shares of red and of blue in brightness.
    pub fn weights(self) -> [f32; 2] {
        [[0.299, 0.114], [0.2126, 0.0722], [0.2627, 0.0593]][self as usize]
    }

    pub(super) fn name(self) -> &'static str {
        ["bt601", "bt709", "bt2020"][self as usize]
    }
}

#[derive(Clone, Serialize, Deserialize)]
enum Answer {
    Plays(Facts),
    Broken(String),
    NoFile,
    NoProgram,
}

impl Video {
    pub fn open(path: &Path, files: &mut Files) -> Result<Self> {
        let file = files.leave_on_disk(path);
        let ask = || serde_json::to_vec(&file.as_ref().map_or(Answer::NoFile, remembered)).ok().map(Into::into);
        let kept = files.provided(format!("<video facts>/{}.json", path.display()).into(), ask);
        let is_playable = |facts: &Facts| facts.frames > 0 && !facts.rate.contains(&0);
        match kept.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or(Answer::NoFile) {
            Answer::Plays(facts) if is_playable(&facts) => Ok(Self { file: file.ok(), facts }),
            Answer::Plays(_) => Err(unplayable("it has no pictures")),
            Answer::Broken(cause) => Err(unplayable(&cause)),
            Answer::NoFile => Err(file.err().unwrap_or_else(|| unplayable("the recording knows nothing of it"))),
            Answer::NoProgram => Err(ffmpeg::missing()),
        }
    }
}

fn unplayable(cause: &str) -> Problem {
    Problem::missing(format!("cannot play this video: {cause}")).hint("save it again as MP4, MOV, WebM, MKV or AVI")
}

/// Asking takes some tens of milliseconds, which every reload would pay for every video.
fn remembered(file: &LargeFile) -> Answer {
    static KNOWN: LazyLock<Mutex<HashMap<LargeFile, Facts>>> = LazyLock::new(Mutex::default);
    let known = || KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(facts) = known().get(file) {
        return Answer::Plays(facts.clone());
    }
    match facts_of(file) {
        Ok(facts) => Answer::Plays(known().entry(file.clone()).or_insert(facts).clone()),
        Err(problem) if ffmpeg::is_missing(&problem) => Answer::NoProgram,
        Err(problem) => Answer::Broken(problem.message.clone()),
    }
}

fn ffprobe(file: &LargeFile, options: &str) -> Result<Process> {
    let mut command = ffmpeg::command("ffprobe", options);
    ffmpeg::add_input(&mut command, file);
    Process::start(&mut command)
}

fn facts_of(file: &LargeFile) -> Result<Facts> {
    let (mut process, mut bytes) = (ffprobe(file, "-of json -show_format -show_streams")?, Vec::new());
    let _ = process.output.read_to_end(&mut bytes);
    let (report, complaint) = (serde_json::from_slice::<Json>(&bytes).unwrap_or_default(), process.finish());
    let streams = || report["streams"].as_array().into_iter().flatten();
    let is_picture = |it: &&Json| it["codec_type"] == "video" && it["disposition"]["attached_pic"] != 1;
    let stream = streams().find(is_picture).ok_or_else(|| {
        Problem::new(match complaint {
            Some(words) if words.contains("whitelist") => "it is not the kind of file that its name says".into(),
            Some(words) => words,
            None => "it has no pictures".into(),
        })
    })?;
    let text = |name: &str| stream[name].as_str().unwrap_or_default();
    let start = text("start_time").parse().unwrap_or(0.0);
    // Matroska gives the time at which a stream ends, as a tag.
    let tagged_end = stream["tags"]["DURATION"].as_str().and_then(clock_seconds);
    let duration = match text("duration").parse().ok().or(tagged_end.map(|end| end - start)) {
        Some(seconds) => seconds,
        None => last_stamp(file)? - start,
    };
    let rate = steady_rate(text("r_frame_rate"), text("avg_frame_rate")).unwrap_or([60, 1]);
    let (layout, container) = (text("pix_fmt"), report["format"]["format_name"].as_str().unwrap_or_default());
    let is_rgb = ["rgb", "bgr", "gbr", "pal"].iter().any(|name| layout.contains(name));
    let has_side_alpha = ["alpha_mode", "ALPHA_MODE"].iter().any(|tag| stream["tags"][tag] == "1");
    Ok(Facts {
        rate,
        frames: (duration * f64::from(rate[0]) / f64::from(rate[1])).round() as u64,
        shown_size: shown_size(stream),
        start_microseconds: (start * 1e6_f64).round() as i64,
        seek_margin: if container.starts_with("mpeg") { 12 } else { 0 },
        matrix: match text("color_space") {
            "bt709" => Matrix::Bt709,
            "smpte170m" | "bt470bg" => Matrix::Bt601,
            "bt2020nc" | "bt2020c" => Matrix::Bt2020,
            // Players take a file that does not say to be of the standard for its size.
            _ if stream["height"].as_u64() > Some(576) => Matrix::Bt709,
            _ => Matrix::Bt601,
        },
        has_full_chroma: is_rgb || layout.contains("444"),
        has_alpha: has_side_alpha
            || ["yuva", "gbrap", "rgba", "bgra", "argb", "abgr", "ya"].iter().any(|it| layout.starts_with(it)),
        has_sound: streams().any(|stream| stream["codec_type"] == "audio"),
        codec_with_side_alpha: match text("codec_name") {
            "vp8" if has_side_alpha => Some(Vpx::Vp8),
            "vp9" if has_side_alpha => Some(Vpx::Vp9),
            _ => None,
        },
    })
}

fn shown_size(stream: &Json) -> [u32; 2] {
    let side = |name: &str| stream[name].as_f64().unwrap_or(1.0);
    let stretch = stream["sample_aspect_ratio"].as_str().and_then(|text| fraction(text, ':'));
    let stretch = stretch.filter(|it| !it.contains(&0)).map_or(1.0, |[a, b]| f64::from(a) / f64::from(b));
    let (width, height) = ((side("width") * stretch).round() as u32, side("height") as u32);
    let degrees = stream["side_data_list"].as_array().into_iter().flatten().find_map(|it| it["rotation"].as_f64());
    if degrees.is_some_and(|it| it.round().abs() % 180.0 == 90.0) { [height, width] } else { [width, height] }
}

fn fraction(text: &str, separator: char) -> Option<[u32; 2]> {
    text.split_once(separator).and_then(|(a, b)| Some([a.parse().ok()?, b.parse().ok()?]))
}

fn clock_seconds(hours_minutes_seconds: &str) -> Option<f64> {
    hours_minutes_seconds.split(':').try_fold(0.0, |sum, part| Some(sum * 60.0 + part.parse::<f64>().ok()?))
}

/// A file that was written as a stream, as a browser's recorder does, tells its length only by its packets.
fn last_stamp(file: &LargeFile) -> Result<f64> {
    let mut process = ffprobe(file, "-select_streams V:0 -show_entries packet=pts_time,duration_time -of csv=p=0")?;
    let end_of = |line: String| line.split(',').filter_map(|number| number.parse::<f64>().ok()).sum();
    Ok((&mut process.output).lines().map_while(|line| line.ok()).map(end_of).fold(0.0, f64::max))
}

/// The rate of a video whose frames are evenly spaced.
fn steady_rate(finest: &str, mean: &str) -> Option<[u32; 2]> {
    let ([finest, mean], value) =
        ([fraction(finest, '/')?, fraction(mean, '/')?], |[a, b]: [u32; 2]| f64::from(a) / f64::from(b));
    ((value(finest) / value(mean) - 1.0).abs() < 5e-4 && value(finest) <= 240.0).then_some(finest)
}
