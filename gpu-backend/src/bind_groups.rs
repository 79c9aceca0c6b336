//! The bind groups that are kept for reuse.

use crate::context::{Context, lock};
use crate::memory::Span;
use crate::program::Program;
use kernlet_kernel::Error;
use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

/// This many bind groups may be kept, and [`PER_MEMORY`] more for each memory that is in one.
const KEPT: usize = 1024;
const PER_MEMORY: usize = 8;

/// A program's id, and then the memory's id, the offset and the length of each span.
type Key = Arc<[u64]>;

#[derive(Default)]
pub struct BindGroups(Mutex<Cache>);

#[derive(Default)]
struct Cache {
    groups: HashMap<Key, wgpu::BindGroup>,
    /// The keys that name each memory, so that dropping one searches nothing.
    by_memory: HashMap<u64, HashSet<Key>>,
    /// The key being looked up, kept for its capacity.
    wanted: Vec<u64>,
}

fn memories(key: &[u64]) -> impl Iterator<Item = u64> {
    key[1..].iter().copied().step_by(3)
}

impl BindGroups {
    /// The bind group that gives `program` these spans.
    pub fn get<'a>(
        &self,
        context: &Context,
        program: &Program,
        spans: impl Iterator<Item = Span<'a>> + Clone,
    ) -> Result<wgpu::BindGroup, Error> {
        let Cache { groups, by_memory, wanted } = &mut *lock(&self.0);
        wanted.clear();
        wanted.push(program.id);
        wanted.extend(spans.clone().flat_map(|span| [span.memory.id, span.offset, span.len]));
        if let Some(found) = groups.get(&wanted[..]) {
            return Ok(found.clone());
        }
        let created = program.bind(context, spans)?;
        if groups.len() >= KEPT + PER_MEMORY * by_memory.len() {
            groups.clear();
            by_memory.clear();
        }
        let key = Key::from(&wanted[..]);
        for id in memories(&key) {
            by_memory.entry(id).or_default().insert(key.clone());
        }
        groups.insert(key, created.clone());
        Ok(created)
    }

    /// Drops those that use the memory with this id.
    pub fn forget(&self, id: u64) {
        let Cache { groups, by_memory, .. } = &mut *lock(&self.0);
        for key in by_memory.remove(&id).unwrap_or_default() {
            groups.remove(&key);
            for other in memories(&key) {
                by_memory.entry(other).and_modify(|keys| _ = keys.remove(&key));
            }
        }
    }

    pub fn clear(&self) {
        *lock(&self.0) = Cache::default();
    }
}
