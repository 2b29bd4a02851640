<?xml version="1.0" encoding="UTF-8"?>
<!-- A game. Moles are made from a template; click them before they duck. The best score is kept. -->
<scene title="Moles" background="#a9d6f0" navigation="none" passive_highlight="false" testable="false" interactable="false">
  <viewpoint position="0 7 10.5" look_at="0 0.5 -0.4" fov="40"/>
  <host id="synth" address="127.0.0.1:9001"/>

  <node id="lawn" rotation="90 0 0" color="#6fb857"><cylinder base_radius="5.2" height="1.8" specular="black"/></node>
  <repeat id="n" begin="0" end="8">
    <node id="hole{#n}" position="({#n} % 3 * 2.4 - 2.4) 0 (floor({#n} / 3) * 2.2 - 2.2)" state="empty">
      <torus radius="0.68" tube="0.16" color="#8a6141" specular="black"/>
      <node position="0 0.02 0" rotation="90 0 0" color="#241811"><cylinder base_radius="0.66" height="0.01"/></node>
    </node>
  </repeat>

  <template id="mole" position="0 -1 0" color="#7b6a66" compound="true" interactable="true" draggable="false">
    <capsule radius="0.48" height="1.6"/>
    <node position="0 0.32 0.48" color="#f58ca0"><sphere radius="0.13"/></node>
    <node position="-0.19 0.52 0.36" color="black"><sphere radius="0.06"/></node>
    <node position="0.19 0.52 0.36" color="black"><sphere radius="0.06"/></node>
    <animate id="visit" attribute="y" values="-1; 0.35; 0.35; 0.35; -1" dur="1.5" ease="smooth"/>
    <animate id="hit" attribute="y" to="-1" dur="0.2" begin="sensor-mouse-catch"/>
    <on message="sensor-mouse-catch">
      me.interactable = false;
      me.color = "gold";
      node["game"].score += 1;
      udp("synth", "/hit", node["game"].score);
    </on>
    <on message="*_end">me.parent.state = "empty"; me.remove();</on>
  </template>

  <node id="game" position="0 2.1 -4.6" rotation="-20 0 0" color="#1d3550">
    <text value="({$score}) hit   ·   ({$left}) s   ·   best ({$best})" size="0.7"/>
    <scalar id="score" type="int" value="0"/>
    <scalar id="left" type="int" value="30"/>
    <scalar id="best" type="int" value="0" persist="true"/>
    <on every="(0.45 + {$left} / 60)">
      let free = nodes("hole*").filter(|hole| hole.state == "empty");
      if me.left &gt; 0 &amp;&amp; !free.is_empty() {
        let hole = shuffle(free)[0];
        hole.state = "taken";
        create("mole", #{ parent: hole });
      }
    </on>
    <on every="1">me.left = max(me.left - 1, 0);</on>
    <on change="score">me.best = max(me.best, me.score);</on>
    <on change="left">if me.left == 0 { act("write_message", #{ value: "Time! Space plays again." }); }</on>
    <on key="space">me.score = 0; me.left = 30;</on>
  </node>
</scene>
