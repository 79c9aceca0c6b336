//! Running host code on every target, and comparing what comes back.

use crate::{Target, skip};
use kernlet::{Device, Simd};
use std::fmt::Debug;
use std::sync::LazyLock;

/// Every SIMD level. Three threads share groups out unevenly, however many cores there are.
static PROCESSORS: LazyLock<Vec<Device>> =
    LazyLock::new(|| Simd::available().map(|simd| kernlet::cpu_with(simd, 3)).collect());

/// Kernlet's GPU device, and a wgpu device on the same adapter.
#[cfg(feature = "gpu")]
static GPU: LazyLock<Option<(Device, crate::raw::Gpu)>> = LazyLock::new(|| {
    let device = kernlet::gpu().map_err(|error| error.to_string());
    let both = device.and_then(|device| {
        crate::raw::Gpu::open(|adapter| adapter.name == device.name()).map(|raw| (device, raw))
    });
    both.inspect_err(|reason| skip::for_no_gpu("every shader", reason)).ok()
});

/// Every target, with wgpu first if it is there.
fn targets() -> Vec<Target> {
    let gpus = cfg_select! {
        feature = "gpu" => {
            GPU.iter().flat_map(|(ours, raw)| [Target::Wgpu(raw.queue()), Target::Kernlet(ours.clone())])
        }
        _ => {{
            static SAID: std::sync::Once = std::sync::Once::new();
            SAID.call_once(|| skip::for_no_gpu("every shader", "the feature `gpu` is off"));
            std::iter::empty()
        }}
    };
    gpus.chain(PROCESSORS.iter().cloned().map(Target::Kernlet)).collect()
}

/// What the same host code gave on each target.
pub struct Results<T>(Vec<(Target, Vec<T>)>);

impl<T: Debug> Results<T> {
    /// Runs on wgpu, on Kernlet's GPU device and at every SIMD level.
    pub fn of(run: impl Fn(&Target) -> Vec<T>) -> Self {
        Self::on(targets().into_iter(), run)
    }

    /// Leaves wgpu out, for a shader whose results WGSL leaves open and Kernlet defines.
    pub fn of_kernlet(run: impl Fn(&Target) -> Vec<T>) -> Self {
        Self::on(targets().into_iter().filter(|target| target.device().is_some()), run)
    }

    fn on(targets: impl Iterator<Item = Target>, run: impl Fn(&Target) -> Vec<T>) -> Self {
        let results = targets.map(|target| {
            println!("running on {target}");
            let results = run(&target);
            (target, results)
        });
        Self(results.collect())
    }

    /// Asserts that every target agrees with wgpu or, without a GPU, with the widest SIMD level.
    #[track_caller]
    pub fn agree(&self, same: impl Fn(&T, &T) -> bool) -> &Self {
        self.agree_but_for(0, same)
    }

    /// Like [`agree`](Self::agree), with up to so many elements that differ.
    #[track_caller]
    pub fn agree_but_for(&self, strays: usize, same: impl Fn(&T, &T) -> bool) -> &Self {
        let (first, wanted) = &self.0[0];
        for (target, got) in &self.0[1..] {
            compare((target, got), (&first.to_string(), wanted), strays, &same);
        }
        self
    }

    /// Asserts that each of Kernlet's targets gives what plain Rust does.
    #[track_caller]
    pub fn are(&self, wanted: &[T], same: impl Fn(&T, &T) -> bool) {
        for (target, got) in self.0.iter().filter(|(target, _)| target.device().is_some()) {
            compare((target, got), ("plain Rust", wanted), 0, &same);
        }
    }

    /// Checks what each target gave, wgpu included.
    pub fn each(&self, check: impl Fn(&[T])) {
        for (target, got) in &self.0 {
            println!("checking {target}");
            check(got);
        }
    }
}

#[track_caller]
fn compare<T: Debug>(
    (target, got): (&Target, &[T]),
    (judge, wanted): (&str, &[T]),
    strays: usize,
    same: &impl Fn(&T, &T) -> bool,
) {
    assert!(!got.is_empty() && got.len() == wanted.len(), "{target} gave {} elements", got.len());
    let wrong: Vec<_> = (0..got.len()).filter(|&at| !same(&got[at], &wanted[at])).collect();
    let show = |&at: &usize| format!("\n[{at}] is {:?}, and not {:?}", got[at], wanted[at]);
    assert!(
        wrong.len() <= strays,
        "{target} differs from {judge} in {} of {} elements:{}",
        wrong.len(),
        got.len(),
        wrong.iter().take(8).map(show).collect::<String>(),
    );
}

/// Equality.
pub fn exactly<T: PartialEq>(got: &T, wanted: &T) -> bool {
    got == wanted
}

/// Agreement within a tolerance, which is absolute up to 1 and relative beyond. NaN agrees with nothing.
pub fn within(tolerance: f32) -> impl Fn(&f32, &f32) -> bool + Copy {
    move |got, wanted| (got - wanted).abs() <= tolerance * wanted.abs().max(1.0)
}
