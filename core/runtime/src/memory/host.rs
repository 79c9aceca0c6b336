//! This processor's memory.

use alloc::alloc::{alloc_zeroed, dealloc};
use alloc::vec::Vec;
use core::alloc::Layout;
use core::mem::ManuallyDrop;
use core::ptr::NonNull;
use kernlet_kernel::Pod;
use kernlet_kernel::descriptor::SCRATCH_ALIGN;

/// Initialised bytes, which it gives out only as a raw pointer.
pub(crate) struct HostMemory {
    bytes: NonNull<[u8]>,
    /// What to free, unless the bytes are static.
    allocation: Option<(NonNull<u8>, Layout)>,
}

// SAFETY: it is plain bytes, and whoever uses the pointer answers for that.
unsafe impl Send for HostMemory {}
// SAFETY: as for `Send`.
unsafe impl Sync for HostMemory {}

impl HostMemory {
    /// Zeroed bytes, aligned for the target's widest vector at least.
    pub(crate) fn zeroed(layout: Layout) -> Option<Self> {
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

    /// The result must never be written.
    pub(crate) fn of_static<T: Pod>(data: &'static [T]) -> Self {
        Self { bytes: NonNull::from(bytemuck::cast_slice(data)), allocation: None }
    }

    pub(crate) fn of_vec<T: Pod>(data: Vec<T>) -> Self {
        let mut data = ManuallyDrop::new(data);
        let start = NonNull::new(data.as_mut_ptr().cast()).expect("a vector's pointer is not null");
        let layout = Layout::array::<T>(data.capacity()).ok().filter(|layout| layout.size() > 0);
        let bytes = NonNull::slice_from_raw_parts(start, size_of_val(&data[..]));
        Self { bytes, allocation: layout.map(|layout| (start, layout)) }
    }

    pub(crate) fn data(&self) -> *mut u8 {
        self.bytes.as_ptr().cast()
    }

    /// Whether it is large enough for `layout`, and aligned for it.
    pub(crate) fn holds(&self, layout: Layout) -> bool {
        self.bytes.len() >= layout.size() && self.data().addr().is_multiple_of(layout.align())
    }
}

impl Drop for HostMemory {
    fn drop(&mut self) {
        if let Some((start, layout)) = self.allocation {
            // SAFETY: the global allocator gave this, with this layout.
            unsafe { dealloc(start.as_ptr(), layout) }
        }
    }
}
