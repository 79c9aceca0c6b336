//! Probes, tuning, and the cache of both. The clock counts instructions, so every run is the same.

use crate::kernels::advance;
use crate::{HEAP, Outcome, new_device};
use defmt::{assert, assert_eq};
use kernlet::probe::{Probe, SMALLEST, measure};
use kernlet::stats::{Collector, Mode, Statistics, observe};
use kernlet::tune::Tuner;
use kernlet::{Device, Element, Error, cache};

/// Tunes four variants, of which `quick` is the fastest that gives the right answer.
fn tune(device: &Device, mode: Mode, len: usize) -> Result<(&'static str, Statistics), Error> {
    const TUNER: Tuner = Tuner::new("advance", &["slow", "wrong", "quick", "unfit"]);
    let (collector, mut y) = (Collector::new(), device.zeros(len)?);
    let _guard = observe(mode, &collector)?;
    let winner = TUNER.run(device, &[len], |variant, device| {
        let (rounds, by) = *[(2000, 1), (0, 2), (200, 1)].get(variant).ok_or(Error::Unfit)?;
        advance(rounds, by, &mut y).launch(device, len)
    })?;
    if mode == Mode::Execute {
        assert!(device.read(&y)?.iter().all(|&value| value == 1), "it must apply once");
    }
    Ok((winner, collector.statistics()))
}

pub fn nothing_without_a_clock(device: &Device) -> Outcome {
    kernlet::set_board(None);
    assert_eq!(measure(device, Probe::Launch), Err(Error::NoClock));
    let (winner, counts) = tune(device, Mode::Execute, 2)?;
    assert_eq!((winner, counts.trials, counts.tunes.failed), ("slow", 0, 1));
    assert!(cache::list()?.is_empty());
    Ok(())
}

pub fn probes(device: &Device) -> Outcome {
    let instructions_per_second = 1e9 / board::INSTRUCTION_NS as f32;
    // Each with the least and the most that any of the boards can do in an instruction.
    let probes = [
        (Probe::Read(SMALLEST), 0.1..32.0),
        (Probe::Write(SMALLEST), 0.1..32.0),
        (Probe::Copy(SMALLEST), 0.1..32.0),
        (Probe::Arithmetic(Element::F32), 0.002..8.0),
        (Probe::Launch, 0.0001..0.1),
    ];
    for (probe, possible) in probes {
        let (first, second) = (measure(device, probe)?, measure(&new_device(), probe)?);
        let rate = first.per_second / instructions_per_second;
        defmt::info!("{}: {} for each instruction", probe, rate);
        assert!(possible.contains(&rate) && second.per_second == first.per_second);
        assert_eq!((first.is_cached, second.is_cached), (false, true));
    }
    assert!(matches!(measure(device, Probe::Read(HEAP as u32)), Err(Error::OutOfMemory { .. })));
    assert_eq!((device.memory().used, cache::clear()?), (0, 5));
    Ok(())
}

pub fn cache_and_bundles(device: &Device) -> Outcome {
    let is_cached = || measure(device, Probe::Launch).map(|figure| figure.is_cached);
    assert!(!is_cached()? && is_cached()?);
    let bundle = cache::export()?.leak();
    cache::set_environment("battery")?;
    assert!(!is_cached()?);
    cache::clear()?;
    cache::set_environment("default")?;
    cache::clear()?;

    bundle[10] ^= 1;
    assert!(matches!(cache::import(bundle), Err(Error::Cache { .. })));
    bundle[10] ^= 1;
    cache::use_bundle(bundle)?;
    assert!(is_cached()?);
    Ok(())
}

pub fn tuning(device: &Device) -> Outcome {
    let (winner, counts) = tune(device, Mode::Execute, 2)?;
    assert_eq!((winner, counts.tunes.made, counts.launches), ("quick", 1, 1));
    assert!(counts.trials > 0);
    let (winner, counts) = tune(&new_device(), Mode::Execute, 2)?;
    assert_eq!((winner, counts.tunes.loaded, counts.trials), ("quick", 1, 0));
    Ok(())
}

pub fn tuning_in_dry_runs(device: &Device) -> Outcome {
    let (_, counts) = tune(device, Mode::CompileOnly, 8)?;
    assert_eq!((counts.trials, counts.launches, counts.tunes.made), (0, 0, 0));
    let (winner, counts) = tune(device, Mode::CompileAndAutotune, 8)?;
    assert_eq!((winner, counts.launches, counts.tunes.made), ("quick", 0, 1));
    let (winner, counts) = tune(device, Mode::Execute, 8)?;
    assert_eq!((winner, counts.launches, counts.trials), ("quick", 1, 0));
    Ok(())
}
