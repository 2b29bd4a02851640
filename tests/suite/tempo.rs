//! `every` follows the variables in its period.

use crate::support::passes;

const COUNTER: &str = "<scalar id='ticks' type='int'/><on every='{$gap}'>me.ticks += 1;</on>";

#[test]
fn a_long_or_unusable_period_takes_a_new_value_at_once() {
    let cues = "1s assign root gap 0.5\n1.4s expect root:ticks == 0\n6s expect root:ticks == 10";
    passes(&format!("<scalar id='gap' value='3600'/>{COUNTER}"), cues);
    passes(&format!("<scalar id='gap' value='0'/>{COUNTER}"), &format!("0 expect warned \"too short\"\n{cues}"));
}

#[test]
fn a_beat_and_a_bar_stay_in_step_whoever_changes_the_tempo() {
    let changes = [
        ("", "5.5s assign root bpm 97\n11s reload\n"),
        ("me.bpm += 7;", ""),
        ("</on><on every='frame'>me.bpm += 0.1;", ""),
    ];
    for (change, cues) in changes {
        passes(
            &format!(
                "<scalar id='bpm' value='61'/><scalar id='beat'/><scalar id='apart'/><scalar id='bars' type='int'/>
                <on every='(60 / {{$bpm}})'>me.beat = event.time;</on>
                <on every='(240 / {{$bpm}})'>me.bars += 1; me.apart = max(me.apart, abs(event.time - me.beat)); {change}</on>"
            ),
            &format!("{cues}30s expect root:bars > 7\n30s expect root:apart == 0 within 0.0001"),
        );
    }
}

#[test]
fn a_random_period_is_drawn_once_for_each_tick() {
    passes(
        "<scalar id='gap' value='1'/><scalar id='last'/><scalar id='least' value='9'/><scalar id='most'/>
        <on every='({$gap} * rand(0.2, 1))'>let gap = event.time - me.last; me.last = event.time;
          me.least = min(me.least, gap); me.most = max(me.most, gap);</on>",
        "60s expect root:least < 0.25\n60s expect root:most > 0.95",
    );
}

#[test]
fn cyclic_time_finishes_its_period_first() {
    passes(
        "<scalar id='gap' value='2'/><script><command><trigger type='cyclic_time' period='{$gap}'/>
        <action><write_console value='tick'/></action></command></script>",
        "10 assign root gap 0.1\n119 expect said tick 1 times\n120 expect said tick 2 times",
    );
}
