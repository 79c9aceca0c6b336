//! The `lanes` suite: plainly written kernels, with their bounds checks, beside the same work as
//! explicit AVX2 lanes (`hand`) and in ISPC (`ispc`). Neither peer checks single elements.
//!
//! A peer may have several variants, such as batch widths, and is judged by its fastest. Sizes go
//! through `black_box`, so that no contender is compiled for them.
//!
//! The cases of imported shaders are in `wgsl`.

/// Enters a variant of the `hand` peer, which is a call to an AVX2 function, where that can run.
macro_rules! hand {
    ($contest:ident, $variant:expr, |$output:ident| $call:expr) => {
        #[cfg(target_arch = "x86_64")]
        if kernlet::Simd::Avx2.is_available() {
            // SAFETY: this processor has AVX2 and FMA, which is all that the function needs.
            $contest.peer("hand", $variant, |$output| unsafe { $call });
        }
    };
}

#[cfg(target_arch = "x86_64")]
mod avx2;
mod fir;
mod histogram;
mod ispc;
mod mandelbrot;
mod saxpy;
mod stencil;
mod tiled_matmul;
mod tree_sum;
#[cfg(feature = "wgsl")]
mod wgsl;

use crate::contest::{Contest, Time, best};
use crate::report::Report;
use bytemuck::Pod;
use kernlet::{Device, Simd};
use std::error::Error;

type Case = fn(&Devices) -> Result<Vec<Time>, String>;

/// Each case, and whether it is also run on two threads.
const CASES: [(&str, Case, bool); 7] = [
    ("saxpy", saxpy::measure, false),
    ("fir", fir::measure, true),
    ("tiled_matmul", tiled_matmul::measure, false),
    ("mandelbrot", mandelbrot::measure, true),
    ("stencil", stencil::measure, false),
    ("tree_sum", tree_sum::measure, false),
    ("histogram", histogram::measure, false),
];

/// Our contender, the contender that it is compared with, and what the report calls that peer.
const COMPARISONS: [(&str, &str, &str); 4] = [
    ("kernlet", "hand", "hand"),
    ("kernlet", "ispc", "ispc"),
    ("two_threads", "kernlet", "one_thread"),
    ("avx512", "kernlet", "avx2"),
];

/// The devices that a case's kernel runs on, each under its contender's name.
struct Devices(Vec<(&'static str, Device)>);

impl Devices {
    fn new(two_threads: bool) -> Self {
        // The peers are AVX2, so wider instructions get a comparison of their own.
        let mut devices = vec![("kernlet", kernlet::cpu_with(Simd::Avx2, 1))];
        devices.extend(two_threads.then(|| ("two_threads", kernlet::cpu_with(Simd::Avx2, 2))));
        if Simd::Avx512.is_available() {
            devices.push(("avx512", kernlet::cpu_with(Simd::Avx512, 1)));
        }
        Self(devices)
    }

    /// Enters a launch on each device.
    fn enter<'a, T: Pod>(
        &'a self,
        contest: &mut Contest<'a, T>,
        launch: impl Fn(&Device, &mut [T]) -> Result<(), kernlet::Error> + Copy + 'a,
    ) {
        for (name, device) in &self.0 {
            contest.enter(name, device, move |output| launch(device, output));
        }
    }
}

/// Runs the cases named, or all of them. With `variants`, it also lists every time measured.
pub fn run(names: &[&str], variants: bool, mut report: Report) -> Result<(), Box<dyn Error>> {
    let known = CASES.iter().map(|&(name, ..)| name);
    #[cfg(feature = "wgsl")]
    let known = known.chain(wgsl::names());
    crate::check_names(names, &known.collect::<Vec<_>>())?;
    if !Simd::Avx2.is_available() {
        report.note("not measured: `hand` and `ispc`, since this processor lacks AVX2")?;
    } else if ispc::targets().is_empty() {
        report.note("not measured: `ispc`, since its compiler was not found")?;
    }
    let has_two_cores = kernlet::cpu().properties().threads > Some(1);
    if !has_two_cores {
        report.note("not measured: `one_thread`, since this process has only one core")?;
    }
    for (case, measure, threaded) in CASES {
        if !names.is_empty() && !names.contains(&case) {
            continue;
        }
        let devices = Devices::new(threaded && has_two_cores);
        let times = measure(&devices).map_err(|error| format!("{case}: {error}"))?;
        for (ours, theirs, peer) in COMPARISONS {
            if let (Some(ours), Some(theirs)) = (best(&times, ours), best(&times, theirs)) {
                report.compare(case, peer, ours, theirs)?;
            }
        }
        if variants {
            report.variants(&times)?;
        }
    }
    #[cfg(feature = "wgsl")]
    wgsl::run(names, variants, &mut report)?;
    Ok(["ispc", "lavapipe"].iter().try_for_each(|peer| report.mean(peer))?)
}
