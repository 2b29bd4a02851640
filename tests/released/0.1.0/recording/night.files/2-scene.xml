<scene>
  <scalar id="count" type="int" persist="true"/>
  <scalar id="luck"/>
  <scalar id="started"/>
  <scalar id="word" type="string"/>
  <include href="rule.inc"/>
  <ground y="-2"/>
  <node id="ball" physical="true"><sphere radius="0.5"/></node>
  <node id="lamp"><box/></node>
  <on at="0">me.luck = rand(0, 1); me.started = wall_time;</on>
  <on osc="/say">me.word = `${constant("greeting")} ${event.args[0]} ${event.args[1]}`;</on>
</scene>
