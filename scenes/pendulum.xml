<?xml version="1.0" encoding="UTF-8"?>
<!-- A pendulum lab. Hold space, and a motor lifts the bob to the fader's angle. Let go, and each period is timed. -->
<scene title="Pendulum" background="#161a24" mouse_drag_button="left_button" navigation="none">
  <viewpoint position="0 -0.75 6" look_at="0 -0.75 0" fov="45"/>
  <set id="length" value="2"/>
  <log id="periods" columns="amplitude_deg period_s"/>
  <physics sleep="false"/>

  <node id="pivot" position="0 0 -0.3" color="#8891a8" phantom="true" interactable="false"><cylinder base_radius="0.08" height="0.4"/></node>

  <node id="bob" position="0 (-{#length}) 0" physical="true" compound="true" damping="0" color="#f0a23b">
    <sphere radius="0.16"/>
    <joint id="hinge" type="hinge" anchor="0 0 0" min="-110" max="110" motor_speed="90" motor_force="0"/>
    <bind attribute="hinge.motor_target" to="{$angle:value}"/>
    <on key="space">me["hinge.motor_force"] = 200;</on>
    <on key_up="space">me["hinge.motor_force"] = 0; node["timer"].crossing = 0;</on>
  </node>

  <!-- The rod is only drawn, so that the pendulum is as simple as the one in the textbook. -->
  <node id="rod" testable="false" interactable="false">
    <bind attribute="rotation" to="0 0 {$bob:hinge.value}"/>
    <node position="0 (-{#length} / 2) 0" color="#c8cddc" phantom="true"><box size="0.02 {#length} 0.02"/></node>
  </node>

  <!-- A period runs from one rightward pass through the middle to the next. -->
  <node id="timer">
    <scalar id="angle"/>
    <scalar id="peak"/>
    <scalar id="crossing"/>
    <scalar id="period"/>
    <on every="frame">
      let angle = node["bob"]["hinge.value"];
      me.peak = max(me.peak, angle.abs());
      if me.angle &lt; 0 &amp;&amp; angle >= 0 &amp;&amp; !key_held("space") {
        let crossing = now - angle / (angle - me.angle) / 60;
        if me.crossing > 0 {
          me.period = crossing - me.crossing;
          log("periods", me.peak, me.period);
        }
        me.crossing = crossing;
        me.peak = 0;
      }
      me.angle = angle;
    </on>
  </node>

  <use href="components.xml:#fader" id="angle" label="Angle" min="5" max="100" value="30" position="-2.6 0.9 0"/>
  <use href="components.xml:#caption" words="Hold space to lift the bob" size="0.2" position="0 -2.7 0"/>
  <use href="components.xml:#caption" id="readout" size="0.22" position="2.6 1.05 0">
    <bind attribute="words" to="Period (round({$timer:period} * 1000) / 1000) s"/>
  </use>
</scene>
