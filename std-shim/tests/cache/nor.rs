//! A mock NOR flash, whose power can be cut.

use embedded_storage::nor_flash::{
    ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash, check_erase, check_read, check_write,
};
use std::sync::{Arc, Mutex, MutexGuard};

pub const SECTOR: usize = 256;
pub const BYTES: usize = 6 * SECTOR;

/// Which bits of its `len` bytes an operation has changed when the power goes, for the byte `at`.
pub type Tear = fn(at: usize, len: usize) -> u8;

pub const TEARS: [Tear; 8] = [
    |_, _| 0,
    |_, _| 0xff,
    |at, _| if at == 0 { 0x0f } else { 0 },
    |at, len| if at < len / 2 { 0xff } else { 0 },
    |at, len| if at < len / 2 { 0 } else { 0xff },
    |at, len| if at < 4 || at + 4 >= len { 0xff } else { 0 },
    |at, _| if at < 32 { 0 } else { 0xff },
    |at, _| noise(at),
];

pub fn noise(at: usize) -> u8 {
    ((at as u32 + 1).wrapping_mul(0x9e37_79b1).rotate_left(9).wrapping_mul(0x85eb_ca6b) >> 24) as u8
}

#[derive(Default)]
pub struct Chip {
    pub bytes: Vec<u8>,
    /// How many more writes and erases finish, and what becomes of the next.
    pub cut: Option<(usize, Tear)>,
    pub is_off: bool,
    pub writes: usize,
    pub erases: usize,
}

/// A flash with words of so many bytes. Clones are the same chip.
#[derive(Clone)]
pub struct Nor<const WORD: usize>(Arc<Mutex<Chip>>);

impl<const WORD: usize> Nor<WORD> {
    pub fn holding(bytes: Vec<u8>) -> Self {
        Self(Arc::new(Mutex::new(Chip { bytes, ..Chip::default() })))
    }

    pub fn erased() -> Self {
        Self::holding(vec![0xff; BYTES])
    }

    pub fn chip(&self) -> MutexGuard<'_, Chip> {
        self.0.lock().unwrap()
    }
}

impl Chip {
    fn change(&mut self, start: usize, wanted: &[u8]) -> Result<(), NorFlashErrorKind> {
        self.check_power()?;
        let tear = self.cut.take_if(|(left, _)| *left == 0).map(|(_, tear)| tear);
        self.cut.iter_mut().for_each(|(left, _)| *left -= 1);
        for (at, (byte, new)) in self.bytes[start..].iter_mut().zip(wanted).enumerate() {
            *byte ^= (*byte ^ new) & tear.map_or(0xff, |tear| tear(at, wanted.len()));
        }
        self.is_off = tear.is_some();
        self.check_power()
    }

    fn check_power(&self) -> Result<(), NorFlashErrorKind> {
        if self.is_off { Err(NorFlashErrorKind::Other) } else { Ok(()) }
    }
}

impl<const WORD: usize> ErrorType for Nor<WORD> {
    type Error = NorFlashErrorKind;
}

impl<const WORD: usize> ReadNorFlash for Nor<WORD> {
    const READ_SIZE: usize = WORD;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        check_read(self, offset, bytes.len()).unwrap();
        let chip = self.chip();
        bytes.copy_from_slice(&chip.bytes[offset as usize..][..bytes.len()]);
        chip.check_power()
    }

    fn capacity(&self) -> usize {
        self.chip().bytes.len()
    }
}

impl<const WORD: usize> NorFlash for Nor<WORD> {
    const WRITE_SIZE: usize = WORD;
    const ERASE_SIZE: usize = SECTOR;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        check_erase(self, from, to).unwrap();
        let mut chip = self.chip();
        (from as usize..to as usize).step_by(SECTOR).try_for_each(|sector| {
            chip.erases += 1;
            chip.change(sector, &[0xff; SECTOR])
        })
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        check_write(self, offset, bytes.len()).unwrap();
        let mut chip = self.chip();
        let before = &chip.bytes[offset as usize..][..bytes.len()];
        assert!(before.iter().all(|&byte| byte == 0xff), "a word at {offset} is written twice");
        chip.writes += 1;
        chip.change(offset as usize, bytes)
    }
}
