//! A show goes on when nobody reads its output, and when a script runs away.

use crate::support::passes;

#[cfg(unix)]
mod pipes {
    use std::io::Read;
    use std::process::{Child, Command, Stdio};

    use crate::support::{Folder, Peer, wait_for};

    /// Ends the process if the test fails.
    struct Running(Child);

    impl Drop for Running {
        fn drop(&mut self) {
            let _ = (self.0.kill(), self.0.wait());
        }
    }

    /// Each frame prints 200 kB. Loading warns enough to fill standard error's pipe.
    fn noisy_scene() -> Folder {
        let slips: String = (0..1000).map(|n| format!("<node slip{n}='1'/>\n")).collect();
        let noise =
            "let line = \"\"; line.pad(999, 'x'); for n in 0..200 { print(line); } udp(\"h\", \"frame\", frame);";
        let scene = format!("<scene><host id='h' address='1'/>{slips}<on every='frame'>{noise}</on></scene>");
        Folder::with(&[("scene.xml", &scene)])
    }

    #[test]
    fn frames_go_on_and_sigterm_ends_a_run_whose_output_is_not_read() {
        for (arguments, reads_errors) in [("", false), ("", true), ("--trace -", true), ("--trace pipe", true)] {
            let (folder, peer) = (noisy_scene(), Peer::new());
            assert!(Command::new("mkfifo").arg(folder.path("pipe")).status().unwrap().success());
            let errors = std::fs::File::create(folder.path("errors")).unwrap();
            let mut command = folder.command(&format!(
                "run scene.xml --headless --listen 127.0.0.1:0 --host h={} {arguments}",
                peer.address()
            ));
            command.stdout(Stdio::piped()).stderr(if reads_errors { errors.into() } else { Stdio::piped() });
            let mut run = Running(command.spawn().unwrap());
            (0..60).for_each(|_| _ = peer.text());
            assert!(Command::new("kill").arg(run.0.id().to_string()).status().unwrap().success());
            assert_eq!(wait_for("the run to end", || run.0.try_wait().unwrap()).code(), Some(0));
            if reads_errors {
                let errors = folder.read("errors");
                let counts = errors.split("dropped ").filter_map(|rest| rest.split(' ').next()?.parse::<usize>().ok());
                assert!(counts.max().unwrap() > 59 * 200, "{arguments}");
            }
        }
    }

    #[test]
    fn simulate_waits_for_its_reader_and_loses_nothing() {
        let folder = noisy_scene();
        let mut command = folder.command("simulate scene.xml --frames 60");
        let mut run = Running(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
        let mut trace = String::new();
        run.0.stdout.take().unwrap().read_to_string(&mut trace).unwrap();
        assert_eq!(trace.matches("\"console\"").count(), 60 * 200);
    }
}

#[test]
fn a_script_that_hoards_values_is_stopped_and_the_next_one_runs() {
    let locals: String = (0..100).map(|n| format!("let a{n} = big + {n};")).collect();
    for hoard in [&locals, "fn keep(text) { keep(text + 1) } keep(big);"] {
        passes(
            &format!(
                "<on at='0'>let big = \"x\"; for n in 0..22 {{ big += big; }} {hoard}</on><on at='0'>print(\"alive\");</on>"
            ),
            "limit memory=100000000\n0 expect warned \"this script's values: past the `memory` limit\"\n0 expect said alive",
        );
    }
}

#[test]
fn templates_that_keep_creating_themselves_lose_their_copies_and_others_keep_theirs() {
    let itself = "<template id='a'><on every='frame'>create(\"a\");</on></template>";
    let in_turn = "<template id='a'><node><on every='frame'>create(\"b\");</on></node></template>
        <template id='b'><on at='0'>create(\"a\");</on></template>";
    for templates in [itself, in_turn] {
        passes(
            &format!(
                "{templates}<template id='guest'/><on at='0'>create(\"guest\"); create(\"a\");</on>
                <scalar id='left' type='int'/><on every='frame'>me.left = nodes(\"[abg]*\").len();</on>"
            ),
            "limit elements=2000\n5 expect root:left > 10\n30 expect warned \"keeps creating itself\"\n30 expect root:left == 1",
        );
    }
}
