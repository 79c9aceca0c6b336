//! A cache folder, a bundle and a flash that release 0.1 wrote, on two mock parts, and a pipeline file.
//! Every later release must open them whole, so nothing in `fixtures` may be changed or written again.

use crate::nor::Nor;
use crate::support::*;

const BUNDLE: &[u8] = include_bytes!("fixtures/0.1/bundle.bin");
/// Both halves have been used, and the later one has an entry that was removed.
const FLASH: &[u8] = include_bytes!("fixtures/0.1/flash.bin");
/// A line for each entry in the folder. The others have those of the environment `default`.
const ENTRIES: &str = include_str!("fixtures/0.1/entries.txt");

fn line(entry: &cache::Entry) -> String {
    let cache::Entry { environment, part, backend, kind, version, name, value, .. } = entry;
    let [name, value] = [name, value].map(|bytes| bytes.escape_ascii());
    format!("{environment} {part} {backend} {kind:?} {version} {name} {value}")
}

fn assert_lists<'a>(entries: &[cache::Entry], lines: impl Iterator<Item = &'a str>) {
    let (mut found, mut expected) =
        (Vec::from_iter(entries.iter().map(line)), Vec::from_iter(lines));
    found.sort();
    expected.sort();
    assert_eq!(found, expected);
}

/// The part that made each entry must still be the same part, and be given it.
fn assert_found(entries: &[cache::Entry]) {
    for entry in entries {
        cache::set_environment(&entry.environment).unwrap();
        let device = part_with(&entry.part, |it| it.backend = "mock");
        let value = runtime::get(&device, entry.kind, entry.version, &entry.name);
        assert_eq!(value.as_deref(), Some(&entry.value[..]), "{}", line(entry));
    }
    assert!(warnings().is_empty());
}

#[test]
fn the_first_releases_bundle_is_imported_and_embedded() {
    let (_alone, _) = fresh();
    assert_eq!(cache::import(BUNDLE), Ok(4));
    let entries = cache::list().unwrap();
    assert_lists(&entries, ENTRIES.lines().filter(|line| line.starts_with("default")));
    assert_found(&entries);

    use_store(MemoryStore::new());
    cache::use_bundle(BUNDLE).unwrap();
    assert_found(&entries);
}

/// A later release may write to a folder that it opens, so it gets a copy.
#[cfg(feature = "std")]
fn copy_folder(name: &str, copy: &std::path::Path) {
    let original = format!("{}/tests/cache/fixtures/0.1/{name}", env!("CARGO_MANIFEST_DIR"));
    std::fs::create_dir_all(copy).unwrap();
    for file in std::fs::read_dir(original).unwrap().map(Result::unwrap) {
        std::fs::copy(file.path(), copy.join(file.file_name())).unwrap();
    }
}

#[cfg(feature = "std")]
#[test]
fn the_first_releases_folder_is_read() {
    let (_alone, folder) = fresh_folder();
    copy_folder("v1", &folder.path().join("v1"));
    let entries = cache::list().unwrap();
    assert_lists(&entries, ENTRIES.lines());
    assert_found(&entries);
}

#[cfg(feature = "std")]
#[test]
fn the_first_releases_pipeline_is_read() {
    let (_alone, folder) = fresh_folder();
    copy_folder("pipelines", &folder.path().join("v1/pipelines"));
    let entry = runtime::PipelineEntry::new("card", &[b"source"]).unwrap();
    assert_eq!(entry.get(), Some(b"machine code".into()));
}

#[test]
fn the_first_releases_flash_is_read() {
    let _alone = fresh();
    let flash = Nor::<4>::holding(FLASH.into());
    use_store(cache::FlashStore::new(flash, 0..FLASH.len() as u32).unwrap());
    let entries = cache::list().unwrap();
    assert_lists(&entries, ENTRIES.lines().filter(|line| line.starts_with("default")));
    assert_found(&entries);
}
