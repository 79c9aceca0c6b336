//! The files that hold compiled pipelines.

use crate::support::*;
use kernlet::cache::{self, MAX_PIPELINE_BYTES, MemoryStore};
use kernlet_runtime::cache::PipelineEntry;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

fn put(entry: &PipelineEntry, body: &[u8]) {
    // SAFETY: no driver asks for the entries of this card.
    unsafe { entry.put(body) }
}

fn entry(source: &str) -> Option<PipelineEntry> {
    PipelineEntry::new("card", &[source.as_bytes()])
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let all = folder.join("v1/pipelines").read_dir().unwrap().map(|it| it.unwrap().path());
    all.filter(|path| !path.ends_with("lock")).collect()
}

#[test]
fn pipelines_follow_the_store_and_are_cleared_with_it() {
    let (_alone, folder) = fresh_folder();
    let [a, b] = ["a", "b"].map(|source| entry(source).unwrap());
    put(&a, b"code");
    assert_eq!((a.get(), b.get()), (Some(b"code".into()), None));
    assert_eq!(PipelineEntry::new("other card", &[b"a"]).unwrap().get(), None);
    put(&b, &vec![0; MAX_PIPELINE_BYTES]);
    assert_eq!(files(folder.path()).len(), 1);

    assert_eq!(cache::clear(), Ok(0));
    assert_eq!((a.get(), files(folder.path()).len()), (None, 0));
    cache::set_enabled(false);
    assert!(entry("a").is_none());
    cache::set_enabled(true);
    use_store(MemoryStore::new());
    assert!(entry("a").is_none());
}

#[test]
fn no_damaged_pipeline_is_given_out() {
    let (_alone, folder) = fresh_folder();
    let [a, b] = ["a", "b"].map(|source| entry(source).unwrap());
    put(&b, b"code");
    let others = fs::read(&files(folder.path())[0]).unwrap();
    cache::clear().unwrap();
    put(&a, b"code");
    let path = &files(folder.path())[0];
    let good = fs::read(path).unwrap();
    assert_eq!((&good[..9], &good[25..]), (&b"KERNPIPE\x01"[..], &b"code"[..]));

    let mut damaged = vec![others, [&good[..], &[0]].concat(), vec![0; MAX_PIPELINE_BYTES + 1]];
    for at in 0..good.len() {
        let mut flipped = good.clone();
        flipped[at] ^= 0x80;
        damaged.extend([flipped, good[..at].into()]);
    }
    for bytes in damaged {
        fs::write(path, bytes).unwrap();
        assert_eq!(a.get(), None);
    }
    put(&a, b"again");
    assert_eq!(a.get(), Some(b"again".into()));
}

#[test]
fn the_oldest_pipelines_make_room() {
    for (count, len, kept) in [(1030, 1, 1023), (20, 8 << 20, 15)] {
        let (_alone, folder) = fresh_folder();
        let pipelines = folder.path().join("v1/pipelines");
        fs::create_dir_all(&pipelines).unwrap();
        let path = |nth: u64| pipelines.join(format!("{nth:032x}"));
        for nth in 0..count {
            let file = File::create(path(nth)).unwrap();
            file.set_len(len).unwrap();
            file.set_modified(UNIX_EPOCH + Duration::from_secs(1_000_000_000 + nth)).unwrap();
        }
        put(&entry("a").unwrap(), b"code");
        assert!((0..count).filter(|&nth| path(nth).exists()).eq(count - kept..count));
        assert_eq!(entry("a").unwrap().get(), Some(b"code".into()));
    }
}
