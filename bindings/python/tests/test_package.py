"""The installed wheel. `.ci/wheel` runs this in a new environment, with no Rust on the path."""

import copy
import multiprocessing
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import choreograph
import numpy
import pytest
from PIL import Image

ROOT = Path(__file__).parents[3]
COMMAND = str(Path(sys.executable).with_name("choreograph"))
SCENE = """<scene background="blue">
  <viewpoint position="0 0 10" look_at="0 0 0"/>
  <set id="start" value="0 2 0"/>
  <node id="ball" position="{#start}" color="red">
    <sphere lit="false"/>
    <scalar id="luck"/>
    <on every="frame">me.luck = rand(0, 1);</on>
    <on osc="/say">print(event.args);</on>
    <on osc="/fail">throw "a fault";</on>
    <on osc="/end">act("exit");</on>
  </node>
</scene>"""
draws = pytest.mark.skipif(bool(os.environ.get("WITHOUT_OPENGL")), reason="this machine has no OpenGL 3.3")


@pytest.fixture
def path(tmp_path):
    (tmp_path / "scene.xml").write_text(SCENE)
    return tmp_path / "scene.xml"


def test_the_command_makes_tests_and_exports_a_scene(tmp_path):
    for words in ["new show", "test show", "export show/scene.xml -o site"]:
        subprocess.run([COMMAND, *words.split()], cwd=tmp_path, check=True)
    assert (tmp_path / "site/runtime/choreograph_bg.wasm").read_bytes().startswith(b"\0asm")
    assert (tmp_path / "site/index.html").exists()
    statuses = [subprocess.run([COMMAND, word, "no.xml"], check=False).returncode for word in ["check", "chek"]]
    assert statuses == [1, 2]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signal")
def test_ctrl_c_ends_a_run_cleanly(path):
    words = [COMMAND, path, "--headless", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as run:
        assert "listening on" in run.stderr.readline()
        run.send_signal(signal.SIGINT)
        assert run.wait(30) == 0


def test_a_scene_is_stepped_sent_to_read_and_set(path):
    scene = choreograph.Scene(path, set={"start": [1, 2.5, 3]})
    assert (scene.frame, scene.get("ball", "position")) == (0, [1, 2.5, 3])
    scene.send("/say", "a", numpy.int64(2), numpy.float32(0.5), True)
    scene.step(10)
    assert scene.frame == 10
    assert choreograph.Event(1, "console", "ball", '["a", 2, 0.5, true]') in scene.events()
    scene.set("ball", "position", numpy.array([4.0, 5.0, 6.0]))
    assert scene.get("ball", "y") == 5
    scene.step()
    assert scene.events() == []
    scene.send("/end")
    scene.step(100)
    assert (scene.has_exited, scene.frame) == (True, 12)


def test_the_seed_decides_and_a_copy_goes_on_alike(path):
    first = choreograph.Scene(path, seed=1)
    scenes = [first, first.copy(), copy.deepcopy(first), choreograph.Scene(str(path), seed=1), choreograph.Scene(path)]
    for scene in scenes:
        scene.step(5)
    luck = [scene.get("ball", "luck") for scene in scenes]
    assert luck[:4] == [luck[0]] * 4 and luck[4] != luck[0]


def test_faults_have_their_file_and_line(path):
    scene = choreograph.Scene(path)
    with pytest.raises(choreograph.Error, match="did you mean `ball`"):
        scene.get("bal", "x")
    with pytest.raises(choreograph.Error):
        scene.set("ball", "x", float("nan"))
    with pytest.raises(TypeError):
        scene.send("/say", None)
    scene.send("/fail")
    with pytest.warns(choreograph.SceneWarning, match="scene.xml:9"):
        scene.step()
    path.write_text("<scene>\n\n<box</scene>")
    with pytest.raises(choreograph.Error) as raised:
        choreograph.Scene(path)
    assert (raised.value.file, raised.value.line) == (path, 3)


@draws
def test_a_picture_suits_numpy_and_pillow(path):
    picture = choreograph.Scene(path).picture()
    pixels, image = numpy.asarray(picture), Image.fromarray(picture)
    assert (pixels.shape, pixels.dtype, image.size) == ((720, 1280, 3), numpy.uint8, (1280, 720))
    assert [image.getpixel((640, y)) for y in (200, 520)] == [(255, 0, 0), (0, 0, 255)]
    assert (numpy.asarray(image) == pixels).all()


def test_the_sweep_finds_the_law_of_the_pendulum(tmp_path):
    lines = subprocess.check_output([sys.executable, ROOT / "examples/sweep.py"], cwd=tmp_path, text=True).splitlines()
    assert len(lines) == 10 and Image.open(tmp_path / "periods.png").width == 600
    for words in map(str.split, lines):
        assert float(words[2]) == pytest.approx(float(words[5]), rel=0.01)


def draw(path):
    return choreograph.Scene(path).picture().width


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks by default")
def test_another_thread_and_a_fork_that_cannot_draw_are_told_so(path):
    with ThreadPoolExecutor() as threads, pytest.raises(choreograph.Error, match="thread"):
        threads.submit(choreograph.Scene(path).step).result()
    assert draw(path) == 1280
    with multiprocessing.get_context("fork").Pool(1) as pool, pytest.raises(choreograph.Error, match="spawn"):
        pool.apply_async(draw, [path]).get(60)
