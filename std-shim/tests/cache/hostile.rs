//! Bundles that were made to do harm, and so have the right checksums.

use crate::support::*;
use kernlet::cache::MAX_BUNDLE_BYTES;

/// The bytes in a bundle that are not its body.
const FRAME: usize = 12;

/// The bytes and their checksum, which takes only the low 32 bits of each constant of the digest.
fn sealed(bytes: &[u8]) -> Vec<u8> {
    let step = |sum: u32, &byte: &u8| (sum ^ u32::from(byte)).wrapping_mul(0x13b);
    [bytes, &bytes.iter().fold(0x6295_c58d, step).to_le_bytes()].concat()
}

fn field(bytes: &[u8]) -> Vec<u8> {
    [&[u8::try_from(bytes.len()).unwrap()], bytes].concat()
}

/// A record as it is in a bundle's body. `fields` are its environment, name and value.
fn record(kind: u8, fields: [&[u8]; 3]) -> Vec<u8> {
    field(&sealed(&[&[1, kind, 0, 0], &[7; 16][..], &fields.map(field).concat()].concat()))
}

fn bundle(body: &[u8]) -> Vec<u8> {
    [b"KERNLET\x01", &sealed(body)[..]].concat()
}

#[test]
fn a_bundle_of_nothing_but_rubbish_takes_no_memory() {
    let (_alone, _) = fresh();
    let body = MAX_BUNDLE_BYTES - FRAME;
    let refused = |reason| Err(Error::Cache { reason });
    for (bytes, outcome) in [
        // A million empty records, and then one more than there is room for.
        (bundle(&vec![0; body]), Ok(0)),
        (bundle(&vec![0; body + 1]), refused("a bundle may not be over 1 MiB")),
        // The longest records, of which the last runs past the end.
        (bundle(&vec![0xff; body]), refused("the bundle is damaged")),
    ] {
        assert_eq!(allocated(|| assert_eq!(cache::import(&bytes), outcome)), 0);
    }
}

#[test]
fn a_field_that_is_too_long_is_passed_over() {
    let (_alone, _) = fresh();
    cache::set_environment(&"e".repeat(32)).unwrap();
    // For a label and for a tune: its kind, its longest name and value, and whether it is an entry.
    for (kind, name, value, entries) in [(0, 16, 85, 0), (2, 48, 24, 1)] {
        let import = |lengths: [usize; 3]| {
            cache::import(&bundle(&record(kind, lengths.map(|len| &[0xff; 228][..len]))))
        };
        let before = cache::export();
        for lengths in [[0, name + 1, value], [0, name, value + 1], [0, 228, 0], [228, 0, 0]] {
            assert_eq!((import(lengths), &cache::export()), (Ok(0), &before));
        }
        assert_eq!(import([32, name, value]), Ok(entries));
        assert_ne!(cache::export(), before);
    }
    // What is not text is shown as well as it can be.
    assert_eq!(cache::list().unwrap()[0].part, "\u{fffd}".repeat(85));
}

#[test]
fn the_most_entries_that_fit_are_imported_in_bounded_memory() {
    let (_alone, _) = fresh();
    let entry = |nth: usize| record(2, [&[], &(nth as u16).to_be_bytes(), &[]]);
    let count = (MAX_BUNDLE_BYTES - FRAME) / entry(0).len();
    let full = bundle(&(0..count).flat_map(entry).collect::<Vec<_>>());
    assert!(allocated(|| assert_eq!(cache::import(&full), Ok(count))) < 8 << 20);
    assert!(cache::export().unwrap() == full);

    assert_eq!(cache::import(&bundle(&entry(count))), Ok(1));
    assert_eq!(cache::export(), Err(Error::Cache { reason: "a bundle may not be over 1 MiB" }));
}
