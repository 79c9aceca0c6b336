//! Writes, fills, copies and reads of any bytes.
//!
//! wgpu's own commands move whole words between two buffers that have the copy usages. The rest
//! goes through `bytes.wgsl`.

use crate::batch::{Arguments, Recorder, Run, Size};
use crate::memory::{Span, pieces};
use crate::resources::Tool;
use kernlet_kernel::Error;
use wgpu::BufferUsages;

/// The number of the scratch memory that transfers use.
const SCRATCH: usize = usize::MAX;
/// The workgroup size of `bytes.wgsl`.
const INVOCATIONS: u64 = 64;
/// A fill writes about this many bytes, and then doubles them on the device.
const SEED: usize = 1 << 14;

impl Recorder<'_> {
    pub fn write(&mut self, bytes: &[u8], to: Span<'_>) -> Result<(), Error> {
        if !to.allows(BufferUsages::COPY_DST) {
            return self.write_by_shader(bytes, to);
        }
        for (nth, range) in to.split_at_words().into_iter().enumerate() {
            let bytes = &bytes[range.start as usize..range.end as usize];
            match nth {
                1 if !bytes.is_empty() => self.put_words(bytes, to.part(range))?,
                _ => self.write_by_shader(bytes, to.part(range))?,
            }
        }
        Ok(())
    }

    fn write_by_shader(&mut self, bytes: &[u8], to: Span<'_>) -> Result<(), Error> {
        if bytes.is_empty() {
            return Ok(());
        }
        let words = to.len.next_multiple_of(4);
        let scratch = self.resources.scratch(SCRATCH, words)?;
        self.put_words(bytes, scratch.first(words))?;
        self.copy_by_shader(scratch.first(to.len), to)
    }

    pub fn fill(&mut self, pattern: &[u8], to: Span<'_>) -> Result<(), Error> {
        if to.allows(BufferUsages::COPY_DST) && pattern.iter().all(|&byte| byte == 0) {
            let [head, words, tail] = to.split_at_words().map(|range| to.part(range));
            if words.len > 0 {
                self.clear_words(words);
            }
            return [head, tail]
                .iter()
                .try_for_each(|&it| self.write(&[0; 3][..it.len as usize], it));
        }
        let seed = pattern.repeat((to.len as usize).min(SEED).div_ceil(pattern.len()));
        let mut done = seed.len() as u64;
        for range in pieces(done, self.resources.context.chunk()) {
            self.write(&seed[range.start as usize..range.end as usize], to.part(range))?;
        }
        while done < to.len {
            let more = done.min(to.len - done);
            self.copy_by_shader(to.part(0..more), to.part(done..done + more))?;
            done += more;
        }
        Ok(())
    }

    pub fn copy(&mut self, from: Span<'_>, to: Span<'_>) -> Result<(), Error> {
        let [head, words, tail] = to.split_at_words();
        let is_plain = from.offset % 4 == to.offset % 4
            && from.buffer() != to.buffer()
            && from.allows(BufferUsages::COPY_SRC)
            && to.allows(BufferUsages::COPY_DST);
        if !is_plain || words.is_empty() {
            return self.copy_by_shader(from, to);
        }
        self.copy_words(from.part(words.clone()), to.part(words));
        self.copy_by_shader(from.part(head.clone()), to.part(head))?;
        self.copy_by_shader(from.part(tail.clone()), to.part(tail))
    }

    fn copy_by_shader(&mut self, from: Span<'_>, to: Span<'_>) -> Result<(), Error> {
        let resources = self.resources;
        let (context, alignment) = (&resources.context, resources.binding_alignment());
        let bindable = context.limits.max_storage_buffer_binding_size.saturating_sub(alignment + 4);
        for range in pieces(to.len, bindable.clamp(4, context.chunk())) {
            let program = resources.tool(Tool::Bytes)?.clone();
            let len = range.end - range.start;
            let [(source, source_at), (sink, sink_at)] =
                [from, to].map(|span| span.part(range.clone()).window(alignment));
            let bind_group = resources.bind(&program, [source, sink].into_iter())?;
            let workgroups = len.div_ceil(4 * INVOCATIONS).min(resources.row().into());
            let job = [source_at, sink_at, len, workgroups * INVOCATIONS].map(|word| word as u32);
            let arguments = Arguments::Paged(self.paged(job.into_iter()));
            let size = Size::Workgroups([workgroups as u32, 1, 1]);
            self.run(Run { program, bind_group, arguments, size }, len / 4);
        }
        Ok(())
    }

    /// Brings the bytes back in the report, and gives how far into it they start.
    pub fn read(&mut self, from: Span<'_>) -> Result<u64, Error> {
        let (words, skip) = from.window(4);
        if from.allows(BufferUsages::COPY_SRC) {
            return Ok(self.fetch_words(words) + skip);
        }
        let scratch = self.resources.scratch(SCRATCH, words.len)?;
        self.copy_by_shader(words, scratch.first(words.len))?;
        Ok(self.fetch_words(scratch.first(words.len)) + skip)
    }
}
