//! Kernlet without a heap: the kernel language, SIMD lanes, and running kernels on slices.
//!
//! Firmware with no allocator depends on this crate under the name `kernlet`. It exports the same
//! paths, so kernels compile unchanged against either.
//!
//! [`#[kernels]`](macro@kernels) compiles the kernels of a module, which are written with [`lang`].
//! Calling one gives a [`Call`], which has an example.

#![no_std]

#[cfg(feature = "alloc")]
extern crate alloc;

mod argument;
mod bytecode;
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
mod shape;
mod simd;
#[cfg(doctest)]
mod soundness;
mod steps;
mod wgsl;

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
pub use shape::Shape;
pub use simd::Simd;
pub use steps::Steps;

/// What the checking device looks for, and what it finds.
#[cfg(feature = "checker")]
pub mod check {
    pub use kernlet_checker::{Access, Bug, Checks, Element, Report, Step, Unit, Witness};
}

/// What stands between a [`Call`] and a device. Most programs never name these.
pub mod launch {
    pub use crate::argument::Binding;
    pub use crate::call::{Launch, Launcher, MAX_BUFFERS};
    pub use crate::lang::pack::Argument as Value;

    // These are for Kernlet's other crates, and are no part of the API.
    #[doc(hidden)]
    pub use crate::{argument::Place, call::Extent, lang::pack::Scalar};
}

/// What emitted code uses. It changes with the compiler, and is no part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::argument::{Binding, Input, Output};
    #[cfg(feature = "checker")]
    pub use crate::bytecode::ASKED;
    pub use crate::call::{Call, Kernel};
    pub use crate::descriptor::*;
    pub use crate::error::FaultKind;
    pub use crate::lanes::*;
    pub use crate::lang::pack::*;
    pub use crate::scratch::{Block as Scratch, largest};
    pub use crate::shader::*;
    pub use crate::wgsl::*;
    pub use crate::{if_checker, if_simd, if_wgsl};
    pub use bytemuck::{Pod, Zeroable};
    pub use half::f16;
    #[cfg(feature = "wgsl")]
    pub use kernlet_macros::import_wgsl;
    pub use kernlet_macros::resume;
}
