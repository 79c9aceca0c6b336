//! Operations across the running units of a subgroup.

use super::Machine;
use super::arithmetic::combine;
use crate::code::{Code, Op};
use core::mem;

/// What a shuffle gives for a lane that takes no part. The size of a subgroup is mixed in, so that
/// using it shows as a result that depends on that. As a float it is finite.
const RUBBISH: u64 = 0x4b00_0000;

impl Machine<'_> {
    pub(super) fn subgroup(&mut self, op: &Op) {
        let mut out = mem::take(&mut self.rows[op.out as usize]);
        let (lanes, size) = (out.vary(self.units), self.mode.size as u16);
        let value = |unit| self.row(op.args[0]).at(unit);
        let join = |a, b| combine(op.code, op.ty, self.mode.is_nudged, a, b);
        for team in self.active.chunk_by(|a, b| a / size == b / size) {
            let values = team.iter().map(|&unit| value(unit));
            let all = match op.code {
                Code::First => value(team[0]),
                Code::Any => values.fold(0, |any, it| any | it),
                Code::Ballot => {
                    let voters = team.iter().filter(|&it| u32::from(it % size / 32) == op.extra);
                    voters.fold(0, |bits, &unit| bits | value(unit) << (unit % size % 32))
                }
                Code::SubgroupSum | Code::SubgroupMin | Code::SubgroupMax => {
                    values.reduce(join).unwrap_or(0)
                }
                _ => 0,
            };
            let mut sum = 0;
            for &unit in team {
                lanes[usize::from(unit)] = match op.code {
                    Code::InclusiveSum | Code::ExclusiveSum => {
                        let before = sum;
                        sum = join(sum, value(unit));
                        if op.code == Code::InclusiveSum { sum } else { before }
                    }
                    Code::Shuffle => {
                        let lane = self.row(op.args[1]).at(unit);
                        let found = team.binary_search_by_key(&lane, |it| (it % size).into());
                        found.map_or(RUBBISH | u64::from(size) << 15, |nth| value(team[nth]))
                    }
                    _ => all,
                };
            }
        }
        self.rows[op.out as usize] = out;
    }
}
