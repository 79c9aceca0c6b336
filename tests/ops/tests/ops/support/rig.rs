//! Running a check once for each variant, on each target.

use super::skip;
use kernlet::ops::{Class, Hardware, Target, Variants};
use kernlet::{Buffer, Call, Device, Error, Grid, Kernel, Pod, Simd};
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;

/// Every SIMD level, then a processor that takes a microcontroller's variants, then every GPU, and
/// then the checker as each of those.
static TARGETS: LazyLock<Vec<(Device, Hardware)>> = LazyLock::new(|| {
    // Three threads share groups out unevenly, however many cores there are.
    let levels = Simd::available().filter(|&simd| simd != Simd::Scalar);
    let mut targets: Vec<_> = levels.map(|it| (kernlet::cpu_with(it, 3), Class::Simd)).collect();
    targets.push((kernlet::cpu_with(Simd::Scalar, 1), Class::Scalar));
    let gpus = kernlet::devices().into_iter().filter(|device| *device != kernlet::cpu());
    targets.extend(gpus.map(|device| (device, Class::Gpu)));
    if targets.iter().all(|(_, class)| *class != Class::Gpu) {
        skip::for_no_gpu("every variant", "no adapter opens");
    }
    let like = |(device, class): (Device, Class)| {
        let mut hardware = device.hardware();
        hardware.class = class;
        (device, hardware)
    };
    targets.into_iter().map(like).chain(checkers()).collect()
});

/// The checker, passed off as hardware that between them takes every variant.
#[cfg(feature = "checker")]
fn checkers() -> [(Device, Hardware); 4] {
    let sorts = [
        (Class::Scalar, Simd::Scalar, 1),
        (Class::Simd, Simd::Avx2, 1),
        (Class::Simd, Simd::Avx512, 3),
        (Class::Gpu, Simd::Scalar, 1),
    ];
    sorts.map(|(class, simd, threads)| {
        let mut it = kernlet::checker().hardware();
        (it.class, it.simd, it.threads, it.has_matrices) =
            (class, simd, threads, class == Class::Gpu);
        (kernlet::checker(), it)
    })
}

#[cfg(not(feature = "checker"))]
fn checkers() -> [(Device, Hardware); 0] {
    skip::say("every variant under the checker", "built without that feature");
    []
}

/// A device that uses the variant that it is told to, and whose temporaries start as NaNs.
pub struct Rig {
    pub device: Device,
    hardware: Hardware,
    /// The choice that is to go another way than its default, and the variant that it is to take.
    asked: Option<(&'static str, usize)>,
    /// The variants that were used, those that fitted too, and all those of the choices made.
    used: RefCell<BTreeSet<Variant>>,
    passed_over: RefCell<BTreeSet<Variant>>,
    met: RefCell<BTreeSet<Variant>>,
    /// Whether variants are only being asked if they fit, so that nothing may be done.
    is_asking: Cell<bool>,
}

/// A choice's name, and a variant's index and name.
type Variant = (&'static str, usize, &'static str);

impl Rig {
    fn new(device: &Device, hardware: Hardware, asked: Option<(&'static str, usize)>) -> Self {
        let [used, passed_over, met] = Default::default();
        let (device, is_asking) = (device.clone(), Cell::new(false));
        Self { device, hardware, asked, used, passed_over, met, is_asking }
    }

    fn fits(
        &self,
        variant: usize,
        launch: &mut dyn FnMut(usize, &Self) -> Result<(), Error>,
    ) -> bool {
        self.is_asking.set(true);
        let fits = launch(variant, self) != Err(Error::Unfit);
        self.is_asking.set(false);
        fits
    }

    fn proceed(&self) -> Result<(), Error> {
        if self.is_asking.get() { Err(Error::Busy) } else { Ok(()) }
    }

    /// Records `work` with this target's variants, and replays it once.
    pub fn replayed(&self, work: impl FnOnce(&Self) -> Result<(), Error>) -> Result<(), Error> {
        let recording = self.device.record(|on| work(&Self::new(on, self.hardware, self.asked)))?;
        self.device.replay(&recording)
    }

    pub fn is_gpu(&self) -> bool {
        self.hardware.class == Class::Gpu
    }
}

// SAFETY: grids and lengths are passed to the device as they are given.
unsafe impl Target for Rig {
    type Temporary<'a, T: Pod> = Buffer<T>;

    const CLASSES: &'static [Class] = &[Class::Scalar, Class::Simd, Class::Gpu];

    fn hardware(&self) -> Hardware {
        self.hardware
    }

    fn run<K: Kernel>(&self, call: Call<'_, K>, grid: impl Into<Grid>) -> Result<(), Error> {
        self.proceed()?;
        call.launch(&self.device, grid)
    }

    fn temporary<T: Pod>(&self, len: usize) -> Result<Buffer<T>, Error> {
        self.proceed()?;
        let mut elements = vec![T::zeroed(); len];
        bytemuck::cast_slice_mut::<T, u8>(&mut elements).fill(0xff);
        self.device.upload(&elements)
    }

    fn choose(
        &self,
        variants: &Variants,
        _: &[usize],
        mut launch: impl FnMut(usize, &Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.proceed()?;
        let (name, names) = (variants.name(), variants.names());
        self.met.borrow_mut().extend((0..names.len()).map(|it| (name, it, names[it])));
        let asked = self.asked.filter(|&(choice, _)| choice == name).map(|(_, variant)| variant);
        for variant in asked.into_iter().chain(0..names.len()) {
            let outcome = launch(variant, self);
            if outcome != Err(Error::Unfit) {
                self.used.borrow_mut().insert((name, variant, names[variant]));
                let later = (variant + 1..names.len()).map(|it| (name, it, names[it]));
                let fitting = later.filter(|it| self.fits(it.1, &mut launch));
                self.passed_over.borrow_mut().extend(fitting);
                return outcome;
            }
        }
        Err(Error::Unfit)
    }
}

/// Runs checks with every variant, and remembers which have been used.
#[derive(Default)]
pub struct Sweep {
    used: BTreeSet<Variant>,
    met: BTreeSet<Variant>,
}

impl Sweep {
    /// On each target, runs `check` with the defaults, and again for each other variant that fits.
    /// `case` is printed if it fails. A target that lacks a type that it needs is passed over.
    #[track_caller]
    pub fn check(&mut self, case: impl Debug, mut check: impl FnMut(&Rig) -> Result<(), Error>) {
        for (device, hardware) in TARGETS.iter() {
            let (mut waiting, mut known) = (vec![None], BTreeSet::new());
            while let Some(asked) = waiting.pop() {
                let rig = Rig::new(device, *hardware, asked);
                let outcome = catch_unwind(AssertUnwindSafe(|| check(&rig)));
                let (used, fitting) = (rig.used.take(), rig.passed_over.take());
                match outcome {
                    Ok(Ok(())) => self.used.extend(used),
                    Ok(Err(error)) if is_excused(device, &error) => {
                        skip::say(&format!("{case:?} on {device}"), error);
                    }
                    Ok(Err(error)) => panic!("{case:?} on {device}, with {used:?}: {error}"),
                    Err(_) => panic!("{case:?} on {device}, with {used:?}: the check failed"),
                }
                self.met.extend(rig.met.take());
                let new = fitting.into_iter().filter(|&it| known.insert(it));
                waiting.extend(new.map(|(name, variant, _)| Some((name, variant))));
            }
        }
    }

    /// Fails unless the checks have used every variant of the choices whose names start so. A
    /// variant's name starts with `gpu` if only a GPU takes it, and with `avx512` likewise.
    #[track_caller]
    pub fn assert_covers(&self, prefix: &str) {
        let has_gpu = TARGETS.iter().any(|(_, it)| it.class == Class::Gpu);
        let has_avx512 = TARGETS.iter().any(|(_, it)| it.simd == Simd::Avx512);
        let is_possible = |label: &str| {
            (has_gpu || !label.starts_with("gpu")) && (has_avx512 || !label.starts_with("avx512"))
        };
        let met: Vec<_> = self.met.iter().filter(|(name, ..)| name.starts_with(prefix)).collect();
        assert!(!met.is_empty(), "no choice has a name that starts with `{prefix}`");
        let unused = met.iter().filter(|it| is_possible(it.2) && !self.used.contains(it));
        let unused: Vec<_> = unused.collect();
        assert!(unused.is_empty(), "no case used {unused:?}");
    }
}

fn is_excused(device: &Device, error: &Error) -> bool {
    let Error::Unsupported { feature, .. } = error else { return false };
    let it = device.properties();
    !it.has_f64 && feature.contains("f64") || !it.has_i64 && feature.contains("64-bit")
}
