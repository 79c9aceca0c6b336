//! Bytes worked out from `docs/cache.md`, apart from the code. Users have such files, so these
//! must never be changed to make a test pass.

use crate::support::*;

/// Version 3 of the probe `copy` on `part("a")` is `fast`.
const KEY: &str = "88c7566e42c5e376f35ec860318b2053";
const RECORD: &str = "01010300ebcf27d902b19497847ea0c7726d2b9e0004636f7079046661737496\
    ddc1d6";
const BUNDLE: &str = "4b45524e4c4554012001000000ebcf27d902b19497847ea0c7726d2b9e000474\
    65737401614f31b1a52301010300ebcf27d902b19497847ea0c7726d2b9e0004\
    636f7079046661737496ddc1d63bd73645";

/// Version 0 on the same part, of kind 9 and in format 2.
const UNKNOWN: [(&str, &str); 2] = [
    (
        "d9587b48dfd799dcdd592db3b43bca11",
        "01090000ebcf27d902b19497847ea0c7726d2b9e0001780179fd0e10e6",
    ),
    (
        "8ce788565a11148d33adf779ac0d16cf",
        "02010000ebcf27d902b19497847ea0c7726d2b9e0001780179f00491af",
    ),
];
/// Those two, a probe `long` with a value of 100 bytes, and `RECORD`.
const MIXED: &str = "4b45524e4c4554011d01090000ebcf27d902b19497847ea0c7726d2b9e000178\
    0179fd0e10e61d02010000ebcf27d902b19497847ea0c7726d2b9e0001780179\
    f00491af8301010300ebcf27d902b19497847ea0c7726d2b9e00046c6f6e6764\
    7676767676767676767676767676767676767676767676767676767676767676\
    7676767676767676767676767676767676767676767676767676767676767676\
    7676767676767676767676767676767676767676767676767676767676767676\
    76767676cd7d040c2301010300ebcf27d902b19497847ea0c7726d2b9e000463\
    6f7079046661737496ddc1d686ba4d85";

fn bytes(hex: &str) -> Vec<u8> {
    (0..hex.len()).step_by(2).map(|i| u8::from_str_radix(&hex[i..i + 2], 16).unwrap()).collect()
}

fn key(hex: &str) -> Key {
    bytes(hex).try_into().unwrap()
}

#[test]
fn format_1_is_written() {
    let (_alone, store) = fresh();
    runtime::put(&part("a"), Kind::Probe, 3, b"copy", b"fast", false);
    assert_eq!(stored(store, &key(KEY)), bytes(RECORD));
    assert_eq!(cache::export().unwrap(), bytes(BUNDLE));
}

#[test]
fn format_1_is_read() {
    let (_alone, _) = fresh();
    assert_eq!(cache::import(&bytes(BUNDLE)), Ok(1));
    assert_eq!(runtime::get(&part("a"), Kind::Probe, 3, b"copy").unwrap(), b"fast");
}

#[cfg(feature = "std")]
#[test]
fn a_folder_in_format_1_is_read() {
    let (_alone, folder) = fresh_folder();
    std::fs::create_dir(folder.path().join("v1")).unwrap();
    std::fs::write(folder.path().join("v1").join(KEY), bytes(RECORD)).unwrap();
    assert_eq!(runtime::get(&part("a"), Kind::Probe, 3, b"copy").unwrap(), b"fast");
}

#[test]
fn unknown_records_are_left_alone() {
    let (_alone, store) = fresh();
    for (at, record) in UNKNOWN {
        store.put(&key(at), &bytes(record), &mut |_| false).unwrap();
    }
    put(&part("a"), "copy", "1");
    assert_eq!(names(), ["copy"]);
    for (at, record) in UNKNOWN {
        assert_eq!(stored(store, &key(at)), bytes(record));
    }
}

#[test]
fn what_a_bundle_has_that_is_unknown_is_passed_over() {
    let (_alone, _) = fresh();
    cache::set_environment(&"e".repeat(32)).unwrap();
    cache::use_bundle(bytes(MIXED).leak()).unwrap();
    assert_eq!(runtime::get(&part("a"), Kind::Probe, 3, b"long"), None);
    assert_eq!(cache::import(&bytes(MIXED)), Ok(1));
    assert_eq!(names(), ["copy"]);
}
