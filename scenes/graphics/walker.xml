<?xml version="1.0" encoding="UTF-8"?>
<!-- A skinned figure from a glTF file. Click a part to hear its name, or click the head to be greeted. -->
<scene title="Walker" passive_highlight="false">
  <viewpoint position="0 1.7 5.2" look_at="0 0.85 0" fov="36"/>
  <scalar id="caption" type="string" value="click a part of the figure"/>

  <node rotation="90 0 0" color="#59617a" testable="false" interactable="false">
    <cylinder base_radius="2" height="0.08"/>
  </node>
  <node position="0 2.15 0" testable="false" interactable="false">
    <text value="{$root:caption}" size="0.16" color="#e6e9f2" lit="false"/>
  </node>

  <!-- The circle turns as fast as the stride covers it. -->
  <node id="circle" rotation="0 -70 0">
    <on every="frame">if node["figure"].state == "walking" { me.rotation += vec3(0, 0.75, 0); }</on>

    <node id="figure" position="0 0 1.3" rotation="0 90 0" state="walking" color="#e8d9c0" pick="shape" draggable="false">
      <mesh id="body" href="walker.glb" nodes="true" animation="Walk">
        <node id="*">
          <on message="sensor-mouse-catch">
            node["root"].caption = me.id;
            me.send("blush");
          </on>
          <animate attribute="color" from="#ff5a36" to="#e8d9c0" dur="1.5" begin="blush"/>
        </node>
        <node id="Head">
          <on message="sensor-mouse-catch">node["figure"].send("greet");</on>
          <node id="hat" position="0 0.33 0" color="#2a9d8f"><cone radius="0.13" height="0.2"/></node>
        </node>
      </mesh>

      <on message="greet" state="walking">
        me.state = "waving";
        me["body.animation"] = "Wave";
        me["body.looping"] = false;
      </on>
      <on message="body_end">
        me.state = "walking";
        me["body.animation"] = "Walk";
        me["body.looping"] = true;
      </on>
    </node>
  </node>
</scene>
