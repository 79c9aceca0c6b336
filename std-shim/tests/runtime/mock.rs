//! An accelerator as a third party would write one, with the public API alone. It has memory of its
//! own, and runs nothing until it must.

use kernlet::descriptor::{Descriptor, Job, RawBuffer};
use kernlet::driver::{Command, Driver, Fence, Groups, Memory, Pending, Region, Work};
use kernlet::{DeviceKind, Error, Grid, Properties, Simd};
use std::alloc::Layout;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::{ptr, slice};

pub const LARGEST_BUFFER: u64 = 16 << 20;
pub const CAPACITY: u64 = 40 << 20;
const QUEUE_LENGTH: usize = 16;

#[derive(Default)]
pub struct Mock {
    queue: Mutex<VecDeque<(Task, Pending)>>,
    /// Held while a task runs. Nothing else touches the memory.
    processor: Mutex<()>,
    pub allocated: Arc<AtomicU64>,
    pub kernels_run: AtomicU64,
}

type Task = Box<dyn FnOnce(&Mock, &Pending) -> Result<(), Error> + Send>;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Line(#[expect(dead_code, reason = "reached through pointers")] [u8; 64]);

pub struct Ram {
    lines: Mutex<Vec<Line>>,
    bytes: u64,
    allocated: Arc<AtomicU64>,
}

impl Drop for Ram {
    fn drop(&mut self) {
        self.allocated.fetch_sub(self.bytes, Relaxed);
    }
}

/// A region, as a task keeps it. The command's `Pending` keeps the memory alive.
#[derive(Clone, Copy)]
struct Range {
    address: usize,
    bytes: usize,
}

impl Range {
    fn of(region: Region<'_>) -> Result<Self, Error> {
        let ram = region.memory::<Ram>()?;
        assert!((region.offset() + region.bytes()) as u64 <= ram.bytes);
        let start = ram.lines.lock().unwrap().as_mut_ptr().expose_provenance();
        Ok(Self { address: start + region.offset(), bytes: region.bytes() })
    }

    fn start(self) -> *mut u8 {
        ptr::with_exposed_provenance_mut(self.address)
    }

    /// Only a task calls this.
    fn load(self) -> Vec<u8> {
        // SAFETY: the range is inside live memory, and one task runs at a time.
        unsafe { slice::from_raw_parts(self.start(), self.bytes) }.to_vec()
    }

    /// Only a task calls this.
    fn store(self, bytes: &[u8]) -> Result<(), Error> {
        // SAFETY: as for `load`.
        unsafe { slice::from_raw_parts_mut(self.start(), self.bytes) }.copy_from_slice(bytes);
        Ok(())
    }
}

impl Mock {
    /// Drops the queued work, as a device that is reset does.
    pub fn lose_work(&self) {
        self.queue.lock().unwrap().clear();
    }

    /// Runs the oldest command, and says whether there was one.
    fn step(&self) -> bool {
        let _running = self.processor.lock().unwrap();
        let Some((task, pending)) = self.queue.lock().unwrap().pop_front() else { return false };
        let outcome = task(self, &pending);
        pending.settle(outcome);
        true
    }

    /// Runs the commands that are queued now, until `is_enough`.
    fn drain(&self, is_enough: impl Fn() -> bool) {
        let queued = self.queue.lock().unwrap().len();
        // One more step waits for a command that another thread has started.
        _ = (0..=queued).all(|_| !is_enough() && self.step());
    }

    fn run(
        &self,
        kernel: &'static Descriptor,
        buffers: &[(Range, u32)],
        words: &[u32],
        groups: [u32; 3],
    ) -> Result<(), Error> {
        self.kernels_run.fetch_add(1, Relaxed);
        let raw = |&(range, len): &(Range, u32)| RawBuffer::new(range.start(), len);
        let mut scratch = vec![Line([0; 64]); kernel.scratch.div_ceil(64)];
        let (buffers, all) = (Vec::from_iter(buffers.iter().map(raw)), 0..groups.iter().product());
        let job = Job::new(&buffers, words, groups, all, scratch.as_mut_ptr().cast(), Simd::Scalar);
        // SAFETY: the runtime has matched the arguments to the kernel, and one task runs at a time.
        unsafe { kernel.entry()?(&job) }.map_or(Ok(()), |site| Err(kernel.fault(site)))
    }
}

fn task(work: Work<'_>) -> Result<Task, Error> {
    Ok(match work {
        Work::Write { to, bytes } => {
            let (to, bytes) = (Range::of(to)?, bytes.to_vec());
            Box::new(move |_, _| to.store(&bytes))
        }
        Work::Fill { to, pattern } => {
            let (to, pattern) = (Range::of(to)?, pattern.to_vec());
            Box::new(move |_, _| to.store(&pattern.repeat(to.bytes / pattern.len())))
        }
        Work::Copy { from, to } => {
            let (from, to) = (Range::of(from)?, Range::of(to)?);
            Box::new(move |_, _| to.store(&from.load()))
        }
        Work::Read { from } => {
            let from = Range::of(from)?;
            Box::new(move |_, pending| {
                pending.deliver(0, &from.load());
                Ok(())
            })
        }
        Work::Launch(dispatch) => {
            let (kernel, words) = (dispatch.kernel, dispatch.words.to_vec());
            let pairs = dispatch.buffers.iter().zip(dispatch.lengths());
            let buffers = pairs.map(|(&region, len)| Ok((Range::of(region)?, len)));
            let buffers = buffers.collect::<Result<Vec<_>, Error>>()?;
            match dispatch.groups {
                Groups::Direct(groups) => {
                    Box::new(move |mock, _| mock.run(kernel, &buffers, &words, groups))
                }
                Groups::Indirect(grid) => {
                    let grid = Range::of(grid)?;
                    Box::new(move |mock, _| {
                        let units = bytemuck::pod_collect_to_vec(&grid.load());
                        match Grid::of_axes(&units)?.groups(kernel.group)? {
                            [0, ..] => Ok(()),
                            groups => mock.run(kernel, &buffers, &words, groups),
                        }
                    })
                }
            }
        }
        _ => return Err(Error::driver("unknown work")),
    })
}

impl Driver for Mock {
    fn properties(&self) -> Properties {
        Properties::new("mock", DeviceKind::Other, "test", LARGEST_BUFFER)
    }

    fn allocate(&self, layout: Layout) -> Result<Memory, Error> {
        let bytes = layout.size() as u64;
        let take = |used| Some(used + bytes).filter(|&used| used <= CAPACITY);
        let refusal = |used| Error::OutOfMemory { requested: bytes, used, limit: CAPACITY };
        self.allocated.fetch_update(Relaxed, Relaxed, take).map_err(refusal)?;
        let lines = Mutex::new(vec![Line([0; 64]); layout.size().div_ceil(64)]);
        Ok(Box::new(Ram { lines, bytes, allocated: Arc::clone(&self.allocated) }))
    }

    fn submit(&self, command: Command<'_>) -> Result<(), Error> {
        let work = command.work();
        let (task, is_urgent) =
            (task(work)?, matches!(work, Work::Read { .. }) && !command.is_awaited());
        let mut queue = self.queue.lock().unwrap();
        let task: Task = if command.is_spoiled() { Box::new(|_, _| Ok(())) } else { task };
        queue.push_back((task, command.keep()));
        let is_full = queue.len() >= QUEUE_LENGTH;
        drop(queue);
        if is_urgent || is_full {
            self.drain(|| false);
        }
        Ok(())
    }

    fn wait(&self, fence: &Fence<'_>) -> Result<(), Error> {
        self.drain(|| fence.is_reached());
        Ok(())
    }

    fn poll(&self) -> Result<(), Error> {
        self.step();
        Ok(())
    }
}
