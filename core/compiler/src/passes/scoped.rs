//! A map that can forget what it learnt inside a nested list.

use crate::HashMap;
use std::hash::Hash;

pub struct Scoped<K, V> {
    map: HashMap<K, V>,
    undo: Vec<(K, Option<V>)>,
}

impl<K, V> Default for Scoped<K, V> {
    fn default() -> Self {
        Self { map: HashMap::default(), undo: Vec::new() }
    }
}

impl<K: Copy + Eq + Hash, V: Copy> Scoped<K, V> {
    pub fn get(&self, key: K) -> Option<V> {
        self.map.get(&key).copied()
    }

    pub fn insert(&mut self, key: K, value: V) {
        self.undo.push((key, self.map.insert(key, value)));
    }

    pub fn remove(&mut self, key: K) {
        self.undo.push((key, self.map.remove(&key)));
    }

    /// A point to [`rewind`](Self::rewind) to.
    pub fn mark(&self) -> usize {
        self.undo.len()
    }

    pub fn rewind(&mut self, mark: usize) {
        for (key, old) in self.undo.drain(mark..).rev() {
            match old {
                Some(value) => self.map.insert(key, value),
                None => self.map.remove(&key),
            };
        }
    }
}
