//! A kernel's slice argument, wherever the target keeps it.

use super::{Failure, Outcome, ensure, same};
use alloc::vec;
use alloc::vec::Vec;
use core::fmt::Debug;
use kernlet::launch::Binding;
use kernlet::{Buffer, Device, Error, Fault, Input, Output, Pod};

/// Elements on each side of a slice. It is more than the widest batch of lanes, and it is odd so
/// that the slice is not aligned for vectors.
const GUARD: usize = 67;
const GUARD_BYTE: u8 = 0x5C;

/// Elements that can be passed to a kernel as `&data` or `&mut data`.
pub struct Data<T: Pod>(Storage<T>);

enum Storage<T: Pod> {
    Guarded(Vec<T>),
    Buffer(Device, Buffer<T>),
}

impl<T: Pod> Data<T> {
    pub(super) fn guarded(values: &[T]) -> Self {
        let mut all = vec![T::zeroed(); values.len() + 2 * GUARD];
        bytemuck::cast_slice_mut::<T, u8>(&mut all).fill(GUARD_BYTE);
        all[GUARD..][..values.len()].copy_from_slice(values);
        Self(Storage::Guarded(all))
    }

    pub(super) fn on(device: &Device, values: &[T]) -> Self {
        Self(Storage::Buffer(
            device.clone(),
            device.upload(values).expect("room for a case's data"),
        ))
    }

    /// The elements. It fails if anything was written just outside a slice.
    #[track_caller]
    pub fn read(&self) -> Outcome<Vec<T>> {
        match &self.0 {
            Storage::Buffer(device, buffer) => Ok(device.read(buffer)?),
            Storage::Guarded(all) => {
                let (before, rest) = all.split_at(GUARD);
                let (values, after) = rest.split_at(rest.len() - GUARD);
                for (side, guard) in [("before", before), ("after", after)] {
                    let intact =
                        bytemuck::cast_slice::<T, u8>(guard).iter().all(|&b| b == GUARD_BYTE);
                    ensure(intact, format_args!("memory {side} the slice was written"))?;
                }
                Ok(values.to_vec())
            }
        }
    }

    /// The fault that `launch`, which wrote these elements, ended in. A device that works in the
    /// background gives it only when they are read.
    #[track_caller]
    pub fn fault(&self, launch: Result<(), Error>) -> Outcome<Fault> {
        match launch.err().or_else(|| self.read().err()?.error().cloned()) {
            Some(Error::Fault(fault)) => Ok(fault),
            Some(other) => Err(other.into()),
            None => Err(Failure::new("the launch did not fault")),
        }
    }

    /// Fails unless these are the elements.
    #[track_caller]
    pub fn holds(&self, want: &[T]) -> Outcome
    where
        T: PartialEq + Debug,
    {
        same(&self.read()?, want)
    }
}

// SAFETY: the binding is that of something which `self` owns.
unsafe impl<T: Pod> Input<T> for Data<T> {
    fn bind(&self) -> Binding {
        match &self.0 {
            Storage::Guarded(all) => all[GUARD..all.len() - GUARD].bind(),
            Storage::Buffer(_, buffer) => buffer.bind(),
        }
    }
}

// SAFETY: as for `Input`.
unsafe impl<T: Pod> Output<T> for Data<T> {
    fn bind_mut(&mut self) -> Binding {
        match &mut self.0 {
            Storage::Guarded(all) => {
                let end = all.len() - GUARD;
                all[GUARD..end].bind_mut()
            }
            Storage::Buffer(_, buffer) => buffer.bind_mut(),
        }
    }
}
