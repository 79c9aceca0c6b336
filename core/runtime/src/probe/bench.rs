//! Setting a probe up, running it and checking it.

use super::hold::Hold;
use super::kernels::{self, CHAINS, DEPTH, GROUP, SIDE, TILE};
use super::{Probe, SMALLEST, sample};
use crate::sync::AtomicU32;
use crate::sync::Ordering::Relaxed;
use crate::{Buffer, Device};
use kernlet_kernel::descriptor::Descriptor;
use kernlet_kernel::lang::f16;
use kernlet_kernel::{Element, Error, Kernel};

/// The most rounds of arithmetic in a unit. More work takes more groups.
const ROUNDS: u32 = 1024;
/// The same for products of matrices, each of which is far more work.
const PRODUCTS: u32 = 64;
/// The most repeats, times the tiles or slabs in each. It keeps every grid within 32 bits.
const MOST_REPEATS: u32 = 1 << 29;
/// A slab of this many tiles is read four pages at a time, which prefetches better than one.
const LONG_SLAB: usize = 128;
const PAGE_RUN: usize = 4096 / (4 * GROUP);
/// The words between slabs. With none, a thread's prefetching takes lines from the next thread,
/// which makes a small working set up to nine times slower.
const GAP: usize = 2048;

/// Issues a probe's work so many times over, and gives its bytes, operations or launches.
type Run = fn(&mut Bench<'_>, u32) -> Result<u64, Error>;

/// How to take one figure. A program links only the kernels of the recipes that it can make.
#[derive(Clone, Copy)]
pub(super) struct Recipe {
    /// Stands for the probe in the cache.
    pub(super) letter: u8,
    /// The working set, if it has one.
    pub(super) bytes: u32,
    kernel: &'static Descriptor,
    run: Run,
}

/// A device that a probe has to itself, and the memory that it works in.
struct Bench<'a> {
    device: &'a Device,
    data: Buffer<u32>,
    /// What the probe must leave in its slabs. No earlier probe has left it there.
    value: u32,
    /// The tiles in a slab, and the slabs. Each of a CPU's threads has a slab, in its own cache.
    tiles: usize,
    slabs: usize,
    /// The words from one slab to the next.
    pitch: usize,
    /// How many groups share their tiles: a power of two that divides `tiles`.
    run: usize,
}

impl Recipe {
    /// Inlined, so that a probe which is known when the program is built picks its kernel then.
    #[inline(always)]
    pub(super) fn of(probe: Probe) -> Result<Self, Error> {
        let whole = |bytes: u32| (bytes - bytes % SMALLEST).max(SMALLEST);
        let (letter, bytes, kernel, run): (_, _, _, Run) = match probe {
            Probe::Read(bytes) => (b'r', whole(bytes), kernels::probe_read::DESCRIPTOR, read),
            Probe::Write(bytes) => (b'w', whole(bytes), kernels::probe_write::DESCRIPTOR, write),
            Probe::Copy(bytes) => (b'c', whole(bytes), kernels::probe_copy::DESCRIPTOR, copy),
            Probe::Launch => (b'l', 0, kernels::probe_launch::DESCRIPTOR, launch),
            Probe::Arithmetic(element) => return Self::arithmetic(element),
            Probe::Matrix => (b'm', 0, kernels::probe_matrix::DESCRIPTOR, matrix),
        };
        Ok(Self { letter, bytes, kernel, run })
    }

    #[inline(always)]
    fn arithmetic(element: Element) -> Result<Self, Error> {
        macro_rules! recipe {
            ($letter:literal, $T:ty) => {{
                fn run(bench: &mut Bench<'_>, repeats: u32) -> Result<u64, Error> {
                    let rounds = repeats.min(ROUNDS);
                    let units = (repeats / rounds) as usize * bench.slabs * GROUP;
                    kernels::probe_arithmetic::<$T>(&mut bench.data, bench.value, rounds as i32, 1)
                        .launch(bench.device, units)?;
                    Ok(units as u64 * u64::from(rounds * 2 * CHAINS as u32))
                }
                let kernel = kernels::probe_arithmetic::<$T>::DESCRIPTOR;
                Self { letter: $letter, bytes: 0, kernel, run }
            }};
        }
        Ok(match element {
            Element::F16 => recipe!(b'h', f16),
            Element::F32 => recipe!(b'f', f32),
            Element::F64 => recipe!(b'd', f64),
            Element::I8 => recipe!(b'1', u8),
            Element::I16 => recipe!(b'2', u16),
            Element::I32 => recipe!(b'4', u32),
            Element::I64 => recipe!(b'8', u64),
            _ => return Err(unsupported("that element type")),
        })
    }

    /// Fails if the device lacks what this measures.
    pub(super) fn require(self, device: &Device) -> Result<(), Error> {
        if device.is_checker() {
            return Err(unsupported("a speed that is worth measuring"));
        }
        let is_lacking = self.letter == b'm' && !device.properties().has_matrices;
        if is_lacking { Err(unsupported("cooperative matrices")) } else { Ok(()) }
    }

    /// Builds its kernels, and says why there is no figure.
    pub(super) fn skip(self, device: &Device) -> Error {
        let helpers = [kernels::probe_write::DESCRIPTOR, kernels::probe_read::DESCRIPTOR];
        let helpers = if self.bytes > 0 { &helpers[..] } else { &[] };
        let built = helpers.iter().chain([&self.kernel]).try_for_each(|it| device.build(it));
        built.err().unwrap_or(Error::Skipped { kernel: self.kernel.name })
    }

    /// The work that `device`, which must be a holder's token, does in a second.
    pub(super) fn measure(self, device: &Device, hold: &Hold) -> Result<f32, Error> {
        static COUNT: AtomicU32 = AtomicU32::new(1);
        let period = sample::period()?;
        let halves = if self.letter == b'c' { 2 } else { 1 };
        let (mut slabs, mut tiles, mut run) = (device.properties().threads.unwrap_or(1), 1, 1);
        let (mut pitch, mut words) = (0, 1);
        if self.bytes > 0 {
            let all = self.bytes as usize / (4 * TILE) / halves;
            slabs = slabs.clamp(1, all);
            run = if all / slabs >= LONG_SLAB { PAGE_RUN } else { 1 };
            tiles = (all / slabs) & !(run - 1);
            pitch = halves * tiles * TILE + GAP;
            words = slabs * pitch - GAP;
        }
        let data = hold.buffer(device, words.saturating_mul(4).max(self.bytes as usize), words)?;
        let value = COUNT.fetch_add(1, Relaxed).wrapping_mul(0x9e37_79b1);
        let mut bench = Bench { device, data, value, tiles, slabs, pitch, run };
        // A failure spoils the buffer, so the next probe must have another.
        self.take(&mut bench, halves, period).inspect_err(|_| hold.discard())
    }

    fn take(self, bench: &mut Bench<'_>, halves: usize, period: u64) -> Result<f32, Error> {
        if matches!(self.letter, b'r' | b'c') {
            write(bench, 1)?;
        }
        let most = (MOST_REPEATS / bench.tiles as u32 / bench.slabs as u32).max(1);
        let rate = sample::best_rate(period, most, &mut |repeats| {
            let work = (self.run)(bench, repeats)?;
            bench.device.sync().map(|()| work)
        })?;
        if matches!(self.letter, b'w' | b'c') {
            bench.tiles *= halves;
            read(bench, 1)?;
        }
        // The kernels check their own results. This checks that they ran.
        let mut last = [0];
        bench.device.read_into(&bench.data.slice(bench.data.len() - 1..)?, &mut last)?;
        let rule = "a launch must run its kernel";
        (last == [bench.value]).then_some(rate).ok_or(Error::BrokenDriver { rule })
    }
}

const fn unsupported(feature: &'static str) -> Error {
    Error::Unsupported { kernel: "probe", feature }
}

impl Bench<'_> {
    /// Whether a `streaming` kernel's stores would bypass the cache, on x86-64.
    fn streams(&self) -> bool {
        self.device.properties().simd.is_some() && self.data.len() >= (32 << 20) / 4
    }

    /// The grid for so many passes over every slab, and the bytes that it covers.
    fn passes(&self, count: u32) -> ([usize; 3], u64) {
        let bytes = (4 * TILE * self.tiles * self.slabs) as u64 * u64::from(count);
        ([self.tiles * GROUP, count as usize, self.slabs], bytes)
    }
}

fn read(bench: &mut Bench<'_>, repeats: u32) -> Result<u64, Error> {
    let (grid, bytes) = bench.passes(repeats);
    // SAFETY: the buffer holds every slab, and a slab is whole runs.
    let call = unsafe { kernels::probe_read(&bench.data, bench.pitch, bench.run, bench.value) };
    call.launch(bench.device, grid).map(|()| bytes)
}

fn write(bench: &mut Bench<'_>, repeats: u32) -> Result<u64, Error> {
    let (grid, bytes) = bench.passes(repeats);
    let Bench { device, pitch, run, value, .. } = *bench;
    // SAFETY: the buffer holds every slab, and a slab is whole runs.
    let launched = unsafe {
        if cfg!(target_arch = "x86_64") && bench.streams() {
            kernels::probe_write_streaming(&mut bench.data, pitch, run, value).launch(device, grid)
        } else {
            kernels::probe_write(&mut bench.data, pitch, run, value).launch(device, grid)
        }
    };
    launched.map(|()| bytes)
}

fn copy(bench: &mut Bench<'_>, repeats: u32) -> Result<u64, Error> {
    let (grid, bytes) = bench.passes(repeats);
    let Bench { device, pitch, run, .. } = *bench;
    // SAFETY: as for `write`; and for a copy, each slab has twice the tiles.
    let launched = unsafe {
        if cfg!(target_arch = "x86_64") && bench.streams() {
            kernels::probe_copy_streaming(&mut bench.data, pitch, run).launch(device, grid)
        } else {
            kernels::probe_copy(&mut bench.data, pitch, run).launch(device, grid)
        }
    };
    launched.map(|()| 2 * bytes)
}

fn matrix(bench: &mut Bench<'_>, repeats: u32) -> Result<u64, Error> {
    let rounds = repeats.min(PRODUCTS);
    let groups = (repeats / rounds) as usize;
    kernels::probe_matrix(&mut bench.data, bench.value, rounds, f16::ONE)
        .launch(bench.device, groups * SIDE)?;
    Ok(groups as u64 * u64::from(rounds) * (2 * SIDE * SIDE * DEPTH) as u64)
}

fn launch(bench: &mut Bench<'_>, repeats: u32) -> Result<u64, Error> {
    for _ in 0..repeats {
        kernels::probe_launch(&mut bench.data, bench.value).launch(bench.device, 1)?;
    }
    Ok(repeats.into())
}
