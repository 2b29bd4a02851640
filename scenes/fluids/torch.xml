<?xml version="1.0" encoding="UTF-8"?>
<!-- Drag the torch about. Its flame trails behind, lights the room, and spreads under the shelf. -->
<scene title="Torch" background="#050508" mouse_drag_button="left_button" passive_highlight="false">
  <viewpoint position="0 2 6" look_at="0 1.6 0" fov="40"/>
  <light type="parallel" position="-2 5 4" color="#5a6a9a" intensity="0.5"/>
  <ground color="#55504a"/>

  <node id="air" position="0 1.9 0"><fluid kind="fire" size="4 3 1.1" resolution="84"/></node>

  <node id="room" interactable="false" testable="false" color="#8a8078">
    <node position="0 2 -1"><box size="9 4 0.2" roughness="0.9"/></node>
    <node position="1.2 2.1 -0.25"><box size="1.1 0.1 1.3" roughness="0.9"/></node>
  </node>

  <node id="torch" position="-0.4 1.1 0" compound="true" drag_plane="xy" drag_min="-1.5 0.9 0" drag_max="1.5 2.4 0">
    <emitter radius="0.14" position="0 0.1 0"/>
    <node rotation="90 0 0" color="#6b4526"><cylinder base_radius="0.06" top_radius="0.035" height="0.85"/></node>
    <node rotation="90 0 0" color="#b08d57"><cylinder base_radius="0.12" top_radius="0.07" height="0.18" metallic="1"/></node>
  </node>
</scene>
