<scene>
  <template id="figure"><on at="0">if me.is_pilot { node["root"].session = me.session; }</on></template>
  <avatar href="#figure"/>
  <scalar id="session" type="int"/>
  <node id="board">
    <stream name="game"/>
    <scalar id="score" type="int"/>
    <scalar id="title" type="string"/>
    <on message="score_changed">me.score = event.args[0];</on>
    <on message="title_changed">me.title = `${event.args[0]}/${event.args[1]}`;</on>
  </node>
  <node id="ball" shared="true"><sphere/><table id="marks" size="2"/></node>
</scene>
