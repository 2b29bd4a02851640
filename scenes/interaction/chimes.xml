<?xml version="1.0" encoding="UTF-8"?>
<!-- Wind chimes. Each tube that is struck rings, and sends its note and the speed of the blow. /wind sets the gusts. -->
<scene title="Chimes" mouse_drag_button="left_button">
  <viewpoint position="0.5 0.2 6.5" look_at="0 -1.6 0" fov="45"/>
  <host id="synth" address="127.0.0.1:9001"/>
  <scalar id="wind" value="1"/>
  <on osc="/wind">me.wind = event.args[0];</on>

  <node id="crown" position="0 0.15 0" rotation="90 0 0" color="#8a5a34"><cylinder base_radius="0.85" height="0.1"/></node>

  <repeat id="i" begin="0" end="5">
    <set id="length" value="(2.6 - {#i} * 0.2)"/>
    <set id="x" value="(0.62 * cos({#i} * 60))"/>
    <set id="z" value="(0.62 * sin({#i} * 60))"/>
    <node id="tube{#i}" position="{#x} -0.05 {#z}" rotation="90 0 0" physical="true" mass="0.4" bounce="0.6"
          damping="0.3" color="#b9c4d0">
      <cylinder base_radius="0.08" height="{#length}" metallic="1" roughness="0.3"/>
      <joint type="ball" anchor="{#x} 0 {#z}"/>
      <animate attribute="color" from="gold" to="#b9c4d0" dur="0.6" begin="collision_start"/>
      <sound id="ring" href="bell.ogg"/>
      <on message="collision_start">
        let note = [60, 62, 65, 67, 69, 72][constant("i")];
        let ring = me.part("ring");
        ring.speed = pow(2, (note - 60) / 12.0);
        ring.level = min(event.speed, 1);
        ring.play();
        udp("synth", "/chime", note, event.speed);
      </on>
    </node>
  </repeat>

  <node id="clapper" position="0 -1.3 0" physical="true" compound="true" damping="0.2" color="#8a5a34">
    <node rotation="90 0 0"><cylinder base_radius="0.36" height="0.1"/></node>
    <node position="0 1.3 0" rotation="90 0 0" color="#ddd"><cylinder base_radius="0.008" height="3"/></node>
    <node position="0 -2 0" color="#c0492f"><box size="0.4 0.6 0.03"/></node>
    <joint type="ball" anchor="0 0 0"/>
    <on every="0.7">me.push(vec3(rand(-1, 1), 0, rand(-1, 1)) * node["root"].wind);</on>
  </node>
</scene>
