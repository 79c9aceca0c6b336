//! The traits that programs may count on. Losing one would break them.

use crate::devices::Outcome;
use kernlet::driver::{Command, Cpu, Faulty, Fence, Pending, Work};
use kernlet::stats::{Collector, Guard, Profile, Registration, Trace};
use kernlet::{Buffer, Choice, Constant, Device, Reading, Recording, Stream, View, ViewMut};
use kernlet::{Pod, Simd, cache, probe, tune};
use std::fmt::Debug;

const fn is_shareable<T: Debug + Send + Sync + Unpin>() {}
const fn is_sendable<T: Debug + Send>() {}
const fn is_debug<T: Debug>() {}

/// An element need not be `Debug`.
const fn buffers_are_shareable<T: Pod + Send>() {
    is_shareable::<(Buffer<T>, Constant<T>, View<'_, T>, ViewMut<'_, T>)>();
    is_sendable::<Reading<T>>();
}

const _: () = {
    buffers_are_shareable::<u32>();
    is_shareable::<(Device, Stream, Recording, Choice)>();
    is_shareable::<(Collector, Guard, Profile, Registration, Trace)>();
    is_shareable::<(probe::Sweep, tune::Tuner, cache::MemoryStore)>();
    is_shareable::<(Cpu, Faulty<Cpu>, Pending)>();
    is_debug::<(Command<'_>, Work<'_>, Fence<'_>)>();
};

#[test]
fn a_buffer_shows_its_type_length_and_device() -> Outcome {
    let device = kernlet::cpu_with(Simd::Scalar, 1);
    let table = device.constant(&[1u8, 2, 3])?;
    assert_eq!(format!("{table:?}"), format!("Constant(Buffer<u8> of 3 on {device})"));
    assert_eq!(format!("{:?}", table.slice(1..)?), format!("View<u8> of 2 on {device}"));
    Ok(())
}
