<?xml version="1.0" encoding="UTF-8"?>
<!-- A hundred thousand boxes, each on a path of its own. The one under the pointer flashes. -->
<scene title="Swarm" background="#06070c">
  <viewpoint position="0 80 128" look_at="0 -13 0" fov="45"/>
  <set id="count" value="100000"/>

  <repeat id="i" end="{#count}">
    <!-- Each turns by the golden angle from the last, as the seeds of a sunflower do. -->
    <set id="far" value="(70 * sqrt({#i} / {#count}))"/>
    <set id="turn" value="({#i} * 137.50776)"/>
    <set id="lift" value="(9 * sin({#far} * 9 + {#turn} * 3))"/>
    <set id="low" value="({#far} * cos({#turn})) {#lift} ({#far} * sin({#turn}))"/>
    <set id="high" value="({#far} * cos({#turn} + 12)) (0 - {#lift}) ({#far} * sin({#turn} + 12))"/>
    <node id="mote{#i}" color="hsl(170 + {#far} * 2.4, 0.85, 0.6)">
      <box id="body" size="0.22"/>
      <animate attribute="position" values="{#low}; {#high}; {#low}" dur="12" ease="smooth" repeat="forever"/>
      <animate attribute="body.emission" from="white" to="black" dur="2" begin="sensor-mouse-in"/>
    </node>
  </repeat>
</scene>
