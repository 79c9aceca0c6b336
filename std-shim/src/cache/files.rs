//! The store that processes share: a file for each record.
//!
//! A record appears by a rename, so readers take no lock and never see half of one. Writers take
//! turns by a lock on a file, which the system releases however its holder ends.

mod pipelines;

use super::{Key, MAX_BUNDLE_BYTES, MAX_RECORD_BYTES, Store};
use crate::{Error, Message};
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::vec::Vec;
use std::{format, thread};

/// How long a writer waits for another, which may have been suspended.
const PATIENCE: Duration = Duration::from_secs(2);

/// A store in a folder, which any number of processes may use at once.
#[derive(Debug)]
pub struct FileStore {
    /// `None` if the user has no home.
    records: Option<PathBuf>,
    /// Whether the last wait for the lock was in vain, so that the next is not worth making.
    is_stuck: AtomicBool,
}

impl FileStore {
    /// A store in `folder`, which is made when it is first written to.
    pub fn new(folder: impl AsRef<Path>) -> Self {
        Self::at(Some(folder.as_ref()))
    }

    pub(crate) fn at(folder: Option<&Path>) -> Self {
        // A relative path must not follow the process to another working directory.
        let records = folder.map(|it| it.join("v1"));
        let records = records.map(|path| std::path::absolute(&path).unwrap_or(path));
        Self { records, is_stuck: AtomicBool::new(false) }
    }

    fn within<T>(&self, work: impl FnOnce(&Path) -> io::Result<T>) -> Result<T, Error> {
        let reason = "there is no home folder to keep it in: set KERNLET_CACHE_DIR";
        let folder = self.records.as_deref().ok_or(Error::Cache { reason })?;
        work(folder).map_err(|error| failure(folder, &error))
    }

    /// Makes the folder, and calls `work` as its only writer.
    fn locked(&self, folder: &Path, work: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
        fs::create_dir_all(folder)?;
        let lock = self.lock(folder)?;
        // Closing would not release it while a child that is being started has a copy.
        work().and(lock.unlock())
    }

    /// The lock is held until the file is dropped.
    fn lock(&self, folder: &Path) -> io::Result<File> {
        let path = folder.join("lock");
        if fs::symlink_metadata(&path).is_ok_and(|found| !found.is_file()) {
            return Err(io::Error::other("`lock` is not a plain file"));
        }
        let file = File::options().write(true).create(true).truncate(false).open(path)?;
        let start = Instant::now();
        loop {
            match file.try_lock() {
                Ok(()) => break,
                Err(TryLockError::Error(error)) => return Err(error),
                Err(_) if self.is_stuck.load(Relaxed) || start.elapsed() > PATIENCE => {
                    self.is_stuck.store(true, Relaxed);
                    return Err(io::Error::other("another process is keeping it locked"));
                }
                Err(_) => thread::sleep(Duration::from_micros(200)),
            }
        }
        self.is_stuck.store(false, Relaxed);
        Ok(file)
    }
}

impl Store for FileStore {
    fn get(&self, key: &Key, record: &mut [u8; MAX_RECORD_BYTES]) -> Result<usize, Error> {
        let found = self.within(|folder| read(&path_of(folder, key), MAX_RECORD_BYTES))?;
        let Some(bytes) = found else { return Ok(0) };
        // An empty file is a damaged record, and not a missing one.
        let bytes = if bytes.is_empty() { &[0] } else { &bytes[..] };
        record[..bytes.len()].copy_from_slice(bytes);
        Ok(bytes.len())
    }

    fn put(
        &self,
        key: &Key,
        record: &[u8],
        stays: &mut dyn FnMut(&[u8]) -> bool,
    ) -> Result<(), Error> {
        self.within(|folder| {
            self.locked(folder, || match read(&path_of(folder, key), MAX_RECORD_BYTES)? {
                Some(old) if stays(&old) => Ok(()),
                // A power cut may spoil a new record, which is then measured again, but not one
                // that was safe.
                old => replace(folder, key, record, old.is_some()),
            })
        })
    }

    fn remove(&self, key: &Key) -> Result<(), Error> {
        self.within(|folder| if_present(fs::remove_file(path_of(folder, key))).map(drop))
    }

    fn scan(&self, visit: &mut dyn FnMut(&Key, &[u8])) -> Result<(), Error> {
        self.within(|folder| {
            for found in if_present(fs::read_dir(folder))?.into_iter().flatten() {
                let path = found?.path();
                if let Some(key) = key_of(folder, &path).filter(|_| !path.is_dir()) {
                    // One that cannot be read is as good as damaged, and must not hide the rest.
                    visit(&key, &read(&path, MAX_RECORD_BYTES).ok().flatten().unwrap_or_default());
                }
            }
            Ok(())
        })
    }

    fn pipelines(&self) -> Option<&dyn super::PipelineStore> {
        Some(self)
    }
}

/// Only the holder of the lock may call this, since every writer drafts in the same file.
fn replace(folder: &Path, key: &Key, bytes: &[u8], is_synced: bool) -> io::Result<()> {
    let (path, draft) = (path_of(folder, key), folder.join("draft"));
    if_present(fs::remove_file(&draft))?;
    let mut file = File::create_new(&draft)?;
    file.write_all(bytes)?;
    if is_synced {
        file.sync_data()?;
    }
    drop(file);
    fs::rename(draft, path)
}

/// What is over `most` bytes long, or is not a plain file, reads as empty. Opening a pipe would
/// wait for ever.
fn read(path: &Path, most: usize) -> io::Result<Option<Vec<u8>>> {
    let Some(found) = if_present(fs::symlink_metadata(path))? else { return Ok(None) };
    if !found.is_file() {
        return Ok(Some(Vec::new()));
    }
    let bytes = if_present(read_just_over(path, most))?;
    Ok(bytes.map(|bytes| if bytes.len() > most { Vec::new() } else { bytes }))
}

/// Reads no more than it takes to tell that the file is over `most` bytes long.
fn read_just_over(path: &Path, most: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(most as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn if_present<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}

fn path_of(folder: &Path, key: &Key) -> PathBuf {
    folder.join(format!("{:032x}", u128::from_be_bytes(*key)))
}

fn key_of(folder: &Path, path: &Path) -> Option<Key> {
    let key = u128::from_str_radix(path.file_name()?.to_str()?, 16).ok()?.to_be_bytes();
    (path_of(folder, &key) == path).then_some(key)
}

fn failure(path: &Path, error: &io::Error) -> Error {
    Error::Store(Message::new(format_args!("{}: {error}", path.display())))
}

/// Like [`import`](super::import), from a file. One that is too long is refused without being read
/// to its end.
///
/// # Errors
/// The file cannot be read, or as for `import`.
pub fn import_file(path: impl AsRef<Path>) -> Result<usize, Error> {
    let path = path.as_ref();
    super::import(&read_just_over(path, MAX_BUNDLE_BYTES).map_err(|error| failure(path, &error))?)
}
