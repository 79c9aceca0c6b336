//! CPU devices, and two kernels that show loom each use of their buffers.

use super::Plain;
use super::run::PerRun;
use crate::cpu::{BareMetal, Cpu, Platform};
use crate::memory::HostMemory;
use crate::{Buffer, Device, driver};
use core::cell::Cell;
use kernlet_kernel::descriptor::{Access, Descriptor, Job, Parameter, RawBuffer, Site};
use kernlet_kernel::launch::Binding;
use kernlet_kernel::{Call, Error, FaultKind, Input, Kernel, Simd};

/// A device that runs every command on its caller.
pub(in crate::models) fn direct() -> Device {
    driver::open(Cpu::new(BareMetal, Simd::Scalar))
}

/// A device that queues every launch: with no clock, none is known to be short.
pub(in crate::models) fn queued() -> Device {
    driver::open(Cpu::new(TwoThreads, Simd::Scalar))
}

struct TwoThreads;

// SAFETY: only `work(0)` is called, on this thread.
unsafe impl Platform for TwoThreads {
    fn threads(&self) -> usize {
        2
    }

    fn parallel(&self, _: usize, work: &(dyn Fn(usize) + Sync)) {
        work(0);
    }
}

/// Launches `to[0] = to[0] * 10 + digit`, which faults if the digit is 0. Threads can share `to`,
/// as they can by replaying one recording.
pub(in crate::models) fn append(on: &Device, to: &Buffer<u32>, digit: u32) -> Result<(), Error> {
    // SAFETY: the arguments match the descriptor, and the device orders the buffer's users.
    unsafe { Call::<Append>::new([to.bind()], [digit], None, &[]) }.launch(on, 1)
}

/// Launches `to[0] = from[0]`.
pub(in crate::models) fn assign(
    on: &Device,
    from: &Buffer<u32>,
    to: &Buffer<u32>,
) -> Result<(), Error> {
    // SAFETY: as in `append`.
    unsafe { Call::<Assign>::new([from.bind(), to.bind()], [], None, &[]) }.launch(on, 1)
}

/// Reads a buffer with no command, so loom fails the model if a kernel could still be writing it.
pub(in crate::models) fn peek(buffer: &Buffer<u32>) -> u32 {
    let data = driver::share::<HostMemory>(buffer).unwrap().data();
    // SAFETY: the models' buffers are not empty.
    unsafe { load(RawBuffer::new(data, 1)) }
}

/// Loom cannot see a buffer's bytes, so a kernel also uses the cell that has their address.
static SHADOWS: PerRun<[(Cell<usize>, Plain); 4]> = PerRun::new();

pub(super) fn prepare() {
    SHADOWS.get(Default::default);
}

fn shadow(buffer: RawBuffer) -> &'static Plain {
    let mut shadows = SHADOWS.get(Default::default).iter();
    let found = shadows.find(|(address, _)| [0, buffer.data.addr()].contains(&address.get()));
    let (address, plain) = found.expect("there must be more shadows");
    address.set(buffer.data.addr());
    plain
}

/// # Safety
/// The buffer must hold a `u32`.
unsafe fn load(buffer: RawBuffer) -> u32 {
    shadow(buffer).get();
    // SAFETY: the caller vouches for it.
    unsafe { buffer.data.cast::<u32>().read() }
}

/// # Safety
/// As for [`load`], and it must be writable.
unsafe fn store(buffer: RawBuffer, value: u32) {
    shadow(buffer).append(0);
    // SAFETY: the caller vouches for it.
    unsafe { buffer.data.cast::<u32>().write(value) }
}

const TO: Parameter =
    Parameter { name: "to", element_size: 4, min_len: 0, max_len: 1, access: Access::Write };
const FROM: Parameter = Parameter { name: "from", access: Access::Read, ..TO };

const APPEND: Descriptor = Descriptor {
    name: "append",
    hash: 1,
    group: [1; 3],
    buffers: &[TO],
    words: 1,
    sites: &[Site::new(FaultKind::Assertion, file!(), line!(), "digit > 0")],
    scratch: 0,
    native: Some(|&Job { buffers, words, .. }| {
        // SAFETY: the models' buffers are not empty.
        unsafe { store(buffers[0], load(buffers[0]) * 10 + words[0]) };
        (words[0] == 0).then_some(0)
    }),
    shader: None,
    bytecode: kernlet_kernel::descriptor::Bytecode::NONE,
};

struct Append;

// SAFETY: the types match the descriptor.
unsafe impl Kernel for Append {
    type Bindings = [Binding; 1];
    type Words = [u32; 1];
    type Scratch = ();
    const DESCRIPTOR: &'static Descriptor = &APPEND;
}

struct Assign;

// SAFETY: the types match the descriptor.
unsafe impl Kernel for Assign {
    type Bindings = [Binding; 2];
    type Words = [u32; 0];
    type Scratch = ();
    const DESCRIPTOR: &'static Descriptor = &Descriptor {
        name: "assign",
        hash: 2,
        buffers: &[FROM, TO],
        words: 0,
        native: Some(|job| {
            // SAFETY: the models' buffers are not empty.
            unsafe { store(job.buffers[1], load(job.buffers[0])) };
            None
        }),
        ..APPEND
    };
}
