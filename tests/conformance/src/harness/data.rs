//! A kernel's slice argument, wherever the target keeps it.

use super::room::{pieces, size};
use super::{Failure, Outcome, ensure, same};
use alloc::vec;
use alloc::vec::Vec;
use core::fmt::Debug;
use core::ops::Range;
use kernlet::launch::Binding;
use kernlet::{Buffer, Device, Error, Fault, Input, Output, Pod};

/// Elements on each side of a slice. It is more than the widest batch of lanes, and it is odd so
/// that the slice is not aligned for vectors. The micro:bit has room for only the nearest.
const GUARD: usize = size(67, 3);
const GUARD_BYTE: u8 = 0x5C;

/// Elements that can be passed to a kernel as `&data` or `&mut data`.
pub struct Data<T: Pod>(Storage<T>);

enum Storage<T: Pod> {
    Guarded(Vec<T>),
    Buffer(Device, Buffer<T>),
}

impl<T: Pod> Data<T> {
    pub(super) fn guarded(values: impl ExactSizeIterator<Item = T>) -> Self {
        let mut all = vec![T::zeroed(); values.len() + 2 * GUARD];
        bytemuck::cast_slice_mut::<T, u8>(&mut all).fill(GUARD_BYTE);
        all[GUARD..].iter_mut().zip(values).for_each(|(slot, value)| *slot = value);
        Self(Storage::Guarded(all))
    }

    pub(super) fn on(device: &Device, buffer: Result<Buffer<T>, Error>) -> Self {
        Self(Storage::Buffer(device.clone(), buffer.expect("room for a case's data")))
    }

    /// The elements. It fails if anything was written just outside a slice.
    #[track_caller]
    pub fn read(&self) -> Outcome<Vec<T>> {
        self.read_piece(0..self.len())
    }

    fn len(&self) -> usize {
        self.bind().len
    }

    #[track_caller]
    fn read_piece(&self, piece: Range<usize>) -> Outcome<Vec<T>> {
        match &self.0 {
            Storage::Buffer(device, buffer) if piece.len() == buffer.len() => {
                Ok(device.read(buffer)?)
            }
            Storage::Buffer(device, buffer) => Ok(device.read(&buffer.slice(piece)?)?),
            Storage::Guarded(all) => {
                let (before, rest) = all.split_at(GUARD);
                let (values, after) = rest.split_at(rest.len() - GUARD);
                for (side, guard) in [("before", before), ("after", after)] {
                    let intact =
                        bytemuck::cast_slice::<T, u8>(guard).iter().all(|&b| b == GUARD_BYTE);
                    ensure(intact, format_args!("memory {side} the slice was written"))?;
                }
                Ok(values[piece].to_vec())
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
        self.compare(want.len(), &|i| want[i])
    }

    /// The same, for the elements `want(0)`, `want(1)` and so on, with no room taken for them all.
    #[track_caller]
    pub fn holds_each(&self, len: usize, want: impl Fn(usize) -> T) -> Outcome
    where
        T: PartialEq + Debug,
    {
        self.compare(len, &want)
    }

    #[track_caller]
    fn compare(&self, len: usize, want: &dyn Fn(usize) -> T) -> Outcome
    where
        T: PartialEq + Debug,
    {
        ensure(self.len() == len, format_args!("got {} elements, not {len}", self.len()))?;
        for piece in pieces(len, 256usize.div_ceil(size_of::<T>())) {
            let want: Vec<_> = piece.clone().map(want).collect();
            let outcome = same(&self.read_piece(piece.clone())?, &want);
            outcome.map_err(|failure| failure.within(format_args!("in {piece:?}")))?;
        }
        Ok(())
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
