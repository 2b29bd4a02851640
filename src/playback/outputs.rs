//! The files that a scene writes. They all go under one folder, and are only appended to.
//! A failed write gives one warning, and the run goes on.

use std::collections::HashMap;
use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::writing::{cannot_write, make_folder_of};
use crate::diagnostic::{Problem, print_line};
use crate::value::{Text, Value};
use crate::wire::csv_row;
use crate::world::Effect;

pub struct OutputFiles {
    folder: PathBuf,
    /// `None` marks a file whose last write failed. Files stay open for one frame only,
    /// so a file that is moved or deleted is created again.
    open: HashMap<PathBuf, Option<File>>,
    /// A replay repeats rows that the recorded run has written, so it leaves the files that are there alone.
    is_replay: bool,
    /// Where the lines for each name go.
    paths: HashMap<PathBuf, PathBuf>,
}

/// A line for a file of the scene's.
pub struct LogLine<'a> {
    pub file: &'a Path,
    pub text: &'a str,
    columns: &'a [Text],
}

impl<'a> LogLine<'a> {
    pub fn of(effect: &'a Effect) -> Option<Self> {
        match effect {
            Effect::Log { log, row } => Some(Self { file: &log.file, text: row, columns: &log.columns }),
            Effect::LogLine(text) => Some(Self { file: Path::new("log.txt"), text, columns: &[] }),
            _ => None,
        }
    }

    /// The line that a new file starts with.
    pub fn header(&self) -> Option<String> {
        (!self.columns.is_empty()).then(|| csv_row(self.columns.iter().cloned().map(Value::Text)))
    }
}

impl OutputFiles {
    pub fn new(folder: PathBuf, is_replay: bool) -> Self {
        Self { folder, open: HashMap::new(), is_replay, paths: HashMap::new() }
    }

    pub fn write(&mut self, effects: &[Effect]) {
        effects.iter().filter_map(LogLine::of).for_each(|line| self.append(&line));
        self.open.retain(|_, file| file.is_none());
    }

    fn append(&mut self, line: &LogLine) {
        let name = line.file;
        let path = self
            .paths
            .entry(name.into())
            .or_insert_with(|| choose_path(self.folder.join(name), self.is_replay))
            .clone();
        let earlier = self.open.remove(&path);
        let has_failed_before = matches!(earlier, Some(None));
        let file = earlier.flatten().map_or_else(|| open_for_appending(&path, line.header()), Ok);
        let written = file.and_then(|mut file| append_whole(&mut file, line.text).map(|()| file));
        if let (Err(error), false) = (&written, has_failed_before) {
            cannot_write(&path, error).hint("lines are lost until it can be written again").warning(None).print();
        }
        self.open.insert(path, written.ok());
    }

    /// Makes a new file for a picture, adding a number to its name if that is taken.
    pub fn new_picture(&self, name: &Path) -> Result<(PathBuf, File), Problem> {
        let stem = if name.extension().is_some_and(|it| it.eq_ignore_ascii_case("png")) {
            name.with_extension("")
        } else {
            name.into()
        };
        let stem = self.folder.join(stem);
        let mut number = 1;
        loop {
            let path = PathBuf::from(format!(
                "{}{}.png",
                stem.display(),
                if number == 1 { String::new() } else { format!("-{number}") }
            ));
            match make_folder_of(&path).and_then(|()| File::create_new(&path)) {
                Err(_) if path.symlink_metadata().is_ok() => number += 1,
                created => {
                    return created.map(|file| (path.clone(), file)).map_err(|error| cannot_write(&path, &error));
                }
            }
        }
    }
}

/// For a replay, this adds a number to a name that is taken.
fn choose_path(wanted: PathBuf, is_replay: bool) -> PathBuf {
    if !is_replay || wanted.symlink_metadata().is_err() {
        return wanted;
    }
    let numbered = |number: u64| {
        let mut name = wanted.file_stem().unwrap_or_default().to_owned();
        name.push(format!("-{number}"));
        wanted.with_file_name(name).with_added_extension(wanted.extension().unwrap_or_default())
    };
    let free = (2..).map(numbered).find(|path| path.symlink_metadata().is_err()).unwrap_or_default();
    print_line(format_args!("the replay leaves `{}` as it is, and writes `{}`", wanted.display(), free.display()));
    free
}

/// Appends a whole line or nothing. A line cut short by a full disk would read as different numbers.
fn append_whole(file: &mut File, line: &str) -> io::Result<()> {
    let line = format!("{line}\n");
    let count = file.write(line.as_bytes())?;
    file.write_all(&line.as_bytes()[count..])
        .inspect_err(|_| _ = file.metadata().and_then(|it| file.set_len(it.len().saturating_sub(count as u64))))
}

fn open_for_appending(path: &Path, header: Option<String>) -> io::Result<File> {
    make_folder_of(path)?;
    let mut file = OpenOptions::new().read(true).append(true).create(true).open(path)?;
    if file.metadata()?.len() == 0 {
        return header.map_or(Ok(()), |header| append_whole(&mut file, &header)).map(|()| file);
    }
    // A crash or an editor may have left the last line without its newline.
    let mut last = [0];
    file.seek(SeekFrom::End(-1))?;
    file.read_exact(&mut last)?;
    if last != *b"\n" {
        file.write_all(b"\n")?;
    }
    Ok(file)
}
