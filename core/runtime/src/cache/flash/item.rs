//! What the log is made of: a record with its key, as it lies in flash.

use crate::cache::record::checksum;
use crate::cache::{Key, MAX_RECORD_BYTES};

/// The most bytes that a flash may read or write at a time.
pub(super) const MAX_WORD: usize = 32;
/// The record's length, and the key.
const HEAD: usize = 1 + size_of::<Key>();
const SUM: usize = 4;
/// No item takes more bytes.
pub(super) const MAX_ITEM: usize = (HEAD + MAX_RECORD_BYTES + SUM).next_multiple_of(MAX_WORD);

const ERASED: u8 = 0xff;

/// Bytes that may start with an item. They are aligned, for drivers that use DMA.
#[derive(Clone)]
#[repr(align(4))]
pub(super) struct Item(pub(super) [u8; MAX_ITEM]);

impl Item {
    pub(super) const BLANK: Self = Self([ERASED; _]);

    /// `None` if the record is too long.
    pub(super) fn new(key: &Key, record: &[u8]) -> Option<Self> {
        let mut item = Self::BLANK;
        let room = &mut item.0[..HEAD + MAX_RECORD_BYTES + SUM];
        let (body, sum) = room.get_mut(..HEAD + record.len() + SUM)?.split_last_chunk_mut()?;
        body[0] = record.len() as u8;
        body[1..HEAD].copy_from_slice(key);
        body[HEAD..].copy_from_slice(record);
        *sum = checksum(body);
        Some(item)
    }

    pub(super) fn is_blank(&self) -> bool {
        self.0.iter().all(|&byte| byte == ERASED)
    }

    pub(super) fn is_sound(&self) -> bool {
        let (body, rest) = self.0.split_at(HEAD + self.record().len());
        usize::from(self.0[0]) <= MAX_RECORD_BYTES && rest.starts_with(&checksum(body))
    }

    pub(super) fn key(&self) -> &Key {
        bytemuck::from_bytes(&self.0[1..HEAD])
    }

    pub(super) fn record(&self) -> &[u8] {
        &self.0[HEAD..][..usize::from(self.0[0]).min(MAX_RECORD_BYTES)]
    }

    /// The bytes that it takes in a flash with this word.
    pub(super) fn size(&self, word: usize) -> u32 {
        (HEAD + self.record().len() + SUM).next_multiple_of(word) as u32
    }
}
