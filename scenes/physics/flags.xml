<?xml version="1.0" encoding="UTF-8"?>
<!-- All eight settings of the three flags. A walker rolls at each; a box turns gold when it hears that. -->
<scene title="Flags">
  <viewpoint position="0 7 15" look_at="0 1.8 0" fov="45"/>
  <ground/>

  <repeat id="i" begin="0" end="7">
    <set id="x" value="(({#i} - 3.5) * 2.2)"/>
    <set id="physical" value="(floor({#i} / 4))"/>
    <set id="phantom" value="(floor({#i} / 2) % 2)"/>
    <set id="detects" value="({#i} % 2)"/>

    <node id="box{#i}" position="{#x} 2 0" physical="{#physical}" phantom="{#phantom}" volume_detect="{#detects}"
          color="#5b8fd6">
      <box size="1.3 2.6 1.3"/>
      <on message="collision_start">me.color = "gold";</on>
      <on every="5">
        me.color = "#5b8fd6";
        me.position = vec3(constant("x"), 2, 0);
        me.rotation = vec3(0, 0, 0);
      </on>
    </node>

    <node id="walker{#i}" position="{#x} 0.6 4" physical="true" mass="0.3" color="tomato">
      <sphere radius="0.6"/>
      <on at="1">me.velocity = vec3(0, 0, -4);</on>
      <on every="5">
        me.position = vec3(constant("x"), 0.6, 4);
        me.velocity = vec3(0, 0, -4);
        me.spin = vec3(0, 0, 0);
      </on>
    </node>

    <node position="{#x} 4.8 0" color="white">
      <node phantom="true" displayed="{#physical}"><text value="physical" size="0.4"/></node>
      <node phantom="true" displayed="{#phantom}" position="0 -0.5 0"><text value="phantom" size="0.4"/></node>
      <node phantom="true" displayed="{#detects}" position="0 -1 0"><text value="detects" size="0.4"/></node>
    </node>
  </repeat>
</scene>
