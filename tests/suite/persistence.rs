//! Persisted values stay with their nodes, and outlive a lost file.

use crate::support::{Folder, passes};

const COUNTERS: &str =
    "<repeat id='i' end='3'><node id='c'><scalar id='n' type='int' value='({#i} * 10)' persist='true'/>
    <on message='go'>me.n += 5; me.remove();</on></node></repeat>";

#[test]
fn namesakes_keep_their_values_through_a_removal_a_reload_and_a_restart() {
    passes(
        COUNTERS,
        "1 receive /node/c/send go\n2 reload\n3 receive /node/c@2/n 31\n4 restart
         5 expect c:n == 15\n5 expect c@2:n == 20\n5 expect c@3:n == 31",
    );
}

#[test]
fn a_value_that_changes_as_its_node_goes_is_saved_and_the_spare_stands_in_for_a_missing_file() {
    let folder = Folder::with(&[("scene.xml", &format!("<scene>{COUNTERS}</scene>"))]);
    let first = folder.start("");
    first.send("/node/c/send go");
    first.wait_until("c/n", "20");
    first.send("/node/c@2/n 31");
    first.wait_until("c@2/n", "31");
    first.stop();
    std::fs::remove_file(folder.path("scene.store/variables.json")).unwrap();
    let second = folder.start("");
    assert_eq!(["c/n", "c@2/n", "c@3/n"].map(|name| second.ask(name)), ["15", "20", "31"]);
    second.process.wait_until_it_prints("spare copy is used", 1);
}
