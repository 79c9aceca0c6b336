//! Finding, appending and compacting items.

use super::item::{Item, MAX_ITEM, MAX_WORD};
use crate::cache::Key;
use crate::sync::has_reached;
use core::ops::Range;
use embedded_storage::nor_flash::NorFlash;
use kernlet_kernel::Error;

/// A header is an item with this key, whose last byte is the format. Its record is the generation.
const HEADER: Key = *b"KERNLET flash\0\0\x01";
/// The bytes that are set aside for it.
const HEADER_BYTES: u32 = MAX_WORD as u32;
const MIN_HALF: u32 = 256;

const FULL: Error = Error::Cache { reason: "the flash is full" };
const BROKEN: Error = Error::Cache { reason: "the flash cannot be read or written" };

pub(super) struct Log<F> {
    flash: F,
    start: u32,
    half_bytes: u32,
}

/// A place in the half that holds the log.
#[derive(Clone, Copy)]
struct Cursor {
    at: u32,
    /// Where the half ends.
    end: u32,
    generation: u32,
    /// Whether what comes just before it is not a sound item.
    follows_damage: bool,
}

impl<F: NorFlash> Log<F> {
    const WORD: usize = if F::READ_SIZE > F::WRITE_SIZE { F::READ_SIZE } else { F::WRITE_SIZE };

    pub(super) fn new(flash: F, range: Range<u32>) -> Result<Self, Error> {
        let refuse = |reason| Err(Error::Cache { reason });
        let (sector, half_bytes) = (F::ERASE_SIZE.max(Self::WORD), range.len() as u32 / 2);
        if !(MAX_WORD.is_multiple_of(F::READ_SIZE) && MAX_WORD.is_multiple_of(F::WRITE_SIZE)) {
            return refuse("the flash's word must divide 32 bytes");
        }
        if range.end as usize > flash.capacity() {
            return refuse("the range is not inside the flash");
        }
        if !(range.start as usize).is_multiple_of(sector)
            || !range.len().is_multiple_of(2 * sector)
            || half_bytes < MIN_HALF
        {
            return refuse("the range must be an even number of sectors, and at least 512 bytes");
        }
        Ok(Self { flash, start: range.start, half_bytes })
    }

    pub(super) fn scan(&mut self, visit: &mut dyn FnMut(&Key, &[u8])) -> Result<(), Error> {
        let (mut cursor, mut item) = (self.open()?, Item::BLANK);
        while self.next(&mut cursor, &mut item)? {
            visit(item.key(), item.record());
        }
        Ok(())
    }

    /// An empty record removes the key. Nothing is written if nothing would change.
    pub(super) fn put(
        &mut self,
        key: &Key,
        record: &[u8],
        stays: &mut dyn FnMut(&[u8]) -> bool,
    ) -> Result<(), Error> {
        let new = Item::new(key, record).ok_or(Error::Cache { reason: "a record is too long" })?;
        let first = self.open()?;
        let (mut cursor, mut item, mut old) = (first, Item::BLANK, None);
        while self.next(&mut cursor, &mut item)? {
            if item.key() == key {
                old = Some(item.clone());
            }
        }
        let old = old.as_ref().map_or(&[][..], Item::record);
        if (!old.is_empty() && stays(old)) || old == record {
            Ok(())
        } else if self.can_append(cursor, new.size(Self::WORD), &mut item)? {
            self.write(cursor.at, &new)
        } else {
            self.compact(first, &new)
        }
    }

    /// Whether an item of this size, written at the end of the log, would be read, and read last.
    fn can_append(&mut self, cursor: Cursor, size: u32, spare: &mut Item) -> Result<bool, Error> {
        // After damage, its bytes could complete a torn item, which would then hide them.
        if cursor.follows_damage || size > cursor.end - cursor.at {
            return Ok(false);
        }
        // It could also narrow an erased gap, so that readers go on to the older items beyond.
        Ok(!self.next(&mut Cursor { at: cursor.at + size, ..cursor }, spare)?)
    }

    /// The start of the log. Flash that has none is taken for a second half with no room, so that
    /// the first write sets the first half up.
    fn open(&mut self) -> Result<Cursor, Error> {
        let (mut newest, mut item) = (None::<Cursor>, Item::BLANK);
        let (middle, end) = (self.start + self.half_bytes, self.start + 2 * self.half_bytes);
        for half in [self.start..middle, middle..end] {
            self.read(half.clone(), &mut item)?;
            if item.is_sound()
                && *item.key() == HEADER
                && let Ok(generation) = item.record().try_into().map(u32::from_le_bytes)
                && newest.is_none_or(|other| has_reached(generation, other.generation))
            {
                newest = Some(Cursor {
                    at: half.start + HEADER_BYTES,
                    end: half.end,
                    generation,
                    follows_damage: false,
                });
            }
        }
        Ok(newest.unwrap_or(Cursor { at: end, end, generation: 0, follows_damage: false }))
    }

    /// Reads the next sound item, passing over damage a word at a time. If there is none, the cursor
    /// is left where any item that fits the half can be written.
    fn next(&mut self, cursor: &mut Cursor, item: &mut Item) -> Result<bool, Error> {
        while cursor.at < cursor.end {
            self.read(cursor.at..cursor.end, item)?;
            if item.is_blank() {
                break;
            }
            cursor.follows_damage =
                !item.is_sound() || item.size(Self::WORD) > cursor.end - cursor.at;
            if !cursor.follows_damage {
                cursor.at += item.size(Self::WORD);
                return Ok(true);
            }
            cursor.at += Self::WORD as u32;
        }
        Ok(false)
    }

    /// Moves to the other half, with `new` and the items that it leaves standing.
    fn compact(&mut self, first: Cursor, new: &Item) -> Result<(), Error> {
        let start = if first.end == self.start + self.half_bytes { first.end } else { self.start };
        // Counting first spares a store that is full an erase at every attempt.
        let mut needed = HEADER_BYTES;
        self.for_each_kept(first, new, &mut |_, item| {
            needed += item.size(Self::WORD);
            Ok(())
        })?;
        if needed > self.half_bytes {
            return Err(FULL);
        }
        let (mut at, end) = (start + HEADER_BYTES, start + self.half_bytes);
        self.flash.erase(start, end).or(Err(BROKEN))?;
        self.for_each_kept(first, new, &mut |log, item| {
            // A weak bit may read differently the second time.
            if item.size(Self::WORD) > end - at {
                return Err(FULL);
            }
            log.write(at, item)?;
            at += item.size(Self::WORD);
            Ok(())
        })?;
        let generation = first.generation.wrapping_add(1).to_le_bytes();
        self.write(start, &Item::new(&HEADER, &generation).ok_or(FULL)?)
    }

    /// Visits the last item of each key, as if `new` had been appended, unless that is a removal.
    fn for_each_kept(
        &mut self,
        mut cursor: Cursor,
        new: &Item,
        visit: &mut dyn FnMut(&mut Self, &Item) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (mut item, mut later) = (Item::BLANK, Item::BLANK);
        while self.next(&mut cursor, &mut item)? {
            let mut ahead = cursor;
            let mut is_kept = !item.record().is_empty() && item.key() != new.key();
            while is_kept && self.next(&mut ahead, &mut later)? {
                is_kept = later.key() != item.key();
            }
            if is_kept {
                visit(self, &item)?;
            }
        }
        if new.record().is_empty() { Ok(()) } else { visit(self, new) }
    }

    /// Fills `item` from the start of the range. What is past its end reads as erased.
    fn read(&mut self, range: Range<u32>, item: &mut Item) -> Result<(), Error> {
        *item = Item::BLANK;
        self.flash.read(range.start, &mut item.0[..range.len().min(MAX_ITEM)]).or(Err(BROKEN))
    }

    fn write(&mut self, at: u32, item: &Item) -> Result<(), Error> {
        self.flash.write(at, &item.0[..item.size(Self::WORD) as usize]).or(Err(BROKEN))
    }
}
