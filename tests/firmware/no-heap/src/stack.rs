//! Checks `Kernel::SCRATCH`, by painting the stack and the bytes around the scratch memory.

use crate::kernels::{churn, churned};
use core::arch::asm;
use core::hint::black_box;
use core::ptr::with_exposed_provenance_mut;
use defmt::{assert, assert_eq, info, unwrap};
use kernlet::descriptor::SCRATCH_ALIGN;
use kernlet::{Call, Error, Kernel, Simd};

const PAINT: u8 = 0xA5;
/// How much of the stack is painted.
const DEPTH: usize = if board::IS_SMALL { 7 << 10 } else { 32 << 10 };
/// The painted bytes on each side of the scratch memory.
const MARGIN: usize = 128;
/// With NEON, a kernel keeps its group memory on the stack as well, and its registers are larger.
const HAS_SIMD: bool = cfg!(target_arch = "aarch64");
/// How much two stack frames may differ in their padding and spilled registers.
const SLACK: usize = if HAS_SIMD { 512 } else { 128 };

pub fn check() {
    let small = measure(churned::<16, 16>(5), |total| churn::<16, 16>(black_box(5), total));
    let units = measure(churned::<1024, 16>(5), |total| churn::<1024, 16>(black_box(5), total));
    let local = measure(churned::<16, 256>(5), |total| churn::<16, 256>(black_box(5), total));
    assert!(small <= if HAS_SIMD { 3072 } else { 1024 });
    // A group has a bit for each unit, to say which have faulted.
    assert!(units <= small + 1024 / 8 + SLACK + if HAS_SIMD { 1024 } else { 0 });
    assert!(local <= small + SLACK);
}

/// The stack that a kernel takes with scratch memory from its caller. A group must add `expected`.
#[inline(never)]
fn measure<K: Kernel>(expected: u32, call: impl Fn(&mut [u32]) -> Call<'_, K>) -> usize {
    let (name, units) = (K::DESCRIPTOR.name, 2 * K::DESCRIPTOR.group[0] as usize);
    let mut memory = [PAINT; if HAS_SIMD { 12 << 10 } else { 6 << 10 }];
    let start = MARGIN + memory[MARGIN..].as_ptr().align_offset(SCRATCH_ALIGN);
    let (end, mut total) = (start + K::SCRATCH, [0]);
    assert!(end + MARGIN <= memory.len());

    let supplied = depth(&mut || call(&mut total).run_in(&mut memory[start..], black_box(units)));
    assert!(memory[start..end].iter().any(|&byte| byte != PAINT));
    assert!(memory[..start].iter().chain(&memory[end..]).all(|&byte| byte == PAINT));

    let plain = depth(&mut || call(&mut total).run_with(Simd::best(), black_box(units)));
    assert_eq!(total[0], 4 * expected);
    info!(
        "{} states {} bytes; the stack is {} with them supplied, or {}",
        name,
        K::SCRATCH,
        supplied,
        plain
    );
    // The paint does see scratch memory when it is on the stack.
    assert!((K::SCRATCH..=K::SCRATCH + supplied + SLACK).contains(&plain));
    supplied
}

/// How many bytes of stack `work` writes.
#[inline(never)]
fn depth(work: &mut dyn FnMut() -> Result<(), Error>) -> usize {
    let top: usize;
    // SAFETY: this only reads the stack pointer.
    unsafe {
        cfg_select! {
            target_arch = "riscv32" => asm!("mv {}, sp", out(reg) top),
            _ => asm!("mov {}, sp", out(reg) top),
        }
    }
    let byte = |below: usize| with_exposed_provenance_mut::<u8>(top - below);
    for below in 1..=DEPTH {
        // SAFETY: the board has this much more stack, and neither a call nor an interrupt is in it.
        unsafe { byte(below).write_volatile(PAINT) };
    }
    let outcome = black_box(work)();
    let mut used = DEPTH;
    // SAFETY: as above.
    while used > 0 && unsafe { byte(used).read_volatile() } == PAINT {
        used -= 1;
    }
    unwrap!(outcome);
    assert!(used < DEPTH - MARGIN, "the paint is not deep enough");
    used
}
