//! Memory for the CPU driver.

use alloc::alloc::{alloc_zeroed, dealloc};
use core::alloc::Layout;
use core::ptr::NonNull;
use kernlet_kernel::descriptor::SCRATCH_ALIGN;

/// Bytes in this processor's memory: a buffer's own, or a slice that is lent to one launch.
#[derive(Debug)]
pub struct Block {
    bytes: NonNull<[u8]>,
    /// What to free, unless the bytes are borrowed.
    allocation: Option<(NonNull<u8>, Layout)>,
}

// SAFETY: a block is plain bytes, which it gives out only as a raw pointer.
unsafe impl Send for Block {}
// SAFETY: as for `Send`.
unsafe impl Sync for Block {}

impl Block {
    /// Zeroed bytes, aligned for the target's widest vector at least.
    pub(super) fn zeroed(layout: Layout) -> Option<Self> {
        // Allocators hand out untouched zero pages only at their natural alignment; for more, they
        // write every byte. So ask for none, and align by hand.
        let align = layout.align().max(SCRATCH_ALIGN);
        let padded = Layout::array::<u8>(layout.size().checked_add(align)?).ok()?;
        // SAFETY: the padding makes the size positive.
        let start = NonNull::new(unsafe { alloc_zeroed(padded) })?;
        // SAFETY: the offset is less than the padding.
        let data = unsafe { start.add(start.addr().get().wrapping_neg() & (align - 1)) };
        let bytes = NonNull::slice_from_raw_parts(data, layout.size());
        Some(Self { bytes, allocation: Some((start, padded)) })
    }

    pub(super) fn borrowed(bytes: NonNull<[u8]>) -> Self {
        Self { bytes, allocation: None }
    }

    pub(super) fn data(&self) -> *mut u8 {
        self.bytes.as_ptr().cast()
    }

    pub(super) fn len(&self) -> usize {
        self.bytes.len()
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if let Some((start, layout)) = self.allocation {
            // SAFETY: `zeroed` allocated this, with this layout.
            unsafe { dealloc(start.as_ptr(), layout) }
        }
    }
}
