//! A heap that knows the most that it has held, besides buffers.

use core::alloc::{GlobalAlloc, Layout};
use core::mem::MaybeUninit;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;
use embedded_alloc::LlffHeap;

/// Each buffer has at least this many bytes, and nothing else has.
pub const BUFFER_BYTES: usize = 2048;

static USED: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

struct Heap(LlffHeap);

#[global_allocator]
static HEAP: Heap = Heap(LlffHeap::empty());

pub fn start() {
    const BYTES: usize = 32 << 10;
    static mut MEMORY: MaybeUninit<[u8; BYTES]> = MaybeUninit::uninit();
    // SAFETY: nothing else uses the memory, and a second `init` panics.
    unsafe { HEAP.0.init((&raw mut MEMORY).expose_provenance(), BYTES) };
}

pub fn peak() -> usize {
    PEAK.load(Relaxed)
}

fn counted(layout: Layout) -> usize {
    if layout.size() < BUFFER_BYTES { layout.size() } else { 0 }
}

// SAFETY: the inner heap does the work.
unsafe impl GlobalAlloc for Heap {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(USED.fetch_add(counted(layout), Relaxed) + counted(layout), Relaxed);
        // SAFETY: the caller's obligations are the same.
        unsafe { self.0.alloc(layout) }
    }

    #[inline(never)]
    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        USED.fetch_sub(counted(layout), Relaxed);
        // SAFETY: the caller's obligations are the same.
        unsafe { self.0.dealloc(memory, layout) }
    }
}
