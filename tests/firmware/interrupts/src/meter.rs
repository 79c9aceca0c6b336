//! Counting the instructions in each critical section, and a heap that stays out of the count.

use core::alloc::{GlobalAlloc, Layout};
use core::mem::MaybeUninit;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicU32};
use critical_section::RawRestoreState;
use embedded_alloc::LlffHeap;

static IS_ON: AtomicBool = AtomicBool::new(false);
/// How many sections are open. It and `START` change only while interrupts are masked.
static DEPTH: AtomicU32 = AtomicU32::new(0);
static START: AtomicU32 = AtomicU32::new(0);
static LONGEST: AtomicU32 = AtomicU32::new(0);

unsafe extern "Rust" {
    fn __real__critical_section_1_0_acquire() -> RawRestoreState;
    fn __real__critical_section_1_0_release(state: RawRestoreState);
}

#[unsafe(export_name = "__wrap__critical_section_1_0_acquire")]
unsafe fn acquire() -> RawRestoreState {
    // SAFETY: the caller's obligations are the same.
    let state = unsafe { __real__critical_section_1_0_acquire() };
    if DEPTH.fetch_add(1, Relaxed) == 0 && IS_ON.load(Relaxed) {
        START.store(board::instructions() as u32, Relaxed);
    }
    state
}

#[unsafe(export_name = "__wrap__critical_section_1_0_release")]
unsafe fn release(state: RawRestoreState) {
    if DEPTH.fetch_sub(1, Relaxed) == 1 && IS_ON.load(Relaxed) {
        LONGEST
            .fetch_max((board::instructions() as u32).wrapping_sub(START.load(Relaxed)), Relaxed);
    }
    // SAFETY: the caller's obligations are the same.
    unsafe { __real__critical_section_1_0_release(state) }
}

/// What `work` gives, and the instructions in its longest critical section, beyond those of an
/// empty one.
pub fn longest<R>(work: impl FnOnce() -> R) -> (R, u32) {
    IS_ON.store(true, Relaxed);
    LONGEST.store(0, Relaxed);
    critical_section::with(|_| ());
    let empty = LONGEST.load(Relaxed);
    let result = work();
    IS_ON.store(false, Relaxed);
    (result, LONGEST.load(Relaxed) - empty)
}

/// Sets the heap up, and checks the meter against a section of a known length.
pub fn start() {
    const BYTES: usize = 256 << 10;
    static mut MEMORY: MaybeUninit<[u8; BYTES]> = MaybeUninit::uninit();
    // SAFETY: nothing else uses the memory, and a second `init` panics.
    unsafe { HEAP.0.init((&raw mut MEMORY).expose_provenance(), BYTES) };
    // SAFETY: they do nothing.
    let nops = |_: critical_section::CriticalSection<'_>| unsafe {
        core::arch::asm!(".rept 100", "nop", ".endr");
    };
    let ((), counted) = longest(|| critical_section::with(nops));
    defmt::assert!((100..=102).contains(&counted), "100 instructions count as {}", counted);
}

/// How long an allocator masks interrupts is its own affair. The runtime must not add to that, by
/// calling it under a lock.
struct Heap(LlffHeap);

#[global_allocator]
static HEAP: Heap = Heap(LlffHeap::empty());

fn uncounted<R>(work: impl FnOnce() -> R) -> R {
    cortex_m::interrupt::free(|_| {
        defmt::assert_eq!(DEPTH.swap(1, Relaxed), 0, "the allocator is called under a lock");
        let result = work();
        DEPTH.store(0, Relaxed);
        result
    })
}

// SAFETY: the inner heap does the work.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's obligations are the same.
        uncounted(|| unsafe { self.0.alloc(layout) })
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: the caller's obligations are the same.
        uncounted(|| unsafe { self.0.dealloc(memory, layout) });
    }
}
