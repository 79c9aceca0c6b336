//! Keeping commands, to submit them again and again.

use super::rehearsal::ONLY_SUBMITS;
use super::{Device, Route, Stage};
use crate::driver::{Held, MAX_REGIONS, Op, Region};
use crate::memory::Owner;
use crate::registry::{Handle, Service};
use crate::sync::Arc;
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::fmt;
use core::ops::RangeBounds;
use kernlet_kernel::descriptor::Descriptor;
use kernlet_kernel::launch::{Scalar, Value};
use kernlet_kernel::{Cost, Error};

/// Work that [`Device::record`] has kept, for [`Device::replay`].
///
/// It holds the buffers that the work uses, so they may be dropped. Those that the program keeps
/// are still its own: write to them between replays, and read the results from them.
///
/// ```
/// # use kernlet_runtime::{cpu, driver};
/// # let device = driver::open(cpu::Cpu::new(cpu::BareMetal, kernlet_kernel::Simd::Scalar));
/// let (mut x, mut y) = (device.zeros::<u32>(2)?, device.zeros(2)?);
/// let recording = device.record(|device| device.copy(&x, &mut y))?;
/// device.write(&mut x, &[5, 6])?;
/// device.replay(&recording)?;
/// assert_eq!(device.read(&y)?, [5, 6]);
/// # Ok::<(), kernlet_kernel::Error>(())
/// ```
pub struct Recording {
    device: Device,
    steps: Vec<Step>,
}

/// A recording that is being made. It has no steps once it is closed.
struct Tape(Option<Vec<Step>>);

/// What a recording handle's commands go to. Being a stage, it is linked only if it is used.
struct Recorder {
    device: Device,
    tape: Handle<Tape>,
}

impl Stage for Recorder {
    fn take(&self, op: Op<'_>, regions: &[Region<'_>]) -> Result<(), Error> {
        self.tape.submit_and_wait(|tape| tape.push(&self.device, op, regions))?
    }
}

impl Service for Tape {
    type Utilities = ();
}

struct Step {
    op: OwnedOp,
    regions: Vec<(Held, Owner)>,
}

enum OwnedOp {
    Launch {
        kernel: &'static Descriptor,
        words: Vec<u32>,
        scalars: &'static [Scalar],
        cost: Cost,
        groups: Option<[u32; 3]>,
    },
    Write(Vec<u8>),
    Fill(Vec<u8>),
    Copy,
}

const ONLY_BUFFERS: Error =
    Error::Recording { reason: "it cannot wait, read, or use a slice or another device's buffer" };

impl Tape {
    fn push(&mut self, device: &Device, op: Op<'_>, regions: &[Region<'_>]) -> Result<(), Error> {
        let steps = self.0.as_mut().ok_or(Error::Recording { reason: "it is closed" })?;
        let op = match op {
            Op::Launch { kernel, words, scalars, cost, groups } => {
                OwnedOp::Launch { kernel, words: words.into(), scalars, cost, groups }
            }
            Op::Write(bytes) => {
                let mut copy = device.room_for(bytes.len())?;
                copy.copy_from_slice(bytes);
                OwnedOp::Write(copy)
            }
            Op::Fill(pattern) => OwnedOp::Fill(pattern.into()),
            Op::Copy => OwnedOp::Copy,
            Op::Read => return Err(ONLY_BUFFERS),
        };
        let own = |region: &Region<'_>| {
            Some((region.hold()?, Owner::new(region.block()?.clone(), device)))
        };
        let regions = regions.iter().map(own);
        steps.push(Step { op, regions: regions.collect::<Option<_>>().ok_or(ONLY_BUFFERS)? });
        Ok(())
    }
}

impl Device {
    /// Keeps the launches, writes, fills and copies that `work` makes through its argument, and
    /// does none of them. A buffer that it makes is there at once, and is set again by each replay.
    ///
    /// # Errors
    /// `work` fails. Inside it, whatever cannot be recorded gives [`Error::Recording`].
    pub fn record(
        &self,
        work: impl FnOnce(&Device) -> Result<(), Error>,
    ) -> Result<Recording, Error> {
        let tape = Handle::new(Tape(Some(Vec::new())), ());
        let recorder = Box::new(Recorder { device: self.plain(), tape: tape.clone() });
        let outcome = work(&self.routed(Route::Recording(Arc::new(recorder))));
        let steps = tape.submit_and_wait(|tape| tape.0.take())?.unwrap_or_default();
        outcome.map(|()| Recording { device: self.plain(), steps })
    }

    /// Submits the recording's work to this stream, in order.
    ///
    /// # Errors
    /// The recording is another device's, or a step is refused. Those before it stay submitted.
    pub fn replay(&self, recording: &Recording) -> Result<(), Error> {
        if recording.device != *self {
            return Err(Error::WrongDevice { argument: "recording" });
        }
        for Step { op, regions } in &recording.steps {
            let op = match *op {
                OwnedOp::Launch { kernel, ref words, scalars, cost, groups } => {
                    Op::Launch { kernel, words, scalars, cost, groups }
                }
                OwnedOp::Write(ref bytes) => Op::Write(bytes),
                OwnedOp::Fill(ref pattern) => Op::Fill(pattern),
                OwnedOp::Copy => Op::Copy,
            };
            let mut borrowed = heapless::Vec::<_, MAX_REGIONS>::new();
            borrowed.extend(regions.iter().map(|(held, _)| held.region()));
            self.submit(op, &borrowed, None)?;
        }
        Ok(())
    }

    /// Whether its commands go to a recording or a rehearsal, and not to the driver.
    pub(crate) fn is_diverted(&self) -> bool {
        matches!(self.route, Route::Recording(_) | Route::Rehearsal(_))
    }

    pub(super) fn check_not_recording(&self) -> Result<(), Error> {
        match self.route {
            Route::Recording(_) => Err(ONLY_BUFFERS),
            Route::Rehearsal(_) => Err(ONLY_SUBMITS),
            _ => Ok(()),
        }
    }

    /// This handle, or if it is recording or rehearsing, one that does the work.
    pub(crate) fn unrecorded(&self) -> Self {
        self.routed(if self.is_diverted() { Route::Default } else { self.route.clone() })
    }
}

impl Recording {
    /// How many launches it holds. One with an empty grid is not recorded.
    pub fn launches(&self) -> usize {
        self.steps.iter().filter(|step| matches!(step.op, OwnedOp::Launch { .. })).count()
    }

    /// Changes the argument called `name` in every launch that has one, for later replays.
    ///
    /// # Errors
    /// [`Error::Scalar`] if none has, or one has another type, and [`Error::Recording`] if one is an
    /// `unsafe` kernel's. Nothing has then changed.
    pub fn set<T: Value>(&mut self, name: &'static str, value: T) -> Result<(), Error> {
        self.set_in(.., name, value)
    }

    /// Like [`set`](Self::set), for some of the launches, which are numbered from zero.
    ///
    /// # Errors
    /// As for [`set`](Self::set).
    pub fn set_in<T: Value>(
        &mut self,
        launches: impl RangeBounds<usize>,
        name: &'static str,
        value: T,
    ) -> Result<(), Error> {
        let all = self.steps.iter_mut().filter_map(|step| match &mut step.op {
            OwnedOp::Launch { words, scalars, .. } => Some((words, *scalars)),
            _ => None,
        });
        let mut places = Vec::new();
        for (_, (words, scalars)) in all.enumerate().filter(|(nth, _)| launches.contains(nth)) {
            places.extend(Scalar::find::<T>(scalars, name)?.map(|range| &mut words[range]));
        }
        let (first, others) =
            places.split_first_mut().ok_or(Error::Scalar { name, expected: None })?;
        let mut packed = first.to_vec();
        Scalar::pack(name, &value, &mut packed)?;
        others.iter_mut().chain([first]).for_each(|place| place.copy_from_slice(&packed));
        Ok(())
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Recording of {} steps on {}", self.steps.len(), self.device)
    }
}
