//! A driver that behaves as a GPU does: it has its own memory, and runs nothing until it must.

use kernlet::descriptor::{Descriptor, Job, RawBuffer};
use kernlet::driver::{Dispatch, Driver, Pending};
use kernlet::{DeviceKind, Error, Properties, Simd};
use std::alloc::Layout;
use std::sync::{Arc, Mutex};

type Memory = Arc<Mutex<Vec<u32>>>;

#[derive(Default)]
pub struct Queued {
    queue: Mutex<Vec<Work>>,
    /// What the next launch is refused with.
    pub refusal: Mutex<Option<Error>>,
}

enum Work {
    Write(Memory, Vec<u8>),
    Launch(Launch, Box<Pending>),
}

struct Launch {
    kernel: &'static Descriptor,
    buffers: Vec<Memory>,
    words: Vec<u32>,
    groups: [u32; 3],
}

impl Queued {
    /// Drops the queued work, as a lost device does.
    pub fn lose_work(&self) {
        self.queue.lock().unwrap().clear();
    }
}

impl Launch {
    fn run(&self) -> Result<(), Error> {
        let mut locked: Vec<_> = self.buffers.iter().map(|memory| memory.lock().unwrap()).collect();
        let raw = |words: &mut Vec<u32>| RawBuffer {
            data: words.as_mut_ptr().cast(),
            len: words.len() as u32,
            alone: true,
        };
        let mut scratch = std::mem::MaybeUninit::<kernlet::__private::Scratch<128>>::zeroed();
        assert!(self.kernel.scratch <= size_of_val(&scratch));
        let job = Job {
            buffers: &locked.iter_mut().map(|words| raw(words)).collect::<Vec<_>>(),
            words: &self.words,
            groups: self.groups,
            range: 0..self.groups.iter().product(),
            scratch: scratch.as_mut_ptr().cast(),
            simd: Simd::Scalar,
        };
        // SAFETY: the buffers are locked, and these tests bind only `u32`s.
        unsafe { (self.kernel.native)(&job) }.map_or(Ok(()), |site| Err(self.kernel.fault(site)))
    }
}

impl Driver for Queued {
    type Memory = Memory;

    fn properties(&self) -> Properties {
        Properties::new("queued", DeviceKind::Other, "test", 1 << 20)
    }

    fn allocate(&self, layout: Layout) -> Result<Memory, Error> {
        Ok(Arc::new(Mutex::new(vec![0; layout.size().div_ceil(4)])))
    }

    fn write(&self, memory: &mut Memory, bytes: &[u8]) -> Result<(), Error> {
        self.queue.lock().unwrap().push(Work::Write(memory.clone(), bytes.to_vec()));
        Ok(())
    }

    fn read(&self, memory: &Memory, bytes: &mut [u8]) -> Result<(), Error> {
        self.sync()?;
        bytes.copy_from_slice(&bytemuck::cast_slice(&memory.lock().unwrap())[..bytes.len()]);
        Ok(())
    }

    fn launch(&self, dispatch: &Dispatch<'_, Memory>) -> Result<(), Error> {
        self.refusal.lock().unwrap().take().map_or(Ok(()), Err)?;
        let launch = Launch {
            kernel: dispatch.kernel(),
            buffers: dispatch.buffers().iter().map(|buffer| buffer.memory.clone()).collect(),
            words: dispatch.words().to_vec(),
            groups: dispatch.groups(),
        };
        self.queue.lock().unwrap().push(Work::Launch(launch, Box::new(dispatch.pending())));
        Ok(())
    }

    fn sync(&self) -> Result<(), Error> {
        for work in self.queue.lock().unwrap().drain(..) {
            match work {
                Work::Launch(launch, pending) => pending.settle(launch.run()),
                Work::Write(memory, bytes) => {
                    let mut words = memory.lock().unwrap();
                    bytemuck::cast_slice_mut(&mut words)[..bytes.len()].copy_from_slice(&bytes);
                }
            }
        }
        Ok(())
    }
}
