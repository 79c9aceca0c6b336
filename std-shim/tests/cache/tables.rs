//! Values, versions and environments.

use crate::support::*;
use std::sync::Barrier;
use std::thread;

#[test]
fn the_first_value_stays_until_it_is_replaced() {
    let (_alone, _) = fresh();
    let device = part("a");
    assert_eq!(get(&device, "copy"), None);
    assert_eq!(put(&device, "copy", "1"), "1");
    assert_eq!(put(&device, "copy", "2"), "1");
    assert_eq!(replace(&device, "copy", "3"), "3");
    assert_eq!(get(&device, "copy").unwrap(), "3");
    restart();
    assert_eq!(get(&device, "copy").unwrap(), "3");
    assert!(warnings().is_empty());
}

#[test]
fn threads_that_race_agree() {
    let (_alone, _) = fresh();
    let start = Barrier::new(8);
    let race = |racer: usize| {
        let device = part("a");
        let lap = |lap: usize| {
            start.wait();
            put(&device, &lap.to_string(), &racer.to_string())
        };
        (0..200).map(lap).collect::<Vec<_>>()
    };
    let seen = thread::scope(|scope| {
        let racers: [_; 8] = std::array::from_fn(|racer| scope.spawn(move || race(racer)));
        racers.map(|racer| racer.join().unwrap())
    });
    restart();
    let kept: Vec<_> = (0..200).map(|lap| get(&part("a"), &lap.to_string()).unwrap()).collect();
    assert!(seen.iter().all(|seen| *seen == kept));
}

#[test]
fn the_longest_fields_fit() {
    let (_alone, _) = fresh();
    let device = part_with(&"p".repeat(300), |it| it.backend = "a backend with a long name");
    let (environment, name, value) = ("e".repeat(32), "n".repeat(48), "v".repeat(24));
    cache::set_environment(&environment).unwrap();
    runtime::put(&device, Kind::Tune, u16::MAX, name.as_bytes(), value.as_bytes(), false);
    let [entry] = cache::list().unwrap().try_into().unwrap();
    assert_eq!((entry.environment, entry.part), (environment, "p".repeat(85)));
    assert_eq!(
        (&*entry.backend, entry.kind, entry.version),
        ("a backend with a", Kind::Tune, 65535)
    );
    assert_eq!((entry.name, entry.value), (name.into(), value.into()));
}

#[test]
fn environments_are_switched_at_run_time() {
    let (_alone, _) = fresh();
    let device = part("a");
    put(&device, "copy", "fast");
    let before = runtime::generation();
    cache::set_environment("battery").unwrap();
    assert_ne!(runtime::generation(), before);
    assert_eq!(put(&device, "copy", "slow"), "slow");
    cache::set_environment("default").unwrap();
    assert_eq!(get(&device, "copy").unwrap(), "fast");

    for name in ["", &"e".repeat(33)] {
        assert!(cache::set_environment(name).unwrap_err().to_string().contains("1 to 32 bytes"));
    }
    assert_eq!(cache::environment(), "default");
    let listed: Vec<_> = cache::list().unwrap().into_iter().map(|it| it.environment).collect();
    assert_eq!(listed, ["battery", "default"]);
}

#[test]
fn older_versions_are_dropped_once_and_newer_ones_never() {
    let (_alone, _) = fresh();
    let put = |device, kind, version| runtime::put(&part(device), kind, version, b"n", b"v", false);
    let left = || -> Vec<_> {
        let listed = cache::list().unwrap().into_iter();
        listed
            .map(|it| format!("{} {} {:?} {}", it.environment, it.part, it.kind, it.version))
            .collect()
    };
    cache::set_environment("other").unwrap();
    put("a", Kind::Probe, 1);
    cache::set_environment("default").unwrap();
    put("a", Kind::Probe, 300);
    put("a", Kind::Probe, 1);
    put("a", Kind::Tune, 1);
    put("b", Kind::Probe, 1);
    assert_eq!(runtime::get(&part("a"), Kind::Probe, 2, b"n"), None);

    put("a", Kind::Probe, 2);
    let others = ["default a Tune 1", "default b Probe 1", "other a Probe 1"];
    assert_eq!(left(), [&["default a Probe 2", "default a Probe 300"][..], &others].concat());

    // An older program comes back, and this time keeps what it measures.
    restart();
    put("a", Kind::Probe, 1);
    restart();
    runtime::put(&part("a"), Kind::Probe, 2, b"another", b"v", false);
    assert_eq!(left()[0], "default a Probe 1");
}

#[test]
fn caching_can_be_switched_off() {
    let (_alone, _) = fresh();
    let device = part("a");
    put(&device, "copy", "1");
    cache::set_enabled(false);
    assert_eq!(get(&device, "copy"), None);
    assert_eq!(put(&device, "copy", "2"), "2");
    assert_eq!(put(&device, "read", "2"), "2");
    cache::set_enabled(true);
    assert_eq!(get(&device, "copy").unwrap(), "1");
    assert_eq!(names(), ["copy"]);
}

#[test]
fn clearing_empties_the_store_and_the_table() {
    let (_alone, store) = fresh();
    let device = part("a");
    put(&device, "copy", "1");
    cache::set_environment("other").unwrap();
    put(&device, "copy", "2");
    let before = runtime::generation();
    assert_eq!(cache::clear(), Ok(2));
    assert_ne!(runtime::generation(), before);
    assert_eq!(get(&device, "copy"), None);
    store.scan(&mut |_, record| panic!("{record:?} is left")).unwrap();
}

#[cfg(not(feature = "std"))]
#[test]
fn with_no_operating_system_the_store_is_memory() {
    let (_alone, _) = fresh();
    cache::set_store(None);
    let device = part("a");
    put(&device, "copy", "1");
    restart();
    assert_eq!(put(&device, "copy", "2"), "1");
    assert_eq!(names(), ["copy"]);
    assert_eq!(allocated(|| assert!(runtime::get(&device, Kind::Probe, 5, b"copy").is_some())), 0);
}
