//! The longest stretch with interrupts masked, in each part of the runtime.

use crate::{flash, kernels, meter};
use alloc::vec::Vec;
use defmt::{assert, assert_eq};
use kernlet::probe::{self, Probe};
use kernlet::registry::{self, DeviceId, Service};
use kernlet::stats::{Collector, Mode, observe};
use kernlet::tune::Tuner;
use kernlet::{Cost, Element, Error, cache, cpu};

/// The most instructions that interrupts may be masked for.
pub const BUDGET: u32 = 200;

type Outcome = Result<(), Error>;

/// Says whether every part is within the budget.
pub fn check() -> Result<bool, Error> {
    let parts: [(_, fn() -> Outcome); _] = [
        ("registry", services),
        ("pool", pool),
        ("launches", launches),
        ("failures", failures),
        ("statistics", statistics),
        ("probes", probes),
        ("tuning", tuning),
        ("cache", caching),
    ];
    let mut most = 0;
    for (name, part) in parts {
        let (outcome, longest) = meter::longest(part);
        defmt::info!("{=str}: masked for at most {} instructions", name, longest);
        most = outcome.map(|()| most.max(longest))?;
    }
    if most > BUDGET {
        defmt::error!("that is over the budget of {}", BUDGET);
    }
    Ok(most <= BUDGET)
}

struct Counter(u32);

impl Service for Counter {
    type Utilities = ();
}

fn services() -> Outcome {
    // The board's log masks interrupts for the whole of each message.
    cpu().logger().redirect(Some(&|_| ()));
    let id = |index| DeviceId { driver: "counter", index };
    for index in 0..50 {
        registry::get_or_create(id(index), || Ok((Counter(index), ())))?;
    }
    let oldest = registry::get_or_create(id(0), || Ok((Counter(9), ())))?;
    oldest.exclusive(|token| token.submit(|counter| counter.0 += 1))??;
    assert_eq!(oldest.submit_and_wait(|counter| counter.0)?, 1);
    assert!(registry::insert(id(1), Counter(0), ()).is_err());
    oldest.flush()
}

fn pool() -> Outcome {
    let device = cpu();
    device.set_idle_buffers(usize::MAX)?;
    for budget in [None, Some(80_000)] {
        device.set_budget(budget)?;
        // Sizes that are used again, soonest and latest, and sizes that push those out.
        for sizes in [0..30, 26..30, 29..30, 26..27, 100..110, 0..4, 4..30, 500..501] {
            sizes.map(|size| device.zeros::<u8>(64 * size)).collect::<Result<Vec<_>, _>>()?;
        }
    }
    assert!(matches!(device.zeros::<u8>(80_001), Err(Error::OutOfMemory { .. })));
    device.set_budget(None)?;
    assert_eq!(device.memory().reserved, 0);
    Ok(())
}

fn launches() -> Outcome {
    let device = cpu();
    let (x, mut total) = (device.upload(&[1u32])?, device.zeros::<u32>(1)?);
    let recording = device.record(|device| {
        #[rustfmt::skip]
        let call = kernels::widest(
            &x, &x, &x, &x, &x, &x, &x, &x, &x, &x, &x, &x, &x, &x, &x, &x,
            &x, &x, &x, &x, &x, &x, &x, &x, &x, &x, &x, &x, &x, &x, &x, &mut total,
        );
        call.launch_indirect(device, &x)
    })?;
    device.replay(&recording)?;
    drop(device.read_async(&total));
    assert_eq!(device.read(&total)?[..], [31]);
    Ok(())
}

/// More different failures than a stream keeps, each of them twice.
fn failures() -> Outcome {
    let device = cpu();
    for check in (0..5).chain(0..5) {
        let mut total = device.zeros::<u32>(1)?;
        kernels::fail(check, &mut total).launch(&device, 1)?;
        assert!(check != 3 || device.read(&total).is_err());
    }
    assert_eq!(core::iter::from_fn(|| device.sync().err()).count(), 4);
    Ok(())
}

fn statistics() -> Outcome {
    let (device, collector) = (cpu(), Collector::timing(4));
    let mut total = device.zeros::<u32>(1)?;
    for mode in [Mode::Execute, Mode::CompileOnly] {
        let _guards = (observe(mode, &collector)?, observe(mode, &collector)?);
        assert!(observe(mode, &Collector::new()).is_err());
        for _ in 0..8 {
            kernels::count(&mut total).cost(Cost::new(1, Element::I32, 8)).launch(&device, 1)?;
        }
    }
    let counts = collector.statistics();
    assert_eq!((counts.launches, counts.skipped, collector.trace().launches()), (8, 8, 4));
    assert_eq!(collector.profile().kernels[0].timed, 8, "{}", collector.profile());
    Ok(())
}

fn probes() -> Outcome {
    for is_cached in [false, true] {
        assert_eq!(probe::measure(&cpu(), Probe::Copy(4096))?.is_cached, is_cached);
    }
    Ok(())
}

/// Gives how many trials it took.
fn tune() -> Result<u64, Error> {
    const TUNER: Tuner = Tuner::new("count", &["fast", "slow"]);
    let (device, collector) = (cpu(), Collector::new());
    let (mut total, _guard) = (device.zeros::<u32>(1)?, observe(Mode::Execute, &collector)?);
    let winner = TUNER.run(&device, &[1], |variant, device| {
        (0..4 * variant).try_for_each(|_| device.zeros::<u32>(1).map(drop))?;
        kernels::count(&mut total).cost(Cost::new(1, Element::F32, 8)).launch(device, 1)
    })?;
    assert_eq!((winner, device.read(&total)?[0]), ("fast", 1));
    Ok(collector.statistics().trials)
}

fn tuning() -> Outcome {
    assert!(tune()? > 0);
    assert_eq!(tune()?, 0);
    Ok(())
}

/// The results so far go to flash, where they spare the next tune its trials.
fn caching() -> Outcome {
    let bundle = cache::export()?.leak();
    cache::set_store(Some(flash::store()?));
    cache::set_environment("the longest name that it may get")?;
    assert_eq!(cache::import(bundle)?, cache::list()?.len());
    assert_eq!(tune()?, 0);
    cache::use_bundle(bundle)?;
    assert!(cache::clear()? > 0);
    assert_eq!(tune()?, 0);
    probe::remeasure(&cpu(), Probe::Copy(4096)).map(drop)
}
