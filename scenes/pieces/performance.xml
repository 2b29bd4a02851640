<?xml version="1.0" encoding="UTF-8"?>
<!-- A performance in ten steps, counted in beats. /tempo sets the bpm, /level swells it, and space or /go moves on. -->
<scene title="Performance" background="#05060c" navigation="none" passive_highlight="false">
  <viewpoint position="0 0 11" look_at="0 0 0" fov="45"/>
  <host id="desk" address="127.0.0.1:9001" latency="0.05"/>
  <clock id="tempo" bpm="112"/>
  <scalar id="level"/>
  <on osc="/tempo">node["tempo"].bpm = clamp(event.args[0], 30, 240);</on>
  <on osc="/level">me.level = clamp(event.args[0], 0, 1);</on>
  <on osc="/go">node["show"].send("go", event.args);</on>
  <on key="space" repeat="false">node["show"].send("go");</on>
  <on key="backspace" repeat="false">node["show"].send("back");</on>

  <!-- The set: a shader as the backdrop, a sky that only lights things, and dust in the air. -->
  <node position="0 0 -14">
    <plane size="56 24" lit="false"><texture id="aurora" href="aurora.fs" resolution="640 360"/></plane>
    <bind attribute="aurora.brightness" to="(1 + {$root:level})" smooth="0.1"/>
  </node>
  <sky backdrop="false" intensity="0.8"/>
  <particles rate="90" life="8" radius="10" velocity="0 0.1 0" spread="0.2" gravity="0 0 0" size="0.07" color="#a8d0ff"/>

  <template id="comet">
    <param id="hue" value="30"/>
    <node>
      <animate attribute="rotation" from="0 0 0" to="0 0 360" dur="6" repeat="forever"/>
      <node position="4.3 0 0" color="hsl({#hue}, 1, 0.65)">
        <sphere radius="0.09" glow="12" shadow="false"/>
        <particles rate="1600" life="2.4" velocity="0 0 0" spread="0.22" gravity="0 0 0" size="0.08" end_color="hsl({#hue} - 50, 1, 0.5)"/>
      </node>
    </node>
  </template>

  <sequence id="show" clock="tempo">
    <bind attribute="scale" to="(1 + {$root:level} / 3)" smooth="0.1"/>
    <on change="step">udp("desk", "/step", me.step);</on>
    <on every="1">udp("desk", "/beat");</on>

    <step id="doors">
      <use href="components.xml:#caption" words="Orbits" size="1.2"/>
    </step>
    <step id="heartbeat" dur="8" fade="4">
      <use href="components.xml:#ring" count="1" radius="0" hue="0" scale="6"/>
      <particles rate="0" velocity="0 0 0" spread="9" drag="2.5" gravity="0 -0.5 0"/>
      <on every="1">me.send("burst", 1500);</on>
    </step>
    <step id="circle" dur="8" fade="2">
      <use href="components.xml:#ring" hue="20"><animate attribute="scale" from="0" to="1" dur="4" ease="out_back"/></use>
    </step>
    <step id="counterpoint" dur="16" fade="1">
      <sphere radius="1.4" color="#9ab0f0" metallic="1" roughness="0.05"/>
      <node rotation="20 0 14" color="#ff9a40"><torus radius="2" tube="0.01" glow="3" blend="add"/></node>
      <use href="components.xml:#ring" hue="20" count="30" radius="2.6" rotation="-70 0 14"/>
      <use href="components.xml:#ring" hue="200" count="48" radius="3.5" pulse="1.5" rotation="0 180 0"/>
      <use href="#comet" rotation="-72 0 12" scale="1.4"/>
      <use href="#comet" hue="320" rotation="70 0 160" scale="1.35"/>
    </step>
    <step id="tunnel" dur="16" fade="4">
      <use href="components.xml:#ring" hue="200" count="8" radius="0.7" turn="8"/>
      <effects><feedback decay="0.97" zoom="1.03" turn="1"/></effects>
    </step>
    <step id="breath" fade="4">
      <node position="0 -2.3 0"><plane size="16 4.8" lit="false" blend="add"><texture href="fire.webm"/></plane></node>
      <effects><effect href="kaleidoscope.fs" wedges="8"/></effects>
    </step>
    <step id="globe" dur="16" fade="2">
      <view id="miniature" size="384 384" background="#101830">
        <viewpoint position="0 0 8" look_at="0 0 0" fov="50"/>
        <repeat id="n" end="6">
          <use href="components.xml:#ring" hue="({#n} * 60)" count="20" radius="3" rotation="20 ({#n} * 30) 0"/>
        </repeat>
        <effects><feedback/></effects>
      </view>
      <animate attribute="rotation" from="20 0 0" to="20 360 0" dur="16"/>
      <box size="4" lit="false"><texture href="#miniature"/></box>
    </step>
    <step id="storm" dur="8">
      <repeat id="n" end="5">
        <use href="components.xml:#ring" hue="({#n} * 12)" count="({#n} * 8)" radius="({#n} * 0.8)" turn="{#n}" pulse="0.5"/>
      </repeat>
      <effects><feedback decay="0.85"/><grade contrast="1.3" saturation="1.2"/></effects>
    </step>
    <step id="collapse" dur="4">
      <use href="components.xml:#ring" hue="50" count="40" radius="4" turn="2">
        <animate attribute="scale" from="1" to="0" dur="4" ease="in_expo"/>
      </use>
      <effects><blur id="haze"/><animate attribute="haze.radius" from="0" to="30" dur="4"/></effects>
    </step>
    <step id="bows" fade="4">
      <text value="Thank you" size="1.3" color="white"/>
      <repeat id="n" begin="-4" end="4"><node position="({#n} * 0.8) -1.3 0" color="white"><sphere radius="0.42"/></node></repeat>
      <effects><ambient_occlusion/></effects>
    </step>
  </sequence>
  <effects><bloom/><vignette intensity="0.4"/></effects>
</scene>
