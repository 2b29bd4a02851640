<?xml version="1.0" encoding="UTF-8"?>
<!-- A performance in ten steps, counted in beats. /tempo sets the bpm, /level swells it, and space or /go moves on. -->
<scene title="Performance" background="#05060c" navigation="none">
  <viewpoint position="0 0 11" look_at="0 0 0" fov="45"/>
  <host id="desk" address="127.0.0.1:9001" latency="0.05"/>
  <clock id="tempo" bpm="112"/>
  <scalar id="level"/>
  <on osc="/tempo">node["tempo"].bpm = clamp(event.args[0], 30, 240);</on>
  <on osc="/level">me.level = clamp(event.args[0], 0, 1);</on>
  <on osc="/go">node["show"].send("go", event.args);</on>
  <on key="space" repeat="false">node["show"].send("go");</on>
  <on key="backspace" repeat="false">node["show"].send("back");</on>

  <sequence id="show" clock="tempo">
    <bind attribute="scale" to="(1 + {$root:level} / 3)" smooth="0.1"/>
    <on change="step">udp("desk", "/step", me.step);</on>
    <on every="1">udp("desk", "/beat");</on>

    <step id="doors">
      <use href="components.xml:#caption" words="Orbits" size="1.2"/>
    </step>
    <step id="heartbeat" dur="8" fade="4">
      <use href="components.xml:#ring" count="1" radius="0" hue="0" scale="4"/>
    </step>
    <step id="circle" dur="8" fade="2">
      <use href="components.xml:#ring" hue="20">
        <animate attribute="scale" from="0" to="1" dur="4" ease="out_back"/>
      </use>
    </step>
    <step id="counterpoint" dur="16" fade="1">
      <use href="components.xml:#ring" hue="20"/>
      <use href="components.xml:#ring" hue="200" count="18" radius="3" pulse="1.5" rotation="0 180 0"/>
    </step>
    <step id="tunnel" dur="16" fade="4">
      <repeat id="n" end="7">
        <use href="components.xml:#ring" hue="(180 + {#n} * 20)" count="16" turn="({#n} * 4)" position="0 0 (6 - {#n} * 2)"/>
      </repeat>
    </step>
    <step id="breath" fade="4">
      <use href="components.xml:#ring" hue="160" count="24" pulse="4" turn="64">
        <bind attribute="rotation" to="(50 * noise({$tempo:time} / 8)) (50 * noise({$tempo:time} / 8, 5)) 0"/>
      </use>
    </step>
    <step id="globe" dur="16" fade="2">
      <animate attribute="rotation" from="20 0 0" to="20 360 0" dur="16"/>
      <repeat id="n" end="6">
        <use href="components.xml:#ring" hue="({#n} * 60)" count="20" radius="3" rotation="0 ({#n} * 30) 0"/>
      </repeat>
    </step>
    <step id="storm" dur="8">
      <repeat id="n" end="5">
        <use href="components.xml:#ring" hue="({#n} * 12)" count="({#n} * 8)" radius="({#n} * 0.8)" turn="{#n}" pulse="0.5"/>
      </repeat>
    </step>
    <step id="collapse" dur="4">
      <use href="components.xml:#ring" hue="50" count="40" radius="4" turn="2">
        <animate attribute="scale" from="1" to="0" dur="4" ease="in_expo"/>
      </use>
    </step>
    <step id="bows" fade="4">
      <use href="components.xml:#caption" words="Thank you" size="0.8"/>
    </step>
  </sequence>
</scene>
