//! An interrupt at each instruction of a main loop, where both use the runtime.

use crate::masking::BUDGET;
use crate::{flash, kernels, meter};
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{Acquire, Release};
use defmt::{assert, assert_eq};
use kernlet::stats::{Collector, Mode, observe};
use kernlet::{Device, Error, ViewMut, cache, cpu};

type Work<'a> = &'a mut dyn FnMut() -> Result<(), Error>;

/// Runs `main` again and again, with `interrupt` coming `stride` instructions later each time,
/// until it comes after the end.
fn sweep(stride: usize, main: Work<'_>, mut interrupt: Work<'_>) -> Result<(), Error> {
    /// The interrupt's work, until that is done.
    static PENDING: AtomicPtr<()> = AtomicPtr::new(core::ptr::null_mut());
    fn handler() {
        // SAFETY: `sweep` lends the work, and does not go on until it is given back.
        defmt::unwrap!(unsafe { (*PENDING.load(Acquire).cast::<Work<'_>>())() });
        PENDING.store(core::ptr::null_mut(), Release);
    }
    for offset in (1..).step_by(stride) {
        PENDING.store((&raw mut interrupt).cast(), Release);
        board::timer::after(offset, handler);
        let outcome = main();
        let is_past_the_end = !PENDING.load(Acquire).is_null();
        while !PENDING.load(Acquire).is_null() {}
        if outcome.map(|()| is_past_the_end)? {
            break;
        }
    }
    Ok(())
}

pub fn check() -> Result<(), Error> {
    let Counts { offsets, launches: made, refused } = launches(1)?;
    defmt::info!("{} offsets, {} launches, {} refused as busy", offsets, made, refused);
    assert!(made >= 10_000);
    // The meter is slow to emulate, so it gets fewer offsets.
    let (outcome, longest) = meter::longest(|| launches(101));
    defmt::info!("interrupted: masked for at most {} instructions", longest);
    assert!(outcome?.launches > 0 && longest <= BUDGET);
    store()
}

/// The main loop, or the interrupt.
struct Side<'a> {
    /// Its half of a buffer, which each launch adds one to.
    total: ViewMut<'a, u32>,
    /// The launches that it made under each collector, and last under none.
    launched: [u32; 4],
}

const NONE: usize = 3;

impl Side<'_> {
    fn launch(&mut self, device: &Device, under: usize) -> Result<(), Error> {
        kernels::count(&mut self.total).launch(device, 1).map(|()| self.launched[under] += 1)
    }
}

struct Counts {
    offsets: u32,
    launches: u32,
    refused: u32,
}

/// The main loop has two collectors, and the interrupt a third.
fn launches(stride: usize) -> Result<Counts, Error> {
    let (device, collectors) = (cpu(), [Collector::new(), Collector::timing(0), Collector::new()]);
    let counts = || collectors.each_ref().map(|it| it.statistics().launches as u32);
    let mut buffer = device.zeros::<u32>(2)?;
    let sides = <[_; 2]>::from(buffer.split_at_mut(1)?);
    let [mut main, mut interrupt] = sides.map(|total| Side { total, launched: [0; 4] });
    let (mut refused, mut on_own) = (0, [0; 4]);

    let mut main_loop = || {
        main.launch(&device, NONE)?;
        let guard = observe(Mode::Execute, &collectors[0])?;
        main.launch(&device, 0)?;
        assert!(counts()[0] >= main.launched[0]);
        drop((guard, device.zeros::<u32>(1)?));
        let _guard = observe(Mode::Execute, &collectors[1])?;
        device.exclusive(|holder| main.launch(holder, 1))?
    };
    let mut handler = || {
        // A guard opens only if it agrees with the main loop's, which tells which that is.
        let agrees = |index: usize| observe(Mode::Execute, &collectors[index]).is_ok();
        let open = if agrees(2) { NONE } else { usize::from(agrees(1)) };
        let (device, mut expected) = (cpu(), counts());
        // It shares a buffer with the main loop, and may find that in use.
        match interrupt.launch(&device, open) {
            Err(Error::Busy) => refused += 1,
            outcome => {
                outcome.map(|()| expected.get_mut(open).into_iter().for_each(|n| *n += 1))?
            }
        }
        assert_eq!(counts(), expected);
        // On a buffer of its own, only `exclusive` is in its way. It opens a guard if it can.
        let under = if open == NONE { 2 } else { open };
        let _guard = observe(Mode::Execute, &collectors[under])?;
        let own = device.zeros::<u32>(1).and_then(|mut own| {
            kernels::count(&mut own).launch(&device, 1)?;
            device.read(&own)
        });
        if open != 1 || own != Err(Error::Busy) {
            assert_eq!(own?[..], [1]);
            on_own[under] += 1;
            expected[under] += 1;
        }
        assert_eq!(counts(), expected);
        Ok(())
    };
    // A first round opens the accounts, so that the main loop is the same in every later one.
    main_loop()?;
    sweep(stride, &mut main_loop, &mut handler)?;

    for (index, collector) in collectors.iter().enumerate() {
        let launches = u64::from(main.launched[index] + interrupt.launched[index] + on_own[index]);
        let (counts, profile) = (collector.statistics(), collector.profile());
        assert_eq!((counts.launches, profile.kernels[0].launches), (launches, launches));
        assert_eq!((counts.kernels.registered, counts.kernels.settled()), (1, 1));
    }
    let made = [main.launched, interrupt.launched, on_own].map(|counts| counts.iter().sum::<u32>());
    assert_eq!([device.read(&main.total)?[0], device.read(&interrupt.total)?[0]], made[..2]);
    assert!(refused > 0 && [0, NONE].iter().all(|&under| interrupt.launched[under] > 0));
    assert_eq!((device.sync(), device.memory().used), (Ok(()), 8));
    Ok(Counts { offsets: made[1] + refused, launches: made.iter().sum(), refused })
}

/// An interrupt that finds the flash in use does not wait for it.
fn store() -> Result<(), Error> {
    let bundle = cache::export()?;
    cache::set_store(Some(flash::store()?));
    let (entries, mut refused) = (cache::import(&bundle)?, 0);
    let mut list = || cache::list().map(|all| assert_eq!(all.len(), entries));
    let again = list;
    sweep(997, &mut list, &mut || match again() {
        Err(Error::Busy) => {
            refused += 1;
            Ok(())
        }
        outcome => outcome,
    })?;
    assert!(entries > 0 && refused > 0);
    Ok(())
}
