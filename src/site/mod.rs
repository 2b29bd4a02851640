//! The web site that `export` writes, and that the runtime in a browser reads.

#[cfg(feature = "export")]
mod gather;
mod manifest;
#[cfg(feature = "export")]
mod runtime;
#[cfg(feature = "export")]
mod warnings;
#[cfg(feature = "export")]
mod write;

pub use manifest::{Manifest, Visits};
#[cfg(feature = "export")]
pub use {gather::Site, runtime::Runtime};
