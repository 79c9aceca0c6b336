//! For programs that use wgpu themselves: one device, its buffers and its encoders, shared.
//!
//! ```no_run
//! use kernlet::interop::{self, DeviceExt, wgpu};
//!
//! #[kernlet::kernels]
//! mod motion {
//!     use kernlet::lang::*;
//!
//!     #[kernel(group = 64)]
//!     pub fn fall(step: f32, points: &mut [[f32; 4]]) {
//!         if global_id().x < points.len() {
//!             points[global_id().x][1] -= step;
//!         }
//!     }
//! }
//!
//! fn frames(gpu: wgpu::Device, vertices: wgpu::Buffer) -> Result<(), kernlet::Error> {
//!     let device = interop::adopt(gpu.clone(), gpu.queue())?;
//!     let mut points = device.import::<[f32; 4]>(vertices)?;
//!     let count = points.len();
//!     loop {
//!         let mut encoder = gpu.create_command_encoder(&Default::default());
//!         motion::fall(0.1, &mut points).launch(&device.encoding(&mut encoder)?, count)?;
//!         // A render pass that draws the vertices goes here.
//!         gpu.queue().submit([encoder.finish()]);
//!     }
//! }
//! # fn main() {}
//! ```
//!
//! Kernlet holds work back, to submit it in batches. Call [`DeviceExt::submit`] before you submit
//! work of your own that must follow it. What you have submitted already comes first.
//!
//! The types here are those of wgpu 31. A program must use that version too, as through [`wgpu`].

use crate::{Device, Error, driver, system};
use alloc::vec::Vec;

pub use kernlet_gpu::{Adapter, BufferExt, DeviceExt, Encoding, Gpu, wgpu};

/// A new device that runs on an existing wgpu device and its queue, with the features and limits
/// that it has. Its error handler and its lost callback stay as they are.
///
/// # Errors
/// The device cannot run compute shaders, is lost, or is out of memory, or the queue is not its own.
pub fn adopt(device: wgpu::Device, queue: wgpu::Queue) -> Result<Device, Error> {
    Ok(driver::open(Gpu::new(device, queue)?))
}

/// Every GPU that can run kernels, unopened. One that several graphics APIs reach is listed once.
pub fn adapters() -> Vec<Adapter> {
    system::install();
    kernlet_gpu::adapters()
}
