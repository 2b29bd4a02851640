//! The real window on Windows, or under wine, and the console.
#![cfg(windows)]

use std::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::{HWND, POINT, RECT};
use windows_sys::Win32::Graphics::Gdi::{ClientToScreen, GetDC, GetPixel, ReleaseDC};
use windows_sys::Win32::UI::WindowsAndMessaging::{
    FindWindowA, GWL_EXSTYLE, GetSystemMetrics, GetWindowLongA, GetWindowRect, PostMessageW, SM_CXSCREEN, SM_CYSCREEN,
    WM_CHAR, WM_CLOSE, WM_MOUSEMOVE, WS_EX_ACCEPTFILES,
};

use crate::support::{CAMERA, Folder, Live, wait_for};

/// A red card, up and to the right of the middle, on blue.
fn folder() -> Folder {
    let scene = format!(
        r#"<scene background="blue" navigation="none">{CAMERA}<on key="a">print("small a");</on>
           <node id="card" position="5 5 0"><plane size="4" color="red" lit="false"/></node></scene>"#
    );
    Folder::with(&[("scene.xml", &scene)])
}

fn open(folder: &Folder, arguments: &str) -> (Live, HWND) {
    let live = Live::start(folder.command(&format!("scene.xml --listen 127.0.0.1:0 --size 400x400 {arguments}")));
    live.ask("root/x");
    let window = unsafe { FindWindowA(null(), c"scene.xml - choreograph".as_ptr().cast()) };
    assert!(!window.is_null());
    (live, window)
}

/// The colour on the screen, at a place in the window.
fn color_at(window: HWND, x: i32, y: i32) -> [u8; 3] {
    let mut place = POINT { x, y };
    unsafe {
        ClientToScreen(window, &mut place);
        let screen = GetDC(null_mut());
        let [red, green, blue, _] = GetPixel(screen, place.x, place.y).to_le_bytes();
        ReleaseDC(null_mut(), screen);
        [red, green, blue]
    }
}

#[test]
fn closing_the_console_ends_a_run_cleanly() {
    let folder = folder();
    let mut live = folder.start("--record run.cues");
    live.ask("root/x");
    live.close_console();
    assert!(folder.read("run.cues").ends_with(" end\n"));
    assert_eq!(live.process.exit_status(), Some(0));
}

/// It is one test, since two windows would cover each other.
#[test]
#[ignore = "needs a desktop at 96 dots an inch, so .ci/wine runs it"]
fn the_window_draws_takes_input_refuses_drops_and_fills_a_display() {
    let folder = folder();
    let (mut live, window) = open(&folder, "");
    let shows_card = || [color_at(window, 300, 100), color_at(window, 300, 300)] == [[255, 0, 0], [0, 0, 255]];
    wait_for("the card", || shows_card().then_some(()));
    let post = |message, word: usize, long| assert_ne!(unsafe { PostMessageW(window, message, word, long) }, 0);
    post(WM_MOUSEMOVE, 0, 100 << 16 | 300);
    live.wait_until("card/hovered", "true");
    // This is what Caps Lock makes of the key.
    post(WM_CHAR, 'A' as usize, 0);
    live.process.wait_until_it_prints("small a", 1);
    assert_eq!(unsafe { GetWindowLongA(window, GWL_EXSTYLE) } as u32 & WS_EX_ACCEPTFILES, 0);
    post(WM_CLOSE, 0, 0);
    assert_eq!(live.process.exit_status(), Some(0));

    let (live, window) = open(&folder, "--display 0");
    let (mut area, [width, height]) =
        (RECT::default(), [SM_CXSCREEN, SM_CYSCREEN].map(|it| unsafe { GetSystemMetrics(it) }));
    unsafe { GetWindowRect(window, &mut area) };
    assert_eq!([area.left, area.top, area.right, area.bottom], [0, 0, width, height]);
    wait_for("the far corner", || (color_at(window, width - 1, height - 1) == [0, 0, 255]).then_some(()));
    live.stop();
    folder.run("scene.xml --display 99").fails_saying(1, "there is no display 99");
}

#[test]
#[ignore = "needs a desktop with OpenGL 3.3, so .ci/wine runs it"]
fn render_draws_in_a_hidden_window() {
    let folder = folder();
    folder.run("render scene.xml --size 400x400 -o card.png").succeeds();
    let picture = folder.picture("card.png");
    assert_eq!([picture[(300, 100)].0, picture[(100, 300)].0], [[255, 0, 0], [0, 0, 255]]);
}
