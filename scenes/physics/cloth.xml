<?xml version="1.0" encoding="UTF-8"?>
<!-- A curtain of particles on springs, with a ball that swings through it. Space lifts a corner. -->
<scene title="Cloth">
  <viewpoint position="5.5 3.5 7" look_at="0 2 0" fov="45"/>
  <ground/>
  <set id="n" value="16"/>

  <node position="-2.1 4.05 0" rotation="0 90 0" color="#ddd"><cylinder base_radius="0.04" height="4.2"/></node>

  <node id="ball" position="0 1.6 -3" color="gold">
    <sphere radius="0.7"/>
    <on every="0.016">me.z = -0.4 - 1.8 * cos(now * 60);</on>
  </node>

  <node id="curtain" color="#c8375a">
    <graph>
      <tabparticle>
        <repeat id="i" begin="0" end="({#n} * {#n} - 1)">
          <particle index="{#i}" x="({#i} % {#n} * 0.24 - 1.8)" y="(3.95 - floor({#i} / {#n}) * 0.24)"
                    z="(0.06 * sin({#i} % {#n} * 1.6))" m="0.01" damp="0.01" updatable="(min(1, floor({#i} / {#n})))"/>
        </repeat>
      </tabparticle>
      <tabedge>
        <repeat id="a" begin="0" end="({#n} - 1)">
          <repeat id="b" begin="1" end="({#n} - 1)">
            <edge ini="({#a} * {#n} + {#b} - 1)" end="({#a} * {#n} + {#b})" k="200"/>
            <edge ini="({#b} * {#n} + {#a} - {#n})" end="({#b} * {#n} + {#a})" k="200"/>
          </repeat>
        </repeat>
      </tabedge>
      <tabface>
        <repeat id="row" begin="1" end="({#n} - 1)">
          <repeat id="i" begin="({#row} * {#n} + 1)" end="({#row} * {#n} + {#n} - 1)">
            <face>({#i} - 1) {#i} ({#i} - {#n}) ({#i} - {#n} - 1)</face>
          </repeat>
        </repeat>
      </tabface>
    </graph>
    <on key="space">me.particle_255 = me.particle_255 + vec3(0, 1, 1);</on>
  </node>
</scene>
