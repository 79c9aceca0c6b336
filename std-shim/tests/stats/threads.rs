//! Eight threads that launch, tune and fault at once, on every device, under one guard.

use crate::kernels::{bump, double};
use crate::{Outcome, alone, devices};
use kernlet::cache::{self, FileStore};
use kernlet::stats::{Collector, Mode, observe};
use kernlet::tune::{self, Policy, Tuner};
use kernlet::{Buffer, Device, Error, Stream};
use std::sync::{Barrier, Mutex};
use std::thread;
use std::time::{Duration, Instant};

const THREADS: usize = 8;
/// How many rounds use one tune on a device, before they need another.
const ROUNDS_PER_TUNE: usize = 4;
const LEN: usize = 64;

/// What all the threads share on one device.
struct Site {
    device: Device,
    stream: Stream,
    /// Each element is its index. It is only read.
    indices: Buffer<u32>,
    /// Every round adds 1, on whatever stream, and does not wait for that.
    rounds: Mutex<Buffer<u32>>,
}

impl Site {
    fn new(device: Device) -> Result<Self, Error> {
        let indices = device.upload(&Vec::from_iter(0..LEN as u32))?;
        let (stream, rounds) = (device.stream(), Mutex::new(device.zeros(1)?));
        Ok(Self { device, stream, indices, rounds })
    }

    /// Gives the number of launches that it made.
    fn round(&self, thread: usize, round: usize) -> Result<u64, Error> {
        let own = self.device.stream();
        let (device, is_shared): (&Device, _) = match thread % 4 {
            0 => (&self.device, false),
            1 => (&own, false),
            _ => (&self.stream, true),
        };
        let (mut x, mut y) = (device.zeros(LEN)?, device.zeros(LEN)?);
        let mark = (round * THREADS + thread) as u32;
        double(&self.indices, &mut x).launch(device, LEN)?;
        device.fill(&mut x.slice_mut(..1)?, mark)?;
        let mut launches = 3 + tuned_bump(device, round / ROUNDS_PER_TUNE, &mut x)?;
        double(&x, &mut y).launch(device, LEN)?;
        bump(&mut *self.rounds.lock().unwrap()).launch(device, 1)?;

        // No other stream may hear of this fault.
        if !is_shared && round.is_multiple_of(3) {
            bump(&mut x).launch(device, LEN + 1)?;
            launches += 1;
            assert!(matches!(device.sync(), Err(Error::Fault(fault)) if fault.kernel == "bump"));
        }
        let expected = (0..LEN as u32).map(|i| 2 * (if i == 0 { mark } else { 2 * i } + 1));
        assert_eq!(device.read(&y)?, Vec::from_iter(expected), "on {device}");
        device.sync().map(|()| launches)
    }
}

/// Adds 1 to each element, and gives the number of launches that the winner took.
fn tuned_bump(device: &Device, tune: usize, y: &mut Buffer<u32>) -> Result<u64, Error> {
    const BUMP: Tuner = Tuner::new("bump", &["halves", "whole", "wrong"]).exact(1);
    let winner = BUMP.run(device, &[tune], |variant, device| match variant {
        0 => {
            bump(&mut y.slice_mut(..LEN / 2)?).launch(device, LEN / 2)?;
            bump(&mut y.slice_mut(LEN / 2..)?).launch(device, LEN / 2)
        }
        1 => bump(y).launch(device, LEN),
        _ => bump(y).launch(device, 1),
    })?;
    assert_ne!(winner, "wrong");
    Ok(if winner == "halves" { 2 } else { 1 })
}

/// Each thread does a round on each device, for as long as `goes_on` is true of the round's number.
fn work_together(goes_on: impl Fn(usize) -> bool + Sync) -> Outcome {
    let (_alone, collector, folder) = (alone(), Collector::new(), tempfile::tempdir().unwrap());
    cache::set_store(Some(Box::leak(Box::new(FileStore::new(folder.path())))));
    tune::set_policy(Policy::Full);
    let sites = devices().map(Site::new).collect::<Result<Vec<_>, _>>()?;
    let (guard, start) = (observe(Mode::Execute, &collector)?, Barrier::new(THREADS));
    let work = |thread: usize| {
        start.wait();
        let (mut rounds, mut launches) = (0, 0);
        while goes_on(rounds) {
            for site in sites.iter().cycle().skip(thread).take(sites.len()) {
                launches += site.round(thread, rounds).unwrap();
            }
            rounds += 1;
        }
        (rounds, launches)
    };
    let (rounds, launches): (Vec<usize>, Vec<u64>) = thread::scope(|scope| {
        let threads: [_; THREADS] = std::array::from_fn(|nth| scope.spawn(move || work(nth)));
        threads.into_iter().map(|thread| thread.join().unwrap()).unzip()
    });
    drop(guard);

    let statistics = collector.statistics();
    println!("{rounds:?} rounds: {statistics:?}");
    assert_eq!((statistics.launches, statistics.skipped), (launches.iter().sum(), 0));
    let profiled: u64 = collector.profile().kernels.iter().map(|row| row.launches).sum();
    assert_eq!(statistics.launches, profiled);
    let (it, kernels) = (statistics.kernels, 2 * sites.len() as u32);
    assert_eq!([it.registered, it.made + it.loaded], [kernels; 2]);
    let tunes = rounds.iter().max().unwrap().div_ceil(ROUNDS_PER_TUNE) * sites.len();
    let it = statistics.tunes;
    assert_eq!([it.registered as usize, it.made as usize, cache::list()?.len()], [tunes; 3]);
    for Site { device, rounds: total, .. } in sites {
        let total = device.read(&total.into_inner().unwrap())?;
        assert_eq!(total, [rounds.iter().sum::<usize>() as u32]);
    }
    cache::set_store(None);
    Ok(())
}

#[test]
fn eight_threads_get_exact_results_and_counts() -> Outcome {
    work_together(|round| round < 3 * ROUNDS_PER_TUNE)
}

#[test]
#[ignore = "it takes a minute"]
fn eight_threads_go_on_for_a_minute() -> Outcome {
    let start = Instant::now();
    work_together(|_| start.elapsed() < Duration::from_secs(60))
}
