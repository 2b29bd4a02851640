<?xml version="1.0" encoding="UTF-8"?>
<!-- A shared room. Click your own figure to bow, drag it about, and throw the ball at the gong for a point. -->
<scene title="Room" mouse_drag_button="left_button" passive_highlight="false">
  <viewpoint position="0 4.2 10" look_at="0 1.3 0" fov="42"/>
  <ground color="#5d6478"/>
  <avatar href="#figure"/>

  <template id="figure" compound="true" drag_plane="xz" drag_min="-4.5 0 -2.5" drag_max="4.5 0 3.5">
    <scalar id="last_move" value="0"/>
    <node id="body">
      <node position="0 0.55 0"><capsule radius="0.28" height="1.1" roughness="0.4"/></node>
      <node position="0 1.33 0"><sphere radius="0.22" roughness="0.4"/></node>
      <animate attribute="rotation" values="0 0 0; 55 0 0; 55 0 0; 0 0 0" dur="1.2" ease="smooth" begin="bow"/>
      <animate attribute="rotation" values="0 0 0; 0 0 7; 0 0 -7; 0 0 0" dur="0.9" ease="smooth" begin="fidget"/>
    </node>
    <node id="tag" position="0 1.85 0" phantom="true" color="white"><text id="name" size="0.28" lit="false"/></node>
    <on at="0">
      me.color = hsl(me.session * 137 % 360, 0.65, 0.58);
      me.position = vec3((me.session * 2.3) % 8 - 4.5, 0, 2 - me.session % 3);
      me.last_move = now;
      let tag = node["tag"].part("name");
      tag.value = if me.is_pilot { `${me.name} (you)` } else { me.name };
    </on>
    <!-- Only the pilot hears the mouse and can write to the stream. Pilot and drones all hear the answer. -->
    <on message="sensor-mouse-catch">me.send("evt_gesture", "bow");</on>
    <on change="position">me.last_move = now;</on>
    <on every="0.5">if now - me.last_move > 4 { me.send("evt_gesture", "fidget"); }</on>
    <on message="gesture_evt">me.last_move = now; node["body"].send(event.args[0]);</on>
  </template>

  <node id="ball" position="0 1 0.5" shared="true" physical="true" bounce="0.6" damping="0.3" color="#f4f1ea">
    <sphere radius="0.35" roughness="0.3"/>
    <on every="0.5">
      if !me.is_owner { return; }
      if abs(me.x) > 7 || abs(me.z) > 7 { me.position = vec3(0, 3, 0.5); me.velocity = vec3(0, 0, 0); }
    </on>
  </node>

  <node id="gong" position="0 2 -3.5" color="#f0c05a">
    <stream name="game"/>
    <transformation geometry="scale" z="0.25"/>
    <sphere metallic="1" roughness="0.3"/>
    <sound href="bell.ogg" speed="0.4" reach="15"/>
    <!-- Only the copy that owns the ball hears this, so a hit counts once. -->
    <on message="collision_start">if event.other == "ball" { me.send("inc_score"); me.send("evt_hit"); }</on>
    <on message="hit_evt">me.play();</on>
    <animate attribute="scale" from="1.25" to="1" dur="0.5" begin="hit_evt"/>
  </node>

  <node id="board" position="0 3.7 -3.5" phantom="true" color="white" interactable="false">
    <stream name="game"/>
    <scalar id="score" type="int"/>
    <text value="score ({$score})" size="0.7" lit="false"/>
    <on message="score_changed">me.score = event.args[0];</on>
  </node>
</scene>
