//! Many records as one string of bytes, which is read where it lies.

use super::Value;
use super::record::{Record, checksum, take};
use super::settings::Settings;
use alloc::vec::Vec;
use kernlet_kernel::Error;

/// No bundle is longer than this.
pub const MAX_BUNDLE_BYTES: usize = 1 << 20;

const MAGIC: [u8; 7] = *b"KERNLET";
const FORMAT: u8 = 1;
const TOO_LONG: Error = Error::Cache { reason: "a bundle may not be over 1 MiB" };

/// Reads entries from `bundle`, as given by [`export`](super::export) and `include_bytes!`, in place
/// of any earlier one. It is not copied, and serves every environment. An entry in the store wins
/// over one in the bundle.
///
/// # Errors
/// [`Error::Cache`] if it is not a bundle, is damaged or is from a later release. Nothing changes.
pub fn use_bundle(bundle: &'static [u8]) -> Result<(), Error> {
    let records = open(bundle)?;
    Settings::change(|settings| settings.bundle = Some(records));
    Ok(())
}

/// Checks a bundle, and gives the part of it that holds the records.
pub(super) fn open(bundle: &[u8]) -> Result<&[u8], Error> {
    let refuse = |reason| Err(Error::Cache { reason });
    let Some((&format, rest)) = bundle.strip_prefix(&MAGIC).and_then(<[u8]>::split_first) else {
        return refuse("this is not a bundle");
    };
    if format != FORMAT {
        return refuse("the bundle is in a format that this release does not know");
    }
    if bundle.len() > MAX_BUNDLE_BYTES {
        return Err(TOO_LONG);
    }
    if let Some((records, sum)) = rest.split_last_chunk()
        && *sum == checksum(records)
    {
        let mut rest = records;
        while take(&mut rest).is_some() {}
        if rest.is_empty() {
            return Ok(records);
        }
    }
    refuse("the bundle is damaged")
}

/// The records that this release can read.
pub(super) fn records(mut rest: &[u8]) -> impl Iterator<Item = Record<'_>> {
    core::iter::from_fn(move || take(&mut rest)).filter_map(Record::decode)
}

pub(super) fn find(bundle: &[u8], wanted: &Record<'_>) -> Option<Value> {
    let found = records(bundle).find(|it| {
        (it.kind, it.version) == (wanted.kind, wanted.version)
            && (it.part, it.name) == (wanted.part, wanted.name)
    })?;
    Value::from_slice(found.value).ok()
}

pub(super) fn build<'a>(records: impl Iterator<Item = Record<'a>>) -> Result<Vec<u8>, Error> {
    let mut body = Vec::new();
    for record in records {
        let bytes = Record { environment: &[], ..record }.encode();
        body.push(bytes.len() as u8);
        body.extend_from_slice(&bytes);
    }
    let bundle = [&MAGIC[..], &[FORMAT], &body, &checksum(&body)].concat();
    if bundle.len() > MAX_BUNDLE_BYTES { Err(TOO_LONG) } else { Ok(bundle) }
}
