//! How the CPU driver shares a launch among threads. Its clock here is one that the test moves.

use crate::devices::alone;
use crate::kernels::double;
use crate::support::{Body, Probe, count};
use kernlet::driver::{self, Cpu, Platform};
use kernlet::{Device, Simd};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, Barrier, Mutex};
use std::thread;

#[derive(Default)]
struct Log {
    nanoseconds: AtomicU64,
    shared_launches: AtomicUsize,
}

/// Four threads, which always all turn up.
struct Scripted(Arc<Log>);

// SAFETY: each number goes to one thread, and the scope joins them.
unsafe impl Platform for Scripted {
    fn threads(&self) -> usize {
        4
    }

    fn parallel(&self, threads: usize, work: &(dyn Fn(usize) + Sync)) {
        self.0.shared_launches.fetch_add(1, Relaxed);
        thread::scope(|scope| {
            (1..threads).for_each(|number| drop(scope.spawn(move || work(number))));
            work(0);
        });
    }

    fn now(&self) -> Option<u64> {
        Some(self.0.nanoseconds.load(Relaxed))
    }
}

fn scripted() -> (Device, Arc<Log>) {
    let log = Arc::<Log>::default();
    (driver::open(Cpu::new(Scripted(Arc::clone(&log)), Simd::Scalar)), log)
}

/// Whether a launch is shared, if each of its groups takes this long.
fn is_shared((device, log): &(Device, Arc<Log>), groups: usize, nanoseconds: u64) -> bool {
    let body: Body = &|job, _, y| {
        log.nanoseconds.fetch_add(job.range.len() as u64 * nanoseconds, Relaxed);
        job.range.clone().for_each(|i| _ = y[i as usize].fetch_add(1, Relaxed));
        None
    };
    let mut visits = vec![0; groups];
    Probe::<false>::on_slice(&body, &[], &mut visits).launch(device, groups).unwrap();
    assert_eq!(visits, vec![1; groups]);
    log.shared_launches.swap(0, Relaxed) > 0
}

#[test]
fn a_short_launch_stays_on_the_caller_until_it_turns_out_long() {
    let cpu = scripted();
    assert!(is_shared(&cpu, 1000, 1), "nothing is known of the first");
    assert!(!is_shared(&cpu, 1000, 1));
    assert!(is_shared(&cpu, 1000, 1000));
    assert!((0..20).any(|_| !is_shared(&cpu, 1000, 1)));
}

#[test]
fn a_long_launch_of_few_units_is_shared() {
    let cpu = scripted();
    assert!((0..3).all(|_| is_shared(&cpu, 2, 1_000_000)));
    assert!(!is_shared(&cpu, 1, 1_000_000));
}

#[test]
fn one_thread_has_every_buffer_to_itself() {
    let body: Body = &|job, _, _| job.buffers.iter().any(|buffer| !buffer.alone).then_some(0);
    let launch = |device, grid| Probe::<false>::on_slice(&body, &[], &mut [0]).launch(device, grid);
    let (single, (several, _)) = (kernlet::cpu_with(Simd::best(), 1), scripted());
    assert!(launch(&single, 1000).is_ok() && launch(&several, 1).is_ok());
    assert!(launch(&several, 1000).is_err(), "the first is shared");
    assert!(launch(&several, 1000).is_ok(), "the second is known to be short");
}

/// Counts into `bins` bins with every thread at work, and gives whether all were `alone`.
fn counts_alone(device: &Device, bins: usize) -> bool {
    let (all_here, scratches) = (Barrier::new(4), Mutex::new(Vec::new()));
    let body: Body = &|job, x, y| {
        let mut seen = scratches.lock().unwrap();
        let is_new = seen.iter().all(|&(scratch, _)| scratch != job.scratch.addr());
        seen.push((job.scratch.addr(), job.buffers[1].alone));
        drop(seen);
        if is_new {
            all_here.wait();
        }
        count(job, x, y)
    };
    let values: Vec<u32> = (0..30_000).map(|i| i % 3).collect();
    let mut counts = vec![u32::MAX; bins];
    Probe::<true>::on_slice(&body, &values, &mut counts).launch(device, values.len()).unwrap();
    assert_eq!(counts[..4], [9_999, 9_999, 9_999, u32::MAX]);
    scratches.into_inner().unwrap().iter().all(|&(_, alone)| alone)
}

#[test]
fn a_small_accumulated_buffer_is_copied_for_each_thread() {
    let (device, _) = scripted();
    assert!(counts_alone(&device, 256));
    assert!(counts_alone(&device, 255), "the same workspace, no longer zeroed");
    assert!(!counts_alone(&device, 1 << 20));
}

#[test]
fn many_threads_launch_at_once() {
    let (_alone, device) = (alone(), kernlet::cpu_with(Simd::best(), 3));
    let exercise = |caller: u32| {
        for round in 0..100 {
            let x: Vec<u32> = (0..1 + 53 * round + caller).map(|i| i % 7).collect();
            let (mut y, mut bins) = (device.zeros(x.len()).unwrap(), [0; 13]);
            double(&x, &mut y).launch(&device, x.len()).unwrap();
            Probe::<true>::on_slice(&(&count as Body), &y, &mut bins)
                .launch(&device, x.len())
                .unwrap();
            let expected = |bin| x.iter().filter(|&&x| 2 * x as usize == bin).count() as u32;
            assert_eq!(bins, std::array::from_fn(expected));
        }
    };
    thread::scope(|scope| (0..8).for_each(|caller| drop(scope.spawn(move || exercise(caller)))));
}
