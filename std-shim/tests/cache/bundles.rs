//! Exporting, importing and embedding.

use crate::support::*;

/// A bundle with `copy` and `read` for one part, made in a store that is then put away.
fn bundle() -> Vec<u8> {
    put(&part("a"), "copy", "1");
    put(&part("a"), "read", "2");
    let bundle = cache::export().unwrap();
    use_store(MemoryStore::new());
    bundle
}

#[test]
fn a_bundle_carries_one_environment_to_another() {
    let (_alone, _) = fresh();
    put(&part("a"), "left behind", "0");
    cache::set_environment("from").unwrap();
    let bundle = bundle();

    cache::set_environment("to").unwrap();
    put(&part("a"), "read", "mine");
    let before = runtime::generation();
    assert_eq!(cache::import(&bundle), Ok(1));
    assert_ne!(runtime::generation(), before);
    assert_eq!(cache::import(&bundle), Ok(0));
    assert_eq!(get(&part("a"), "copy").unwrap(), "1");
    assert_eq!(get(&part("a"), "read").unwrap(), "mine");
    assert_eq!(names(), ["copy", "read"]);
}

#[test]
fn the_same_entries_give_the_same_bytes() {
    let (_alone, _) = fresh();
    let bundle = bundle();
    cache::set_environment("other").unwrap();
    put(&part("a"), "read", "2");
    put(&part("a"), "copy", "1");
    assert_eq!(cache::export().unwrap(), bundle);
}

#[test]
fn an_embedded_bundle_is_read_where_it_lies() {
    let (_alone, _) = fresh();
    let (bundle, device) = (bundle().leak(), part("a"));
    assert_eq!(allocated(|| cache::use_bundle(bundle).unwrap()), 0);
    assert_eq!(put(&device, "copy", "late"), "1");
    assert_eq!(get(&part("b"), "copy"), None);
    assert!(names().is_empty());

    replace(&device, "copy", "forced");
    restart();
    assert_eq!(get(&device, "copy").unwrap(), "forced");
    assert_eq!(get(&device, "read").unwrap(), "2");
    cache::set_enabled(false);
    assert_eq!(get(&device, "read"), None);
}

#[test]
fn a_damaged_bundle_is_refused_whole() {
    let (_alone, _) = fresh();
    let whole = bundle();
    let refusal = |bytes: Vec<u8>| {
        let error = cache::import(&bytes).unwrap_err();
        assert_eq!(cache::use_bundle(bytes.leak()), Err(error.clone()));
        error.to_string()
    };
    for at in 0..whole.len() {
        refusal(whole[..at].to_vec());
        for bit in 0..8 {
            let mut bytes = whole.clone();
            bytes[at] ^= 1 << bit;
            refusal(bytes);
        }
    }
    assert!(refusal(b"{}".to_vec()).contains("not a bundle"));
    assert!(refusal(b"KERNLET\x02".to_vec()).contains("this release does not know"));
    assert!(refusal([&whole[..], b"\n"].concat()).contains("damaged"));
    assert!(refusal([whole, vec![0; cache::MAX_BUNDLE_BYTES]].concat()).contains("1 MiB"));
    assert_eq!(get(&part("a"), "copy"), None);
}

#[cfg(feature = "std")]
#[test]
fn a_file_is_imported_in_bounded_memory() {
    let (_alone, folder) = fresh_folder();
    let path = folder.path().join("tunes.bin");
    assert!(cache::import_file(&path).unwrap_err().to_string().contains("tunes.bin"));
    std::fs::write(&path, bundle()).unwrap();
    assert_eq!(cache::import_file(&path), Ok(2));

    std::fs::File::options().write(true).open(&path).unwrap().set_len(1 << 30).unwrap();
    let refuse = || assert!(cache::import_file(&path).unwrap_err().to_string().contains("1 MiB"));
    assert!(allocated(refuse) < 8 << 20);
}
