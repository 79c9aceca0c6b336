//! From the machine's numbers to what the source calls things.

use super::{Clock, Stamp};
use crate::code::Space;
use crate::{Element, Launch, Step, Unit};
use alloc::vec::Vec;
use core::array;

/// The place of the item with this number, where x runs fastest.
pub(super) fn split(number: u32, [width, height, _]: [u32; 3]) -> [u32; 3] {
    [number % width, number / width % height, number / width / height]
}

impl Launch<'_> {
    pub(crate) fn step(&self, clock: &Clock, stamp: Stamp) -> Step {
        let group = split(clock.group(stamp), self.groups);
        let local = split(stamp.unit().into(), self.group);
        let last = (0..3).rfind(|&axis| self.group[axis] > 1 || self.groups[axis] > 1);
        let unit = Unit {
            global: array::from_fn(|axis| group[axis] * self.group[axis] + local[axis]),
            group,
            local,
            axes: last.unwrap_or(0) as u8 + 1,
        };
        let line = self.program.lines[self.program.ops[stamp.op()].line as usize];
        Step { unit, file: self.program.names[line.file as usize], line: line.number }
    }

    /// The element that holds the byte at `offset`.
    pub(crate) fn element(&self, memory: usize, offset: usize) -> Element {
        let memory = &self.program.memories[memory];
        if let Space::Buffer(number) = memory.space {
            let size = self.element_sizes[number as usize] as usize;
            let byte = (size > memory.ty.size()).then_some((offset % size) as u32);
            return Element { array: memory.name, index: [(offset / size) as u32].into(), byte };
        }
        let mut rest = (offset / memory.ty.size()) as u32;
        let along = |&len: &u32| {
            let index = rest % len;
            rest /= len;
            index
        };
        let mut index: Vec<u32> = memory.lengths.iter().rev().map(along).collect();
        index.reverse();
        Element { array: memory.name, index, byte: None }
    }
}
