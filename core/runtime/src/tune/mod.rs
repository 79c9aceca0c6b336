//! Choosing the fastest of several ways to do the same work.
//!
//! A [`Tuner`] knows its variants only through a closure, which it calls with handles of its own. A
//! call looks in the device's memos (`memo`) first. Failing that it holds the device, and (`decide`)
//! 1. hears what each variant would launch, which names the tune (`survey`);
//! 2. looks for that name in the cache;
//! 3. runs the variants on scratch copies (`scratch`), compares them and times them (`race`).

mod decide;
mod digest;
mod memo;
mod policy;
mod race;
mod scratch;
mod survey;
mod tolerance;

pub(crate) use memo::Memos;
pub use policy::{Policy, set_policy};
pub use tolerance::Compared;

use crate::observe::{Capture, Mode, Settlement};
use crate::{Device, Event, cache};
use core::hash::Hash;
use core::ptr;
use digest::Digest;
use kernlet_kernel::Error;
use memo::{Evidence, Key, Memo};
use survey::Survey;
use tolerance::Tolerance;

/// The most variants that one tuner has.
pub const MAX_VARIANTS: usize = 32;

/// Some variants, as a bit for each.
type Set = u32;

fn members(set: Set) -> impl Iterator<Item = usize> {
    (0..MAX_VARIANTS).filter(move |variant| set >> variant & 1 == 1)
}

type Launch<'a> = dyn FnMut(usize, &Device) -> Result<(), Error> + 'a;

/// Named variants that do the same work. It holds no state, so it can be a `const`, or be made
/// where it is used.
///
/// The first variant that fits an input is the default, and the reference that the others must
/// agree with.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Tuner {
    name: &'static str,
    variants: &'static [&'static str],
    /// How many numbers at the start of a shape are not bucketed.
    exact: usize,
    tolerance: Tolerance,
}

impl Tuner {
    /// A tuner whose variants must give the same bytes.
    ///
    /// # Panics
    /// If there are no variants, or more than [`MAX_VARIANTS`].
    pub const fn new(name: &'static str, variants: &'static [&'static str]) -> Self {
        assert!(matches!(variants.len(), 1..=MAX_VARIANTS), "a tuner has 1 to 32 variants");
        Self { name, variants, exact: 0, tolerance: Tolerance::NONE }
    }

    /// Takes the outputs to hold `T`s, and lets each differ from the reference's by `absolute`,
    /// plus `relative` times the reference's size. Integers must still be equal.
    pub const fn tolerance<T: Compared>(mut self, relative: f32, absolute: f32) -> Self {
        self.tolerance = self.tolerance.of::<T>(relative, absolute);
        self
    }

    /// Widens the [tolerance](Self::tolerance) by this part of the reference's largest element
    /// nearby. It suits sums, where a result near zero has the error of its far larger terms.
    pub const fn overall(mut self, part: f32) -> Self {
        self.tolerance.overall = part;
        self
    }

    /// Allows no [tolerance](Self::tolerance) in an output that any kernel takes by one of these
    /// names, such as indices beside floats.
    pub const fn except(mut self, arguments: &'static [&'static str]) -> Self {
        self.tolerance.except = arguments;
        self
    }

    /// Leaves the first `count` numbers of each shape unrounded, as for a stride or a mode.
    pub const fn exact(mut self, count: usize) -> Self {
        self.exact = count;
        self
    }

    /// Does the work once, with the best variant for this device and `shape`, and gives its name.
    /// Each number in `shape` is rounded up to a power of two, and each such bucket is tuned once.
    ///
    /// `launch` is given a variant's index, and a handle. It may be called many times, so it must
    /// have no effect but through that handle, on which it can launch, write, fill, copy and make
    /// temporary buffers, but not read or wait. If the variant cannot handle this input, it must
    /// give [`Error::Unfit`] before it submits anything.
    ///
    /// # Errors
    /// The error of the variant that is used, or [`Error::Unfit`] if none fits. Where tuning is not
    /// possible, the default is used. [`Error::Setting`] if `KERNLET_TUNE` cannot be obeyed.
    #[inline]
    pub fn run(
        &self,
        device: &Device,
        shape: &[usize],
        mut launch: impl FnMut(usize, &Device) -> Result<(), Error>,
    ) -> Result<&'static str, Error> {
        let variant = Call { tuner: self, device, shape, launch: &mut launch }.run()?;
        Ok(self.variants[variant])
    }
}

/// One call of [`Tuner::run`].
struct Call<'a> {
    tuner: &'a Tuner,
    device: &'a Device,
    shape: &'a [usize],
    launch: &'a mut Launch<'a>,
}

impl Call<'_> {
    #[inline(never)]
    fn run(&mut self) -> Result<usize, Error> {
        let (device, policy) = (self.device, policy::get()?);
        if policy == policy::OFF || device.is_refusing() {
            return self.run_default();
        }
        if device.stage::<Survey>().is_some() {
            // Another tuner's variant is calling, and all these kernels are part of it.
            return self.survey_on(device).1;
        }
        let capture = device.capture();
        if capture.mode == Mode::CompileOnly {
            self.survey(&device.pinned(Capture { is_measuring: true, ..capture }), true);
            return self.run_default();
        }
        let (memos, epoch) = (&device.core().memos, [cache::epoch(), policy]);
        let (mut key, needed) = (self.key(), Evidence::of(device, &capture));
        // Inputs in one bucket may differ in which variants fit. Each such sort has a slot.
        while let Some(memo) = memos.get(key).filter(|memo| memo.epoch == epoch) {
            let Some(decision) = memo.decision else {
                if needed != Evidence::StandIn && !memos.is_time_to_retry(key) {
                    return self.run_default();
                }
                break;
            };
            if !self.fits_any(memo.unfit) {
                if decision.evidence < needed {
                    break;
                }
                match (self.launch)(decision.winner.into(), device) {
                    Err(Error::Unfit) => {}
                    outcome => {
                        let collector = capture.collector.as_ref();
                        let new = collector.and_then(|it| it.register_tune_once(device, memo.id));
                        new.into_iter().for_each(|it| it.settle(Settlement::Loaded));
                        return outcome.map(|()| decision.winner.into());
                    }
                }
            }
            key.slot += 1;
        }
        self.run_cold(key, Memo::undecided(epoch), needed)
    }

    #[cold]
    fn run_cold(&mut self, key: Key, mut memo: Memo, needed: Evidence) -> Result<usize, Error> {
        let held = self.device.unrecorded().exclusive(|held| {
            self.decide(&held.measuring(), key, &mut memo, needed);
            // Before the hold ends, so that a thread that is waiting for it finds this.
            held.core().memos.put(key, memo);
        });
        if let Err(panic @ Error::Panicked(_)) = held {
            return Err(panic);
        }
        let Some(winner) = memo.decision.map(|it| it.winner.into()) else {
            return self.run_default();
        };
        (self.launch)(winner, self.device).map(|()| winner)
    }

    fn run_default(&mut self) -> Result<usize, Error> {
        for variant in 0..self.tuner.variants.len() {
            match (self.launch)(variant, self.device) {
                Err(Error::Unfit) => {}
                outcome => return outcome.map(|()| variant),
            }
        }
        Err(Error::Unfit)
    }

    /// Whether any of these variants takes this input. Nothing is done.
    fn fits_any(&mut self, variants: Set) -> bool {
        variants != 0 && {
            let refusing = self.device.rehearsing(None);
            members(variants).any(|it| !matches!((self.launch)(it, &refusing), Err(Error::Unfit)))
        }
    }

    /// Where this call's first memo is. It is made of addresses, so it holds in this process only.
    fn key(&self) -> Key {
        let mut digest = self.bucket();
        let Tuner { name, variants, tolerance, .. } = *self.tuner;
        (ptr::from_ref(name), ptr::from_ref(variants), ptr::from_ref(tolerance.except))
            .hash(&mut digest);
        let family = digest.0 as u32;
        // This leaves the closure's vtable, which tells the instances of a generic function apart.
        ptr::from_ref::<Launch<'_>>(self.launch).with_addr(0).hash(&mut digest);
        Key { family, site: digest.0, slot: 0 }
    }

    /// The bucket of the shape, and the tolerance, in a form that is the same on every target.
    fn bucket(&self) -> Digest {
        let mut digest = Digest::new();
        for (axis, &size) in self.shape.iter().enumerate() {
            let rounded = size.checked_sub(1).map_or(0, |it| 1 + usize::BITS - it.leading_zeros());
            digest.add(if axis < self.tuner.exact { size as u64 } else { rounded.into() });
        }
        digest.add(self.tuner.exact as u64);
        self.tuner.tolerance.add_to(&mut digest);
        digest
    }

    fn reject(&self, variant: usize, error: &Error) {
        let (tuner, variant) = (self.tuner.name, self.tuner.variants[variant]);
        self.device.log(Event::Rejected { tuner, variant, error });
    }
}
