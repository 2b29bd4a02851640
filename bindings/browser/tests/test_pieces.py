"""Real pieces, used as visitors use them."""

import csv
import io

import brotli
import pytest
from conftest import COMMAND, ROOT


def test_the_runtime_is_small_enough_to_download():
    files = [path for path in (ROOT / "target/browser-runtime").iterdir() if path.suffix != ".gzipped"]
    assert sum(len(brotli.compress(path.read_bytes())) for path in files) <= 4_000_000


def test_the_lantern_is_dragged_to_a_wall(studio, device):
    studio.publish("lantern")
    visitor = studio.visit(device)
    x, y = visitor.place_of("wall6")
    visitor.drag(visitor.place_of("lantern"), (x, y + 20))
    visitor.wait_pictures()
    visitor.screenshot("lantern")
    assert '"host":"speakers","value":"/wall 6 1"' in studio.assert_replays(visitor, "lantern")
    assert visitor.complaints == []


def test_the_stroop_study_is_finished_and_gives_its_table(studio, device):
    studio.publish("stroop", "--allow", "participant", "--seed", "random", "--post", "/results")
    visitor = studio.visit(device, "?participant=p0#trace")
    visitor.click("code")
    visitor.page.keyboard.press("End")
    visitor.page.keyboard.insert_text("7é")
    visitor.click("agrees")
    visitor.screenshot("stroop-consent")
    visitor.click("next")
    visitor.click("start")
    green = visitor.place_of("g")
    visitor.wait_pictures(70)
    visitor.screenshot("stroop-trial")
    while visitor.page.evaluate("[...choreograph.placeOf('g') ?? []]") == green:
        visitor.page.touchscreen.tap(*green) if device == "phone" else visitor.page.keyboard.press("g")
        visitor.page.wait_for_timeout(300)
    visitor.screenshot("stroop-thanks")

    table = visitor.download("stroop.csv").decode()
    rows = list(csv.DictReader(io.StringIO(table)))
    assert [row["trial"] for row in rows] == [str(trial) for trial in range(1, 19)]
    assert {row["participant"] for row in rows} == {"p07é"} and rows[0]["seed"] != "0"
    answered = [row for row in rows if row["key"]]
    assert len(answered) >= 16
    assert all(
        (row["correct"] == "true") == (row["ink"] == "lime") and 0 < float(row["rt_ms"]) < 2100 for row in answered
    )
    studio.assert_replays(visitor, "stroop")
    while [path.read_text() for path in studio.folder.glob("results/*/stroop.csv")] != [table]:
        visitor.page.wait_for_timeout(200)


def test_a_page_meets_a_native_copy_in_a_room(studio, device):
    (studio.folder / "token").write_text("open+sesame\n")
    hub = studio.start(COMMAND, "serve", "--listen", "127.0.0.1:0", "--token-file", "token")
    native = [
        "run",
        ROOT / "scenes/interaction/room.xml",
        "--headless",
        "--listen",
        "127.0.0.1:0",
        "--store",
        "store",
        "--name",
        "ann",
    ]
    studio.start(COMMAND, *native, "--hub", f"tcp://{hub}", "--token-file", "token", "--trace", "native.jsonl")
    studio.publish("room", "--hub", f"ws://{hub}")
    stranger = studio.visit(device, "#token=wrong")
    stranger.wait_until("document.getElementById('notice').textContent.includes('the token is wrong')")
    stranger.page.close()

    visitor = studio.visit(device, "#trace&name=bob&token=open+sesame")
    visitor.place_of("avatar_1")
    x, y = visitor.place_of("avatar_2")
    visitor.drag((x, y - 90), (x + 50, y - 70))
    while "gesture_evt bow" not in (studio.folder / "native.jsonl").read_text():
        visitor.page.wait_for_timeout(200)
    visitor.screenshot("room")
    assert "gesture_evt bow" in studio.assert_replays(visitor, "room")
    assert visitor.complaints == []


def test_physics_and_rhai_give_the_same_bits_as_on_the_desktop(studio):
    scene = """<scene><ground/><repeat id="i" begin="1" end="30">
          <node id="box{#i}" position="(rand(-0.5, 0.5)) {#i} 0" rotation="({#i} * 17) 10 0" physical="true"><box size="0.6"/>
            <on every="1">print([me.x, me.y, me.z].map(|it| (it * 1e9).to_int()));</on></node></repeat>
        <on every="frame">
          let x = rand(0.1, 3);
          let all = [x ** 1.37, 2 ** x, sinh(x), cosh(x), tanh(x), asinh(x), hypot(x, 3.3), log(x, 7.0), exp(x), sin(x * 99)];
          print(all.map(|it| (it * 4e15).to_int()) + shuffle([1, 2, 3, 4, 5, 6, 7, 8]));
        </on>
        <on at="6">act("exit");</on></scene>"""
    studio.publish(scene, "--seed", "random")
    visitor = studio.visit(viewport={"width": 320, "height": 240})
    visitor.wait_until("document.body.dataset.state == 'ended'")
    assert len(studio.assert_replays(visitor, "scene").splitlines()) > 500


@pytest.mark.parametrize("name", sorted(path.stem for path in (ROOT / "scenes").rglob("*.xml")))
def test_every_scene_draws_with_no_complaint_and_replays(studio, name):
    studio.publish(name, *(["--set", "count=2000"] if name == "swarm" else []))
    # Software drawing is slow, so the page runs no frame of its own here, and draws only the last.
    visitor = studio.visit(viewport={"width": 480, "height": 270}, before="requestAnimationFrame = () => 0", waits=0)
    visitor.page.evaluate("""() => {
        const inputs = { 5: { Move: [240, 135] }, 6: { Press: "Left" }, 20: { Move: [280, 150] }, 30: { Release: "Left" },
            40: { Press: "Right" }, 45: { Move: [200, 100] }, 50: { Release: "Right" }, 60: { Key: "space" } };
        choreograph.attach(undefined);
        for (let frame = 0; frame < 120; frame++) {
            if (inputs[frame]) choreograph.input(JSON.stringify(inputs[frame]));
            if (frame == 118) choreograph.attach(document.querySelector("canvas").getContext("webgl2"));
            choreograph.step(1800014400 + frame / 60);
        }
        choreograph.draw();
    }""")
    visitor.screenshot(f"every-{name}")
    assert visitor.complaints == []
    if visitor.page.get_by_role("button", name="trace.jsonl", include_hidden=True).count():
        studio.assert_replays(visitor, name)
