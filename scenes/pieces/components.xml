<?xml version="1.0" encoding="UTF-8"?>
<!-- A library of components, which other scenes take with <use href="components.xml:#fader"/>. Run it to see each. -->
<scene title="Components" mouse_drag_button="left_button">
  <!-- Words that give their own light. Set or bind `words` and `color` to change them. -->
  <template id="caption" color="#e8ecf5" testable="false" interactable="false" phantom="true">
    <param id="words" type="string" value=""/>
    <param id="size" value="0.3"/>
    <text value="{$words}" size="{#size}" lit="false"/>
  </template>

  <!-- Drag the knob, or set `value`. -->
  <template id="fader" testable="false" interactable="false" phantom="true">
    <param id="label" type="string"/>
    <param id="min" value="0"/>
    <param id="max" value="1"/>
    <param id="value" type="float" value="0"/>
    <box size="2 0.05 0.02" color="#596178"/>
    <node id="knob" phantom="true" testable="true" interactable="true" drag_axis="x" drag_min="-1 0 0" drag_max="1 0 0">
      <sphere radius="0.13" color="#38c6f4"/>
      <bind attribute="x" to="(clamp(remap({$component:value}, {#min}, {#max}, -1, 1), -1, 1))"/>
      <on message="sensor-mouse-drag">component.value = remap(me.x, -1, 1, component.min, component.max);</on>
    </node>
    <node id="legend" position="0 0.32 0" color="#e8ecf5" phantom="true">
      <text id="words" value="{#label} (round({$component:value} * 10) / 10)" size="0.22" lit="false"/>
    </node>
  </template>

  <!-- Lamps in a circle. It makes one turn in `turn`, and each lamp flashes once in `pulse`, both on the copy's clock. -->
  <template id="ring" testable="false" interactable="false">
    <param id="count" value="12"/>
    <param id="radius" value="2"/>
    <param id="hue" value="200"/>
    <param id="turn" value="16"/>
    <param id="pulse" value="1"/>
    <node id="wheel">
      <animate attribute="rotation" from="0 0 0" to="0 0 -360" dur="{#turn}" repeat="forever"/>
      <repeat id="i" end="{#count}">
        <node id="lamp{#i}" position="({#radius} * cos({#i} * 360 / {#count})) ({#radius} * sin({#i} * 360 / {#count})) 0">
          <sphere radius="0.07" color="hsl({#hue} + 25 * sin({#i} * 360 / {#count}), 0.9, 0.55)" glow="3"/>
          <animate attribute="scale" from="2" to="0.8" dur="{#pulse}" ease="out_expo" repeat="forever"/>
        </node>
      </repeat>
    </node>
  </template>

  <viewpoint position="0 0 7" look_at="0 0 0"/>
  <use href="#caption" id="title" words="Components" position="0 0.7 0" size="0.45"/>
  <use href="#fader" id="level" label="Level" max="10" value="2.5" position="0 -0.5 0"/>
  <use href="#ring" id="halo"/>
</scene>
