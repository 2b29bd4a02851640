//! Each `<audio_input>` that listens to a device. A thread holds the device, and waits for one that is missing.

use std::collections::BTreeMap;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use super::{Analyser, SAMPLE_RATE, device};
use crate::diagnostic::print_line;
use crate::scene::AudioInput;
use crate::value::Input;
use crate::world::{NodeId, State};

const RETRY_INTERVAL: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Microphones(BTreeMap<NodeId, Microphone>);

struct Microphone {
    rule: AudioInput,
    analyser: Arc<Mutex<Analyser>>,
    /// Dropping this tells the thread to end.
    _running: mpsc::Sender<()>,
}

impl Microphones {
    /// What has been heard since the last call, as inputs.
    pub fn take(&mut self, state: &State, is_reloading: bool) -> Vec<Input> {
        let (mut earlier, mut inputs) = (std::mem::take(&mut self.0), Vec::new());
        for (node, rule) in state.audio_inputs().filter(|(_, rule)| rule.sound.is_none()) {
            let known = earlier.remove(&node).filter(|known| known.rule == *rule);
            let microphone = self.0.entry(node).or_insert(known.unwrap_or_else(|| Microphone::open(rule.clone())));
            let mut analyser = microphone.analyser.lock().unwrap_or_else(PoisonError::into_inner);
            inputs.extend(analyser.take_news(&state.address(node), is_reloading));
        }
        inputs
    }
}

impl Microphone {
    fn open(rule: AudioInput) -> Self {
        let ((_running, end), analyser) = (mpsc::channel(), Arc::new(Mutex::new(Analyser::new(rule.bands))));
        let (name, shared) = (rule.device.clone(), analyser.clone());
        let hear =
            move |samples: &[f32]| shared.lock().unwrap_or_else(PoisonError::into_inner).push(samples.iter().copied());
        std::thread::spawn(move || {
            let mut is_missing = false;
            loop {
                let found =
                    || std::mem::take(&mut is_missing).then(|| print_line(format_args!("the sound input is back")));
                let Err(problem) = device::record_until(&end, name.as_deref(), hear.clone(), found) else { return };
                if !std::mem::replace(&mut is_missing, true) {
                    problem.warning(None).print();
                    // A second of silence brings the levels down. They would otherwise stay where they were.
                    hear(&[0.0; SAMPLE_RATE as usize]);
                }
                if end.recv_timeout(RETRY_INTERVAL) != Err(RecvTimeoutError::Timeout) {
                    return;
                }
            }
        });
        Self { rule, analyser, _running }
    }
}
