//! Write a compute kernel once; run it on microcontrollers, CPU lanes and GPUs.

#![no_std]

pub use kernlet_kernel::*;
