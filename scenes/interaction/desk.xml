<?xml version="1.0" encoding="UTF-8"?>
<!-- A control surface. Constrained drags make four faders and a pad, which send OSC as they move. -->
<scene title="Desk" mouse_drag_button="left_button" testable="false" interactable="false">
  <viewpoint position="0 7.6 6.2" look_at="0 -0.3 0.1" fov="38"/>
  <host id="synth" address="127.0.0.1:9001"/>

  <node id="case" position="0 -0.25 0" color="#d8d5cc"><box size="9.4 0.5 5"/></node>

  <repeat id="i" begin="1" end="4">
    <node position="({#i} - 4.8) 0 0">
      <box size="0.12 0.02 3.3" color="#23252c"/>
      <node id="fader{#i}" position="0 0.16 (1.5 - {#i} * 0.6)" testable="true" interactable="true"
            drag_axis="z" drag_min="0 0 -1.5" drag_max="0 0 1.5">
        <box size="0.62 0.32 0.42" color="hsl({#i} * 42 - 34, 0.8, 0.56)"/>
        <script>
          <command>
            <trigger type="message_event" value="sensor-mouse-drag"/>
            <action><send_message_udp value="/fader/{#i} (0.5 - {$z} / 3)"/></action>
          </command>
        </script>
      </node>
      <node position="0 0.01 2.05" rotation="-90 0 0" color="#23252c">
        <text value="(round(50 - {$fader{#i}:z} * 100 / 3))" size="0.34"/>
      </node>
    </node>
  </repeat>

  <node id="pad" position="2.3 0 0">
    <box size="3.7 0.04 3.7" color="#2b3040"/>
    <repeat id="line" begin="-1.5" end="1.5" step="0.5">
      <node position="{#line} 0.02 0" color="#4d5670"><box size="0.015 0.01 3.7"/></node>
      <node position="0 0.02 {#line}" color="#4d5670"><box size="3.7 0.01 0.015"/></node>
    </repeat>
    <node id="puck" position="0.6 0.3 -0.4" testable="true" interactable="true"
          drag_plane="xz" drag_min="-1.5 0 -1.5" drag_max="1.5 0 1.5">
      <sphere radius="0.3" color="#38c6f4" shininess="90"/>
      <script>
        <command>
          <trigger type="message_event" value="sensor-mouse-drag"/>
          <action><send_message_udp value="/pad (0.5 + {$x} / 3) (0.5 - {$z} / 3)"/></action>
        </command>
      </script>
    </node>
  </node>
</scene>
