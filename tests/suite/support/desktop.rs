//! An X server of the test's own, and a scene's window on it.

use std::process::Command;

use super::{Folder, Live, Output, Process, wait_for};

/// Its screen is 1300 by 1000 pixels.
pub struct XServer {
    pub name: String,
    _process: Process,
}

impl XServer {
    pub fn start(options: &str) -> Self {
        let words = format!("-displayfd 1 -screen 0 1300x1000x24 -noreset -nolisten tcp {options}");
        let process = Process::start(Command::new("Xvfb").args(words.split_whitespace()));
        let number: u32 = wait_for("a display", || process.printed().lines().find_map(|line| line.parse().ok()));
        Self { name: format!(":{number}"), _process: process }
    }

    /// `words` are a program and its arguments, separated by spaces.
    pub fn command(&self, words: &str) -> Command {
        let mut words = words.split_whitespace();
        let mut command = Command::new(words.next().unwrap());
        command.env("DISPLAY", &self.name).env_remove("WAYLAND_DISPLAY").args(words);
        command
    }

    #[track_caller]
    pub fn run(&self, words: &str) -> String {
        Output::of(&mut self.command(words)).succeeds()
    }

    /// Waits for something to show on the whole screen.
    #[track_caller]
    pub fn wait_to_see(&self, what: &str, condition: impl Fn(&Picture) -> bool) -> Picture {
        self.wait_to_see_in("-root", what, condition)
    }

    #[track_caller]
    fn wait_to_see_in(&self, window: &str, what: &str, condition: impl Fn(&Picture) -> bool) -> Picture {
        let picture = || Picture(self.command(&format!("xwd -silent {window}")).output().unwrap().stdout);
        // There is no picture while a window is being resized.
        wait_for(what, || Some(picture()).filter(|picture| !picture.0.is_empty() && condition(picture)))
    }
}

/// Fields drop in order, so the scene ends before its display does.
pub struct Desktop {
    pub live: Live,
    pub folder: Folder,
    window: String,
    pub server: XServer,
}

impl Desktop {
    /// Shows a scene 400 logical pixels square, so that (x, y, 0) is at (200 + 20x, 200 - 20y).
    pub fn open(scene: &str, dots_per_inch: u32, arguments: &str) -> Self {
        let (server, folder) =
            (XServer::start(""), Folder::with(&[("resources", &format!("Xft.dpi: {dots_per_inch}\n"))]));
        Output::of(server.command("xrdb -nocpp -merge").arg(folder.path("resources"))).succeeds();
        Self::open_on(server, scene, arguments, &[])
    }

    pub fn open_on(server: XServer, scene: &str, arguments: &str, variables: &[(&str, &str)]) -> Self {
        let folder = Folder::with(&[("scene.xml", scene)]);
        let mut command = folder.command(&format!("scene.xml --listen 127.0.0.1:0 --size 400x400 {arguments}"));
        command.env("DISPLAY", &server.name).envs(variables.iter().copied());
        let mut desktop = Self { live: Live::start(command), folder, window: String::new(), server };
        desktop.live.ask("root/x");
        desktop.window = desktop.xdotool("search --sync --onlyvisible --name scene.xml").trim().into();
        desktop.xdotool("windowfocus WINDOW");
        desktop
    }

    pub fn xdotool(&self, words: &str) -> String {
        self.server.run(&format!("xdotool {}", words.replace("WINDOW", &self.window)))
    }

    /// Waits for something to show in the window, overlays and all.
    #[track_caller]
    pub fn wait_to_see(&self, what: &str, condition: impl Fn(&Picture) -> bool) -> Picture {
        self.server.wait_to_see_in(&format!("-id {}", self.window), what, condition)
    }
}

/// An X window dump of 24 or 32 bits a pixel.
pub struct Picture(Vec<u8>);

impl Picture {
    pub fn header(&self, field: usize) -> usize {
        u32::from_be_bytes(self.0[field * 4..][..4].try_into().unwrap()) as usize
    }

    pub fn at(&self, x: usize, y: usize) -> [u8; 3] {
        let (header_bytes, row_bytes, palette_entries) = (self.header(0), self.header(12), self.header(19));
        let pixel = &self.0[header_bytes + palette_entries * 12 + y * row_bytes + x * self.header(11) / 8..];
        [pixel[2], pixel[1], pixel[0]]
    }

    pub fn count(&self, is_wanted: impl Fn([u8; 3]) -> bool) -> usize {
        (0..self.header(5))
            .flat_map(|y| (0..self.header(4)).map(move |x| (x, y)))
            .filter(|(x, y)| is_wanted(self.at(*x, *y)))
            .count()
    }

    /// The left, top, width and height of the box around all pixels of a colour.
    pub fn box_of(&self, color: [u8; 3]) -> Option<[usize; 4]> {
        let places = (0..self.header(5)).flat_map(|y| (0..self.header(4)).map(move |x| (x, y)));
        let [left, top, right, bottom] = places
            .filter(|(x, y)| self.at(*x, *y) == color)
            .map(|(x, y)| [x, y, x + 1, y + 1])
            .reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])])?;
        Some([left, top, right - left, bottom - top])
    }
}
