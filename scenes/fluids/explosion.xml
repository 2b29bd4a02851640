<?xml version="1.0" encoding="UTF-8"?>
<!-- Press the space bar. A burst of fuel becomes a fireball and a cloud, and the crates fly. -->
<scene title="Explosion">
  <viewpoint position="0 2.6 9.5" look_at="0 2 0" fov="42"/>
  <ground color="#7a7060"/>

  <node id="air" position="0 2.75 0"><fluid kind="fire" size="4 5.5 4" resolution="60" fade="0.3" cooling="2"/></node>

  <node id="charge" position="0 0.35 0">
    <emitter id="fuel" radius="0.3" rate="0"/>
    <animate attribute="fuel.rate" from="90" to="0" dur="0.15" begin="bang"/>
    <on key="space">me.send("bang"); for crate in nodes("crate*") { crate.send("bang"); }</on>
  </node>

  <repeat id="i" begin="1" end="7">
    <node id="crate{#i}" physical="true" color="#b58a52" rotation="0 ({#i} * 40) 0">
      <box size="0.36" roughness="0.8"/>
      <on at="0">me.send("gather");</on>
      <on message="gather">
        let angle = constant("i") * 360 / 7.0;
        me.position = vec3(cos(angle), 0.18, sin(angle));
        me.velocity = vec3(0, 0, 0);
      </on>
      <on message="bang">
        me.push(vec3(me.x * 2, rand(4, 6), me.z * 2));
        me.spin = vec3(rand(-400, 400), 0, rand(-400, 400));
        cancel("gather");
        after(6, "gather");
      </on>
    </node>
  </repeat>

  <node position="0 0.01 3" rotation="-90 0 0" phantom="true" color="white"><text value="press space" size="0.4"/></node>
</scene>
