"""What the page does for any scene."""

import io
import subprocess

import pytest
from conftest import ROOT
from PIL import Image

FRONT = '<viewpoint position="0 0 10" look_at="0 0 0"/>'


def colour_at(visitor, x, y):
    return Image.open(io.BytesIO(visitor.page.screenshot(scale="css"))).convert("RGB").getpixel((x, y))


def wait_for_colour(visitor, x, y, wanted):
    for _ in range(100):
        seen = colour_at(visitor, x, y)
        if max(abs(a - b) for a, b in zip(seen, wanted)) < 40:
            return
        visitor.page.wait_for_timeout(100)
    pytest.fail(f"it shows {seen}, and not {wanted}")


def test_a_link_sets_only_allowed_constants_and_they_stay_text(studio):
    scene = """<scene title="&lt;b>Hi"><set id="who" value="nobody"/><set id="pay" value="1"/>
        <on at="0">print(constant("who")); print(constant("pay"));</on></scene>"""
    studio.publish(scene, "--allow", "who")
    visitor = studio.visit(link="?who=(1%2B1)%22%3Cb%3E%7B%23pay%7D&pay=99#trace")
    assert visitor.said() == ['(1+1)"<b>{#pay}', "1"]
    assert visitor.page.title() == "<b>Hi" and "may not set `pay`" in visitor.complaints[0]
    studio.assert_replays(visitor, "scene")


def test_persisted_variables_outlast_the_page(studio):
    studio.publish(
        '<scene><scalar id="visits" type="int" persist="true"/><on at="0">me.visits += 1; print(me.visits);</on></scene>'
    )
    visitor = studio.visit()
    visitor.page.reload()
    visitor.wait_until("document.body.dataset.state == 'running'")
    visitor.wait_pictures()
    assert visitor.said() == ["2"]


def test_a_finger_drags_what_the_right_button_does_and_two_pinch(studio):
    studio.publish(f'<scene>{FRONT}<node id="box"><box/></node><node id="mark" position="1 2 0"/></scene>')
    visitor = studio.visit("phone")
    visitor.drag(visitor.place_of("box"), (100, 400))
    assert visitor.place_of("box") == pytest.approx([100, 400], abs=8)
    before = visitor.place_of("mark")[0] - 180
    visitor.touch("touchStart", (150, 60), (210, 60))
    visitor.touch("touchMove", (135, 60), (225, 60))
    visitor.touch("touchEnd")
    assert visitor.place_of("mark")[0] - 180 == pytest.approx(1.5 * before, rel=0.05)


def test_the_picture_follows_the_size_and_the_density_and_outlives_its_context(studio):
    studio.publish(f'<scene background="blue">{FRONT}<node id="box" color="red"><box lit="false"/></node></scene>')
    visitor = studio.visit("phone")
    visitor.page.set_viewport_size({"width": 500, "height": 300})
    visitor.wait_until("document.querySelector('canvas').width == 1000")
    visitor.wait_pictures()
    assert visitor.place_of("box") == pytest.approx([250, 150], abs=0.1)
    assert [colour_at(visitor, 250, 150), colour_at(visitor, 20, 280)] == [(255, 0, 0), (0, 0, 255)]
    visitor.page.evaluate(
        "(window.loser = document.querySelector('canvas').getContext('webgl2').getExtension('WEBGL_lose_context')).loseContext()"
    )
    visitor.wait_pictures()
    visitor.page.evaluate("loser.restoreContext()")
    wait_for_colour(visitor, 250, 150, (255, 0, 0))


def test_keys_reach_the_scene_and_an_input_method_reaches_a_field(studio):
    scene = """<scene><on key="any">print(`down ${event.key}`);</on><on key_up="any">print(`up ${event.key}`);</on>
        <overlay><field id="name" anchor="center" width="200"><on message="submit">print(me.value);</on></field></overlay></scene>"""
    studio.publish(scene)
    visitor = studio.visit("phone")
    for key in ["a", "Shift+B", "ArrowLeft", "Space"]:
        visitor.page.keyboard.press(key)
    visitor.click("name")
    assert visitor.page.evaluate("document.activeElement.id") == "typing"
    # A phone's keyboard guesses at a word until it is finished, and then corrects it.
    for guess in ["h", "he", "hek"]:
        visitor.devtools.send(
            "Input.imeSetComposition", {"text": guess, "selectionStart": len(guess), "selectionEnd": len(guess)}
        )
    visitor.page.keyboard.insert_text("hello 日本x")
    visitor.page.keyboard.press("Backspace")
    visitor.page.keyboard.press("Enter")
    visitor.wait_pictures()
    keys = [f"{way} {key}" for key in ["a", "B", "left", "space"] for way in ["down", "up"]]
    assert visitor.said() == [*keys, "hello 日本"]


def test_a_long_sound_reaches_the_speakers_at_its_pitch(studio):
    tone = ["ffmpeg", "-loglevel", "error", "-f", "lavfi", "-i", "sine=frequency=750:duration=40", "tone.ogg"]
    subprocess.run(tone, cwd=studio.folder, check=True)
    studio.publish('<scene><sound href="tone.ogg"/><on key="p">me.play();</on></scene>')
    # All that goes to the speakers also goes to an analyser.
    tap = """const connect = AudioNode.prototype.connect;
        AudioNode.prototype.connect = function (to) {
          connect.call(this, window.analyser ??= new AnalyserNode(this.context));
          return connect.call(this, to);
        };"""
    visitor = studio.visit(before=tap, viewport={"width": 320, "height": 240})
    visitor.page.keyboard.press("p")
    # Only the first two seconds are held in memory.
    visitor.page.wait_for_timeout(3000)
    visitor.wait_until("""() => {
        const levels = new Float32Array(1024);
        analyser.getFloatFrequencyData(levels);
        return levels.indexOf(Math.max(...levels)) == 750 / 48000 * 2048 && levels[32] > -50;
    }""")
    assert visitor.complaints == []


def test_a_video_plays_upright_and_follows_its_time(studio):
    film = "color=red:s=64x64:d=2[a];color=lime:s=64x64:d=2[b];[a][b]concat,drawbox=y=32:h=32:c=blue:t=fill"
    subprocess.run(
        ["ffmpeg", "-loglevel", "error", "-filter_complex", film, "-pix_fmt", "yuv420p", "film.mp4"],
        cwd=studio.folder,
        check=True,
    )
    scene = f"""<scene>{FRONT}<plane size="6" lit="false"><texture id="film" href="film.mp4" speed="0" looping="false"/></plane>
        <on key="p">me["film.speed"] = 1;</on><on key="b">me["film.speed"] = 0; me["film.time"] = 0.5;</on></scene>"""
    studio.publish(scene)
    visitor = studio.visit(viewport={"width": 320, "height": 240})
    wait_for_colour(visitor, 160, 90, (255, 0, 0))
    wait_for_colour(visitor, 160, 150, (0, 0, 255))
    visitor.page.keyboard.press("p")
    wait_for_colour(visitor, 160, 90, (0, 255, 0))
    visitor.page.keyboard.press("b")
    wait_for_colour(visitor, 160, 90, (255, 0, 0))
    assert visitor.complaints == []


def test_a_page_that_cannot_run_says_why(studio):
    studio.publish("lantern")
    no_webgl = studio.visit(before="HTMLCanvasElement.prototype.getContext = () => null", state="failed")
    assert "needs WebGL 2" in no_webgl.page.inner_text("#message")
    no_webgl.screenshot("no-webgl")
    no_webgl.page.goto((studio.folder / "site/index.html").as_uri())
    assert "must come from a web server" in no_webgl.page.inner_text("#message")
    next((studio.folder / "site/files").iterdir()).unlink()
    assert "lantern.xml: the server answers 404" in studio.visit(state="failed").page.inner_text("#curtain")


def test_a_bar_shows_how_much_has_come(studio):
    studio.publish("lantern")
    visitor = studio.visit()
    slow = {"offline": False, "latency": 0, "uploadThroughput": -1}
    size = (ROOT / "target/browser-runtime/choreograph_bg.gzipped").stat().st_size
    visitor.devtools.send("Network.enable")
    visitor.devtools.send("Network.setCacheDisabled", {"cacheDisabled": True})
    visitor.devtools.send("Network.emulateNetworkConditions", {**slow, "downloadThroughput": size / 10})
    visitor.page.reload()
    visitor.wait_until("progress.checkVisibility() && progress.position > 0.2 && progress.position < 0.9")
    visitor.screenshot("loading")


def test_a_swipe_scrolls_a_long_form_and_changes_no_answer(studio):
    scene = """<scene><overlay><panel anchor="center" width="300">
        <repeat id="i" begin="1" end="20"><slider id="s{#i}">Item<on change="value">print(me.id);</on></slider></repeat>
        </panel></overlay></scene>"""
    studio.publish(scene)
    visitor = studio.visit("phone")
    x, y = visitor.place_of("s6")
    visitor.drag((x, y + 10), (x, y - 140))
    assert visitor.place_of("s6") == pytest.approx([x, y - 150], abs=1)
    visitor.drag((x, y - 140), (x + 60, y - 140))
    assert set(visitor.said()) == {"s6"}
    assert visitor.place_of("s6") == pytest.approx([x, y - 150], abs=1)
