//! The store in NOR flash.

use crate::nor::{BYTES, Nor, SECTOR, TEARS, noise};
use crate::support::*;
use runtime::FlashStore;
use std::collections::BTreeMap;
use std::ops::Range;

/// Two halves of two sectors, with a sector that is not the store's on either side.
const RANGE: Range<u32> = SECTOR as u32..5 * SECTOR as u32;

type Contents = BTreeMap<Key, Vec<u8>>;

fn open<const WORD: usize>(flash: &Nor<WORD>) -> FlashStore<Nor<WORD>> {
    FlashStore::new(flash.clone(), RANGE).unwrap()
}

fn contents(store: &dyn Store) -> Contents {
    let mut all = Contents::new();
    store.scan(&mut |key, record| _ = all.insert(*key, record.into())).unwrap();
    all.retain(|_, record| !record.is_empty());
    all
}

/// Puts the record, or removes the key if it is empty.
fn set(store: &dyn Store, key: &Key, record: &[u8]) -> Result<(), Error> {
    if record.is_empty() { store.remove(key) } else { store.put(key, record, &mut |_| false) }
}

fn with(mut contents: Contents, key: Key, record: &[u8]) -> Contents {
    contents.insert(key, record.into());
    contents.retain(|_, record| !record.is_empty());
    contents
}

/// New keys, replacements and removals. Some keys and records look like erased flash.
fn history() -> impl Iterator<Item = (Key, Vec<u8>)> {
    (0..24).map(|step: usize| {
        let key = [[0xff, 0, 7][step % 3]; 16];
        let len = if step == 4 { MAX_RECORD_BYTES } else { [50, 1, 75, 33, 0, 64, 0][step % 7] };
        (key, vec![if step % 4 == 1 { 0xff } else { step as u8 }; len])
    })
}

fn cut_everywhere<const WORD: usize>() {
    let (flash, mut old) = (Nor::<WORD>::holding((0..BYTES).map(noise).collect()), Contents::new());
    for (key, record) in history() {
        let (before, new) = (flash.chip().bytes.clone(), with(old.clone(), key, &record));
        for tear in TEARS {
            for finished in 0.. {
                let copy = Nor::<WORD>::holding(before.clone());
                copy.chip().cut = Some((finished, tear));
                let outcome = set(&open(&copy), &key, &record);
                assert_eq!(outcome.is_err(), copy.chip().is_off);
                if outcome.is_ok() {
                    break;
                }
                copy.chip().is_off = false;
                let store = open(&copy);
                let found = contents(&store);
                assert!(found == old || found == new, "{found:?} after {finished} operations");
                set(&store, &key, b"later").unwrap();
                assert_eq!(contents(&store), with(found, key, b"later"));
            }
        }
        set(&open(&flash), &key, &record).unwrap();
        assert_eq!((contents(&open(&flash)), stored(&open(&flash), &key)), (new.clone(), record));
        old = new;
    }
    let chip = flash.chip();
    assert!(chip.erases >= 6, "both halves were used, and the first again");
    assert!((0..BYTES).all(|at| RANGE.contains(&(at as u32)) || chip.bytes[at] == noise(at)));
}

#[test]
fn a_power_cut_leaves_the_old_value_or_the_new() {
    cut_everywhere::<1>();
    cut_everywhere::<4>();
    cut_everywhere::<32>();
}

#[test]
fn entries_outlast_a_reset_and_the_first_writer_wins() {
    let (_alone, flash, device) = (fresh(), Nor::<4>::erased(), part("A"));
    use_store(open(&flash));
    assert_eq!(put(&device, "speed", "1"), "1");
    let writes = flash.chip().writes;

    use_store(open(&flash));
    assert_eq!(put(&device, "speed", "2"), "1");
    assert_eq!(replace(&device, "speed", "1"), "1");
    assert_eq!(flash.chip().writes, writes, "nothing has changed");
    assert_eq!(replace(&device, "speed", "3"), "3");

    use_store(open(&flash));
    assert_eq!((get(&device, "speed").unwrap(), warnings()), ("3".into(), vec![]));
}

#[test]
fn full_flash_keeps_what_it_has_and_is_not_worn() {
    let (_alone, flash, device) = (fresh(), Nor::<4>::erased(), part("A"));
    use_store(open(&flash));
    for name in ('a'..='z').map(String::from) {
        assert_eq!(put(&device, &name, "1"), "1");
        assert_eq!(get(&device, &name).unwrap(), "1");
    }
    assert!(matches!(&warnings()[..], [only] if only.contains("the flash is full")));
    assert_eq!(flash.chip().erases, 2);

    restart();
    assert_eq!((get(&device, "a").unwrap(), get(&device, "z")), ("1".into(), None));
    assert_eq!(replace(&device, "a", "2"), "2");
    assert!(cache::clear().unwrap() > 0);
    put(&device, "z", "3");
    assert_eq!((names(), warnings()), (vec!["z".into()], vec![]));
}

#[test]
fn damage_costs_only_the_entries_that_it_touches() {
    let flash = Nor::<4>::erased();
    let all: Contents = (1..=3).map(|n| ([n; 16], vec![n; 40])).collect();
    all.iter().for_each(|(key, record)| set(&open(&flash), key, record).unwrap());
    for at in 0..2 * SECTOR {
        let copy = Nor::<4>::holding(flash.chip().bytes.clone());
        copy.chip().bytes[SECTOR + at] ^= 1 << (at % 8);
        let store = open(&copy);
        let found = contents(&store);
        assert!(found.iter().all(|(key, record)| all[key] == *record));
        assert!(found.len() >= 2 || at < 25, "a bit in byte {at} lost {found:?}");
        all.iter().for_each(|(key, record)| set(&store, key, record).unwrap());
        assert_eq!(contents(&store), all);
    }
}

#[test]
fn a_caller_that_preempts_another_does_not_wait() {
    let (store, key) = (open(&Nor::<4>::erased()), [1; 16]);
    set(&store, &key, b"first").unwrap();
    let mut met = Vec::new();
    let mut preempt = |_: &[u8]| {
        met.push(store.get(&key, &mut [0; _]).map(drop));
        met.extend([set(&store, &key, b"third"), store.remove(&key), store.scan(&mut |_, _| ())]);
        false
    };
    store.put(&key, b"second", &mut preempt).unwrap();
    assert_eq!((met, stored(&store, &key)), (vec![Err(Error::Busy); 4], b"second".into()));
}

#[test]
fn what_cannot_work_is_refused() {
    #[expect(clippy::reversed_empty_ranges)]
    for range in [0..0, 0..256, 0..768, 4..516, 1024..2048, 512..0] {
        assert!(matches!(FlashStore::new(Nor::<4>::erased(), range), Err(Error::Cache { .. })));
    }
    assert!(FlashStore::new(Nor::<64>::erased(), RANGE).is_err());
    assert!(set(&open(&Nor::<4>::erased()), &[0; 16], &[0; MAX_RECORD_BYTES + 1]).is_err());
}

#[test]
fn the_bytes_are_as_documented() {
    let item = |key: &[u8], record: &[u8]| {
        let body = [&[record.len() as u8], key, record].concat();
        let digest = body.iter().fold(0x6c62272e07bb014262b821756295c58d_u128, |hash, &byte| {
            (hash ^ u128::from(byte)).wrapping_mul((1 << 88) + 0x13b)
        });
        [&body, &digest.to_le_bytes()[..4]].concat()
    };
    let flash = Nor::<4>::erased();
    set(&open(&flash), &[9; 16], b"ab").unwrap();
    set(&open(&flash), &[9; 16], b"").unwrap();
    let header = item(b"KERNLET flash\0\0\x01", &[1, 0, 0, 0]);
    let expected = [header, vec![0xff; 7], item(&[9; 16], b"ab"), vec![0xff], item(&[9; 16], b"")];
    assert!(flash.chip().bytes[SECTOR..].starts_with(&expected.concat()));
}

#[test]
fn a_new_item_cannot_complete_a_torn_one_and_be_hidden_by_it() {
    let mut tried = 0;
    for seed in 0..32 {
        // This item's last word holds one byte of its checksum, and is never written.
        let flash = Nor::<4>::erased();
        set(&open(&flash), &[1; 16], &[seed; 4]).unwrap();
        let mut bytes = flash.chip().bytes.clone();
        let missing = usize::from(std::mem::replace(&mut bytes[SECTOR + 32 + 24], 0xff));
        if (1..=MAX_RECORD_BYTES).contains(&missing) {
            let (store, record) = (open(&Nor::<4>::holding(bytes)), vec![7; missing]);
            set(&store, &[2; 16], &record).unwrap();
            assert_eq!(stored(&store, &[2; 16]), record);
            tried += 1;
        }
    }
    assert!(tried > 0);
}

#[test]
fn a_write_does_not_bring_back_what_lies_past_a_gap() {
    let (flash, key) = (Nor::<4>::erased(), [1; 16]);
    for old in 0..14 {
        set(&open(&flash), &key, &[old; 11]).unwrap();
    }
    // The first items are gone, and the later ones are too far on to be read.
    flash.chip().bytes[SECTOR + 32..2 * SECTOR].fill(0xff);
    let store = open(&flash);
    assert_eq!(contents(&store), Contents::new());
    set(&store, &key, &[99; 40]).unwrap();
    assert_eq!(stored(&store, &key), [99; 40]);
}
