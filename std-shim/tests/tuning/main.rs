//! Tuning, on a device whose launches take exactly as long as they are told to.

mod agreement;
mod injection;
mod modes;
#[cfg(feature = "std")]
mod processes;
mod rig;
mod search;
mod shapes;
