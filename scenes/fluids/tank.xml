<?xml version="1.0" encoding="UTF-8"?>
<!-- Light boxes float and the steel ball sinks. Drag any of them to make waves. -->
<scene title="Tank" mouse_drag_button="left_button">
  <viewpoint position="2.6 3.2 5" look_at="0 0.7 0" fov="36"/>
  <ground/>

  <node id="tank" position="0 0.9 0"><fluid kind="water" size="3 1.8 1.6" resolution="40" level="0.5"/></node>

  <repeat id="i" begin="1" end="3">
    <!-- Such a box would weigh 64 kg if it were water. -->
    <node id="box{#i}" position="({#i} * 0.7 - 1.7) (1.3 + {#i} * 0.4) ({#i} * 0.2 - 0.4)" rotation="({#i} * 20) 30 10"
          physical="true" mass="({#i} * 12)" color="hsl({#i} * 22 - 14, 0.85, 0.58)">
      <box size="0.4"/>
    </node>
  </repeat>

  <node id="ball" position="1 3 0.2" physical="true" mass="400" color="silver">
    <sphere radius="0.24" metallic="1" roughness="0.25"/>
  </node>
</scene>
