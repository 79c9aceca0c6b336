//! Drops what has no effect, and has values share registers.

use super::{Code, NONE, Program, Register};
use alloc::vec;
use alloc::vec::Vec;
use core::mem;

impl Program<'_> {
    /// Takes a program in which only `Set` writes a register twice.
    pub fn compact(&mut self) {
        self.prune();
        let last_uses = self.last_uses();
        let mut slots = vec![NONE; self.registers as usize];
        let mut count = NONE;
        let mut fresh = || {
            count += 1;
            count
        };
        let variables = self.ops.iter().filter(|op| op.code == Code::Set).map(|op| op.out);
        for lasting in self.constants.iter().map(|it| it.0).chain(variables) {
            if slots[lasting as usize] == NONE {
                slots[lasting as usize] = fresh();
            }
        }
        self.constants.iter_mut().for_each(|(register, _)| *register = slots[*register as usize]);

        let mut free = Vec::new();
        let mut ending = vec![Vec::new(); self.ops.len()];
        for (at, op) in self.ops.iter_mut().enumerate() {
            let out = op.out as usize;
            if op.out != NONE && op.code != Code::Set {
                slots[out] = free.pop().unwrap_or_else(&mut fresh);
                ending[last_uses[out].max(at)].push(slots[out]);
            }
            (op.out, op.args) = (slots[out], op.args.map(|arg| slots[arg as usize]));
            // Only now, so that no result goes to the register of an operand.
            free.append(&mut ending[at]);
        }
        self.registers = count + 1;
    }

    /// Keeps what has an effect, and what that needs. A variable that nothing reads is not needed,
    /// so neither are the fields that a unit loads with a struct and then ignores.
    fn prune(&mut self) {
        let mut writers = vec![Vec::new(); self.registers as usize];
        self.ops.iter().for_each(|op| writers[op.out as usize].push(op.args));
        let effects = self.ops.iter().filter(|op| op.code > Code::Set);
        let mut wanted: Vec<Register> = effects.flat_map(|op| op.args).collect();
        let mut is_used = vec![false; self.registers as usize];
        while let Some(register) = wanted.pop() {
            if !mem::replace(&mut is_used[register as usize], true) {
                wanted.extend(writers[register as usize].as_flattened());
            }
        }
        self.ops.retain(|op| op.code > Code::Set || is_used[op.out as usize]);
        self.constants.retain(|&(register, _)| is_used[register as usize]);
    }

    /// For each operation that opens a statement, and each `Else`, where the next part starts: at
    /// its `Else` or its `End`.
    pub fn closers(&self) -> Vec<usize> {
        let (mut closers, mut open) = (vec![0; self.ops.len()], Vec::new());
        for (at, op) in self.ops.iter().enumerate() {
            if let Code::Else | Code::End = op.code {
                closers[open.pop().unwrap_or(at)] = at;
            }
            if op.code.opens() || op.code == Code::Else {
                open.push(at);
            }
        }
        closers
    }

    /// The last operation that needs each register. A loop needs what it reads until it ends.
    fn last_uses(&self) -> Vec<usize> {
        let closers = self.closers();
        let mut defined = vec![0; self.registers as usize];
        let (mut last_uses, mut loops) = (defined.clone(), Vec::new());
        for (at, op) in self.ops.iter().enumerate() {
            if let Code::Loop | Code::For = op.code {
                loops.push(at);
            }
            for arg in op.args.map(|arg: Register| arg as usize) {
                let outermost = loops.iter().find(|&&start| start > defined[arg]);
                last_uses[arg] = last_uses[arg].max(outermost.map_or(at, |&start| closers[start]));
            }
            defined[op.out as usize] = at;
            loops.pop_if(|start| closers[*start] == at);
        }
        last_uses
    }
}
