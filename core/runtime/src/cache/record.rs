//! An entry as bytes. Users keep these, so format 1 must be read for ever.

use super::{Key, MAX_RECORD_BYTES};

const FORMAT: u8 = 1;

/// The kind of the record that names a part for people.
pub(super) const LABEL: u8 = 0;
/// Added to a kind, in the record which says that its older versions have been dropped.
pub(super) const SWEPT: u8 = 0x80;

pub(super) type Bytes = heapless::Vec<u8, MAX_RECORD_BYTES>;

/// 128-bit FNV-1a, which takes the least code of any digest this wide.
#[derive(Clone, Copy)]
pub(super) struct Digest(u128);

impl Digest {
    pub(super) const fn new() -> Self {
        Self(0x6c62272e_07bb0142_62b82175_6295c58d)
    }

    #[inline(never)]
    pub(super) fn add(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.0 = (self.0 ^ u128::from(byte)).wrapping_mul((1 << 88) + 0x13b);
        }
    }

    /// Adds the length first, so that no two lists of fields run together into the same bytes.
    #[inline(never)]
    pub(super) fn add_field(&mut self, bytes: &[u8]) {
        self.add(&(bytes.len() as u32).to_le_bytes());
        self.add(bytes);
    }

    pub(super) fn finish(self) -> Key {
        self.0.to_le_bytes()
    }
}

pub(super) fn checksum(bytes: &[u8]) -> [u8; 4] {
    let mut digest = Digest::new();
    digest.add(bytes);
    (digest.0 as u32).to_le_bytes()
}

#[derive(Clone, Copy)]
pub(super) struct Record<'a> {
    pub(super) kind: u8,
    pub(super) version: u16,
    pub(super) part: &'a Key,
    pub(super) environment: &'a [u8],
    pub(super) name: &'a [u8],
    pub(super) value: &'a [u8],
}

impl<'a> Record<'a> {
    fn head(&self) -> [u8; 4] {
        let [low, high] = self.version.to_le_bytes();
        [FORMAT, self.kind, low, high]
    }

    pub(super) fn key(&self) -> Key {
        let mut digest = Digest::new();
        for field in [&self.head(), &self.part[..], self.environment, self.name] {
            digest.add_field(field);
        }
        digest.finish()
    }

    /// The three fields that vary may take 133 bytes together.
    pub(super) fn encode(&self) -> Bytes {
        let mut bytes = Bytes::new();
        append(&mut bytes, &self.head());
        append(&mut bytes, self.part);
        for field in [self.environment, self.name, self.value] {
            append(&mut bytes, &[field.len() as u8]);
            append(&mut bytes, field);
        }
        let sum = checksum(&bytes);
        append(&mut bytes, &sum);
        bytes
    }

    /// `None` if the bytes are damaged, or of another format.
    pub(super) fn decode(bytes: &'a [u8]) -> Option<Self> {
        let (body, sum) = bytes.split_last_chunk()?;
        let (&[format, kind, low, high], rest) = body.split_first_chunk()?;
        let (part, mut rest) = rest.split_first_chunk()?;
        let (environment, name, value) = (take(&mut rest)?, take(&mut rest)?, take(&mut rest)?);
        let version = u16::from_le_bytes([low, high]);
        (format == FORMAT && rest.is_empty() && *sum == checksum(body)).then_some(Self {
            kind,
            version,
            part,
            environment,
            name,
            value,
        })
    }

    /// Like `decode`, but a record that belongs under another key is damaged too.
    pub(super) fn decode_at(key: &Key, bytes: &'a [u8]) -> Option<Self> {
        Self::decode(bytes).filter(|record| record.key() == *key)
    }
}

#[inline(never)]
pub(super) fn append(bytes: &mut Bytes, more: &[u8]) {
    assert!(bytes.extend_from_slice(more).is_ok(), "a cached record is too long");
}

/// Takes a length of one byte from the front of `rest`, and then that many bytes.
pub(super) fn take<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (&len, after) = rest.split_first()?;
    let field;
    (field, *rest) = after.split_at_checked(len.into())?;
    Some(field)
}
