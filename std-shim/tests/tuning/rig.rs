//! A clock that only launches advance, and kernels that say how far.

use kernlet::cache::{self, MemoryStore};
use kernlet::descriptor::Descriptor;
use kernlet::driver::{self, BareMetal, Command, Cpu, Driver, Memory, Work};
use kernlet::stats::{self, Collector, Guard, Mode, Settlement, Statistics};
use kernlet::tune::{self, Policy, Tuner};
use kernlet::{Board, Buffer, Device, DeviceKind, Error, Properties, Simd};
use std::alloc::Layout;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The first argument of each is its time in microseconds.
#[kernlet::kernels]
pub mod timed {
    use kernlet::lang::*;

    #[kernel(group = 1, instances(T = [u32, f32]))]
    pub fn add<T: Number>(_time: u32, amount: T, y: &mut [T]) {
        y[global_id().x] += amount;
    }

    #[kernel(group = 1)]
    pub fn divide(_time: u32, top: u32, x: &[u32], y: &mut [u32]) {
        y[global_id().x] += top / x[global_id().x];
    }
}

/// A launch that is given this as its time is refused.
pub const REFUSED: u32 = u32::MAX;
pub const ABC: Tuner = Tuner::new("abc", &["a", "b", "c"]);

pub static NOW: AtomicU64 = AtomicU64::new(0);
/// How far reading the clock advances it. Probes wait for it to move.
pub static CREEP: AtomicU64 = AtomicU64::new(0);
pub static HAS_CLOCK: AtomicBool = AtomicBool::new(true);
/// The time of each launch of a timed kernel so far.
pub static LAUNCHED: Mutex<Vec<u32>> = Mutex::new(Vec::new());

struct Clock;

impl Board for Clock {
    fn now(&self) -> Option<u64> {
        HAS_CLOCK.load(Relaxed).then(|| NOW.fetch_add(CREEP.load(Relaxed), Relaxed))
    }
}

pub struct Ticking(Cpu, Properties);

impl Driver for Ticking {
    fn properties(&self) -> Properties {
        self.1.clone()
    }

    fn allocate(&self, layout: Layout) -> Result<Memory, Error> {
        self.0.allocate(layout)
    }

    fn prepare(&self, _: &'static Descriptor) -> Result<Settlement, Error> {
        Ok(Settlement::Made)
    }

    fn submit(&self, command: Command<'_>) -> Result<(), Error> {
        if let Work::Launch(launch) = command.work() {
            let is_timed = ["add", "divide"].iter().any(|it| launch.kernel.name.starts_with(it));
            // The rest are probes.
            let time = if is_timed { launch.words[0] } else { 20_000 };
            if time == REFUSED {
                return Err(Error::Unsupported { kernel: launch.kernel.name, feature: "luck" });
            }
            NOW.fetch_add(1000 * u64::from(time), Relaxed);
            LAUNCHED.lock().unwrap().extend(is_timed.then_some(time));
        }
        self.0.submit(command)
    }
}

/// A new device that is the same part as any other of this name.
pub fn open(name: &str, shares_memory: bool) -> Device {
    driver::open(ticking(name, shares_memory))
}

pub fn ticking(name: &str, shares_memory: bool) -> Ticking {
    let cpu = Cpu::new(BareMetal, Simd::Scalar);
    let apart = Properties::new("", DeviceKind::Other, "mock", 1 << 20);
    let mut properties = if shares_memory { cpu.properties() } else { apart };
    properties.name = name.into();
    Ticking(cpu, properties)
}

pub fn set_clock() {
    kernlet::set_board(Some(&Clock));
    HAS_CLOCK.store(true, Relaxed);
    CREEP.store(0, Relaxed);
}

/// Has the process to itself, because the clock, the mode and the policy are the process's.
pub struct Rig {
    pub device: Device,
    collector: Collector,
    guard: Option<Guard>,
    _alone: MutexGuard<'static, ()>,
}

impl Rig {
    /// Its device is named after the test, so no other test's winners are its own.
    #[track_caller]
    pub fn new() -> Self {
        static ALONE: Mutex<()> = Mutex::new(());
        let _alone = ALONE.lock().unwrap_or_else(PoisonError::into_inner);
        static STORE: MemoryStore = MemoryStore::new();
        cache::set_store(Some(&STORE));
        set_clock();
        tune::set_policy(Policy::Full);
        let device = open(&std::panic::Location::caller().to_string(), true);
        let mut rig = Self { device, collector: Collector::new(), guard: None, _alone };
        rig.enter(Mode::Execute);
        rig
    }

    /// Starts counting afresh.
    pub fn enter(&mut self, mode: Mode) {
        (self.guard, self.collector) = (None, Collector::new());
        self.guard = Some(stats::observe(mode, &self.collector).unwrap());
        LAUNCHED.lock().unwrap().clear();
    }

    /// Leaves only what the cache holds, as a new process would find it.
    pub fn restart(&mut self) {
        self.device = open(self.device.name(), true);
        self.enter(Mode::Execute);
    }

    pub fn statistics(&self) -> Statistics {
        self.collector.statistics()
    }

    /// Tunes that were registered, made, loaded and failed.
    pub fn tunes(&self) -> [u32; 4] {
        let tunes = self.statistics().tunes;
        assert_eq!(tunes.settled(), tunes.registered);
        [tunes.registered, tunes.made, tunes.loaded, tunes.failed]
    }

    /// Adds 1 to eight tens, with variants that take these times, and gives the one that did it.
    pub fn race(&self, times: [u32; 3]) -> &'static str {
        let mut y = self.device.upload(&[10; 8]).unwrap();
        let winner = increment(&self.device, times, &mut y).unwrap();
        assert_eq!(self.device.sync(), Ok(()));
        assert_eq!(self.device.read(&y).unwrap(), [11; 8]);
        winner
    }
}

pub fn increment(
    device: &Device,
    times: [u32; 3],
    y: &mut Buffer<u32>,
) -> Result<&'static str, Error> {
    let len = y.len();
    ABC.run(device, &[len], |variant, device| timed::add(times[variant], 1, y).launch(device, len))
}

pub fn launched() -> Vec<u32> {
    LAUNCHED.lock().unwrap().clone()
}
