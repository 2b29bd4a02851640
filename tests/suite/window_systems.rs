//! The window on other drivers, servers and displays than the usual one.
#![cfg(target_os = "linux")]

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::process::Command;

use test_tools::test_needs;

use crate::support::{CAMERA, Desktop, Folder, Live, Output, Process, XServer, in_repository, wait_for};

const BLUE: [u8; 3] = [0, 0, 255];
const RED: [u8; 3] = [255, 0, 0];
/// Mesa's own ways to be an older driver.
const OLD_GL: (&str, &str) = ("MESA_GL_VERSION_OVERRIDE", "2.1");
const OLD_ES: (&str, &str) = ("MESA_GLES_VERSION_OVERRIDE", "2.0");

/// A red card, up and to the right of the middle, on blue. The last frame takes a screenshot.
fn scene() -> String {
    format!(
        r#"<scene background="blue" navigation="none">{CAMERA}<on key="a">print("small a");</on>
           <node id="card" position="5 5 0"><plane size="4" color="red" lit="false"/></node>
           <terminationScript><command><action><screenshot value="last"/></action></command></terminationScript></scene>"#
    )
}

#[track_caller]
fn assert_has_last_picture(folder: &Folder) {
    let picture = folder.picture("output/last.png");
    assert_eq!([(300, 100), (100, 100)].map(|(x, y)| picture.get_pixel(x, y).0), [RED, BLUE]);
}

/// Asserts that the scene and the inspector are drawn, and that the run ends well. Returns what it printed.
#[track_caller]
fn assert_draws(server: XServer, variables: &[(&str, &str)]) -> String {
    let mut desktop = Desktop::open_on(server, &scene(), "", variables);
    desktop.wait_to_see("the card", |picture| [picture.at(300, 100), picture.at(300, 300)] == [RED, BLUE]);
    desktop.xdotool("key F1");
    desktop.wait_to_see("the inspector", |picture| picture.at(395, 395)[2] < 60 && picture.at(5, 200) == BLUE);
    desktop.xdotool("key ctrl+q");
    assert_eq!(desktop.live.process.exit_status(), Some(0));
    assert_has_last_picture(&desktop.folder);
    desktop.live.process.printed()
}

#[test_needs(xvfb, cc)]
fn a_driver_that_gives_just_the_version_asked_for_draws() {
    let driver = Folder::with(&[]);
    let mut compile = Command::new("cc");
    compile.args(["-shared", "-fPIC", "-Wl,--no-as-needed", "-l:libGLX.so.0", "-o"]).arg(driver.path("libGL.so.1"));
    Output::of(compile.arg(in_repository("tests/strict_driver.c"))).succeeds();
    // miniquad tries this name first.
    std::os::unix::fs::symlink("libGL.so.1", driver.path("libGL.so")).unwrap();
    let printed = assert_draws(XServer::start(""), &[("LD_LIBRARY_PATH", driver.path("").to_str().unwrap())]);
    assert!(printed.contains("the driver gives 2.1.0") && printed.contains("the driver gives 3.3.0"), "{printed}");
}

#[test_needs(xvfb)]
fn a_driver_with_es_3_but_an_old_open_gl_draws() {
    assert_draws(XServer::start(""), &[OLD_GL]);
}

#[test_needs(xvfb, egl)]
fn a_server_with_no_glx_draws_through_egl() {
    for variables in [&[][..], &[OLD_GL], &[OLD_ES]] {
        assert_draws(XServer::start("-extension GLX"), variables);
    }
}

#[test_needs(xvfb, egl)]
fn a_failed_start_gives_its_cause() {
    let (server, folder) = (XServer::start(""), Folder::with(&[("scene.xml", "<scene/>")]));
    let (working, nowhere) = (("DISPLAY", &*server.name), folder.path("nowhere").display().to_string());
    let without_glx = XServer::start("-extension GLX");
    let cases: [(&[_], _, _); 5] = [
        (&[("DISPLAY", "nonsense")], "", "the X server `nonsense` does not answer"),
        (&[("WAYLAND_DISPLAY", &nowhere)], "", &*format!("compositor at `{nowhere}` does not answer")),
        (&[working], "--display 1", "there is no display 1"),
        (&[working, OLD_GL, OLD_ES], "", "2.1"),
        (&[("DISPLAY", &without_glx.name), ("__EGL_VENDOR_LIBRARY_DIRS", &nowhere)], "", "EGL has no driver"),
    ];
    for (variables, arguments, cause) in cases {
        let mut command = folder.command(&format!("scene.xml --listen 127.0.0.1:0 {arguments}"));
        let said = Output::of(command.envs(variables.iter().copied())).fails_saying(1, cause);
        assert!(said.contains("help: ") && !said.contains("panicked"), "{said}");
    }
}

/// Two displays side by side. The primary one is on the right, and does not reach the top.
fn two_displays(options: &str) -> XServer {
    let server = XServer::start(options);
    server.run("xrandr --setmonitor left 600/160x1000/260+0+0 screen");
    server.run("xrandr --setmonitor *right 700/180x500/130+600+100 none");
    server
}

#[track_caller]
fn assert_fills(server: XServer, arguments: &str, area: [usize; 4]) {
    let desktop = Desktop::open_on(server, &scene(), arguments, &[]);
    desktop.server.wait_to_see(arguments, |screen| screen.box_of(BLUE) == Some(area));
}

#[test_needs(xvfb, egl)]
fn a_display_is_filled_with_no_window_manager() {
    assert_fills(two_displays(""), "--display 0", [600, 100, 700, 500]);
    assert_fills(two_displays(""), "--display 1", [0, 0, 600, 1000]);
    assert_fills(two_displays("-extension GLX"), "--display 0", [600, 100, 700, 500]);
    assert_fills(XServer::start(""), "--fullscreen", [0, 0, 1300, 1000]);
}

#[test_needs(xvfb, openbox)]
fn a_display_is_filled_under_a_window_manager() {
    for (server, arguments, area) in [
        (two_displays(""), "--display 0", [600, 100, 700, 500]),
        (two_displays(""), "--display 1", [0, 0, 600, 1000]),
        (XServer::start(""), "--fullscreen", [0, 0, 1300, 1000]),
    ] {
        let home = Folder::with(&[]);
        let manager = Process::start(
            server.command("openbox --sm-disable --startup").arg("echo ready").env("HOME", home.path("")),
        );
        manager.wait_until_it_prints("ready", 1);
        assert_fills(server, arguments, area);
    }
}

/// Fields drop in order, so the compositor ends before its folder goes.
struct Weston {
    _process: Process,
    folder: Folder,
}

impl Weston {
    fn start(mut command: Command) -> Self {
        let settings =
            "[shell]\npanel-position=none\nbackground-color=0xff000000\nstartup-animation=none\nlocking=false\n";
        let folder = Folder::with(&[("weston.ini", settings), ("scene.xml", &scene())]);
        std::fs::set_permissions(folder.path(""), Permissions::from_mode(0o700)).unwrap();
        command
            .args(["--socket=wayland", "--use-pixman"])
            .arg(format!("--config={}", folder.path("weston.ini").display()));
        let process = Process::start(command.env("XDG_RUNTIME_DIR", folder.path("")));
        wait_for("weston", || UnixStream::connect(folder.path("wayland")).ok());
        Self { _process: process, folder }
    }

    /// Its displays are windows of that server, which gives it a pointer and a keyboard, and lets us see it.
    fn inside(server: &XServer, options: &str) -> Self {
        Self::start(server.command(&format!("weston --backend=x11-backend.so {options}")))
    }

    fn show(&self, arguments: &str, variables: &[(&str, &str)]) -> Live {
        let mut command = self.folder.command(&format!("scene.xml --listen 127.0.0.1:0 --size 400x400 {arguments}"));
        command.env("XDG_RUNTIME_DIR", self.folder.path("")).env("WAYLAND_DISPLAY", "wayland");
        command.envs(variables.iter().copied());
        Live::start(command)
    }
}

#[test_needs(xvfb, weston, egl)]
fn wayland_shows_the_scene_and_takes_the_pointer_and_keys() {
    // The last stands for a `DISPLAY` that is left over from a server that has gone.
    for variables in [&[][..], &[OLD_GL], &[OLD_ES, ("DISPLAY", "nonsense")]] {
        let server = XServer::start("");
        let weston = Weston::inside(&server, "--width=800 --height=600");
        let mut live = weston.show("", variables);
        let screen = server.wait_to_see("the window", |screen| matches!(screen.box_of(BLUE), Some([_, _, 400, 400])));
        let [left, top, ..] = screen.box_of(BLUE).unwrap();
        assert_eq!(screen.at(left + 300, top + 100), RED);
        // Weston only learns where the pointer is when it comes in from outside.
        server.run("xdotool mousemove 1200 900");
        // Entering the window tells miniquad no place, so the pointer moves once more.
        server.run(&format!("xdotool mousemove {} {} mousemove_relative 5 5", left + 295, top + 95));
        live.wait_until("card/hovered", "true");
        server.run("xdotool click 1 key Caps_Lock key 38 key F1");
        live.process.wait_until_it_prints("small a", 1);
        server.wait_to_see("the inspector", |screen| screen.at(left + 395, top + 395)[2] < 60);
        server.run("xdotool key ctrl+q");
        assert_eq!(live.process.exit_status(), Some(0));
        assert!(weston.folder.path("output/last.png").exists());
    }
}

#[test_needs(weston, egl)]
fn wayland_opens_with_no_input_device() {
    let mut command = Command::new("weston");
    command.arg("--backend=headless-backend.so");
    let weston = Weston::start(command);
    let mut live = weston.show("--frames 20", &[]);
    assert_eq!(live.process.exit_status(), Some(0));
    assert_has_last_picture(&weston.folder);
}

#[test_needs(xvfb, weston, egl)]
fn wayland_fills_the_chosen_display() {
    let server = XServer::start("");
    let weston = Weston::inside(&server, "--width=600 --height=500 --output-count=2");
    let second = wait_for("two displays", || {
        let windows = Output::of(&mut server.command("xdotool search --onlyvisible --class weston")).stdout;
        let is_second = |id: &&str| server.run(&format!("xdotool getwindowname {id}")).contains("screen1");
        windows.lines().find(is_second).map(String::from)
    });
    server.run(&format!("xdotool windowmove {second} 650 0"));
    for (number, left) in [(1, 650), (0, 0)] {
        let live = weston.show(&format!("--display {number}"), &[]);
        server.wait_to_see("the display to fill", |screen| screen.box_of(BLUE) == Some([left, 0, 600, 500]));
        live.stop();
    }
}

/// A compositor asks for no frames while its displays sleep.
#[test_needs(xvfb, weston, egl)]
fn wayland_runs_on_while_its_display_sleeps() {
    let server = XServer::start("");
    let weston = Weston::inside(&server, "--width=800 --height=600 --idle-time=2");
    let live = weston.show("", &[]);
    live.ask("root/x");
    server.run("xdotool mousemove 790 590");
    server.wait_to_see("the window", |screen| screen.box_of(RED).is_some());
    server.wait_to_see("the display to sleep", |screen| screen.count(|[.., blue]| blue > 0) == 0);
    (0..60).for_each(|_| assert_eq!(live.ask("card/x"), "5"));
    live.stop();
}
