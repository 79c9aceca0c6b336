//! The kernels that sort.
//!
//! A pass has one group for each part of the keys. Its tables have a row for each digit and a
//! column for each part: first of counts, and then of their inclusive sums along the row.

#[kernlet_kernel::kernels]
pub mod passes {
    use kernlet_kernel::lang::*;

    pub const DIGITS: usize = 256;
    /// The most keys that are sorted in one launch, with no tables.
    pub const FEW_ON_CPU: usize = 64;
    pub const FEW_ON_GPU: usize = 1024;

    /// The most keys in a part that a CPU stages, and the units that copy them out.
    pub const STAGED: usize = 32 << 10;
    pub const LANES: usize = 16;
    /// A cache line between staged runs, or those of evenly spread digits would share cache sets.
    const GAP: usize = 16;

    /// A row of a group that counts. Neighbours there use different copies of the counts, so that
    /// equal digits do not wait for each other.
    pub const WIDTH: usize = 64;
    const COPIES: usize = 8;

    /// The keys that a GPU's group, which has a unit for each digit, takes at a time.
    pub const TILE: usize = ROUNDS * DIGITS;
    const ROUNDS: usize = 8;

    /// The bits to flip in a key so that it goes by its order as a `u32`.
    #[derive(Clone, Copy)]
    pub struct Ranking {
        pub always: u32,
        pub if_negative: u32,
    }

    impl Ranking {
        fn of(self, key: u32) -> u32 {
            key ^ self.always ^ ((key as i32 >> 31) as u32 & self.if_negative)
        }
    }

    #[derive(Clone, Copy)]
    pub struct Pass {
        pub ranking: Ranking,
        pub shift: u32,
        /// The keys in each part but the last.
        pub part: usize,
    }

    impl Pass {
        fn digit(self, key: u32) -> usize {
            (self.ranking.of(key) >> self.shift) as usize % DIGITS
        }

        /// This group's elements.
        fn part_of(self, all: &[u32]) -> &[u32] {
            let first = group_id().x * self.part;
            &all[first..all.len().min(first + self.part)]
        }
    }

    /// Where a table has this group's entry for a digit.
    fn entry(digit: usize) -> usize {
        digit * group_count().x + group_id().x
    }

    /// How many keys have a digit in the parts before this group's, and in all parts.
    fn earlier_and_all(sums: &[u32], digit: usize) -> (u32, u32) {
        let earlier = if group_id().x > 0 { sums[entry(digit) - 1] } else { 0 };
        (earlier, sums[(digit + 1) * group_count().x - 1])
    }

    #[kernel(lazy, sealed, only = cpu, group = 1)]
    pub fn sort_by_insertion(ranking: Ranking, keys: &mut [u32], values: &mut [u32]) {
        for next in 1..keys.len() {
            let key = keys[next];
            let mut at = next;
            while at > 0 && ranking.of(keys[at - 1]) > ranking.of(key) {
                keys[at] = keys[at - 1];
                at -= 1;
            }
            keys[at] = key;
            if !values.is_empty() {
                let value = values[next];
                for from in (at..next).rev() {
                    values[from + 1] = values[from];
                }
                values[at] = value;
            }
        }
    }

    /// For a pass with one part.
    #[kernel(lazy, sealed, only = cpu, group = 1)]
    pub fn count_alone(keys: &[u32], pass: Pass, counts: &mut [u32]) {
        let mut own = shared::<[u32; DIGITS]>();
        for &key in keys {
            own[pass.digit(key)] += 1;
        }
        counts.copy_from_slice(&own);
    }

    #[kernel(lazy, sealed, group = [WIDTH, DIGITS / WIDTH])]
    pub fn count_together(keys: &[u32], pass: Pass, counts: &mut [u32]) {
        let own = shared::<[[Atomic<u32>; DIGITS + 1]; COPIES]>();
        let (keys, rounds) = (pass.part_of(keys), pass.part.div_ceil(DIGITS));
        // Each row of the group reads a stretch of its own.
        let first = local_id().y * rounds * WIDTH + local_id().x;
        for round in 0..rounds {
            let i = first + round * WIDTH;
            if i < keys.len() {
                own[local_id().x % COPIES][pass.digit(keys[i])].fetch_add(1);
            }
        }
        barrier();
        let mut count = 0;
        for copy in 0..COPIES {
            count += own[copy][local_index()].load();
        }
        counts[entry(local_index())] = count;
    }

    /// Moves each of `items`, which are the keys or their values, to its key's place, in a pass
    /// with one part.
    #[kernel(lazy, sealed, only = cpu, group = 1)]
    pub fn move_alone(keys: &[u32], items: &[u32], counts: &[u32], pass: Pass, out: &mut [u32]) {
        let mut next = shared::<[u32; DIGITS]>();
        let mut lower = 0;
        for digit in 0..DIGITS {
            next[digit] = lower;
            lower += counts[digit];
        }
        for (&key, &item) in keys.iter().zip(items) {
            let digit = pass.digit(key);
            let at = next[digit];
            next[digit] = at + 1;
            out[at as usize] = item;
        }
    }

    /// The same for many parts. One unit sorts a part in the cache, and all copy out its runs:
    /// single stores to 256 places in main memory would each wait for a line.
    #[kernel(lazy, sealed, only = cpu, group = LANES)]
    pub fn move_staged(keys: &[u32], items: &[u32], sums: &[u32], pass: Pass, out: &mut [u32]) {
        let mut staged = shared::<[u32; STAGED + DIGITS * GAP]>();
        let mut next = shared::<[u32; DIGITS]>();
        let mut places = shared::<[u32; DIGITS]>();
        let unit = local_id().x;
        if unit == 0 {
            let (mut lower, mut start) = (0, 0);
            for digit in 0..DIGITS {
                let (earlier, all) = earlier_and_all(sums, digit);
                (next[digit], places[digit]) = (start, lower + earlier);
                start += sums[entry(digit)] - earlier + GAP as u32;
                lower += all;
            }
            for (&key, &item) in pass.part_of(keys).iter().zip(pass.part_of(items)) {
                let digit = pass.digit(key);
                let at = next[digit];
                next[digit] = at + 1;
                staged[at as usize] = item;
            }
        }
        barrier();
        let mut start = 0;
        for digit in 0..DIGITS {
            let (count, place) = (next[digit] as usize - start, places[digit] as usize);
            for step in 0..count.div_ceil(LANES) {
                let nth = step * LANES + unit;
                if nth < count {
                    out[place + nth] = staged[start + nth];
                }
            }
            start += count + GAP;
        }
    }

    /// A key's place is the number of keys that go before it.
    #[kernel(lazy, sealed, only = gpu, group = DIGITS)]
    pub fn sort_by_rank(ranking: Ranking, keys: &mut [u32], values: &mut [u32]) {
        let mut old = shared::<[[u32; FEW_ON_GPU]; 2]>();
        let len = keys.len().min(FEW_ON_GPU);
        for i in (local_index()..len).step_by(DIGITS) {
            old[0][i] = keys[i];
            if !values.is_empty() {
                old[1][i] = values[i];
            }
        }
        barrier();
        for i in (local_index()..len).step_by(DIGITS) {
            let (own, mut place) = (ranking.of(old[0][i]), 0);
            for j in 0..len {
                let other = ranking.of(old[0][j]);
                place += (other < own || other == own && j < i) as usize;
            }
            keys[place] = old[0][i];
            if !values.is_empty() {
                values[place] = old[1][i];
            }
        }
    }

    /// Sorts each tile in group memory, so that neighbouring units write neighbouring keys.
    #[kernel(lazy, sealed, only = gpu, group = DIGITS)]
    pub fn move_tiles(
        keys: &[u32],
        values: &[u32],
        sums: &[u32],
        pass: Pass,
        keys_out: &mut [u32],
        values_out: &mut [u32],
    ) {
        // First a bit for each unit under each digit, then the sorted tile. Zero between uses.
        let cells = shared::<[Atomic<u32>; TILE]>();
        let mut starts = shared::<[u32; DIGITS]>();
        let unit = local_index();
        let (word, bit) = (unit / 32, 1u32 << (unit % 32));
        let (earlier, all) = earlier_and_all(sums, unit);
        let mut next = group_exclusive_sum(all) + earlier;
        let first = group_id().x * pass.part;
        let end = keys.len().min(first + pass.part);
        for first in (first..end).step_by(TILE) {
            let len = TILE.min(end - first);
            let (mut held, mut places, mut count) = ([0u32; ROUNDS], [0u32; ROUNDS], 0);
            for round in 0..ROUNDS {
                let at = round * DIGITS + unit;
                if at < len {
                    held[round] = keys[first + at];
                    cells[word * DIGITS + pass.digit(held[round])].fetch_or(bit);
                }
                starts[unit] = count;
                barrier();
                let digit = pass.digit(held[round]);
                let peers = cells[word * DIGITS + digit].load() & (bit - 1);
                let mut place = starts[digit] + peers.count_ones();
                for lower in 0..word {
                    place += cells[lower * DIGITS + digit].load().count_ones();
                }
                places[round] = place;
                barrier();
                for word in 0..DIGITS / 32 {
                    count += cells[word * DIGITS + unit].swap(0).count_ones();
                }
                barrier();
            }
            let start = group_exclusive_sum(count);
            starts[unit] = start;
            barrier();
            for round in 0..ROUNDS {
                places[round] += starts[pass.digit(held[round])];
                if round * DIGITS + unit < len {
                    cells[places[round] as usize % TILE].store(held[round]);
                }
            }
            barrier();
            starts[unit] = next.wrapping_sub(start);
            next += count;
            barrier();
            let mut targets = [0usize; ROUNDS];
            for round in 0..ROUNDS {
                let at = round * DIGITS + unit;
                let key = cells[at].swap(0);
                targets[round] = at.wrapping_add(starts[pass.digit(key)] as usize);
                if at < len {
                    keys_out[targets[round]] = key;
                }
            }
            barrier();
            if !values.is_empty() {
                for round in 0..ROUNDS {
                    let at = round * DIGITS + unit;
                    if at < len {
                        cells[places[round] as usize % TILE].store(values[first + at]);
                    }
                }
                barrier();
                for round in 0..ROUNDS {
                    let at = round * DIGITS + unit;
                    if at < len {
                        values_out[targets[round]] = cells[at].swap(0);
                    }
                }
                barrier();
            }
        }
    }
}
