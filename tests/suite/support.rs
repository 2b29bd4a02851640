//! Runs the program in a folder of its own. Nothing here sleeps for a fixed time: it waits on conditions.

use std::io::{BufRead, BufReader, Read};
use std::net::{SocketAddr, UdpSocket};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};

use rosc::{OscMessage, OscPacket, OscType};
use serde_json::Value as Json;
use tempfile::TempDir;

const PATIENCE: Duration = Duration::from_secs(60);

/// In a window of 800 by 800, this shows the point (x, y, 0) at the pixel (400 + 40x, 400 - 40y).
pub const CAMERA: &str = r#"<viewpoint position="0 0 10" look_at="0 0 0" fov="90"/>"#;

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The files with this extension in a folder of the repository and below it, in order.
pub fn files_below(folder: &str, extension: &str) -> Vec<PathBuf> {
    let mut files = all_files_below(&in_repository(folder));
    files.retain(|path| path.extension().is_some_and(|it| it == extension));
    files.sort();
    files
}

fn all_files_below(path: &Path) -> Vec<PathBuf> {
    if !path.is_dir() {
        return vec![path.into()];
    }
    path.read_dir().unwrap().flat_map(|entry| all_files_below(&entry.unwrap().path())).collect()
}

pub struct Folder(TempDir);

pub struct Output {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    pub fn succeeds(self) -> String {
        assert_eq!(self.status, Some(0), "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    #[track_caller]
    pub fn fails_saying(self, status: i32, words: &str) -> String {
        assert!(self.status == Some(status) && self.stderr.contains(words), "{:?}: {}", self.status, self.stderr);
        self.stderr
    }

    pub fn json(&self) -> Json {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    /// A copy of a folder of the repository.
    pub fn copy_of(original: &str) -> Self {
        let (folder, original) = (Self::with(&[]), in_repository(original));
        for file in all_files_below(&original) {
            folder.write(file.strip_prefix(&original).unwrap().to_str().unwrap(), std::fs::read(&file).unwrap());
        }
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    /// `arguments` are apart by spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_choreograph"));
        command
            .current_dir(self.0.path())
            .args(arguments.split_whitespace())
            .env_remove("DISPLAY")
            .env_remove("WAYLAND_DISPLAY");
        command
    }

    pub fn run(&self, arguments: &str) -> Output {
        Output::of(&mut self.command(arguments))
    }

    /// Runs `scene.xml` in real time with no window.
    pub fn start(&self, arguments: &str) -> Live {
        Live::start(self.command(&format!("run scene.xml --headless --listen 127.0.0.1:0 {arguments}")))
    }
}

/// Asserts that the cues hold for a scene with this content. It may warn only if the cues expect it to.
#[track_caller]
pub fn passes(content: &str, cues: &str) {
    passes_with(&[], content, cues);
}

#[track_caller]
pub fn passes_with(files: &[(&str, &str)], content: &str, cues: &str) {
    let folder = Folder::with(files);
    folder.write("scene.xml", format!("<scene>{CAMERA}\n{content}</scene>"));
    folder.write("scene.cues", format!("size 800 800\n{cues}\n"));
    let output = folder.run("simulate --quiet --cues scene.cues");
    assert!(cues.contains("expect warned") || output.stderr.is_empty(), "{}", output.stderr);
    output.succeeds();
}

/// Asserts that the cues hold for this whole scene, and that they fail without any one of `attributes`, which are apart
/// by spaces. Each name means the first attribute of that name, whose value must be in single quotes.
#[track_caller]
pub fn hangs_on(attributes: &str, scene: &str, cues: &str) {
    let folder = Folder::with(&[("scene.cues", &format!("size 800 800\n{cues}\n"))]);
    let run = |scene: &str| {
        folder.write("scene.xml", scene);
        folder.run("simulate --quiet --cues scene.cues")
    };
    let Output { status, stderr, .. } = run(scene);
    assert!(status == Some(0) && (cues.contains("expect warned") || stderr.is_empty()), "{scene}\n{stderr}");
    for name in attributes.split(' ') {
        let (before, value) = scene.split_once(&format!(" {name}='")).expect("the scene has the attribute");
        let Output { status, stderr, .. } = run(&format!("{before}{}", value.split_once('\'').unwrap().1));
        assert!(status == Some(1) && stderr.contains("scene.cues:"), "no cue needs `{name}` in {scene}\n{stderr}");
    }
}

#[track_caller]
pub fn wait_for<T>(what: &str, mut condition: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match condition() {
            Some(found) => return found,
            None => assert!(Instant::now() < deadline, "gave up waiting for {what}"),
        }
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Whether a test that needs this can run. In CI, it must.
pub fn is_available(what: &str, probe: &mut Command) -> bool {
    let works = probe.stdin(Stdio::null()).output().is_ok_and(|output| output.status.success());
    assert!(works || std::env::var_os("CI").is_none(), "CI lacks {what}");
    if !works {
        // Not `eprintln!`, which the test harness would hide.
        let _ =
            std::io::Write::write_all(&mut std::io::stderr(), format!("skipped: this test needs {what}\n").as_bytes());
    }
    works
}

pub fn can_draw() -> bool {
    static CAN_DRAW: LazyLock<bool> = LazyLock::new(|| {
        let folder = Folder::with(&[("scene.xml", "<scene/>")]);
        is_available("EGL", &mut folder.command("render scene.xml -o probe.png --size 8x8"))
    });
    *CAN_DRAW
}

/// A child process, ended when this is dropped, and all that it has printed.
pub struct Process {
    pub child: Child,
    printed: Arc<Mutex<String>>,
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let printed = Arc::new(Mutex::new(String::new()));
        let streams: [Box<dyn Read + Send>; 2] =
            [Box::new(child.stdout.take().unwrap()), Box::new(child.stderr.take().unwrap())];
        for stream in streams {
            let printed = printed.clone();
            std::thread::spawn(move || {
                BufReader::new(stream)
                    .lines()
                    .map_while(Result::ok)
                    .for_each(|line| *printed.lock().unwrap() += &(line + "\n"))
            });
        }
        Self { child, printed }
    }

    pub fn printed(&self) -> String {
        self.printed.lock().unwrap().clone()
    }

    /// Returns the rest of the line in which the words stand for that many times.
    #[track_caller]
    pub fn wait_until_it_prints(&self, words: &str, times: usize) -> String {
        wait_for(words, || {
            self.printed().split(words).nth(times).map(|rest| rest.lines().next().unwrap_or_default().to_owned())
        })
    }

    pub fn signal(&self, name: &str) {
        assert!(
            Command::new("kill").args([&format!("-{name}"), &self.child.id().to_string()]).status().unwrap().success()
        );
    }

    #[track_caller]
    pub fn exit_status(&mut self) -> Option<i32> {
        wait_for("the process to end", || self.child.try_wait().unwrap()).code()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
        if std::thread::panicking() {
            eprintln!("the process printed:\n{}", self.printed());
        }
    }
}

/// A running scene, and a socket to talk to it with.
pub struct Live {
    pub process: Process,
    pub address: SocketAddr,
    pub client: Peer,
}

impl Live {
    pub fn start(mut command: Command) -> Self {
        let process = Process::start(&mut command);
        let address = process.wait_until_it_prints("listening on ", 1).parse().unwrap();
        Self { process, address, client: Peer::new() }
    }

    pub fn send(&self, datagram: impl AsRef<[u8]>) {
        self.client.0.send_to(datagram.as_ref(), self.address).unwrap();
    }

    /// The value at `ID/NAME`. All that was sent before has been taken by the time that it comes.
    pub fn ask(&self, property: &str) -> String {
        self.send(format!("/node/{property};"));
        self.client.text().trim_end_matches(";\n").split_once(' ').map_or("", |reply| reply.1).into()
    }

    #[track_caller]
    pub fn wait_until(&self, property: &str, value: &str) {
        wait_for(&format!("{property} to be {value}"), || (self.ask(property) == value).then_some(()));
    }

    /// Ends it as a user would.
    #[track_caller]
    pub fn stop(mut self) {
        self.process.signal("TERM");
        assert_eq!(self.process.exit_status(), Some(0));
    }
}

/// Another program, as a scene sees it.
pub struct Peer(pub UdpSocket);

impl Peer {
    pub fn new() -> Self {
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        Self(socket)
    }

    pub fn address(&self) -> SocketAddr {
        self.0.local_addr().unwrap()
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mut buffer = vec![0; 65_536];
        let length = self.0.recv(&mut buffer).expect("a datagram comes");
        buffer[..length].into()
    }

    pub fn text(&self) -> String {
        String::from_utf8(self.bytes()).unwrap()
    }

    pub fn packet(&self) -> OscPacket {
        rosc::decoder::decode_udp(&self.bytes()).unwrap().1
    }
}

pub fn message(address: &str, args: impl Into<Vec<OscType>>) -> OscPacket {
    OscPacket::Message(OscMessage { addr: address.into(), args: args.into() })
}

pub fn osc(address: &str, args: impl Into<Vec<OscType>>) -> Vec<u8> {
    rosc::encoder::encode(&message(address, args)).unwrap()
}

/// A VC command that runs these elementary actions, each as its own `<action>`, on a key.
pub fn on_key(key: &str, actions: &[&str]) -> String {
    let actions: String = actions.iter().map(|action| format!("<action>{action}</action>")).collect();
    format!(r#"<script><command><trigger type="keystroke" value="{key}"/>{actions}</command></script>"#)
}
