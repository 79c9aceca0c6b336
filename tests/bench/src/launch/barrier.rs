//! The heat kernel's own machine code with no runtime: two threads, each with a fixed half of the
//! plate, that spin at a barrier. It shows what the machine allows a second thread to gain.

use super::plate::{RATE, SIDE, kernels::diffuse};
use crate::data::Aligned;
use kernlet::descriptor::{Job, RawBuffer};
use kernlet::{Grid, Kernel, Simd};
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicPtr, AtomicUsize};
use std::{hint, thread};

/// How many steps one thread has finished, on a cache line of its own.
#[derive(Default)]
#[repr(align(128))]
struct Finished(AtomicUsize);

/// Moves the plate on by `steps`.
pub fn on_two_threads(plate: &mut [f32], steps: usize) {
    let kernel = diffuse::DESCRIPTOR;
    assert_eq!((plate.len(), kernel.words, kernel.scratch), (SIDE * SIDE, 2, 0));
    let groups = Grid::from([SIDE, SIDE]).groups(kernel.group).expect("the plate is small");
    let (half, words) = (groups[0] * groups[1] / 2, &[SIDE as u32, RATE.to_bits()]);
    let mut plates = [(); 2].map(|()| Aligned::from_fn(plate.len(), |i| plate[i]));
    let addresses = plates.each_mut().map(|plate| AtomicPtr::new(plate.as_mut_ptr().cast()));
    let finished = <[Finished; 2]>::default();

    let work = |me: usize| {
        let (len, simd) = ((SIDE * SIDE) as u32, Simd::best());
        let mut buffers = addresses.each_ref().map(|it| RawBuffer::new(it.load(Acquire), len));
        buffers.iter_mut().for_each(|it| it.alone = false);
        let scratch = std::ptr::without_provenance_mut(kernlet::descriptor::SCRATCH_ALIGN);
        for step in 1..=steps {
            let range = me as u32 * half..(me as u32 + 1) * half;
            let job = Job::new(&buffers, words, groups, range, scratch, simd);
            // SAFETY: the job matches the kernel, which needs no scratch memory. The barrier keeps
            // either thread from writing the plate that the other is reading.
            unsafe { kernel.native.expect("it has native code")(&job) };
            buffers.swap(0, 1);
            finished[me].0.store(step, Release);
            while finished[1 - me].0.load(Acquire) < step {
                hint::spin_loop();
            }
        }
    };
    thread::scope(|scope| {
        scope.spawn(|| work(1));
        work(0);
    });
    plate.copy_from_slice(&plates[steps % 2]);
}
