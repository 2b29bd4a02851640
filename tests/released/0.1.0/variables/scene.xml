<scene>
  <scalar id="best" type="int" persist="true"/>
  <scalar id="level" persist="true"/>
  <scalar id="word" type="string" persist="true"/>
  <scalar id="open" type="bool" persist="true"/>
  <node id="left">
    <node id="lamp"><table id="levels" size="3" persist="true"/></node>
    <node id="lamp"><table id="levels" size="3" persist="true"/></node>
  </node>
</scene>
