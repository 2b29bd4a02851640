<?xml version="1.0" encoding="UTF-8"?>
<!-- The scene that the clients beside it talk to. It listens on port 9000 and sends to 9001. -->
<scene title="Bell">
  <viewpoint position="0 1 5" look_at="0 0 0" fov="45"/>
  <host id="client" address="127.0.0.1:9001"/>
  <node id="bell" color="gold">
    <sphere/>
    <scalar id="rings" type="int" value="0"/>
    <animate attribute="scale" from="(1 + {$1} / 2)" to="1" dur="0.5" ease="smooth" begin="ring"/>
    <on osc="/bell/strike">me.send("ring", event.args[0]);</on>
    <on message="sensor-mouse-catch">me.send("ring", 1.0);</on>
    <on message="ring">
      me.rings += 1;
      udp("client", "/bell/rang", me.rings, event.args[0]);
    </on>
  </node>
</scene>
