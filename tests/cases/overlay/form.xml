<scene>
  <scalar id="gain" value="0.25"/>
  <node id="sign"><text width="3" billboard="true">Gain (linear): {$root:gain}</text></node>
  <overlay fit="640 360">
    <panel anchor="left" margin="10" width="240" height="160" padding="8" background="#123">
      <field id="name" autofocus="true">Name<on message="submit">print(me.value);</on></field>
      <slider id="level" for="root:gain">Level of {$name:value}</slider>
      <choice id="kind" options="sine square saw"/>
      <button id="done">Done<on message="press">print(`${node["kind"].value} ${node["root"].gain}`);</on></button>
    </panel>
    <plot id="history" anchor="right" width="40%" for="root:gain sign:position" seconds="0.2"/>
  </overlay>
</scene>
