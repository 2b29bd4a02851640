<?xml version="1.0" encoding="UTF-8"?>
<!-- An installation. Drag the lantern: each wall that it touches lights up and tells the speakers. -->
<scene title="Lantern" background="#07080d" mouse_drag_button="any" passive_highlight="false">
  <viewpoint position="0 7.5 12.5" look_at="0 0.2 0" fov="40"/>
  <host id="speakers" address="127.0.0.1:9001"/>
  <light type="parallel" position="-4 7 -3" color="#7f94d8" intensity="0.9"/>

  <node id="floor" rotation="90 0 0" color="#4a4f60" testable="false" interactable="false">
    <cylinder base_radius="6" height="0.25" specular="0.1 0.1 0.1"/>
  </node>

  <repeat id="i" begin="1" end="11">
    <node rotation="0 (144 - {#i} * 24) 0" interactable="false">
      <node id="wall{#i}" position="0 1 -4.6" pick="shape" state="dark">
        <box id="panel" size="1.5 2 0.16" color="#aab0c0"/>
        <animate attribute="panel.emission" to="hsl(200 + {#i} * 22, 0.9, 0.55)" dur="0.25" begin="sensor-touchSensor-in"/>
        <animate attribute="panel.emission" to="black" dur="4" ease="smooth" begin="sensor-touchSensor-out"/>
        <animate attribute="y" to="1.5" dur="0.4" ease="smooth" begin="sensor-touchSensor-in"/>
        <animate attribute="y" to="1" dur="3" ease="smooth" begin="sensor-touchSensor-out"/>
        <script>
          <command>
            <trigger type="message_event" value="sensor-touchSensor-in"/>
            <action>
              <set_internal_state value="lit"/>
              <send_message_udp value="/wall {#i} 1" pattern="i"/>
              <target type="single_host" value="speakers"/>
            </action>
          </command>
          <command>
            <trigger type="message_event" value="sensor-touchSensor-out"/>
            <action>
              <set_internal_state value="dark"/>
              <send_message_udp value="/wall {#i} 0" pattern="i"/>
              <target type="single_host" value="speakers"/>
            </action>
          </command>
        </script>
      </node>
    </node>
  </repeat>

  <node id="lantern" position="0 0.8 0" compound="true" drag_plane="xz" drag_min="-5 0.8 -5" drag_max="5 0.8 5">
    <touchSensor radius="0.9" select="all"/>
    <light color="#ffc98a" intensity="3.2" range="9"/>
    <sphere radius="0.28" color="#fff2dc" emission="#ffd9a0"/>
    <node id="halo" rotation="70 0 0" color="#d9a441">
      <torus radius="0.46" tube="0.025" emission="#7a5218"/>
      <animate attribute="rotation" from="70 0 0" to="70 360 0" dur="5" repeat="forever"/>
    </node>
    <animate attribute="scale" to="1.2" dur="0.15" begin="sensor-mouse-in"/>
    <animate attribute="scale" to="1" dur="0.3" begin="sensor-mouse-out"/>
  </node>

  <node position="0 0.01 3.6" rotation="-90 0 0" testable="false" interactable="false">
    <text value="drag the lantern to the walls" size="0.42" color="#cfd4e4" emission="#555a6a"/>
  </node>
</scene>
