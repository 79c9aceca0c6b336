//! Runs a kernel and its twin on the same data. Where the twin panics, the kernel must fault.

use crate::case::{Case, Target};
use crate::guarded::{Guarded, Side};
use crate::skip;
use fastrand::Rng;
use kernlet::{DeviceKind, Error, Simd};
use std::panic::{self, AssertUnwindSafe};
use std::sync::{LazyLock, Once};

/// Buffers of every length up to this lie against the guard pages.
const SHORT: usize = 70;

/// How many of those lengths each kernel takes.
const SHORT_RUNS: usize = 6;

/// Slices at every SIMD level, then three threads, then each GPU.
static TARGETS: LazyLock<Vec<Target>> = LazyLock::new(|| {
    let gpus = kernlet::devices().into_iter().filter(|it| it.properties().kind != DeviceKind::Cpu);
    let gpus: Vec<_> = gpus.map(Target::Device).collect();
    if gpus.is_empty() {
        skip::for_no_gpu("every random kernel", "no adapter opens");
    }
    let threads = Target::Device(kernlet::cpu_with(Simd::best(), 3));
    Simd::available().map(Target::Slices).chain([threads]).chain(gpus).collect()
});

/// The arguments of one run.
struct Run {
    scalars: [u32; 3],
    buffers: [Vec<u8>; 6],
    grid: [usize; 2],
}

fn element(rng: &mut Rng, size: usize, is_float: bool, any_floats: bool) -> u64 {
    let top = 1u64 << (8 * size - 1);
    let floats = [f32::NAN, f32::INFINITY, f32::MIN, -0.0, 1e-41, 0.5, 2.5, 4e9, -3e9];
    match (rng.u8(0..4), is_float) {
        (0, true) if any_floats => floats[rng.usize(..floats.len())].to_bits().into(),
        (1 | 2, true) if any_floats => (rng.f32() * 200.0 - 100.0).to_bits().into(),
        (_, true) => f32::from(rng.i8(..)).to_bits().into(),
        (0, _) => [0, top, top - 1, u64::MAX][rng.usize(0..4)],
        (1, _) => rng.u64(..),
        _ => rng.u64(0..100),
    }
}

impl Run {
    /// `n` units have outputs, and each input has `len` elements.
    fn new(case: &Case, rng: &mut Rng, n: usize, len: usize) -> Self {
        let width = if rng.bool() { rng.usize(1..40) } else { rng.usize(64..150) };
        let grid = if case.group[1] == 1 { [n, 1] } else { [width, n.div_ceil(width)] };
        let k = element(rng, 4, false, false) as u32;
        let inputs = case.inputs.map(|(size, is_float)| (size, is_float, len));
        let outputs = case.outputs.map(|(size, slots)| (size, false, n * slots));
        let all = [&inputs[..], &outputs, &[(4, false, 13)]].concat();
        let buffers = std::array::from_fn(|nth| {
            let (size, is_float, len) = all[nth];
            let bytes = |_| {
                element(rng, size, is_float, case.any_floats).to_le_bytes().into_iter().take(size)
            };
            (0..len).flat_map(bytes).collect()
        });
        Self { scalars: [n as u32, width as u32, k], buffers, grid }
    }

    /// Long enough for the widest batches, with inputs that few indices overrun.
    fn long(case: &Case, rng: &mut Rng) -> Self {
        let n = if rng.bool() { 256 } else { rng.usize(130..330) };
        Self::new(case, rng, n, 8 * n + 200)
    }

    /// The buffers after the twin has run, unless it panics.
    fn expected(&self, case: &Case, memory: &mut [Guarded; 6]) -> Option<[Vec<u8>; 6]> {
        hush_twins();
        let mut buffers = self.place(memory, Side::Start);
        let [across, down] = [0, 1].map(|axis| self.grid[axis].div_ceil(case.group[axis]) as u32);
        let all = || {
            for group in 0..across * down {
                (case.twin)((self.scalars, &mut buffers), [group % across, group / across]);
            }
        };
        panic::catch_unwind(AssertUnwindSafe(all)).ok().map(|()| buffers.map(|it| it.to_vec()))
    }

    fn place<'a>(&self, memory: &'a mut [Guarded; 6], side: Side) -> [&'a mut [u8]; 6] {
        let mut buffers = self.buffers.iter();
        memory.each_mut().map(|room| room.place(buffers.next().unwrap(), side))
    }

    fn check(&self, case: &Case, memory: &mut [Guarded; 6]) {
        let expected = self.expected(case, memory);
        for target in TARGETS.iter() {
            let sides: &[Side] = match target {
                Target::Slices(_) => &[Side::Start, Side::End],
                Target::Device(it)
                    if case.any_floats && it.properties().kind != DeviceKind::Cpu =>
                {
                    &[]
                }
                Target::Device(_) => &[Side::End],
            };
            for &side in sides {
                let mut buffers = self.place(memory, side);
                let outcome = (case.kernel)(target, (self.scalars, &mut buffers), self.grid);
                let run =
                    format!("{}\non {target}, with [n, width, k] = {:?}", case.file, self.scalars);
                match (outcome, &expected) {
                    (Ok(()), Some(expected)) => same(&run, &buffers, expected),
                    (Err(Error::Fault(_)), None) => {}
                    (Err(Error::Unsupported { feature, .. }), _) => {
                        let why = format!("{target} lacks {feature}");
                        return skip::say("a random kernel", why);
                    }
                    (Ok(()), None) => {
                        panic!("{run}\nthe twin panics, but the kernel does not fault")
                    }
                    (Err(error), _) => panic!("{run}\n{error}"),
                }
            }
        }
    }
}

fn same(run: &str, buffers: &[&mut [u8]; 6], expected: &[Vec<u8>; 6]) {
    for (nth, name) in ["a", "b", "c", "y", "z", "bins"].into_iter().enumerate() {
        let (got, wanted) = (&*buffers[nth], &expected[nth][..]);
        if got != wanted {
            let at = (0..got.len()).find(|&at| got[at] != wanted[at]).unwrap();
            panic!("{run}\nbyte {at} of `{name}` is {}, and not {}", got[at], wanted[at]);
        }
    }
}

/// A twin's panic is an answer, and not worth a message or a backtrace.
fn hush_twins() {
    static DONE: Once = Once::new();
    DONE.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if info.location().is_none_or(|at| !at.file().starts_with(env!("OUT_DIR"))) {
                usual(info);
            }
        }));
    });
}

fn seed(case: &Case) -> u64 {
    case.file.rsplit(['_', '.']).nth(1).unwrap().parse().unwrap()
}

pub fn everywhere(case: &Case) {
    let (mut rng, mut memory) = (Rng::with_seed(seed(case)), [(); 6].map(|()| Guarded::new()));
    Run::long(case, &mut rng).check(case, &mut memory);
    let n = rng.usize(130..330);
    Run::new(case, &mut rng, n, n).check(case, &mut memory);
    // Twelve seeds in a row take every length between them.
    for nth in 0..SHORT_RUNS {
        let len = (seed(case) as usize % (SHORT + 1) + 12 * nth) % (SHORT + 1);
        Run::new(case, &mut rng, len, len).check(case, &mut memory);
    }
}

/// Whether the twin gets through its long run.
pub fn finishes(case: &Case) -> bool {
    let run = Run::long(case, &mut Rng::with_seed(seed(case)));
    run.expected(case, &mut [(); 6].map(|()| Guarded::new())).is_some()
}
