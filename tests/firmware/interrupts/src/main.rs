//! The runtime under interrupts.

#![no_std]
#![no_main]

extern crate alloc;

mod flash;
mod masking;
mod meter;
mod sweep;

use kernlet::Error;

#[kernlet::kernels]
mod kernels {
    #[kernel(group = 1)]
    pub fn count(total: &mut [u32]) {
        total[0] += 1;
    }

    /// Each value of `check` below 5 fails in a way of its own.
    #[kernel(group = 1)]
    pub fn fail(check: u32, total: &mut [u32]) {
        assert!(check != 0, "zero");
        assert!(check != 1, "one");
        assert!(check != 2, "two");
        assert!(check != 3, "three");
        assert!(check != 4, "four");
        total[0] = check;
    }

    /// Has as many slices as a kernel may.
    #[kernel(group = 1)]
    #[expect(clippy::too_many_arguments)]
    #[rustfmt::skip]
    pub fn widest(
        a0: &[u32], a1: &[u32], a2: &[u32], a3: &[u32], a4: &[u32], a5: &[u32], a6: &[u32],
        a7: &[u32], b0: &[u32], b1: &[u32], b2: &[u32], b3: &[u32], b4: &[u32], b5: &[u32],
        b6: &[u32], b7: &[u32], c0: &[u32], c1: &[u32], c2: &[u32], c3: &[u32], c4: &[u32],
        c5: &[u32], c6: &[u32], c7: &[u32], d0: &[u32], d1: &[u32], d2: &[u32], d3: &[u32],
        d4: &[u32], d5: &[u32], d6: &[u32], total: &mut [u32],
    ) {
        total[0] = a0[0] + a1[0] + a2[0] + a3[0] + a4[0] + a5[0] + a6[0] + a7[0]
            + b0[0] + b1[0] + b2[0] + b3[0] + b4[0] + b5[0] + b6[0] + b7[0]
            + c0[0] + c1[0] + c2[0] + c3[0] + c4[0] + c5[0] + c6[0] + c7[0]
            + d0[0] + d1[0] + d2[0] + d3[0] + d4[0] + d5[0] + d6[0];
    }
}

struct Clock;

impl kernlet::Board for Clock {
    fn now(&self) -> Option<u64> {
        Some(board::instructions() * u64::from(board::INSTRUCTION_NS))
    }
}

board::main!(main);

fn main() -> bool {
    meter::start();
    kernlet::set_board(Some(&Clock));
    let outcome = masking::check().and_then(|is_brief| sweep::check().map(|()| is_brief));
    outcome.inspect_err(|error: &Error| defmt::error!("{}", error)) == Ok(true)
}
