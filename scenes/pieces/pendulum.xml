<?xml version="1.0" encoding="UTF-8"?>
<!-- A pendulum lab. Hold the button or space, and a motor lifts the bob. Let go, and each period is timed. -->
<scene title="Pendulum" background="#161a24" navigation="none">
  <viewpoint position="-1.35 -0.75 7.5" look_at="-1.35 -0.75 0" fov="45"/>
  <set id="length" value="2"/>
  <log id="periods" columns="amplitude_deg gravity period_s"/>
  <physics id="earth" sleep="false"/>
  <bind attribute="earth.gravity" to="(0, -{$gravity:value}, 0)"/>

  <node id="pivot" position="0 0 -0.3" color="#8891a8" phantom="true" interactable="false"><cylinder base_radius="0.08" height="0.4"/></node>

  <node id="bob" position="0 (-{#length}) 0" physical="true" compound="true" damping="0" color="#f0a23b">
    <sphere radius="0.16"/>
    <joint id="hinge" type="hinge" anchor="0 0 0" min="-110" max="110" motor_speed="90" motor_force="0"/>
    <bind attribute="hinge.motor_target" to="{$angle:value}"/>
    <scalar id="lifted" type="bool"/>
    <on key="space">me.lifted = true;</on>
    <on key_up="space">me.lifted = false;</on>
    <on change="lifted">me["hinge.motor_force"] = if me.lifted { 400 } else { 0 }; node["timer"].crossing = 0;</on>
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
      if me.angle &lt; 0 &amp;&amp; angle >= 0 &amp;&amp; !node["bob"].lifted {
        let crossing = now - angle / (angle - me.angle) / 60;
        if me.crossing > 0 {
          me.period = crossing - me.crossing;
          log("periods", me.peak, node["gravity"].value, me.period);
        }
        me.crossing = crossing;
        me.peak = 0;
      }
      me.angle = angle;
    </on>
  </node>

  <overlay fit="800 600">
    <panel anchor="left" margin="16" width="250" size="15">
      <slider id="angle" min="5" max="100" step="1" value="30">Angle (°)</slider>
      <slider id="gravity" min="1" max="25" step="0.01" value="9.81">Gravity (m/s²)</slider>
      <slider id="damping" step="0.01" for="bob:damping">Damping (1/s)</slider>
      <button id="lift" for="bob:lifted">Hold to lift, or hold space</button>
      <plot id="swing" for="bob:hinge.value angle:value" legend="Swing (°), Lifted to (°)" seconds="10" height="220"/>
      <label id="readout" size="20" value="Period (round({$timer:period} * 1000) / 1000) s"/>
    </panel>
  </overlay>
</scene>
