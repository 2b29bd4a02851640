<?xml version="1.0" encoding="UTF-8"?>
<!-- A Stroop study: name the ink, not the word. Run it with a random seed, so that each participant has another order. -->
<scene title="Stroop" background="#202020" navigation="none">
  <viewpoint position="0 0 10" look_at="0 0 0"/>
  <set id="participant" value=""/>
  <data id="conditions" href="stroop.csv"/>
  <log id="stroop" columns="participant seed trial word ink key correct rt_ms late_frames"/>

  <sequence id="study">
    <step id="consent">
      <overlay fit="420 640">
        <panel anchor="center" width="390" gap="14">
          <label size="28">Naming colours</label>
          <label>You will see words in coloured ink, and press a key for each. It takes about a minute.</label>
          <label>We keep your answers and their times under a code, and not your name. You may stop whenever you like.</label>
          <toggle id="agrees">I have read this, and I agree to take part</toggle>
          <field id="code" value="{#participant}" autofocus="true">Participant code
            <on message="submit">if node["next"].interactable { node["next"].send("press"); }</on>
          </field>
          <panel direction="row" align="right">
            <button id="decline">No, thank you<on message="press">node["study"].send("go", "thanks");</on></button>
            <button id="next" background="#2f6fd0" interactable="false">Continue
              <on every="frame">me.interactable = node["agrees"].value &amp;&amp; node["code"].value != "";</on>
              <on message="press">node["study"].send("go");</on>
            </button>
          </panel>
        </panel>
      </overlay>
    </step>

    <step id="instructions">
      <overlay fit="420 640">
        <panel anchor="center" width="390" gap="24" align="center" size="20">
          <label>Press the key or button for the colour of the ink, whatever the word says.
                 Be quick, but be right.</label>
          <panel direction="row" gap="24" size="24">
            <label color="red">R red</label><label color="lime">G green</label><label color="dodgerblue">B blue</label>
          </panel>
          <button id="start" autofocus="true">Start<on message="press">node["study"].send("go");</on></button>
        </panel>
      </overlay>
    </step>

    <step id="block">
      <sequence id="trials" rows="conditions" order="random" repeat="2">
        <on message="sequence_end">node["study"].send("go");</on>
        <step id="fixation" dur="(rand(0.5, 1))">
          <use href="components.xml:#caption" words="+" size="1"/>
        </step>
        <step id="stimulus" dur="2">
          <use href="components.xml:#caption" size="1.5">
            <bind attribute="words" to="{$trials:word}"/>
            <bind attribute="color" to="{$trials:ink}"/>
          </use>
          <scalar id="onset"/>
          <scalar id="key" type="string"/>
          <scalar id="rt"/>
          <on message="step_start">me.onset = now; me.key = "";</on>
          <on key="any" repeat="false">if event.key in ["r", "g", "b"] { me.send("answer", event.key, event.stamp); }</on>
          <on message="answer">
            if node["trials"].step != "stimulus" || me.key != "" || event.args[1] &lt; me.onset { return; }
            me.key = event.args[0];
            me.rt = (event.args[1] - me.onset) * 1000;
            node["trials"].send("go");
          </on>
          <!-- A trial with no answer has its row too, with the key and the time left empty. -->
          <on message="step_end">
            let trial = node["trials"];
            log("stroop", node["code"].value, config("seed"), trial.pass, trial.word, trial.ink,
                me.key, me.key == trial.answer, if me.key == "" { "" } else { me.rt }, config("late_frames"));
          </on>
        </step>
      </sequence>
      <!-- A phone has no keys. -->
      <overlay fit="420 640">
        <panel anchor="bottom" direction="row" margin="24" size="24">
          <button id="r" width="110">R<on message="press">node["stimulus"].send("answer", "r", event.stamp);</on></button>
          <button id="g" width="110">G<on message="press">node["stimulus"].send("answer", "g", event.stamp);</on></button>
          <button id="b" width="110">B<on message="press">node["stimulus"].send("answer", "b", event.stamp);</on></button>
        </panel>
      </overlay>
    </step>

    <step id="thanks">
      <overlay fit="420 640"><label anchor="center" size="28">Thank you.</label></overlay>
    </step>
  </sequence>
</scene>
