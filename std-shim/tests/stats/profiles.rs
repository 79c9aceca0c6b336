//! Counts, times and traces.

use crate::kernels::{bump, double};
use crate::later::{self, Later};
use crate::{Outcome, alone, devices};
use kernlet::stats::{Collector, Mode, observe};
use kernlet::{Board, Device, driver};
use serde_json::{Value, json};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// A clock that moves a microsecond each time that it is read.
struct Ticking(AtomicU64);

impl Board for Ticking {
    fn now(&self) -> Option<u64> {
        Some(self.0.fetch_add(1000, Relaxed))
    }
}

fn run(device: &Device, collector: &Collector, bumps: usize) -> Outcome {
    let (mut x, mut y) = (device.zeros(64)?, device.zeros(64)?);
    let _guard = observe(Mode::Execute, collector)?;
    (0..bumps).try_for_each(|_| bump(&mut x).launch(device, 64))?;
    double(&x, &mut y).launch(device, 64)?;
    device.sync()
}

#[test]
fn every_launch_is_counted_and_timed() -> Outcome {
    static CLOCK: Ticking = Ticking(AtomicU64::new(0));
    let _alone = alone();
    kernlet::set_board(Some(&CLOCK));
    for (device, count) in devices().flat_map(|it| [(it.clone(), 32), (it, 320)]) {
        let collector = Collector::timing(100);
        run(&device, &collector, count as usize)?;
        let mut rows = collector.profile().kernels;
        rows.sort_by_key(|row| row.kernel);
        let counts: Vec<_> = rows.iter().map(|row| (row.kernel, row.launches, row.timed)).collect();
        assert_eq!(counts, [("bump", count, count), ("double", 1, 1)], "on {device}");
        match device.properties().threads {
            Some(1) => assert_eq!(rows[0].time, Duration::from_micros(count)),
            _ => assert!(rows[0].time > Duration::ZERO, "on {device}"),
        }
        let trace = collector.trace();
        assert_eq!(
            (trace.launches() as u64, trace.left_out()),
            ((count + 1).min(100), (count + 1).saturating_sub(100))
        );
    }
    kernlet::set_board(None);
    Ok(())
}

#[test]
fn a_plain_collector_times_nothing() -> Outcome {
    let (_alone, collector) = (alone(), Collector::new());
    run(&driver::open(Later::default()), &collector, 2)?;
    let rows = collector.profile().kernels;
    assert_eq!((rows[0].kernel, rows[0].launches, rows[0].timed), ("bump", 2, 0));
    let trace: Value = serde_json::from_str(&collector.trace().to_string()).unwrap();
    assert_eq!(trace["traceEvents"], json!([]));
    Ok(())
}

#[test]
fn a_profile_is_a_table() -> Outcome {
    let (_alone, collector) = (alone(), Collector::timing(0));
    run(&driver::open(Later::default()), &collector, 3)?;
    let expected = r#"kernel  launches    total ms     mean us  roofline  device
bump           3       0.003        1.00         -  later \"one\"\n\\
double         1       0.001        1.00         -  later \"one\"\n\\
"#;
    assert_eq!(collector.profile().to_string(), expected);
    Ok(())
}

#[test]
fn a_trace_is_json_with_overlaps_on_different_threads() -> Outcome {
    let (_alone, collector) = (alone(), Collector::timing(10));
    run(&driver::open(Later::default()), &collector, 2)?;
    let trace: Value = serde_json::from_str(&collector.trace().to_string()).unwrap();
    let span = |name, tid, ts| json!({"ph": "X", "name": name, "pid": 1, "tid": tid, "ts": ts, "dur": 1.0});
    let name = json!({"ph": "M", "name": "process_name", "pid": 1, "args": {"name": later::NAME}});
    let expected =
        [name, span("bump", 1000, 0.0), span("bump", 1001, 0.6), span("double", 1000, 1.2)];
    assert_eq!(trace["traceEvents"], json!(expected));
    Ok(())
}
