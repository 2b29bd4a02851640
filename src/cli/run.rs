//! `choreograph run`.

use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;

use ipnet::IpNet;

use super::scene_args::{SceneArgs, starting_frame};
use super::signals::catch_interrupts;
use super::{Failure, Outcome};
use crate::diagnostic::{Diagnostic, Problem};
use crate::host::{self, Desktop, HubConnection, LiveRun, Options, Placement, Role, UdpOptions, WindowOptions};
use crate::net::hub::{Address, Token};
use crate::playback::history::History;
use crate::playback::{LoadPlan, Playback};
use crate::render::Layout;
use crate::value::Text;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("link").multiple(true).args(["hub", "lead", "follow"]))]
pub struct Args {
    /// Scene files, which load in order into one scene
    #[arg(required_unless_present = "cues")]
    files: Vec<PathBuf>,
    /// Open no window
    #[arg(long)]
    pub headless: bool,
    /// Fill the screen; Ctrl-Q ends the run
    #[arg(long, conflicts_with = "headless")]
    fullscreen: bool,
    /// Fill the screen for an audience: no pointer when idle, no errors drawn, and no key that ends the run
    #[arg(long, conflicts_with = "headless")]
    kiosk: bool,
    /// Fill this display; the first is 0
    #[arg(long, value_name = "N", conflicts_with = "headless")]
    display: Option<usize>,
    /// Show only this screen of the scene; --size is then that of all screens together
    #[arg(long, value_name = "ID", conflicts_with = "headless")]
    screen: Option<Text>,
    /// Pictures a second [default: the display's rate, or else 60]
    #[arg(long, value_name = "HZ", value_parser = refresh_rate, conflicts_with = "headless")]
    refresh: Option<f64>,
    /// At the end, write how long pictures took, as JSON; `-` is standard output
    #[arg(long, value_name = "FILE", conflicts_with = "headless")]
    stats: Option<PathBuf>,
    /// Play sound on the device whose name holds this [default: the system's own choice]
    #[arg(long, value_name = "NAME")]
    audio_device: Option<String>,
    /// End after this frame
    #[arg(long, value_name = "N")]
    frames: Option<u64>,
    /// Do not reload when files are saved
    #[arg(long)]
    no_watch: bool,
    /// Play a cue file or recording, ignoring live input until it ends
    #[arg(long, value_name = "FILE")]
    cues: Option<PathBuf>,
    /// Start in the middle of the cues, at this frame or at a time such as 90s
    #[arg(long, value_name = "TIME", value_parser = crate::cues::frame_of, requires = "cues")]
    #[arg(conflicts_with_all = ["hub", "lead"])]
    from: Option<u64>,
    /// Megabytes for the inspector's timeline; 0 keeps no past [default: 512]
    #[arg(long, value_name = "MB", conflicts_with_all = ["headless", "kiosk"])]
    history: Option<u32>,
    /// Record the run, to be replayed with --cues
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Write the trace; `-` is standard output
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Where the scene's logs and screenshots go
    #[arg(long, value_name = "DIR", default_value = "output")]
    output: PathBuf,
    /// Where persisted variables are kept [default: the scene file's name with .store]
    #[arg(long, value_name = "DIR")]
    store: Option<PathBuf>,
    /// Listen here; 0.0.0.0:9000 is open to other machines, and port 0 picks one [default: 127.0.0.1:9000]
    #[arg(long, value_name = "ADDR", value_parser = listening_address, help_heading = "Network")]
    listen: Option<SocketAddr>,
    /// Take messages only from these addresses, such as 192.168.1.0/24
    #[arg(long, value_name = "CIDR", value_parser = network, value_delimiter = ',', help_heading = "Network")]
    allow: Vec<IpNet>,
    /// Send replies to this port of the sender, not the one that it sent from
    #[arg(long, value_name = "PORT", help_heading = "Network")]
    reply_port: Option<u16>,
    /// Run any <action> that arrives as a datagram
    #[arg(long, help_heading = "Network")]
    accept_actions: bool,
    /// Share the scene at this hub: tcp://HOST:PORT, or redis://HOST:PORT
    #[arg(long, value_name = "URL", help_heading = "Sharing")]
    hub: Option<String>,
    /// The room to meet in [default: the scene file's name, less its ending]
    #[arg(long, value_name = "NAME", requires = "hub", help_heading = "Sharing")]
    room: Option<Text>,
    /// Let other copies follow this one, at this TCP address
    #[arg(long, value_name = "ADDR", value_parser = listening_address, help_heading = "Sharing")]
    lead: Option<SocketAddr>,
    /// Run the frames of the copy that leads at this address, and send nothing out
    #[arg(long, value_name = "ADDR", value_parser = crate::scene::host_address, help_heading = "Sharing")]
    #[arg(conflicts_with_all = ["lead", "hub", "cues", "record", "listen", "allow", "reply_port", "accept_actions"])]
    follow: Option<Text>,
    /// A file with the token of the hub or the leader, or Redis's password
    #[arg(long, value_name = "FILE", requires = "link", help_heading = "Sharing")]
    token_file: Option<PathBuf>,
    #[command(flatten)]
    scene: SceneArgs,
}

pub fn listening_address(written: &str) -> Result<SocketAddr, Problem> {
    let address = crate::scene::host_address(written)?;
    crate::net::resolve(&address).map_err(|error| Problem::new(crate::source::describe_io(&error)))
}

fn refresh_rate(written: &str) -> Result<f64, &'static str> {
    written.parse().ok().filter(|rate| (10.0..=1000.0).contains(rate)).ok_or("write a number from 10 to 1000")
}

fn network(written: &str) -> Result<IpNet, &'static str> {
    written
        .parse()
        .or_else(|_| written.parse::<IpAddr>().map(IpNet::from))
        .map_err(|_| "write an address, or a range such as `192.168.1.0/24`")
}

pub fn run(args: Args) -> Outcome {
    // clap's own error would print the address, which may hold a password.
    let hub = args.hub.as_deref().map(Address::parse).transpose().unwrap_or_else(|problem| {
        clap::Error::raw(clap::error::ErrorKind::InvalidValue, format!("`--hub`: {problem}\n")).exit()
    });
    let overrides = args.scene.with_files(args.files);
    let plan = || LoadPlan::new(overrides.clone(), args.cues.as_deref());
    let mut playback = match Playback::open(plan()?) {
        // A follower gets its scene from the leader, so a broken save must not keep it from joining.
        Err(diagnostics) if args.follow.is_some() => {
            diagnostics.iter().for_each(Diagnostic::print);
            Playback::open(plan()?.emptied())?
        }
        opened => opened?,
    };
    args.stats.iter().try_for_each(|path| playback.check_not_an_input(path))?;
    let first_frame = starting_frame(args.from, playback.last_frame(args.frames))?;
    let has_company = hub.is_some() || args.lead.is_some() || args.follow.is_some();
    if let Some(cue) = playback.plan().first_rewind().filter(|_| has_company) {
        let problem = Problem::new("other copies of the scene cannot go back in time with this one");
        return Err(vec![problem.hint("run without `--hub` and `--lead`").error(cue.span.clone())].into());
    }
    if !(args.headless || args.kiosk || has_company || args.history == Some(0)) {
        playback.keep_history(args.history.map_or(History::USUAL_BUDGET, |megabytes| u64::from(megabytes) * 1_000_000));
    }
    let placement = match args.display {
        Some(number) => Placement::Display(number),
        None if args.fullscreen || args.kiosk => Placement::Fullscreen,
        None => Placement::Window,
    };
    let layout = Layout::showing(args.screen.clone(), &playback.world.state()).or_else(|problem| {
        args.follow.as_ref().ok_or(problem.clone())?;
        problem.warning(None).print();
        Ok::<_, Problem>(Layout { only: args.screen, ..Layout::default() })
    })?;
    let token = args.token_file.as_deref().map(Token::read).transpose()?;
    let leads = args.lead.map(|address| Role::Lead(address, token.clone()));
    let role = leads.or(args.follow.map(|address| Role::Follow(address, token.clone())));
    let desktop = (!args.headless).then(|| Desktop::connect(placement)).transpose()?;
    let join = |address| {
        let room = args.room.unwrap_or_else(|| playback.setup().name());
        HubConnection::join(&mut playback, address, room, token)
    };
    let hub = hub.map(join).transpose()?;
    let beside_the_scene =
        || playback.setup().files.last().map(|main| main.with_extension("store")).unwrap_or_default();
    let store = args.store.unwrap_or_else(beside_the_scene);
    let options = Options {
        udp: UdpOptions {
            listen: args.listen,
            allowed: args.allow,
            accepts_actions: args.accept_actions,
            reply_port: args.reply_port,
        },
        hub,
        role,
        is_interrupted: catch_interrupts(),
        watches: !args.no_watch,
        last_frame: args.frames,
        record: args.record,
        trace: args.trace,
        output: args.output,
        audio_device: args.audio_device,
        store: store.clone(),
    };
    let mut run = LiveRun::open(playback, options)?;
    run.skip_to(first_frame);
    match desktop {
        Some(desktop) => host::run_in_window(
            run,
            desktop,
            WindowOptions { is_kiosk: args.kiosk, refresh: args.refresh, stats: args.stats, layout, store },
        ),
        None => Failure::unless(run.run_headless()),
    }
}
