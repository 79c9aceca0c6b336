//! What makes two devices the same part.

use super::Key;
use super::record::Digest;
use crate::{Board, Properties, board};

/// The same for identical parts, whatever their indices, in every process.
pub(super) fn identify(properties: &Properties) -> Key {
    let Properties { backend, fingerprint, name, capacity, threads, simd, .. } = properties;
    let board = board::get();
    let mut digest = Digest::new();
    let mut add = |field: &[u8]| digest.add_field(field);
    add(backend.as_bytes());
    add(fingerprint.as_bytes());
    add(name.as_bytes());
    add(&capacity.to_le_bytes());
    add(&(threads.unwrap_or(0) as u32).to_le_bytes());
    add(simd.map_or("", |simd| simd.name()).as_bytes());
    add(&board.and_then(Board::clock_hz).unwrap_or(0).to_le_bytes());
    add(board.map_or("", Board::model).as_bytes());
    digest.finish()
}
