<?xml version="1.0" encoding="UTF-8"?>
<!-- A Stroop study: name the ink, not the word. Set the constant `participant`, and ask for a random seed. -->
<scene title="Stroop" background="#202020" navigation="none">
  <viewpoint position="0 0 10" look_at="0 0 0"/>
  <set id="participant" value="pilot"/>
  <data id="conditions" href="stroop.csv"/>
  <log id="stroop" columns="participant seed trial word ink key correct rt_ms late_frames"/>

  <sequence id="study">
    <step id="welcome">
      <use href="components.xml:#caption" size="0.45"
           words="Press R, G or B for the colour of the ink.&#10;Space starts."/>
      <on key="space">node["study"].send("go");</on>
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
          <on key="any" repeat="false">
            if event.key in ["r", "g", "b"] {
              me.key = event.key;
              me.rt = (event.stamp - me.onset) * 1000;
              node["trials"].send("go");
            }
          </on>
          <!-- A trial with no answer has its row too, with the key and the time left empty. -->
          <on message="step_end">
            let trial = node["trials"];
            log("stroop", constant("participant"), config("seed"), trial.pass, trial.word, trial.ink,
                me.key, me.key == trial.answer, if me.key == "" { "" } else { me.rt }, config("late_frames"));
          </on>
        </step>
      </sequence>
    </step>

    <step id="thanks">
      <use href="components.xml:#caption" words="Thank you." size="0.6"/>
    </step>
  </sequence>
</scene>
