<?xml version="1.0" encoding="UTF-8"?>
<!-- Two repeats make 400 pillars. Hover lifts one, and a click sends a ripple of messages through all. -->
<scene title="Meadow" passive_highlight="false" draggable="false">
  <viewpoint position="17 17 24" look_at="0 -3 0" fov="36"/>
  <host id="synth" address="127.0.0.1:9001"/>

  <repeat id="row" begin="1" end="20">
    <repeat id="column" begin="1" end="20">
      <node position="({#column} - 10.5) (0.5 * sin({#column} * 24) * cos({#row} * 20)) ({#row} - 10.5)">
        <node id="pillar_{#column}_{#row}" color="hsl(150 + {#column} * 5 + {#row} * 4, 0.62, 0.56)">
          <box size="0.9 2.4 0.9"/>
          <animate attribute="y" values="0; 1.6; 0" dur="0.9" ease="smooth" begin="lift"/>
          <animate attribute="y" to="0.8" dur="0.12" begin="sensor-mouse-in"/>
          <animate attribute="y" to="0" dur="1.2" ease="smooth" begin="sensor-mouse-out"/>
          <script>
            <command>
              <trigger type="message_event" value="sensor-mouse-catch"/>
              <action>
                <send_message value="ripple {#column} {#row}"/>
                <send_message_udp value="/ripple {#column} {#row}" pattern="i"/>
                <target type="multiple_nodes" value="#pillar_*"/>
              </action>
            </command>
            <command>
              <trigger type="message_event" value="ripple"/>
              <action delay="(0.07 * norm({$1} - {#column}, {$2} - {#row}))"><send_message value="lift"/></action>
            </command>
          </script>
        </node>
      </node>
    </repeat>
  </repeat>
</scene>
