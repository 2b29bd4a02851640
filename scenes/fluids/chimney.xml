<?xml version="1.0" encoding="UTF-8"?>
<!-- Smoke from a chimney, in a wind that comes and goes. Drag the balloon through it. -->
<scene title="Chimney" mouse_drag_button="left_button">
  <viewpoint position="1.5 3 9" look_at="0.9 2.3 0" fov="40"/>
  <ground color="#56664f"/>

  <node id="air" position="1.4 3.5 0">
    <fluid id="sky" kind="smoke" size="5.5 3.2 2.2" resolution="72" fade="0.25"/>
    <animate attribute="sky.wind" values="0.7 0 0; 1.5 0 0.1; 0.7 0 0" dur="9" ease="smooth" repeat="forever"/>
  </node>

  <node id="house" interactable="false" testable="false">
    <node position="0 0.6 0" color="#e8dcc4"><box size="2.4 1.2 1.5" roughness="0.9"/></node>
    <node position="0 1.2 0" color="#a8452f">
      <node scale="1 0.7 1"><node rotation="45 0 0"><box size="2.6 1.25 1.25" roughness="0.8"/></node></node>
      <clip normal="0 -1 0"/>
    </node>
    <node position="0.5 0.4 0.76" color="#3c4a5c"><plane size="0.42 0.8"/></node>
    <node position="-0.5 0.7 0.76"><plane size="0.5 0.4" color="#ffd98a" lit="false"/></node>
    <node position="-0.7 1.75 0" color="#8a4a38"><box size="0.32 0.8 0.32" roughness="0.9"/></node>
    <node position="-0.7 2.3 0"><emitter radius="0.16" velocity="0 0.9 0"/></node>
  </node>

  <node id="balloon" position="2.6 2.2 0" color="#ffb627" drag_plane="xy"><sphere radius="0.3" roughness="0.3"/></node>
</scene>
