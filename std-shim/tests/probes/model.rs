//! A CPU that really runs its kernels, and charges a made-up time for them to a made-up clock.

use kernlet::cache::MemoryStore;
use kernlet::driver::{self, BareMetal, Command, Cpu, Driver, Groups, Memory, Work};
use kernlet::probe::{Figure, Probe};
use kernlet::stats::Settlement;
use kernlet::{Board, Device, Error, Properties, Simd, descriptor::Descriptor};
use std::alloc::Layout;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Working sets up to this size move twice as fast.
pub const CACHE: u32 = 4 << 10;
pub const LAUNCHES_PER_SECOND: f32 = 2e3;
pub const OPERATIONS_PER_SECOND: f32 = 1e7;

/// The bytes in a second.
pub fn bandwidth(probe: Probe) -> f32 {
    let (in_cache, bytes) = match probe {
        Probe::Read(bytes) => (4e6, bytes),
        Probe::Write(bytes) => (1e6, bytes),
        Probe::Copy(bytes) => (2e6, bytes),
        _ => panic!("{probe:?} moves no bytes"),
    };
    if bytes <= CACHE { in_cache } else { in_cache / 2.0 }
}

#[track_caller]
pub fn assert_near(got: f32, wanted: f32) {
    assert!((got / wanted - 1.0).abs() < 1e-3, "{got} is not near {wanted}");
}

#[track_caller]
pub fn assert_measured(figure: Result<Figure, Error>, wanted: f32) {
    let figure = figure.unwrap();
    assert!(!figure.is_cached);
    assert_near(figure.per_second, wanted);
}

static TIME: AtomicU64 = AtomicU64::new(0);

struct Clock;

impl Board for Clock {
    fn now(&self) -> Option<u64> {
        Some(TIME.fetch_add(1, Relaxed))
    }
}

/// Installs the clock and a store. Those and the mode are the process's, so tests take turns.
pub fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    static STORE: MemoryStore = MemoryStore::new();
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    kernlet::cache::set_store(Some(&STORE));
    start_clock();
    turn
}

pub fn start_clock() {
    kernlet::set_board(Some(&Clock));
}

pub struct Model {
    cpu: Cpu,
    name: &'static str,
    /// How many times longer than usual everything takes.
    pub slowdown: AtomicU64,
    /// The most bytes that it has free for one buffer.
    pub room: AtomicU64,
    pub lacks_f64: AtomicBool,
    /// The kernel whose launches it pretends to run.
    pub ignored: Mutex<&'static str>,
    pub launches: AtomicU64,
    pub allocations: Mutex<Vec<usize>>,
    pub prepared: Mutex<Vec<&'static str>>,
}

/// Devices with one name are the same kind of part, and share their figures.
pub fn open(name: &'static str) -> Device {
    driver::open(Model {
        cpu: Cpu::new(BareMetal, Simd::best()),
        name,
        slowdown: 1.into(),
        room: u64::MAX.into(),
        lacks_f64: false.into(),
        ignored: "".into(),
        launches: 0.into(),
        allocations: Mutex::default(),
        prepared: Mutex::default(),
    })
}

pub fn model(device: &Device) -> &Model {
    device.driver().unwrap()
}

impl Driver for Model {
    fn properties(&self) -> Properties {
        let mut properties = self.cpu.properties();
        properties.name = self.name.into();
        properties
    }

    fn allocate(&self, layout: Layout) -> Result<Memory, Error> {
        let (requested, limit) = (layout.size() as u64, self.room.load(Relaxed));
        if requested > limit {
            return Err(Error::OutOfMemory { requested, used: 0, limit });
        }
        self.allocations.lock().unwrap().push(layout.size());
        self.cpu.allocate(layout)
    }

    fn prepare(&self, kernel: &'static Descriptor) -> Result<Settlement, Error> {
        self.prepared.lock().unwrap().push(kernel.name);
        Ok(Settlement::Made)
    }

    fn submit(&self, command: Command<'_>) -> Result<(), Error> {
        let Work::Launch(dispatch) = command.work() else { return self.cpu.submit(command) };
        let (kernel, Groups::Direct(groups)) = (dispatch.kernel.name, dispatch.groups) else {
            panic!("no test launches indirectly");
        };
        if kernel.contains("f64") && self.lacks_f64.load(Relaxed) {
            return Err(Error::Unsupported { kernel, feature: "f64" });
        }
        let (groups, set) = (groups.iter().product::<u32>() as f32, dispatch.buffers[0].bytes());
        let seconds = match kernel.trim_end_matches("_streaming").split('<').next().unwrap() {
            "probe_read" => groups * 1024.0 / bandwidth(Probe::Read(set as u32)),
            "probe_write" => groups * 1024.0 / bandwidth(Probe::Write(set as u32)),
            "probe_copy" => groups * 2048.0 / bandwidth(Probe::Copy(set as u32)),
            // A unit does six multiply-adds in a round.
            "probe_arithmetic" => {
                groups * 64.0 * 12.0 * dispatch.words[1] as f32 / OPERATIONS_PER_SECOND
            }
            _ => 1.0 / LAUNCHES_PER_SECOND,
        };
        let nanoseconds = (seconds * 1e9) as u64 * self.slowdown.load(Relaxed);
        let start = TIME.fetch_add(nanoseconds, Relaxed);
        self.launches.fetch_add(1, Relaxed);
        if kernel != *self.ignored.lock().unwrap() {
            return self.cpu.submit(command);
        }
        command.charge(start, nanoseconds);
        command.settle(Ok(()));
        Ok(())
    }
}

#[kernlet::kernels]
pub mod workload {
    use kernlet::lang::*;

    #[kernel]
    pub fn increment(x: &mut [u32]) {
        let i = global_id().x;
        if i < x.len() {
            x[i] += 1;
        }
    }
}
