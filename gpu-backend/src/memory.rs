//! Buffers, and ranges of their bytes.

use crate::bind_groups::BindGroups;
use kernlet_kernel::Error;
use kernlet_runtime::driver::Region;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use wgpu::BufferUsages;

/// The usages of every buffer that the driver allocates.
pub const USAGES: BufferUsages =
    BufferUsages::STORAGE.union(BufferUsages::COPY_SRC).union(BufferUsages::COPY_DST);

/// A number that is never given again.
pub fn new_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Relaxed)
}

/// One buffer's memory on a GPU. It is whole words, and can be bound as storage.
pub struct Memory {
    pub buffer: wgpu::Buffer,
    pub id: u64,
    bind_groups: Arc<BindGroups>,
}

impl Memory {
    pub fn new(buffer: wgpu::Buffer, bind_groups: Arc<BindGroups>) -> Self {
        Self { buffer, id: new_id(), bind_groups }
    }

    /// Its first `len` bytes.
    pub fn first(&self, len: u64) -> Span<'_> {
        Span { memory: self, offset: 0, len }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // A bind group would keep the buffer alive.
        self.bind_groups.forget(self.id);
    }
}

/// Some bytes of a [`Memory`].
#[derive(Clone, Copy)]
pub struct Span<'a> {
    pub memory: &'a Memory,
    pub offset: u64,
    pub len: u64,
}

impl<'a> Span<'a> {
    pub fn of(region: Region<'a>) -> Result<Self, Error> {
        let (offset, len) = (region.offset() as u64, region.bytes() as u64);
        Ok(Self { memory: region.memory()?, offset, len })
    }

    pub fn buffer(self) -> &'a wgpu::Buffer {
        &self.memory.buffer
    }

    pub fn allows(self, usage: BufferUsages) -> bool {
        self.buffer().usage().contains(usage)
    }

    /// The part in this range, which counts from the span's start.
    pub fn part(self, range: Range<u64>) -> Self {
        Self { offset: self.offset + range.start, len: range.end - range.start, ..self }
    }

    /// The ranges before its whole words, of them, and after them. wgpu's own copies and clears
    /// can only reach the second.
    pub fn split_at_words(self) -> [Range<u64>; 3] {
        let start = (self.offset.next_multiple_of(4) - self.offset).min(self.len);
        let end = start + (self.len - start) / 4 * 4;
        [0..start, start..end, end..self.len]
    }

    /// The whole words around it that start at a multiple of `alignment`, and where it is in them.
    pub fn window(self, alignment: u64) -> (Self, u64) {
        let skip = self.offset % alignment;
        let (offset, len) = (self.offset - skip, (skip + self.len).next_multiple_of(4));
        (Self { offset, len, ..self }, skip)
    }
}

/// Ranges of at most `size` that cover `0..len`.
pub fn pieces(len: u64, size: u64) -> impl Iterator<Item = Range<u64>> {
    (0..len.div_ceil(size)).map(move |nth| nth * size..len.min((nth + 1) * size))
}
