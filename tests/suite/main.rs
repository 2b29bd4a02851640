//! Tests that use the program as a user does: through its command line, files, sockets and window.

mod animation;
mod command_line;
mod commands;
mod documents;
mod embedding;
mod equivalence;
mod export;
mod files;
mod fluids;
mod geometry;
mod limits;
mod network;
mod old_shows;
mod peers;
mod physics;
mod pictures;
mod recording;
mod reload;
mod rhai;
mod saving;
mod sensors;
mod sharing;
mod slips;
mod sound;
mod support;
mod window;
