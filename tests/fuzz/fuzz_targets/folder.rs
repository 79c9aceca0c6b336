//! Whatever files a cache folder has, it can be read, written and cleared.

#![no_main]

use kernlet::cache::{self, FileStore, Key, Kind};
use kernlet_fuzz::{PART, digest, pieces, read_everything, seal};
use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

static FOLDER: LazyLock<PathBuf> =
    LazyLock::new(|| std::env::temp_dir().join(format!("kernlet-fuzz-{}", std::process::id())));
static STORE: LazyLock<FileStore> = LazyLock::new(|| FileStore::new(&*FOLDER));

/// The key that the record belongs under, if it is long enough to have one.
fn key(record: &mut [u8]) -> Option<Key> {
    let (start, rest) = record.split_at_mut_checked(20)?;
    let mut rest = pieces(rest);
    let fields = [&start[..4], &start[4..], &*rest.next()?, &*rest.next()?];
    Some(digest(&fields.map(|it| [&(it.len() as u32).to_le_bytes(), it].concat()).concat()))
}

// The input is laid out as a bundle, so that one can seed it. Each piece becomes a file. The bits
// of the first byte choose pieces to leave unmended.
libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut input = input.to_vec();
    let Some((head, body)) = input.split_at_mut_checked(8) else { return };
    let records = FOLDER.join("v1");
    fs::create_dir_all(&records).unwrap();
    for (nth, record) in pieces(body).take(8).enumerate() {
        if (head[0] ^ b'K') >> nth & 1 == 0 {
            seal(record);
        }
        let key = key(record).unwrap_or([nth as u8; 16]);
        fs::write(records.join(format!("{:032x}", u128::from_be_bytes(key))), record).unwrap();
    }
    cache::set_store(Some(&*STORE));
    read_everything();
    let bundle = cache::export().unwrap();
    assert_eq!(cache::import(&bundle), Ok(0));

    // A new version drops the part's older entries.
    let value = kernlet_runtime::cache::put(&PART, Kind::Tune, 2, b"name", b"value", false);
    cache::set_store(Some(&*STORE));
    assert_eq!(kernlet_runtime::cache::get(&PART, Kind::Tune, 2, b"name"), Some(value));
    assert_eq!(Ok(read_everything()), cache::clear());
    assert_eq!(fs::read_dir(&records).unwrap().count(), 1, "only the lock stays");
    fs::remove_dir_all(&*FOLDER).unwrap();
});
