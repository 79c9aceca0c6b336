//! What Kernlet's runtime needs from a board.

use core::mem::MaybeUninit;
use embedded_alloc::LlffHeap;

#[global_allocator]
static HEAP: LlffHeap = LlffHeap::empty();

/// Runs the rest of the image with a heap of this size, and exits with its verdict. The heap comes
/// off the top of the stack, which keeps whatever RAM is left.
pub fn with_heap<const BYTES: usize>(rest: fn() -> bool) -> ! {
    let mut memory = MaybeUninit::<[u8; BYTES]>::uninit();
    // SAFETY: this never returns, so the memory lasts. A second `init` panics.
    unsafe { HEAP.init(memory.as_mut_ptr().expose_provenance(), BYTES) };
    crate::exit(rest())
}

/// The bytes that are allocated now.
pub fn heap_used() -> usize {
    HEAP.used()
}

/// The clock, for `kernlet::set_board(Some(&board::Clock))`.
pub struct Clock;

impl kernlet_runtime::Board for Clock {
    fn now(&self) -> Option<u64> {
        Some(crate::instructions() * u64::from(crate::INSTRUCTION_NS))
    }

    fn clock_hz(&self) -> Option<u32> {
        Some(1_000_000_000 / crate::INSTRUCTION_NS)
    }
}
