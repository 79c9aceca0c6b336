//! Two blocks of samples: an interrupt fills one while the main loop reads the other.
//!
//! The blocks change hands as `&mut`s, so interrupts are never masked while one is read.

use core::cell::RefCell;
use critical_section::Mutex;

/// The samples in a block.
pub const BLOCK: usize = 128;
pub type Block = [i16; BLOCK];

pub struct DoubleBuffer(Mutex<RefCell<State>>);

struct State {
    /// The block that is filling, and how many samples it has.
    filling: Option<&'static mut Block>,
    len: usize,
    /// The other block is one of these, unless the main loop has it.
    full: Option<&'static mut Block>,
    empty: Option<&'static mut Block>,
    lost: usize,
}

impl DoubleBuffer {
    pub const fn new() -> Self {
        let state = State { filling: None, len: 0, full: None, empty: None, lost: 0 };
        Self(Mutex::new(RefCell::new(state)))
    }

    pub fn start(&self, [first, second]: &'static mut [Block; 2]) {
        self.with(|state| (state.filling, state.empty) = (Some(first), Some(second)));
    }

    /// Adds a sample. If the other block has not been read when this one fills, this one is lost.
    pub fn push(&self, sample: i16) {
        self.with(|state| {
            let Some(block) = &mut state.filling else { return };
            block[state.len] = sample;
            state.len = (state.len + 1) % BLOCK;
            if state.len == 0 {
                match state.empty.take() {
                    Some(empty) => state.full = state.filling.replace(empty),
                    None => state.lost += BLOCK,
                }
            }
        });
    }

    /// Sleeps until a block is full, and lends it to `read`.
    pub fn next(&self, read: impl FnOnce(&Block)) {
        let block = loop {
            // A masked interrupt still ends the sleep, so none can slip in between test and sleep.
            let full = self.with(|state| {
                if state.full.is_none() {
                    cortex_m::asm::wfi();
                }
                state.full.take()
            });
            if let Some(block) = full {
                break block;
            }
        };
        read(block);
        self.with(|state| state.empty = Some(block));
    }

    /// How many samples have been dropped because the main loop was late.
    pub fn lost(&self) -> usize {
        self.with(|state| state.lost)
    }

    fn with<R>(&self, work: impl FnOnce(&mut State) -> R) -> R {
        critical_section::with(|section| work(&mut self.0.borrow_ref_mut(section)))
    }
}
