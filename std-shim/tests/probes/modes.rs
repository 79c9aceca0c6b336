//! Probes in dry runs, statistics and profiles.

use crate::model::*;
use kernlet::probe::{self, Probe};
use kernlet::stats::{Collector, Mode, observe};
use kernlet::{Cost, Element, Error};
use std::sync::atomic::Ordering::Relaxed;

#[test]
fn a_dry_run_builds_the_kernels_and_measures_nothing() {
    let (_turn, device, collector) = (turn(), open("dry"), Collector::new());
    probe::measure(&device, Probe::Launch).unwrap();
    let launches = model(&device).launches.load(Relaxed);

    let _guard = observe(Mode::CompileOnly, &collector).unwrap();
    assert!(probe::measure(&device, Probe::Launch).unwrap().is_cached);
    let skipped = probe::least_time(&device, Cost::new(1, Element::F32, 1));
    assert_eq!(skipped, Err(Error::Skipped { kernel: "probe_read" }));
    let mut prepared = model(&device).prepared.lock().unwrap().clone();
    prepared.sort_unstable();
    prepared.dedup();
    assert_eq!(prepared, ["probe_arithmetic<f32>", "probe_copy", "probe_read", "probe_write"]);
    let statistics = collector.statistics();
    assert_eq!((statistics.kernels.made, statistics.probes, statistics.skipped), (4, 0, 0));
    assert_eq!(model(&device).launches.load(Relaxed), launches);
}

#[test]
fn figures_are_counted_and_their_launches_are_not() {
    let _turn = turn();
    for (mode, name) in [(Mode::Execute, "counted"), (Mode::CompileAndAutotune, "tuning")] {
        let (device, collector) = (open(name), Collector::timing(0));
        let _guard = observe(mode, &collector).unwrap();
        for probe in [Probe::Launch, Probe::Read(CACHE), Probe::Launch] {
            probe::measure(&device, probe).unwrap();
        }
        let statistics = collector.statistics();
        assert_eq!((statistics.probes, statistics.launches, statistics.skipped), (2, 0, 0));
        assert!(collector.profile().kernels.is_empty());
    }
}

#[test]
fn a_profile_places_declared_work_under_the_roofline() {
    let (_turn, collector) = (turn(), Collector::timing(0));
    let _guard = observe(Mode::Execute, &collector).unwrap();
    // Each launch takes 500 microseconds, and 1,250 operations must take 125.
    let costs = [Cost::new(1250, Element::I32, 8), Cost::default()];
    let devices = [open("declared"), open("silent")];
    for (device, cost) in devices.iter().zip(costs) {
        *model(device).ignored.lock().unwrap() = "increment";
        workload::increment(&mut [0]).cost(cost).launch(device, 1).unwrap();
    }
    let profile = collector.profile().with_rooflines().unwrap();
    let row = |name| profile.kernels.iter().find(|row| row.device == name).unwrap();
    assert_near(row("declared").percent_of_roofline.unwrap(), 25.0);
    assert_eq!(row("silent").percent_of_roofline, None);
    assert!(profile.to_string().contains(" 25%"), "{profile}");
}

#[test]
fn a_figure_is_not_kept_if_the_environment_changes_while_it_is_measured() {
    let (_turn, device) = (turn(), open("switched"));
    device.logger().redirect(Some(&|event| {
        if let kernlet::Event::Launched { .. } = event {
            kernlet::cache::set_environment("battery").unwrap();
        }
    }));
    let before = kernlet::cache::environment();
    assert_measured(probe::measure(&device, Probe::Launch), LAUNCHES_PER_SECOND);
    device.logger().redirect(None);
    let again = probe::measure(&device, Probe::Launch);
    kernlet::cache::set_environment(&before).unwrap();
    assert_measured(again, LAUNCHES_PER_SECOND);
}
