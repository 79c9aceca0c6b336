//! Which devices share entries.

use crate::support::*;
use kernlet::{Board, Simd};

#[test]
fn identical_parts_share_entries() {
    let (_alone, _) = fresh();
    let (first, second) = (part("a"), part("a"));
    assert_ne!(first, second);
    put(&first, "copy", "1");
    assert_eq!(put(&second, "copy", "2"), "1");

    let cpu = || kernlet::cpu_with(Simd::best(), 1);
    put(&cpu(), "copy", "3");
    assert_eq!(get(&cpu(), "copy").unwrap(), "3");
}

#[test]
fn parts_that_differ_in_any_way_do_not() {
    let (_alone, _) = fresh();
    let long = "é".repeat(500);
    let parts = [
        part("a"),
        part("A"),
        part(""),
        part("a\0"),
        part("ab"),
        part("a/b"),
        part("a_b"),
        part(&long),
        part(&(long.clone() + "x")),
        part_with("a", |it| it.backend = "other"),
        part_with("a", |it| it.capacity += 1),
        part_with("a", |it| it.threads = Some(2)),
        part_with("a", |it| it.simd = Some(Simd::Scalar)),
        part_with("a", |it| it.fingerprint = "b".into()),
        // The same letters, split between the fields in other places.
        part_with("b", |it| it.fingerprint = "a".into()),
        part_with("", |it| it.fingerprint = "ab".into()),
        part_with("b", |it| it.backend = "testa"),
    ];
    for _ in 0..2 {
        for (i, device) in parts.iter().enumerate() {
            assert_eq!(put(device, "copy", &i.to_string()), i.to_string());
        }
        restart();
    }
    assert_eq!(names().len(), parts.len());
}

#[test]
fn each_clock_rate_and_model_has_its_own_entries() {
    struct Described(u32, &'static str);
    impl Board for Described {
        fn clock_hz(&self) -> Option<u32> {
            Some(self.0)
        }

        fn model(&self) -> &str {
            self.1
        }
    }
    static BOARDS: [Described; 3] = [Described(16, "x"), Described(168, "x"), Described(16, "y")];

    let (_alone, _) = fresh();
    let device = part("a");
    for _ in 0..2 {
        for (i, board) in BOARDS.iter().enumerate() {
            kernlet::set_board(Some(board));
            assert_eq!(put(&device, "copy", &i.to_string()), i.to_string());
        }
    }
}

#[cfg(all(feature = "std", target_os = "linux", target_arch = "x86_64"))]
#[test]
fn the_cpu_is_described_as_linux_describes_it() {
    let report = std::fs::read_to_string("/proc/cpuinfo").unwrap();
    let facts = || report.lines().filter_map(|line| line.split_once(':'));
    let fact = |name| facts().find(|it| it.0.trim() == name).unwrap().1.trim();
    let [vendor, family, model, brand] =
        ["vendor_id", "cpu family", "model", "model name"].map(fact);

    let device = kernlet::cpu();
    let Properties { fingerprint, capacity, .. } = device.properties();
    assert!(fingerprint.starts_with(&format!("{vendor} family {family} model {model} ")));
    // Some sandboxes keep the brand out of that file.
    assert!(fingerprint.contains(brand) || brand == "unknown", "{fingerprint}");
    assert_eq!(fingerprint.ends_with("(debug build)"), cfg!(debug_assertions));
    assert!(*capacity > 0 && capacity % (1 << 30) == 0);
}
