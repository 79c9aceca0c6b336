//! A file for each compiled pipeline, in a folder that is kept within bounds.

use super::{FileStore, if_present, key_of, path_of, read, replace};
use crate::Error;
use crate::cache::{Key, MAX_PIPELINE_BYTES, PipelineStore};
use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::vec::Vec;
use std::{fs, io};

const FOLDER: &str = "pipelines";
const MOST_FILES: usize = 1024;
const MOST_BYTES: u64 = 128 << 20;

// SAFETY: the files are in the user's own cache folder, which is trusted as their programs are.
unsafe impl PipelineStore for FileStore {
    fn get(&self, key: &Key) -> Result<Option<Vec<u8>>, Error> {
        self.within(|records| read(&path_of(&records.join(FOLDER), key), MAX_PIPELINE_BYTES))
    }

    fn put(&self, key: &Key, bytes: &[u8]) -> Result<(), Error> {
        self.within(|records| {
            let folder = &records.join(FOLDER);
            self.locked(folder, || {
                keep_newest(folder, MOST_FILES - 1, MOST_BYTES.saturating_sub(bytes.len() as u64))?;
                replace(folder, key, bytes, false)
            })
        })
    }

    fn clear(&self) -> Result<(), Error> {
        self.within(|records| keep_newest(&records.join(FOLDER), 0, 0))
    }
}

/// Removes the oldest files, until no more than this many are left, with no more than these bytes.
fn keep_newest(folder: &Path, files: usize, bytes: u64) -> io::Result<()> {
    let mut all = Vec::<(_, u64, PathBuf)>::new();
    for found in if_present(fs::read_dir(folder))?.into_iter().flatten() {
        let found = found?;
        let (path, facts) = (found.path(), if_present(found.metadata())?);
        if let Some(facts) = facts.filter(|it| !it.is_dir() && key_of(folder, &path).is_some()) {
            all.push((Reverse(facts.modified()?), facts.len(), path));
        }
    }
    all.sort_unstable();
    let mut total = 0u64;
    for (newer, (_, len, path)) in all.into_iter().enumerate() {
        total = total.saturating_add(len);
        if newer >= files || total > bytes {
            if_present(fs::remove_file(path))?;
        }
    }
    Ok(())
}
