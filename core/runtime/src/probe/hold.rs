//! The one buffer that a device's probes share, for as long as any of them is under way.

use crate::memory::{Block, Owner};
use crate::sync::{Arc, Lock};
use crate::{Buffer, Device};
use kernlet_kernel::Error;

/// A device's count of [`Hold`]s, and the memory that they keep.
#[derive(Default)]
pub(crate) struct Holds(Lock<State>);

#[derive(Default)]
struct State {
    count: usize,
    block: Option<Arc<Block>>,
}

/// Keeps the probes' memory on a device. The last one to go frees it.
pub(super) struct Hold(Device);

impl Hold {
    pub(super) fn new(device: &Device) -> Self {
        device.core().holds.0.with(|state| state.count += 1);
        Self(device.plain())
    }

    /// The first `words` of the memory, which grows to `bytes` if it is smaller. `holder` must have
    /// the device to itself for as long as it uses them.
    pub(super) fn buffer(
        &self,
        holder: &Device,
        bytes: usize,
        words: usize,
    ) -> Result<Buffer<u32>, Error> {
        let kept = self.0.core().holds.0.with(|state| state.block.clone());
        let block = match kept.filter(|block| block.bytes() >= bytes) {
            Some(block) => block,
            None => {
                self.discard();
                let block = holder.allocate_apart(bytes)?;
                self.detach(&|state| state.block.replace(block.clone()));
                block
            }
        };
        Ok(Buffer::new(Owner::new(block, holder), words))
    }

    /// Frees the memory now.
    pub(super) fn discard(&self) {
        self.detach(&|state| state.block.take());
    }

    /// Takes a block out under the lock, so that no new hold can find it, and frees it outside.
    fn detach(&self, take: &dyn Fn(&mut State) -> Option<Arc<Block>>) {
        if let Some(block) = self.0.core().holds.0.with(take) {
            self.0.core().pool.unreserve(block.bytes());
        }
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.detach(&|state| {
            state.count -= 1;
            state.block.take_if(|_| state.count == 0)
        });
    }
}
