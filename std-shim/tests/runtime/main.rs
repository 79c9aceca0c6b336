//! The runtime, through its public API, on every kind of device.
//!
//! Without `std` the runtime acts as on bare metal, and a second thread here stands in for an
//! interrupt or a second core.

mod buffers;
mod devices;
mod drivers;
mod exclusive;
mod faults;
mod indirect;
mod injection;
mod limits;
mod meeting;
mod mock;
mod pools;
#[cfg(feature = "std")]
mod queue;
mod reads;
mod recordings;
mod registry;
#[path = "../support/skip.rs"]
mod skip;
mod streams;
#[path = "../support/mod.rs"]
mod support;
#[cfg(feature = "std")]
mod threads;
mod traits;

/// Whether the runtime has an operating system, and so waits where it would give `Error::Busy`.
const HOSTED: bool = cfg!(feature = "std");

#[kernlet::kernels]
mod kernels {
    use kernlet::lang::*;

    /// Faults past the end of `x` or `y`.
    #[kernel(group = 1)]
    pub fn double(x: &[u32], y: &mut [u32]) {
        let i = global_id().x;
        y[i] = 2 * x[i];
    }

    #[kernel(group = 1)]
    pub fn add(x: &[u32], amount: u32, y: &mut [u32]) {
        let i = global_id().x;
        y[i] = x[i] + amount;
    }

    #[kernel(group = 1)]
    pub fn last(x: &[u8], y: &mut [u32]) {
        y[0] = x[x.len() - 1] as u32;
    }

    /// Writes nothing.
    #[kernel(group = 1)]
    pub fn expect_zero(x: &[u32]) {
        assert!(x[0] == 0, "not zero");
    }

    #[kernel(group = [2, 1, 1])]
    pub fn count_units(total: &mut [Atomic<u32>]) {
        total[0].fetch_add(1);
    }

    /// # Safety
    /// `index` must be inside `y`.
    #[kernel(group = 1)]
    pub unsafe fn poke(index: usize, y: &mut [u32]) {
        // SAFETY: the caller vouches for the index.
        unsafe { *y.get_unchecked_mut(index) = 1 };
    }

    pub struct Options {
        pub on: bool,
        pub step: (i8, Vec2<u32>),
    }

    #[kernel(group = 1)]
    pub fn shapes(gain: f32, row: [i16; 2], y: &mut [i32], options: &Options, count: usize) {
        y[0] = gain as i32;
        y[1] = row[0] as i32 + row[1] as i32;
        y[2] = if options.on { options.step.0 as i32 } else { options.step.1.y as i32 };
        y[3] = count as i32;
    }
}
