//! Keeps followers in the leader's frame. The leader sends each frame's inputs, and every copy computes the same world.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use xxhash_rust::xxh3::xxh3_64;

use super::LiveRun;
use super::pacer::LONGEST_BATCH;
use crate::diagnostic::{Problem, Result, print_line};
use crate::net::hub::Token;
use crate::net::lockstep::{Kind, Link, Server};
use crate::playback::{Playback, Step};
use crate::value::Text;
use crate::world::World;

const FRAMES_BETWEEN_CHECKSUMS: u64 = 60;
/// Taking a snapshot delays the leader. So the next one waits this many times as long as the last one took, up to
/// `LONGEST_REST`.
const REST_AFTER_SNAPSHOT: u32 = 50;
const LONGEST_REST: Duration = Duration::from_secs(3);

pub enum Role {
    Lead(SocketAddr, Option<Token>),
    Follow(Text, Option<Token>),
}

/// A digest of the files that the command names. The others may lie elsewhere on another machine, as fonts do.
fn scene_digest(playback: &Playback) -> u64 {
    let is_named =
        |path: &std::path::Path| playback.setup().files.iter().any(|named| named.file_name() == path.file_name());
    let contents =
        playback.files.iter().filter(|(path, _)| is_named(path)).filter_map(|(_, content)| content.as_ref()?.bytes());
    contents.fold(0, |digest, bytes| digest ^ xxh3_64(bytes))
}

pub struct Followers {
    server: Server,
    next_snapshot: Instant,
}

impl Followers {
    pub fn open(address: SocketAddr, token: Option<Token>, playback: &Playback) -> Result<Self> {
        let server = Server::open(address, token)?;
        server.set_scene(scene_digest(playback));
        print_line(format_args!("leading on {}", server.address));
        Ok(Self { server, next_snapshot: Instant::now() })
    }

    /// Sends the step of the frame that has just run, and then a snapshot to any newcomers.
    pub fn lead(&mut self, playback: &mut Playback, has_reloaded: bool) {
        if has_reloaded {
            self.server.set_scene(scene_digest(playback));
        }
        let sent = playback.kept_step.take().map_or(Ok(()), |step| {
            let is_checked = playback.frames_run.is_multiple_of(FRAMES_BETWEEN_CHECKSUMS);
            let checksum = is_checked.then(|| playback.world.state().checksum());
            Step { checksum, ..step }.to_bytes().map(|bytes| self.server.send(bytes))
        });
        if let Err(problem) = sent.and_then(|()| self.welcome(playback)) {
            self.next_snapshot = Instant::now() + Duration::from_secs(10);
            problem.about("followers must wait").warning(None).print();
        }
        playback.keeps_steps = self.server.has_followers();
    }

    fn welcome(&mut self, playback: &Playback) -> Result<()> {
        let start = Instant::now();
        let snapshot = || Ok([&playback.frames_run.to_le_bytes()[..], &playback.world.to_bytes()?].concat());
        if start >= self.next_snapshot && self.server.welcome(snapshot)? {
            self.next_snapshot = Instant::now() + LONGEST_REST.min(start.elapsed() * REST_AFTER_SNAPSHOT);
        }
        Ok(())
    }

    pub fn close(&mut self) {
        self.server.close();
    }
}

pub struct Leader {
    link: Link,
    /// False until the first snapshot, and from a drift until the next.
    is_in_step: bool,
}

impl Leader {
    pub fn join(address: Text, token: Option<Token>, playback: &mut Playback) -> Self {
        // A window needs a first frame to show meanwhile.
        playback.step(Default::default(), |_| {});
        (playback.frames_run, playback.has_exited) = (0, false);
        Self { link: Link::open(address, token, scene_digest(playback)), is_in_step: false }
    }

    /// Returns whether a frame has run.
    fn take(&mut self, playback: &mut Playback, (kind, bytes): (Kind, Vec<u8>)) -> Result<bool> {
        if let Some((frames, world)) = bytes.split_first_chunk().filter(|_| kind == Kind::Snapshot) {
            playback.join(World::from_bytes(world)?, u64::from_le_bytes(*frames));
            self.is_in_step = true;
            return Ok(false);
        }
        let step = Step::from_bytes(&bytes)?;
        let checksum = step.checksum.filter(|_| self.is_in_step);
        playback.follow(step);
        if checksum.is_some_and(|theirs| theirs != playback.world.state().checksum()) {
            self.start_afresh(Problem::new(format!(
                "this copy has drifted from its leader by frame {}",
                playback.frames_run - 1
            )));
        }
        Ok(true)
    }

    fn start_afresh(&mut self, problem: Problem) {
        self.link.ask_for_snapshot();
        if std::mem::take(&mut self.is_in_step) {
            problem.hint("it takes a new snapshot").warning(None).print();
        }
    }
}

impl LiveRun {
    /// Waits for the leader until `deadline`, and runs the frames that have come.
    pub(super) fn follow(&mut self, deadline: Option<Instant>, mut take_pictures: impl FnMut(&mut Self)) {
        self.pending = Default::default();
        let (start, mut wait) =
            (Instant::now(), deadline.map_or(LONGEST_BATCH, |it| it.saturating_duration_since(Instant::now())));
        while !self.is_over()
            && start.elapsed() < LONGEST_BATCH
            && let Some(leader) = &mut self.leader
            && let Ok(packet) = leader.link.packets.recv_timeout(std::mem::take(&mut wait))
        {
            match leader.take(&mut self.playback, packet) {
                Ok(true) => {
                    self.show();
                    take_pictures(self);
                }
                Ok(false) => {}
                Err(problem) => leader.start_afresh(problem.about("what the leader sent")),
            }
        }
    }
}
