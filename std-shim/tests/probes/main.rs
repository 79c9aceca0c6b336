//! Probes, on a device whose speed is known because it moves the clock itself.

mod figures;
mod memory;
mod model;
mod modes;
