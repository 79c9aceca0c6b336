//! What the targets share: checksums, without which no input would get far, and a part.

use kernlet::cache::{self, Key, Kind};
use kernlet::driver::{self, Command, Driver, Memory};
use kernlet::probe::Stored;
use kernlet::{Device, DeviceKind, Error, Properties};
use std::alloc::Layout;
use std::sync::LazyLock;

/// 128-bit FNV-1a.
pub fn digest(bytes: &[u8]) -> Key {
    let step = |sum: u128, &byte: &u8| (sum ^ u128::from(byte)).wrapping_mul((1 << 88) + 0x13b);
    bytes.iter().fold(0x6c62272e_07bb0142_62b82175_6295c58d, step).to_le_bytes()
}

/// Makes the last four bytes the checksum of the rest.
pub fn seal(bytes: &mut [u8]) {
    if let Some((body, sum)) = bytes.split_last_chunk_mut::<4>() {
        sum.copy_from_slice(&digest(body)[..4]);
    }
}

/// The pieces of `rest`, each after a byte that gives its length.
pub fn pieces(mut rest: &mut [u8]) -> impl Iterator<Item = &mut [u8]> {
    std::iter::from_fn(move || {
        let (len, after) = std::mem::take(&mut rest).split_first_mut()?;
        let piece;
        (piece, rest) = after.split_at_mut_checked(usize::from(*len))?;
        Some(piece)
    })
}

struct Part;

impl Driver for Part {
    fn properties(&self) -> Properties {
        Properties::new("first", DeviceKind::Other, "mock", 1 << 20)
    }

    fn allocate(&self, _: Layout) -> Result<Memory, Error> {
        Err(Error::DeviceLost)
    }

    fn submit(&self, _: Command<'_>) -> Result<(), Error> {
        Err(Error::DeviceLost)
    }
}

/// One of the parts in the cache's fixtures, which seed the fuzzer.
pub static PART: LazyLock<Device> = LazyLock::new(|| driver::open(Part));

/// Reads the cache in each way that a program can, and gives the number of entries in the store.
pub fn read_everything() -> usize {
    let entries = cache::list().unwrap();
    for figure in entries.iter().filter_map(Stored::from_entry) {
        assert!(figure.per_second.is_finite() && figure.per_second > 0.0);
    }
    // The figure that the fixtures have. The table keeps each name for ever, so there is only one.
    _ = kernlet_runtime::cache::get(&PART, Kind::Probe, 1, b"c\x01\0\x08\0\0");
    entries.len()
}
