//! Whatever a flash holds, a write changes one record, or else nothing because the flash is full.

#![no_main]

use embedded_storage::nor_flash::{
    ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash, check_erase, check_read, check_write,
};
use kernlet::Error;
use kernlet::cache::{FlashStore, Key, Store};
use kernlet_fuzz::seal;
use std::collections::BTreeMap;

const HALF: usize = 512;
const WORD: usize = 4;

/// It panics at any use that a real part would not allow.
struct Nor([u8; 2 * HALF]);

impl ErrorType for Nor {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for Nor {
    const READ_SIZE: usize = WORD;

    fn read(&mut self, at: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        check_read(self, at, bytes.len()).unwrap();
        bytes.copy_from_slice(&self.0[at as usize..][..bytes.len()]);
        Ok(())
    }

    fn capacity(&self) -> usize {
        self.0.len()
    }
}

impl NorFlash for Nor {
    const WRITE_SIZE: usize = WORD;
    const ERASE_SIZE: usize = HALF;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        check_erase(self, from, to).unwrap();
        self.0[from as usize..to as usize].fill(0xff);
        Ok(())
    }

    fn write(&mut self, at: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        check_write(self, at, bytes.len()).unwrap();
        let place = &mut self.0[at as usize..][..bytes.len()];
        assert!(place.iter().all(|&byte| byte == 0xff), "a word is written twice");
        place.copy_from_slice(bytes);
        Ok(())
    }
}

/// Gives a half a header, and its first items their checksums.
fn mend(half: &mut [u8], items: u8) {
    half[..17].copy_from_slice(b"\x04KERNLET flash\0\0\x01");
    seal(&mut half[..25]);
    let mut at = 32;
    for _ in 0..items {
        let Some(len) = half.get(at).map(|&len| 21 + usize::from(len)) else { return };
        half.get_mut(at..at + len).into_iter().for_each(seal);
        at += len.next_multiple_of(WORD);
    }
}

fn contents(store: &dyn Store) -> BTreeMap<Key, Vec<u8>> {
    let mut all = BTreeMap::new();
    store.scan(&mut |key, record| _ = all.insert(*key, record.to_vec())).unwrap();
    all.retain(|_, record| !record.is_empty());
    all
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&[first, second, len], image)) = input.split_first_chunk() else { return };
    let mut flash = Nor([0xff; _]);
    flash.0.iter_mut().zip(image).for_each(|(to, from)| *to = *from);
    for (half, items) in flash.0.chunks_mut(HALF).zip([first, second]) {
        items.checked_sub(128).into_iter().for_each(|items| mend(half, items));
    }
    let store = FlashStore::new(flash, 0..2 * HALF as u32).unwrap();
    let mut expected = contents(&store);
    let keys = [[0; 16], [1; 16], expected.keys().next().copied().unwrap_or_default()];
    let record = vec![len; usize::from(len % 160) + 1];
    for key in keys {
        match store.put(&key, &record, &mut |_| false) {
            Ok(()) => _ = expected.insert(key, record.clone()),
            Err(error) => assert_eq!(error, Error::Cache { reason: "the flash is full" }),
        }
        assert_eq!(contents(&store), expected);
    }
});
