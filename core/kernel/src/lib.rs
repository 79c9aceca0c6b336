//! Kernlet without a heap: the kernel language, SIMD lanes, and running kernels on slices.
//!
//! Firmware with no allocator depends on this crate under the name `kernlet`. It exports the same
//! paths, so kernels compile unchanged against either.

#![no_std]

#[cfg(feature = "alloc")]
extern crate alloc;

mod argument;
mod call;
mod cost;
pub mod descriptor;
mod error;
mod grid;
mod lanes;
pub mod lang;
mod run;
mod scratch;
pub mod shader;
mod simd;
mod steps;

pub use argument::{Input, Output};
pub use bytemuck::Pod;
pub use call::{Call, Kernel};
pub use cost::{Cost, Element};
#[cfg(feature = "alloc")]
pub use error::Message;
pub use error::{Error, Fault, FaultKind, Limit};
pub use grid::Grid;
pub use kernlet_macros::{kernel, kernels};
pub use scratch::{MAX_STACK_SCRATCH, OnStack, Scratch, ScratchMemory};
pub use simd::Simd;
pub use steps::Steps;

/// What a runtime needs to take a [`Call`] and run it. Most programs never name these.
pub mod launch {
    pub use crate::argument::{Binding, Place};
    pub use crate::call::{Extent, Launch, Launcher, MAX_BUFFERS};
    pub use crate::lang::pack::{Argument as Value, Scalar};
}

/// What emitted code uses. It changes with the compiler, and is no part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::argument::{Binding, Input, Output};
    pub use crate::call::{Call, Kernel};
    pub use crate::descriptor::*;
    pub use crate::error::FaultKind;
    pub use crate::lanes::*;
    pub use crate::lang::pack::*;
    pub use crate::scratch::{Block as Scratch, largest};
    pub use crate::shader::*;
    pub use crate::{if_simd, if_wgsl};
    pub use bytemuck::{Pod, Zeroable};
    pub use kernlet_macros::resume;
}
