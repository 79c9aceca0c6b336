//! A device that does no work, and takes a microsecond for each launch when it is waited on.

use kernlet::descriptor::Descriptor;
use kernlet::driver::{self, Command, Driver, Fence, Memory, Pending, Work};
use kernlet::stats::{Collector, Settlement};
use kernlet::{Device, DeviceKind, Error, Properties};
use std::alloc::Layout;
use std::sync::Mutex;

pub const NAME: &str = "later \"one\"\n\\";

type Hook<T> = Box<dyn Fn() -> Result<T, Error> + Send + Sync>;

pub struct Later {
    pub on_prepare: Hook<Settlement>,
    pub on_launch: Hook<()>,
    pub queue: Mutex<Vec<Pending>>,
    /// The running recorder, as each launch ran.
    pub seen: Mutex<Vec<Option<Collector>>>,
}

impl Default for Later {
    fn default() -> Self {
        let (queue, seen) = Default::default();
        Self {
            on_prepare: Box::new(|| Ok(Settlement::Made)),
            on_launch: Box::new(|| Ok(())),
            queue,
            seen,
        }
    }
}

/// A device that calls `hook` inside each launch.
pub fn hooked(hook: impl Fn() + Send + Sync + 'static) -> Device {
    let on_launch = Box::new(move || {
        hook();
        Ok(())
    });
    driver::open(Later { on_launch, ..Later::default() })
}

impl Driver for Later {
    fn properties(&self) -> Properties {
        Properties::new(NAME, DeviceKind::Other, "test", 1 << 20)
    }

    fn allocate(&self, _: Layout) -> Result<Memory, Error> {
        Ok(Box::new(()))
    }

    fn prepare(&self, _: &'static Descriptor) -> Result<Settlement, Error> {
        (self.on_prepare)()
    }

    fn submit(&self, command: Command<'_>) -> Result<(), Error> {
        if let Work::Launch(_) = command.work() {
            (self.on_launch)()?;
            self.queue.lock().unwrap().push(command.keep());
        } else {
            command.settle(Ok(()));
        }
        Ok(())
    }

    fn wait(&self, _: &Fence<'_>) -> Result<(), Error> {
        let mut seen = self.seen.lock().unwrap();
        for pending in self.queue.lock().unwrap().drain(..) {
            // Each starts before the last has ended.
            pending.charge(7_000_000_000 + 600 * seen.len() as u64, 1000);
            seen.push(pending.running(Collector::running)?);
            pending.settle(Ok(()));
        }
        Ok(())
    }
}
