//! What the CPU device takes from the allocator and the processor. This counts every thread's use,
//! so it is a program of its own, with no test harness at work beside it.

mod support;

use kernlet::driver::{self, BareMetal, Cpu, Faulty, Injection, Operation};
use kernlet::{Buffer, Device, Error, Progress, Simd};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;
use std::{fs, thread};
use support::{Body, Probe, count, leak};

static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);
static LIVE_BYTES: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add(1, Relaxed);
        LIVE_BYTES.fetch_add(layout.size(), Relaxed);
        // SAFETY: the caller's obligations are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        LIVE_BYTES.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's obligations are the same.
        unsafe { System.dealloc(memory, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

thread_local!(static IS_MAIN: Cell<bool> = const { Cell::new(false) });
static JOBS_ELSEWHERE: AtomicUsize = AtomicUsize::new(0);

/// `y[i] = x[i] + 1`.
static INCREMENT: Body<'static> = &|job, x, y| {
    JOBS_ELSEWHERE.fetch_add(usize::from(!IS_MAIN.get()), Relaxed);
    job.range.clone().for_each(|i| y[i as usize].store(x[i as usize] + 1, Relaxed));
    None
};

fn increment<'a>(x: &'a Buffer<u32>, y: &'a mut Buffer<u32>) -> kernlet::Call<'a, Probe<false>> {
    Probe::call(&INCREMENT, x, y)
}

/// Lets the dispatcher do the work, where a flush would do it on this thread.
fn poll_until_idle(device: &Device) -> Result<(), Error> {
    while device.poll()? == Progress::Working {
        thread::yield_now();
    }
    Ok(())
}

/// How many allocations a hundred rounds make, after a first.
fn warm_allocations(mut round: impl FnMut() -> Result<(), Error>) -> Result<usize, Error> {
    round()?;
    let before = ALLOCATIONS.load(Relaxed);
    (0..100).try_for_each(|_| round())?;
    Ok(ALLOCATIONS.load(Relaxed) - before)
}

/// A thread allocates as it starts, so this waits until each has run a kernel.
fn start_threads(device: &Device) -> Result<(), Error> {
    let both_here = std::sync::Barrier::new(device.properties().threads.unwrap());
    let meet = leak(move |_, _, _| {
        both_here.wait();
        None
    });
    Probe::<false>::call(meet, &device.zeros(1)?, &mut device.zeros(1)?).launch(device, 2)?;
    poll_until_idle(device)
}

fn warm_launches_allocate_nothing(device: &Device) -> Result<(), Error> {
    let (x, mut y, mut bins) = (device.upload(&[1; 20_000])?, device.zeros(20_000)?, [0; 256]);
    let allocations = warm_allocations(|| {
        [1, 10, x.len()].into_iter().try_for_each(|units| {
            increment(&x, &mut y).launch(device, units)?;
            Probe::<true>::on_slice(&(&count as Body), &y, &mut bins).launch(device, units)
        })
    })?;
    assert_eq!((allocations, bins[2]), (0, 101 * 20_011));
    Ok(())
}

fn warm_queued_launches_and_replays_allocate_nothing(device: &Device) -> Result<(), Error> {
    let (mut x, mut y, grid) = (device.zeros(1)?, device.zeros(1)?, device.upload(&[1])?);
    let back = device.record(|tape| increment(&y, &mut x).launch_indirect(tape, &grid))?;
    let mut result = [0];
    JOBS_ELSEWHERE.store(0, Relaxed);
    // An indirect launch is never known to be short, so it is queued if there are threads.
    let allocations = warm_allocations(|| {
        increment(&x, &mut y).launch_indirect(device, &grid)?;
        device.replay(&back)?;
        poll_until_idle(device)?;
        device.read_into(&x, &mut result)
    })?;
    assert_eq!((allocations, result), (0, [202]));
    assert_eq!(JOBS_ELSEWHERE.load(Relaxed), if cfg!(feature = "std") { 202 } else { 0 });
    Ok(())
}

/// Each launch has a new output, and one in eight is queued.
fn many_launches_hold_memory_flat(device: &Device) -> Result<(), Error> {
    let launches = if cfg!(debug_assertions) { 50_000 } else { 1_000_000 };
    let (mut x, grid) = (device.zeros(1)?, device.upload(&[1])?);
    let mut live_after = |launches: u32| {
        for nth in 0..launches {
            let mut y = device.zeros(1)?;
            match nth % 8 {
                0 => increment(&x, &mut y).launch_indirect(device, &grid)?,
                _ => increment(&x, &mut y).launch(device, 1)?,
            }
            x = y;
        }
        device.sync().map(|()| LIVE_BYTES.load(Relaxed))
    };
    assert_eq!(live_after(1000)?, live_after(launches)?);
    assert_eq!(device.read(&x)?, [1000 + launches]);
    Ok(())
}

fn finished_work_frees_its_memory(device: &Device) -> Result<(), Error> {
    device.set_idle_buffers(0)?;
    let (grid, before) = (device.upload(&[1000])?, LIVE_BYTES.load(Relaxed));
    let x = device.take_over(vec![1; 1 << 20])?;
    increment(&x, &mut device.zeros(1 << 20)?).launch_indirect(device, &grid)?;
    drop(x);
    poll_until_idle(device)?;
    assert!(LIVE_BYTES.load(Relaxed) < before + 4096);
    Ok(())
}

/// Fails each call of a workload in turn, and closes the device.
fn failures_leave_nothing_on_the_heap(_: &Device) -> Result<(), Error> {
    let workload = |device: &Device| {
        let (x, mut y) = (device.upload(&[1])?, device.zeros(1)?);
        device.replay(&device.record(|tape| increment(&x, &mut y).launch(tape, 1))?)?;
        device.read(&y)
    };
    let open = || driver::open(Faulty::new(Cpu::new(BareMetal, Simd::best())));
    // A thread keeps its stream on a closed device until it first uses another.
    let live_bytes = || open().sync().map(|()| LIVE_BYTES.load(Relaxed));
    let whole = open();
    assert_eq!(workload(&whole)?, [2]);
    let error = Error::driver("on purpose");
    let injections = [Injection::Refusal(error.clone()), Injection::Late(error), Injection::Loss];
    for operation in [Operation::Allocation, Operation::Compilation, Operation::Submission] {
        for nth in 0..whole.driver::<Faulty<Cpu>>().unwrap().count(operation) {
            for injection in &injections {
                let (before, device) = (live_bytes()?, open());
                device.driver::<Faulty<Cpu>>().unwrap().fail(operation, nth, injection.clone());
                assert!(workload(&device).is_err());
                drop(device);
                assert_eq!(live_bytes()?, before, "{injection:?} of {operation:?} {nth}");
            }
        }
    }
    Ok(())
}

/// The state and processor time of each other thread, and how often it has been switched out.
fn other_threads() -> std::io::Result<Vec<String>> {
    let mut reports = Vec::new();
    for task in fs::read_dir("/proc/self/task")? {
        let task = task?.path();
        if !task.ends_with(std::process::id().to_string()) {
            let stat = fs::read_to_string(task.join("stat"))?;
            let fields: Vec<_> = stat.rsplit(") ").next().unwrap().split(' ').collect();
            let status = fs::read_to_string(task.join("status"))?;
            let switches: String = status.lines().filter(|line| line.contains("ctxt")).collect();
            reports.push([fields[0], fields[11], fields[12], &switches].join(" "));
        }
    }
    Ok(reports)
}

fn idle_threads_use_no_processor(_: &Device) -> Result<(), Error> {
    if other_threads().is_err() {
        println!("SKIPPED the idle threads: there is no /proc");
        return Ok(());
    }
    let is_still = |_| {
        let before = other_threads().unwrap();
        assert_eq!(before.len(), if cfg!(feature = "std") { 2 } else { 0 });
        thread::sleep(Duration::from_millis(100));
        before.iter().all(|report| report.starts_with('S')) && before == other_threads().unwrap()
    };
    assert!((0..100).any(is_still), "they never came to rest: {:?}", other_threads());
    Ok(())
}

fn main() -> Result<(), Error> {
    IS_MAIN.set(true);
    let device = kernlet::cpu_with(Simd::best(), 2);
    start_threads(&device)?;
    macro_rules! run {
        ($($test:ident),*) => {$(
            $test(&device)?;
            println!("test {} ... done", stringify!($test));
        )*};
    }
    run!(
        warm_launches_allocate_nothing,
        warm_queued_launches_and_replays_allocate_nothing,
        many_launches_hold_memory_flat,
        finished_work_frees_its_memory,
        idle_threads_use_no_processor,
        failures_leave_nothing_on_the_heap
    );
    Ok(())
}
