//! Cue files, and the promise that what is recorded reads back exactly.

use super::assert_can_be_shown;
use crate::cues::{CueAction, CueFile, write};
use crate::diagnostic::{Report, SourceFile};
use crate::source;
use crate::value::Input;

fn parse(bytes: &[u8]) -> (CueFile, bool) {
    let mut report = Report::default();
    let file = CueFile::parse(&SourceFile::new("a.cues", source::decode(bytes)), &mut report);
    let is_sound = !report.has_errors();
    assert_can_be_shown(&report.into_sorted());
    (file, is_sound)
}

pub fn cues(bytes: &[u8]) -> bool {
    let (file, is_sound) = parse(bytes);
    for cue in &file.cues {
        if let CueAction::Input(input) = &cue.action {
            assert_reads_back(input);
        }
    }
    if !file.setup.files.is_empty() {
        let head = write::head(&file.setup, &file.kept_files, file.has_own_hub);
        let (again, is_sound) = parse(head.as_bytes());
        assert!(is_sound, "{head}");
        assert_eq!((again.setup, again.kept_files), (file.setup, file.kept_files), "{head}");
    }
    is_sound
}

pub fn assert_reads_back(input: &Input) {
    // A stamp shares its line with the input that it is for.
    let stamped = matches!(input, Input::Stamp(_)).then(|| Input::Key("k".into()));
    let inputs: Vec<_> = [input].into_iter().chain(&stamped).collect();
    let lines = write::lines(7, &inputs.iter().map(|input| write::input(input)).collect::<Vec<_>>());
    let cues = parse(lines.as_bytes()).0.cues;
    let read = cues.iter().map(|cue| if let CueAction::Input(read) = &cue.action { Some(read) } else { None });
    assert!(read.eq(inputs.into_iter().map(Some)), "{input:?} does not read back from: {lines}");
}
