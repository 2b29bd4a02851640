<?xml version="1.0" encoding="UTF-8"?>
<!-- Five exhibits, each a few lines. Walk with the arrows or W, A, S and D, drag to look around, and click one. -->
<scene title="Gallery" navigation="walk" background="#11131a" passive_highlight="false">
  <viewpoint position="0 2.3 9" look_at="0 1.35 0" fov="42"/>
  <ground color="#4b4e58"/>
  <fog start="9" end="24"/>
  <light type="parallel" position="-5 9 6" color="#fff1dc" intensity="1.15"/>
  <light type="parallel" position="7 3 -4" color="#7f9cff" intensity="0.6"/>

  <template id="plinth">
    <node position="0 0.45 0" color="#e6e2da"><box size="1.15 0.9 1.15" roughness="0.8"/></node>
    <node position="0 0.6 0.58" color="#22242b"><text value="{#label}" size="0.17"/></node>
  </template>

  <use href="#plinth" position="-4 0 0.6" label="Moulé"/>
  <node id="pebble" position="-4 1.52 0.6" scale="0.72" color="#f0c05a">
    <subdivision levels="4" metallic="1" roughness="0.22">
      <vertexCoordinate point="0 1.9 0  0 -1.6 0  1.6 0.5 0  0 -0.5 1.6  -1.6 0.5 0  0 -0.5 -1.6"/>
      <vertexIndex index="1 4 3  1 5 4  1 6 5  1 3 6  2 3 4  2 4 5  2 5 6  2 6 3"/>
    </subdivision>
    <animate attribute="rotation" to="0 360 0" dur="14" repeat="forever"/>
  </node>

  <use href="#plinth" position="-2 0 0" label="Carved"/>
  <node id="carving" position="-2 1.5 0" rotation="25 35 0" pick="shape">
    <csg operation="difference" color="#2c3140" roughness="0.3">
      <box size="0.8"/>
      <sphere radius="0.52" color="#ff6a3d"/>
    </csg>
  </node>

  <use href="#plinth" position="0 0 -0.3" label="Shaded"/>
  <node id="orb" position="0 1.65 -0.3">
    <scalar id="glow" value="0"/>
    <sphere radius="0.62">
      <shader><fragment_shader href="orb.frag"/></shader>
    </sphere>
    <animate attribute="glow" from="1" to="0" dur="2" begin="sensor-mouse-catch"/>
    <sound href="bell.ogg" speed="0.5"/>
    <on message="sensor-mouse-catch">me.play();</on>
  </node>

  <use href="#plinth" position="2 0 0" label="Sliced"/>
  <node id="rings" position="2 1.55 0" rotation="65 0 20" compound="true">
    <torus radius="0.45" tube="0.16" color="#2fb5a8" roughness="0.25"/>
    <sphere radius="0.24" color="#f4f1ea"/>
    <clip id="blade" normal="0.5 1 0" offset="0.04"/>
    <animate attribute="blade.offset" values="0.04; 0.45; 0.04" dur="3" ease="smooth" begin="sensor-mouse-catch"/>
  </node>

  <use href="#plinth" position="4 0 0.6" label="Woven"/>
  <node id="sail" position="4 0.95 0.6" scale="0.55" color="#d8466b">
    <patch roughness="0.35">
      <bezier points="-0.7 0 0.6, 0 0 -0.9, 0.7 0 0.6"/>
      <bezier points="0.9 1 -1, 0 1 1.8, -0.9 1 -1"/>
      <bezier points="-1 2.2 0.4, 0 1.6 -1, 1 2.2 0.4"/>
    </patch>
    <node position="0 1.2 0" color="#bfe0ff28"><box size="2.05 2.5 2.05" roughness="0.1"/></node>
  </node>
</scene>
