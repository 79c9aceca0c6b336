//! A folder that holds what it should not.

use crate::support::*;
use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

fn files(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|found| found.unwrap().path()).collect()
}

fn file_with(folder: &Path, text: &str) -> PathBuf {
    let has = |path: &PathBuf| String::from_utf8_lossy(&fs::read(path).unwrap()).contains(text);
    files(&folder.join("v1")).into_iter().find(has).unwrap()
}

fn pipe(path: &Path) {
    fs::remove_file(path).unwrap();
    assert!(Command::new("mkfifo").arg(path).status().unwrap().success());
}

#[test]
fn a_damaged_file_costs_a_warning_and_its_own_entry() {
    let (_alone, folder) = fresh_folder();
    let device = part("a");
    put(&device, "safe", "1");
    put(&device, "copy", "2");
    let (safe, path) = (file_with(folder.path(), "safe"), file_with(folder.path(), "copy"));
    let resize = |len| File::options().write(true).open(&path).unwrap().set_len(len).unwrap();
    let harms: [&dyn Fn(); 7] = [
        &|| resize(0),
        &|| resize(30),
        &|| resize(1 << 30),
        &|| fs::write(&path, [0xff; 40]).unwrap(),
        &|| _ = fs::copy(&safe, &path).unwrap(),
        &|| pipe(&path),
        &|| fs::remove_file(&path).and_then(|()| symlink(&safe, &path)).unwrap(),
    ];
    for (i, harm) in harms.iter().enumerate() {
        harm();
        restart();
        let bytes = allocated(|| {
            assert_eq!(get(&device, "copy"), None);
            assert_eq!(names(), ["safe"]);
            put(&device, "copy", &i.to_string());
        });
        assert!(bytes < 1 << 16);
        restart();
        assert_eq!(get(&device, "copy").unwrap(), i.to_string());
        assert_eq!(get(&device, "safe").unwrap(), "1");
        assert_eq!(warnings().len(), 1);
    }
}

#[test]
fn a_folder_of_empty_files_mends_itself() {
    let (_alone, folder) = fresh_folder();
    put(&part("a"), "copy", "1");
    files(&folder.path().join("v1")).iter().for_each(|path| fs::write(path, "").unwrap());
    restart();
    assert_eq!(put(&part("a"), "copy", "2"), "2");
    assert_eq!(warnings().len(), 1);
    restart();
    put(&part("a"), "read", "3");
    assert!(warnings().is_empty());
    assert_eq!(cache::list().unwrap()[0].part, "a");
}

#[test]
fn names_stay_inside_the_folder() {
    let (_alone, outer) = fresh_folder();
    let folder = outer.path().join("one/two/cache");
    use_store(cache::FileStore::new(&folder));
    let names = ["..", "../../x", "a/b", "..\\x", "CON", "lock", "a\0b", "\n", "日本"];
    for name in names {
        cache::set_environment(name).unwrap();
        put(&part(name), name, name);
        restart();
        assert_eq!(get(&part(name), name).unwrap(), name);
    }
    let records = folder.join("v1");
    for inner in records.ancestors().take(4) {
        assert_eq!(files(inner.parent().unwrap()), [inner]);
    }
    // Each has an entry, a label and a mark, and there is the lock.
    assert_eq!(files(&records).len(), 3 * names.len() + 1);
}

#[test]
fn other_files_are_neither_written_through_nor_cleared() {
    let (_alone, folder) = fresh_folder();
    put(&part("a"), "copy", "1");
    let at = |name| folder.path().join(name);
    fs::create_dir(at("v2")).unwrap();
    let others = ["notes", "v1/notes", "v1/abc", "v2/00000000000000000000000000000000"].map(at);
    others.iter().for_each(|path| fs::write(path, "mine").unwrap());
    symlink(at("notes"), at("v1/draft")).unwrap();
    put(&part("a"), "read", "2");

    fs::write(file_with(folder.path(), "copy"), "").unwrap();
    assert_eq!(cache::clear(), Ok(1));
    assert_eq!(files(&at("v1")).len(), 3);
    assert!(others.iter().all(|path| fs::read(path).unwrap() == b"mine"));
}

#[test]
fn a_folder_that_cannot_be_made_costs_a_warning() {
    let (_alone, folder) = fresh_folder();
    fs::write(folder.path().join("v1"), "").unwrap();
    assert_eq!(put(&part("a"), "copy", "1"), "1");
    assert_eq!(get(&part("a"), "copy").unwrap(), "1");
    let [warning] = warnings().try_into().unwrap();
    assert!(warning.contains(folder.path().to_str().unwrap()), "{warning}");
}

#[test]
fn a_lock_that_cannot_be_had_costs_a_warning() {
    let (_alone, folder) = fresh_folder();
    let device = part("a");
    put(&device, "safe", "1");
    let path = folder.path().join("v1/lock");
    let held = File::open(&path).unwrap();
    held.lock().unwrap();
    restart();
    assert_eq!(get(&device, "safe").unwrap(), "1");
    assert_eq!(put(&device, "copy", "2"), "2");
    assert!(warnings()[0].contains("keeping it locked"));

    held.unlock().unwrap();
    put(&device, "read", "3");
    pipe(&path);
    restart();
    put(&device, "write", "4");
    assert!(warnings()[0].contains("not a plain file"));
    assert_eq!(names(), ["read", "safe"]);
}
