<?xml version="1.0" encoding="UTF-8"?>
<!-- A wall of boxes. Pull one out with the left button, or throw it at the rest. R builds it again. -->
<scene title="Stack" mouse_drag_button="left_button">
  <viewpoint position="4 4.5 11" look_at="0 2.4 0" fov="45"/>
  <ground/>

  <repeat id="row" begin="0" end="5">
    <repeat id="i" begin="0" end="(5 - {#row})">
      <node id="box{#row}_{#i}" physical="true" friction="0.7"
            position="(({#i} + {#row} / 2 - 2.5) * 1.08) ({#row} + 0.5) 0" color="hsl({#row} * 34 + {#i} * 6, 0.7, 0.58)">
        <box size="1"/>
        <on key="r">
          me.position = vec3((constant("i") + constant("row") / 2.0 - 2.5) * 1.08, constant("row") + 0.5, 0);
          me.rotation = vec3(0, 0, 0);
          me.velocity = vec3(0, 0, 0);
          me.spin = vec3(0, 0, 0);
        </on>
      </node>
    </repeat>
  </repeat>
</scene>
