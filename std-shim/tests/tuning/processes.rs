//! What a second process finds, and what the environment can ask for.

use crate::rig::{increment, open, set_clock};
use kernlet::stats::{Collector, Mode, observe};
use std::path::Path;
use std::process::Command;

const ROLE: &str = "TUNING_TEST_CHILD";

/// Tunes, and gives the winner and the number of trials.
fn child() -> Result<(&'static str, u64), kernlet::Error> {
    set_clock();
    let (device, collector) = (open("child", true), Collector::new());
    let _guard = observe(Mode::Execute, &collector)?;
    let mut y = device.zeros(8)?;
    let winner = increment(&device, [1100, 1000, 1050], &mut y)?;
    assert_eq!(device.read(&y)?, [1; 8]);
    Ok((winner, collector.statistics().trials))
}

fn spawn(cache: &Path, setting: &str) -> String {
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["processes::", "--nocapture"])
        .envs([(ROLE, "1"), ("KERNLET_TUNE", setting)])
        .env("KERNLET_CACHE_DIR", cache)
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stderr).unwrap().trim().into()
}

#[test]
fn a_second_process_makes_no_trials_and_obeys_its_environment() {
    if std::env::var_os(ROLE).is_some() {
        return match child() {
            Ok((winner, trials)) => eprintln!("{winner} after {trials}"),
            Err(error) => eprintln!("{error}"),
        };
    }
    let cache = tempfile::tempdir().unwrap();
    let outcomes = ["0ms", "", "on", "0ms", "off"].map(|setting| spawn(cache.path(), setting));
    assert_eq!(outcomes, ["a after 0", "b after 21", "b after 0", "b after 0", "a after 0"]);
    assert!(spawn(cache.path(), "fast").starts_with("KERNLET_TUNE is \"fast\", but must be"));
}
