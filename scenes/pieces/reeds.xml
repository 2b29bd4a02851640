<?xml version="1.0" encoding="UTF-8"?>
<!-- An installation. Each visitor on a tracked floor is a light in a bed of reeds, and lights the real lamp overhead.
     Two projectors show the bed as one picture. docs/installation.md says how to set it up. -->
<scene title="Reeds" background="#03050b" navigation="none" passive_highlight="false">
  <set id="from" value="10:00"/>
  <set id="to" value="18:00"/>
  <hours id="open" from="{#from}" to="{#to}"/>
  <scalar id="brightness" value="1" min="0" max="1" persist="true"/>
  <host id="lamps" format="artnet" address="127.0.0.1"/>

  <viewpoint position="0 2.6 7" look_at="0 0.7 0" fov="36"/>
  <screen id="left" rect="0 0 0.5 1" blend="0 0.15 0 0"/>
  <screen id="right" rect="0.5 0 0.5 1" blend="0.15 0 0 0"/>
  <effects><bloom/></effects>

  <template id="visitor">
    <touchSensor radius="0.3"/>
    <node position="0 0.9 0" color="#ffc46b" testable="false">
      <sphere radius="0.07" glow="14" shadow="false"/>
      <light color="#ffb457" intensity="2.2" falloff="1.2" shadow="false"/>
      <particles rate="160" life="2.5" velocity="0 0.15 0" spread="0.25" gravity="0 0 0" size="0.04" end_color="#ff4d2e"/>
    </node>
  </template>

  <node id="bed">
    <bind attribute="displayed" to="{$root:open}"/>
    <light type="parallel" position="-1 2 -1" color="#4a6cff" intensity="0.35" shadow="false"/>
    <node id="floor"><tracker href="#visitor" size="8 4" plane="xz" smooth="0.15"/></node>
    <node rotation="-90 0 0" color="#0b0f18" testable="false"><plane size="200" roughness="1"/></node>
    <node color="#9db58c" testable="false">
      <repeat id="i" end="420">
        <node position="(rand(-4.5, 4.5), 0, rand(-2, 2))" rotation="(rand(-98, -82), rand(-8, 8), 0)" scale="(1, 1, rand(0.6, 1.6))">
          <cylinder base_radius="0.014" top_radius="0.003" height="1" shadow="false"/>
        </node>
      </repeat>
    </node>

    <!-- Four strips of the floor, each under a lamp that takes the channels red, green and blue. -->
    <repeat id="n" end="4">
      <node id="strip_{#n}" position="({#n} * 2 - 5, 0, 0)">
        <scalar id="visitors" type="int"/>
        <box size="2 1 4" color="transparent" shadow="false"/>
        <on message="sensor-touchSensor-in">me.visitors += 1;</on>
        <on message="sensor-touchSensor-out">me.visitors -= 1;</on>
        <node id="lamp_{#n}" position="0 2.5 -2" testable="false">
          <bind attribute="color" to="(lerp(hsl(230, 0.7, 0.2), hsl(33, 1, 0.67), min({$strip_{#n}:visitors}, 1)))" smooth="0.6"/>
          <bind attribute="opacity" to="{$root:brightness}"/>
          <sphere radius="0.09" glow="5" shadow="false"/>
          <dmx channel="({#n} * 3 - 2)"/>
        </node>
      </node>
    </repeat>
  </node>
</scene>
