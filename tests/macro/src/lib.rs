//! Kernel modules for the tests to import from another crate.
//!
//! The lints here are part of the test: what `#[kernels]` emits must pass them all.

#![no_std]
#![forbid(unsafe_code)]
#![warn(clippy::pedantic, unreachable_pub, unused_qualifications)]
#![allow(clippy::wildcard_imports, reason = "it is how a kernel module imports `lang`")]

#[renamed::kernels]
mod private {
    pub(crate) const OFFSET: u32 = 100;

    #[expect(unreachable_pub, reason = "an import must not add it to the crate's API")]
    pub fn helper(x: u32) -> u32 {
        x + OFFSET
    }
}

/// Helpers that lean on a private module and a private function.
#[renamed::kernels]
pub mod library {
    use super::private;
    use renamed::lang::*;

    /// A struct whose fields its users cannot see.
    #[derive(Clone, Copy)]
    #[repr(C)]
    pub struct Line {
        slope: f32,
        offset: f32,
    }

    impl Line {
        /// The line through `(0, offset)`.
        #[must_use]
        pub const fn new(slope: f32, offset: f32) -> Self {
            Self { slope, offset }
        }

        /// Its height at the square root of `x`.
        #[must_use]
        pub fn at_root(self, x: f32) -> f32 {
            self.slope * x.sqrt() + self.offset
        }
    }

    fn helper(x: u32) -> u32 {
        private::helper(x) * 2
    }

    /// `(x + 100) * 2`.
    #[must_use]
    pub fn stretch(x: u32) -> u32 {
        helper(x)
    }

    /// The line of the index in [`pick`].
    pub const PICK_LINE: u32 = line!() + 5;

    /// One element.
    #[must_use]
    pub fn pick(values: &[u32], index: usize) -> u32 {
        values[index]
    }

    /// Stretches each element.
    #[kernel]
    pub fn stretch_all(x: &mut [u32]) {
        let i = global_id().x;
        if i < x.len() {
            x[i] = stretch(x[i]);
        }
    }

    #[kernel(instances(T = [f32, u8]))]
    fn unused<T: Number>(x: &mut [T], value: T) {
        x[0] = value;
    }
}
