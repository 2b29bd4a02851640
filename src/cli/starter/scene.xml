<?xml version="1.0" encoding="UTF-8"?>
<!-- Edit and save this while it runs. The schema lets your editor complete and check it. -->
<scene title="A bell">
  <viewpoint position="0 2.2 5" look_at="0 0.8 0" fov="45"/>
  <host id="synth" address="127.0.0.1:9001"/>

  <node id="floor" rotation="90 0 0" color="slategray" testable="false" interactable="false">
    <cylinder base_radius="2" height="0.1"/>
  </node>

  <node id="bell" position="0 1 0" color="gold">
    <sphere radius="0.5"/>
    <scalar id="rings" type="int" value="0"/>
    <animate attribute="scale" from="1.3" to="1" dur="0.4" ease="smooth" begin="sensor-mouse-catch"/>
    <on message="sensor-mouse-catch">
      me.rings += 1;
      udp("synth", "/bell/ring", me.rings);
    </on>
    <on osc="/bell/height">me.y = event.args[0];</on>
  </node>
</scene>
