//! The bytes behind memories.

use super::shadow::{Shadow, Stamp};
use crate::Stop;
use crate::code::{Memory, Program, Space, Type};
use alloc::vec::Vec;

pub(crate) enum Bytes<'a> {
    Fixed(&'a [u8]),
    Lent(&'a mut [u8]),
    Owned(Vec<u8>),
}

impl Bytes<'_> {
    pub fn zeroed(len: u64) -> Result<Self, Stop> {
        let mut bytes = Vec::new();
        let room = usize::try_from(len).ok().filter(|&len| bytes.try_reserve_exact(len).is_ok());
        bytes.resize(room.ok_or(Stop::OutOfMemory(len))?, 0);
        Ok(Self::Owned(bytes))
    }

    #[inline]
    pub fn get(&self) -> &[u8] {
        match self {
            Self::Fixed(bytes) => bytes,
            Self::Lent(bytes) => bytes,
            Self::Owned(bytes) => bytes,
        }
    }

    /// Those that can be written.
    #[inline]
    pub fn get_mut(&mut self) -> &mut [u8] {
        match self {
            Self::Fixed(_) => &mut [],
            Self::Lent(bytes) => bytes,
            Self::Owned(bytes) => bytes,
        }
    }
}

pub(crate) struct Bank<'a> {
    pub bytes: Bytes<'a>,
    /// Present if units share it, and can write it.
    pub(super) shadow: Option<Shadow>,
}

impl<'a> Bank<'a> {
    /// One for each slice argument, and then one for each memory.
    pub fn all(
        program: &Program<'a>,
        buffers: Vec<Bytes<'a>>,
        units: usize,
    ) -> Result<Vec<Self>, Stop> {
        let argument = |(number, bytes): (u32, Bytes<'a>)| {
            let views = program.memories.iter().filter(|it| it.space == Space::Buffer(number));
            let smallest = views.map(|it| it.ty.size()).min();
            let smallest = smallest.filter(|_| !matches!(bytes, Bytes::Fixed(_)));
            Ok(Self { shadow: smallest.map(|size| Shadow::new(bytes.get().len(), size)), bytes })
        };
        let own = |memory: &Memory<'a>| {
            let size = memory.ty.size();
            let bytes = match memory.space {
                Space::Buffer(_) => Bytes::Fixed(&[]),
                Space::Table(bytes) => Bytes::Fixed(bytes),
                Space::Group(len) => Bytes::zeroed(u64::from(len) * size as u64)?,
                Space::Private(len) => Bytes::zeroed(u64::from(len) * (size * units) as u64)?,
            };
            let is_shared = matches!(memory.space, Space::Group(_));
            Ok(Self { shadow: is_shared.then(|| Shadow::new(bytes.get().len(), size)), bytes })
        };
        (0..).zip(buffers).map(argument).chain(program.memories.iter().map(own)).collect()
    }

    pub fn is_written(&self) -> bool {
        self.shadow.is_some()
    }

    /// The offset of each scalar that has been written, with a write.
    pub fn stores(&self) -> impl Iterator<Item = (usize, Stamp)> {
        self.shadow.iter().flat_map(Shadow::stores)
    }

    /// The bits of a scalar, with zeros above them.
    #[inline(always)]
    pub fn read(&self, offset: usize, ty: Type) -> u64 {
        let bytes = &self.bytes.get()[offset..];
        match ty.size() {
            1 => bytes[0].into(),
            2 => u16::from_le_bytes(first(bytes)).into(),
            4 => u32::from_le_bytes(first(bytes)).into(),
            _ => u64::from_le_bytes(first(bytes)),
        }
    }

    /// Stores the low bits, and says whether that changed anything.
    #[inline(always)]
    pub fn write(&mut self, offset: usize, ty: Type, bits: u64) -> bool {
        let (bytes, new) = (&mut self.bytes.get_mut()[offset..], bits.to_le_bytes());
        match ty.size() {
            1 => replace::<1>(bytes, &new),
            2 => replace::<2>(bytes, &new),
            4 => replace::<4>(bytes, &new),
            _ => replace::<8>(bytes, &new),
        }
    }
}

#[inline(always)]
fn first<const N: usize>(bytes: &[u8]) -> [u8; N] {
    *bytes.first_chunk().expect("the index has been checked")
}

#[inline(always)]
fn replace<const N: usize>(bytes: &mut [u8], new: &[u8]) -> bool {
    let (old, new) = (first::<N>(bytes), first::<N>(new));
    bytes[..N].copy_from_slice(&new);
    old != new
}
