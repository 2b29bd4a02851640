<?xml version="1.0" encoding="UTF-8"?>
<!-- A step sequencer. Click pads to switch them, space stops and starts, up and down set the tempo. -->
<scene title="Sequencer" draggable="false">
  <viewpoint position="0 13.5 9.5" look_at="0 -0.6 0.3" fov="40"/>
  <!-- With a latency, each note carries its exact time, so the rhythm is not bound to frames. -->
  <host id="synth" address="127.0.0.1:9001" latency="0.05"/>
  <clock id="tempo" bpm="108">
    <on key="space">me.running = !me.running;</on>
    <on key="up">me.bpm = min(me.bpm + 4, 240);</on>
    <on key="down">me.bpm = max(me.bpm - 4, 40);</on>
    <on osc="/tempo">me.bpm = clamp(event.args[0], 40, 240);</on>
  </clock>
  <set id="unlit" value="#3b4152"/>
  <rhai>const NOTES = [69, 67, 64, 62, 60, 48];</rhai>

  <template id="pad">
    <box size="0.84 0.24 0.84"/>
    <scalar id="on" type="bool" value="false"/>
    <on message="sensor-mouse-catch">me.on = !me.on;</on>
    <bind attribute="color" to="(lerp({#unlit}, hsl({#row} * 36 - 20, 0.8, 0.58), {$on}))"/>
    <on message="play">
      if me.on {
        udp("synth", "/note", NOTES[constant("row") - 1]);
        me.send("jump");
      }
    </on>
    <animate attribute="y" from="0.55" to="0" dur="0.35" ease="smooth" begin="jump"/>
  </template>

  <repeat id="step" begin="1" end="16">
    <node id="step{#step}" position="({#step} - 8.5 + 0.2 * floor(({#step} - 1) / 4) - 0.3) 0 0">
      <repeat id="row" begin="1" end="6">
        <use href="#pad" id="pad{#row}" position="0 0 ({#row} - 3.5)"/>
      </repeat>
    </node>
  </repeat>

  <node id="playhead" position="-7.8 -0.1 0" testable="false" interactable="false">
    <box size="1.04 0.06 6.5" color="#f5efe0" emission="#777060"/>
    <scalar id="step" type="int" value="0"/>
    <on every="0.25" clock="tempo">
      me.step = me.step % 16 + 1;
      me.x = node[`step${me.step}`].x;
      for pad in nodes(`step${me.step}/pad*`) { pad.send("play"); }
    </on>
  </node>

  <node position="0 -0.38 0.45" color="#1d2029" testable="false" interactable="false">
    <box size="17.6 0.5 8"/>
    <node position="0 0.26 3.35" rotation="-90 0 0" color="#c8cddc">
      <text value="({$tempo:bpm}) bpm" size="0.5"/>
    </node>
  </node>

  <on at="0">
    for pad in [[1, 6], [5, 6], [9, 6], [13, 6], [3, 3], [4, 2], [7, 1], [8, 3], [11, 4], [12, 5], [15, 2]] {
      node[`step${pad[0]}/pad${pad[1]}`].on = true;
    }
  </on>
</scene>
