//! A kernel with a hand-written descriptor, so that tests can see the jobs that the runtime makes.

use kernlet::descriptor::{Access, Descriptor, Job, Parameter, Site};
use kernlet::launch::Binding;
use kernlet::{Call, FaultKind, Input, Kernel, Output};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

const SCRATCH: usize = 100;

/// A kernel with one unit in a group, and two slices of `u32`, of which it writes the second.
pub struct Probe<const ACCUMULATES: bool>;

/// What a [`Probe`] does with each job. It may give site 0, which is a bad index into `y`.
pub type Body<'a> = &'a (dyn Fn(&Job<'_>, &[u32], &[AtomicU32]) -> Option<u32> + Sync);

const fn parameter(name: &'static str, access: Access) -> Parameter {
    Parameter { name, element_size: 4, min_len: 0, max_len: u32::MAX, access }
}

// SAFETY: the sizes match, and the entry stays inside its buffers.
unsafe impl<const ACCUMULATES: bool> Kernel for Probe<ACCUMULATES> {
    type Bindings = [Binding; 2];
    type Words = [u32; 2];
    type Scratch = kernlet::__private::Scratch<SCRATCH>;
    const DESCRIPTOR: &'static Descriptor = &Descriptor {
        name: "probe",
        hash: 0,
        group: [1; 3],
        buffers: &[
            parameter("x", Access::Read),
            parameter("y", if ACCUMULATES { Access::Accumulate } else { Access::Write }),
        ],
        words: 2,
        sites: &[Site::new(FaultKind::OutOfBounds, "probe.rs", 7, "y")],
        scratch: SCRATCH,
        native: Some(entry),
        shader: None,
        bytecode: kernlet::descriptor::Bytecode::NONE,
    };
}

unsafe fn entry(job: &Job<'_>) -> Option<u32> {
    let ([x, y], &[low, high]) = (job.buffers, job.words) else { unreachable!() };
    let body = std::ptr::with_exposed_provenance::<Body<'_>>(
        bytemuck::cast::<_, u64>([low, high]) as usize
    );
    // SAFETY: the body and both slices outlive the launch, and the scratch is this job's to spoil.
    unsafe {
        job.scratch.write_bytes(0xaa, SCRATCH);
        let x = std::slice::from_raw_parts(x.data.cast(), x.len as usize);
        (*body)(job, x, std::slice::from_raw_parts(y.data.cast(), y.len as usize))
    }
}

impl<const ACCUMULATES: bool> Probe<ACCUMULATES> {
    /// The body is static because the launch may be queued.
    pub fn call<'a>(
        body: &'static Body<'static>,
        x: &'a (impl Input<u32> + ?Sized),
        y: &'a mut (impl Output<u32> + ?Sized),
    ) -> Call<'a, Self> {
        // SAFETY: the body lives for ever, and the result borrows the rest.
        unsafe { Self::bound(body, [x.bind(), y.bind_mut()]) }
    }

    /// The body may borrow, because a launch that writes a slice is finished when it returns.
    pub fn on_slice<'a>(
        body: &'a Body<'a>,
        x: &'a (impl Input<u32> + ?Sized),
        y: &'a mut [u32],
    ) -> Call<'a, Self> {
        // SAFETY: the result borrows all three.
        unsafe { Self::bound(body, [x.bind(), y.bind_mut()]) }
    }

    /// # Safety
    /// The bindings must be valid for `'a`, and the body until the launch is finished.
    unsafe fn bound<'a>(body: &Body<'_>, bindings: [Binding; 2]) -> Call<'a, Self> {
        let words = bytemuck::cast(std::ptr::from_ref(body).expose_provenance() as u64);
        // SAFETY: the caller vouches for them.
        unsafe { Call::new(bindings, words, None, &[]) }
    }
}

/// Makes a body static.
pub fn leak(
    body: impl Fn(&Job<'_>, &[u32], &[AtomicU32]) -> Option<u32> + Sync + 'static,
) -> &'static Body<'static> {
    Box::leak(Box::new(Box::leak(Box::new(body)) as Body))
}

/// Counts each `x[i]` in `y`, and loses counts if it is wrongly told that it is alone.
pub fn count(job: &Job<'_>, x: &[u32], y: &[AtomicU32]) -> Option<u32> {
    for i in job.range.clone() {
        let bin = &y[x[i as usize] as usize];
        match job.buffers[1].alone {
            true => bin.store(bin.load(Relaxed).wrapping_add(1), Relaxed),
            false => drop(bin.fetch_add(1, Relaxed)),
        }
    }
    None
}
