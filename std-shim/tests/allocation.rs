//! A warm launch on the CPU allocates nothing. This counts every thread's allocations, so it is a
//! program of its own, with no test harness at work beside it.

mod support;

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use support::{Body, Probe, count, double};

static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add(1, Relaxed);
        // SAFETY: the caller's obligations are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: the caller's obligations are the same.
        unsafe { System.dealloc(memory, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn main() {
    let device = kernlet::cpu_with(kernlet::Simd::best(), 2);
    let x = device.upload(&vec![1; 20_000]).unwrap();
    let (mut y, mut bins) = (device.zeros(x.len()).unwrap(), [0; 256]);

    // A thread allocates as it starts, so wait until the worker has taken a group.
    let both_here = std::sync::Barrier::new(device.properties().threads.unwrap());
    let meet: Body = &|_, _, _| {
        both_here.wait();
        None
    };
    Probe::<false>::call(&meet, &x, &mut y).launch(&device, 2).unwrap();

    let mut launch_all = || {
        for units in [1, 10, x.len()] {
            double(&x, &mut y).launch(&device, units).unwrap();
            Probe::<true>::call(&(&count as Body), &y, &mut bins).launch(&device, units).unwrap();
        }
    };
    launch_all();
    let before = ALLOCATIONS.load(Relaxed);
    (0..99).for_each(|_| launch_all());
    assert_eq!(ALLOCATIONS.load(Relaxed), before);
    assert_eq!(bins[2], 100 * 20_011);
    println!("594 warm launches made no allocation");
}
