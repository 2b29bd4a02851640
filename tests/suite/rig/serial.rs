//! Serial ports and raw MIDI devices, with a pseudo-terminal in place of the cable.

use std::ffi::CStr;
use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::sound::write_tone;
use crate::support::{Folder, Output, Peer, wait_for, with_scene};

/// The board's end of a cable. The scene finds the other end at a link in its folder.
struct Board {
    port: File,
    link: PathBuf,
    /// This keeps the terminal open, with its settings.
    other_end: File,
}

impl Board {
    fn plug_in(folder: &Folder, name: &str) -> Self {
        let open = |path: &Path| {
            File::options().read(true).write(true).custom_flags(libc::O_NOCTTY | libc::O_NONBLOCK).open(path).unwrap()
        };
        let (port, mut path) = (open("/dev/ptmx".as_ref()), [0_u8; 64]);
        // SAFETY: the terminal is open, and the buffer has that length.
        assert!(
            unsafe {
                libc::unlockpt(port.as_raw_fd()) | libc::ptsname_r(port.as_raw_fd(), path.as_mut_ptr().cast(), 64)
            } == 0
        );
        let path = Path::new(CStr::from_bytes_until_nul(&path).unwrap().to_str().unwrap());
        let board = Self { port, link: folder.path(name), other_end: open(path) };
        Output::of(Command::new("stty").arg("-F").arg(path).args(["raw", "-echo"])).succeeds();
        std::os::unix::fs::symlink(path, &board.link).unwrap();
        board
    }

    fn baud(&self) -> u32 {
        // SAFETY: all zeros are a `termios2`, and this request fills one.
        unsafe {
            let mut settings: libc::termios2 = std::mem::zeroed();
            assert_eq!(libc::ioctl(self.other_end.as_raw_fd(), libc::TCGETS2, &mut settings), 0);
            settings.c_ospeed
        }
    }

    fn read(&mut self, length: usize) -> Vec<u8> {
        let mut next = || {
            let mut byte = [0];
            self.port.read_exact(&mut byte).ok().map(|()| byte[0])
        };
        (0..length).map(|_| wait_for("a byte", &mut next)).collect()
    }
}

impl Drop for Board {
    /// Another test may get a terminal of the same name.
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.link);
    }
}

#[test]
fn a_board_prints_and_reads_lines_and_may_be_unplugged() {
    let folder = with_scene(
        "<serial id='board' port='./cable' baud='57600'/><scalar id='knob'/>
         <on osc='/board knob'>me.knob = event.args[1]; udp(\"board\", \"led\", me.knob / 2, \"a\\nb\");</on>",
    );
    let live = folder.start("");
    live.process.wait_until_it_prints("cannot reach the device `board`", 1);
    for times in 1..=2 {
        let mut board = Board::plug_in(&folder, "cable");
        live.process.wait_until_it_prints("the device `board` is back", times);
        assert_eq!(board.baud(), 57_600);
        board.port.write_all(&[&b"\xfe\x00\n".repeat(500)[..], b"knob,5"].concat()).unwrap();
        board.port.write_all(b"12\r\n").unwrap();
        assert_eq!(board.read(12), b"led 256 a b\n");
        drop(board);
        live.process.wait_until_it_prints("cannot reach the device `board`", times + 1);
        assert_eq!(live.ask("root/knob"), "512");
    }
    assert!((1..=2).contains(&live.process.printed().matches("check its `baud`").count()));
}

#[test]
fn a_midi_port_that_is_a_file_is_left_alone() {
    let folder = with_scene("<midi id='keys' port='./notes.txt'/><on every='frame'>udp(\"keys\", \"start\");</on>");
    folder.write("notes.txt", "mine");
    folder.start("").process.wait_until_it_prints("is a file, and no device", 1);
    assert_eq!(folder.read("notes.txt"), "mine");
}

#[test]
fn a_run_with_every_device_replays_with_none() {
    let lamps = Peer::new();
    let folder = with_scene(&format!(
        "<midi id='keys' port='./midi'/><serial id='board' port='./cable'/><host id='lamps' format='artnet' address='{}'/>
         <sound id='song' href='tone.wav' begin='0' loop='true' level='0'/><template id='visitor'/><tracker href='#visitor'/>
         <audio_input id='ear' sound='song'><on message='onset'>print(\"onset\");</on></audio_input>
         <node id='lamp'><dmx channel='1'/><on osc='/keys/cc'>me.color = \"red\"; udp(\"board\", \"cc\", event.args[2]);</on></node>
         <on osc='/board'>udp(\"keys\", \"note\", 1, event.args[0], 100); print(node[\"track_1\"].x);</on>",
        lamps.address()
    ));
    write_tone(&folder, "tone.wav", 48_000, 1.0);
    let (mut keys, mut board) = (Board::plug_in(&folder, "midi"), Board::plug_in(&folder, "cable"));
    let live = folder.start("--record a.cues --trace live.jsonl");
    live.send("/blob 1 5 0;");
    live.wait_until("track_1/x", "5");
    wait_for("the port to be opened", || (board.baud() == 9600).then_some(()));
    // The second message has a running status.
    keys.port.write_all(&[0xB0, 7, 1, 7, 2]).unwrap();
    assert_eq!(board.read(10), b"cc 1\ncc 2\n");
    board.port.write_all(b"60\n").unwrap();
    assert_eq!(keys.read(3), [0x90, 60, 100]);
    wait_for("the lamp", || (lamps.bytes()[18] == 255).then_some(()));
    live.stop();
    assert_eq!(keys.read(3), [0x90, 60, 0]);
    drop((keys, board));
    let replayed = folder.run("simulate --cues a.cues").succeeds();
    assert!(replayed == folder.read("live.jsonl") && replayed.contains("onset"), "{replayed}");
}
