//! A GPU's pipelines and timestamps.

use crate::kernels::{bump, double};
use crate::{Outcome, alone, devices};
use kernlet::cache::{self, FileStore};
use kernlet::interop::wgpu::{Features, Limits};
use kernlet::interop::{DeviceExt, adapters};
use kernlet::stats::{Collector, Mode, observe};
use kernlet::{Device, Error};
use std::sync::Mutex;
use std::time::Duration;
use std::{fs, mem};

/// A new device with whatever `lessen` leaves it, if there is a GPU that has `needed`.
fn open(needed: Features, lessen: impl FnOnce(&mut Features, &mut Limits)) -> Option<Device> {
    devices().find(|device| device.wgpu().is_ok())?;
    let Some(adapter) = adapters().into_iter().find(|it| it.features().contains(needed)) else {
        crate::skip::say("a test of statistics", format!("no GPU has {needed}"));
        return None;
    };
    let (mut features, mut limits) = (adapter.features(), adapter.limits());
    lessen(&mut features, &mut limits);
    Some(adapter.open_with(features, limits).unwrap())
}

/// How many kernels a dry run makes and loads. The real run after it must then be right.
fn warm(device: &Device) -> Result<[u32; 2], Error> {
    let (mut y, collector) = (device.zeros(1)?, Collector::new());
    observe(Mode::CompileOnly, &collector).and_then(|_guard| bump(&mut y).launch(device, 1))?;
    device.fill(&mut y, 4)?;
    bump(&mut y).launch(device, 1)?;
    assert_eq!(device.read(&y)?, [5]);
    let kernels = collector.statistics().kernels;
    Ok([kernels.made, kernels.loaded])
}

const MADE: [u32; 2] = [1, 0];
const LOADED: [u32; 2] = [0, 1];

struct Warnings(Mutex<Vec<String>>);

impl log::Log for Warnings {
    fn enabled(&self, _: &log::Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &log::Record<'_>) {
        self.0
            .lock()
            .unwrap()
            .extend((record.target() == "kernlet").then(|| record.args().to_string()));
    }

    fn flush(&self) {}
}

#[test]
fn a_pipeline_is_made_once_for_a_device() -> Outcome {
    let _alone = alone();
    let Some(device) = open(Features::empty(), |it, _| it.remove(Features::PIPELINE_CACHE)) else {
        return Ok(());
    };
    assert_eq!([warm(&device)?, warm(&device)?], [MADE, LOADED]);

    // An indirect launch has a pipeline of its own.
    let (mut y, units) = (device.zeros(1)?, device.upload(&[1])?);
    for expected in [MADE, LOADED] {
        let collector = Collector::new();
        let _guard = observe(Mode::CompileOnly, &collector)?;
        bump(&mut y).launch_indirect(&device, &units)?;
        let kernels = collector.statistics().kernels;
        assert_eq!([kernels.made, kernels.loaded], expected);
    }
    Ok(())
}

#[test]
fn a_pipeline_outlasts_its_device_and_trouble_costs_a_compile() -> Outcome {
    static WARNINGS: Warnings = Warnings(Mutex::new(Vec::new()));
    let _alone = alone();
    let fresh = || open(Features::PIPELINE_CACHE, |_, _| {});
    let Some(first) = fresh() else { return Ok(()) };
    log::set_logger(&WARNINGS).unwrap();
    log::set_max_level(log::LevelFilter::Warn);
    let next = || Ok((warm(&fresh().unwrap())?, mem::take(&mut *WARNINGS.0.lock().unwrap()).len()));
    let folder = tempfile::tempdir().unwrap();
    cache::set_store(Some(Box::leak(Box::new(FileStore::new(folder.path())))));

    // The first device stays open, so nothing is saved by dropping it.
    assert_eq!((warm(&first)?, next()), (MADE, Ok::<_, Error>((LOADED, 0))));
    let pipelines = folder.path().join("v1/pipelines");
    for file in pipelines.read_dir().unwrap().map(|it| it.unwrap().path()) {
        let bytes = fs::read(&file).unwrap();
        fs::write(file, &bytes[..bytes.len().saturating_sub(1)]).unwrap();
    }
    assert_eq!([next()?, next()?], [(MADE, 1), (LOADED, 0)]);

    cache::set_enabled(false);
    assert_eq!(next()?, (MADE, 0));
    cache::clear()?;
    assert_eq!(next()?, (MADE, 0));
    cache::set_enabled(true);
    assert_eq!([next()?, next()?], [(MADE, 0), (LOADED, 0)]);

    fs::remove_dir_all(&pipelines).unwrap();
    fs::write(&pipelines, "in the way").unwrap();
    assert_eq!([next()?, next()?], [(MADE, 1), (MADE, 0)]);
    cache::set_store(None);
    Ok(())
}

/// Launches, and how many of them were timed.
fn counts(collector: &Collector) -> Vec<(&'static str, u64, u64)> {
    let mut rows = collector.profile().kernels;
    rows.sort_by_key(|row| row.kernel);
    assert!(rows.iter().all(|row| (row.timed > 0) == (row.time > Duration::ZERO)));
    rows.iter().map(|row| (row.kernel, row.launches, row.timed)).collect()
}

#[test]
fn a_launch_is_timed_once_whatever_it_takes() -> Outcome {
    const UNITS: usize = 5000;
    let _alone = alone();
    for has_timestamps in [true, false] {
        // Each launch takes 625 dispatches, whose arguments fill more than a page.
        let Some(device) = open(Features::TIMESTAMP_QUERY, |features, limits| {
            *features = Features::empty();
            features.set(Features::TIMESTAMP_QUERY, has_timestamps);
            limits.max_compute_workgroups_per_dimension = 8;
            limits.min_uniform_buffer_offset_alignment = 256;
        }) else {
            return Ok(());
        };
        let (mut x, mut y) = (device.zeros(UNITS)?, device.zeros(UNITS + 1)?);
        let (collector, units) = (Collector::timing(0), device.upload(&[3])?);
        bump(&mut x).launch(&device, UNITS)?;
        let guard = observe(Mode::Execute, &collector)?;
        bump(&mut x).launch(&device, UNITS)?;
        let mut encoder = device.wgpu()?.create_command_encoder(&Default::default());
        bump(&mut x).launch(&device.encoding(&mut encoder)?, UNITS)?;
        device.wgpu()?.queue().submit([encoder.finish()]);
        bump(&mut x).launch_indirect(&device, &units)?;
        double(&x, &mut y.slice_mut(1..)?).launch(&device, UNITS)?;
        drop(guard);
        bump(&mut y).launch(&device, 1)?;

        // These bytes share a report with the timestamps.
        assert_eq!(device.read(&y)?, [&[1, 8, 8, 8], &[6; UNITS - 3][..]].concat());
        let timed = u64::from(has_timestamps);
        assert_eq!(counts(&collector), [("bump", 3, 3 * timed), ("double", 1, timed)]);
    }
    Ok(())
}
