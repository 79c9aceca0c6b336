//! The arithmetic that every target shares.
//!
//! A transform decimates in time, in place. Its points are first put where the plan says, and then
//! each *pass* joins 2, 3, 4 or 5 neighbouring transforms into one. A launch makes a *stage* of
//! passes. In a stage that starts from transforms of `span` points, only points that are a multiple
//! of `span` apart ever meet, so it splits into independent *strands*.

#[kernlet_kernel::kernels]
pub(super) mod shared {
    use kernlet_kernel::lang::*;

    /// What one launch does.
    #[derive(Clone, Copy)]
    pub struct Stage {
        /// The points of each transform, and how many transforms there are.
        pub points: usize,
        pub rows: usize,
        /// How many points apart the transforms start in the output.
        pub pitch: usize,
        /// The length of the transforms that it starts from.
        pub span: usize,
        /// The points of a strand.
        pub len: usize,
        /// 1 for a forward transform, and -1 for an inverse.
        pub flip: f32,
        /// What the input is multiplied by.
        pub scale: f32,
    }

    /// How many transforms the next pass joins, when `rest` are still to become one.
    pub const fn radix(rest: usize) -> usize {
        if rest & 3 == 0 {
            4
        } else if rest & 1 == 0 {
            2
        } else if rest.is_multiple_of(3) {
            3
        } else {
            5
        }
    }

    pub fn times(a: Vec2<f32>, b: Vec2<f32>) -> Vec2<f32> {
        vec2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x)
    }

    /// `a` times `-i * by`.
    pub fn turned(a: Vec2<f32>, by: f32) -> Vec2<f32> {
        vec2(a.y * by, a.x * -by)
    }

    /// # Safety
    /// `at + 1` must be in bounds.
    pub unsafe fn point(data: &[f32], at: usize) -> Vec2<f32> {
        // SAFETY: the caller's promise.
        unsafe { vec2(*data.get_unchecked(at), *data.get_unchecked(at + 1)) }
    }

    /// # Safety
    /// `at + 1` must be in bounds.
    pub unsafe fn set_point(data: &mut [f32], at: usize, value: Vec2<f32>) {
        // SAFETY: the caller's promise.
        unsafe {
            *data.get_unchecked_mut(at) = value.x;
            *data.get_unchecked_mut(at + 1) = value.y;
        }
    }

    /// The twiddles for point `k` of each of `R` transforms of `span` points.
    ///
    /// # Safety
    /// `table` must be a plan's, `k` less than `span`, and `R * span` at most the stage's points.
    #[expect(clippy::needless_range_loop, reason = "the index is also a place in memory")]
    pub unsafe fn twiddles<const R: usize>(
        table: &[u32],
        stage: Stage,
        span: usize,
        k: usize,
    ) -> [Vec2<f32>; 5] {
        let mut w = [vec2(1.0, 0.0); 5];
        for j in 1..R {
            let at = j * span + k;
            // SAFETY: `at` is less than the points, of which the table has three runs.
            let (re, im) =
                unsafe { (*table.get_unchecked(at), *table.get_unchecked(stage.points + at)) };
            w[j] = vec2(f32::from_bits(re), f32::from_bits(im) * stage.flip);
        }
        w
    }

    /// The transform of the first `R` points.
    fn small<const R: usize>(v: [Vec2<f32>; 5], flip: f32) -> [Vec2<f32>; 5] {
        let [a, b, c, d, e] = v;
        if R == 2 {
            [a + b, a - b, c, d, e]
        } else if R == 3 {
            let (even, odd) = (a - (b + c) * 0.5, turned(b - c, 0.866_025_4 * flip));
            [a + (b + c), even + odd, even - odd, d, e]
        } else if R == 4 {
            let (even, odd) = (a - c, turned(b - d, flip));
            [(a + c) + (b + d), even + odd, (a + c) - (b + d), even - odd, e]
        } else {
            // The cosines and sines of one fifth and two fifths of a turn.
            let (c1, c2) = (0.309_017, -0.809_017);
            let (s1, s2) = (0.951_056_54 * flip, 0.587_785_24 * flip);
            let (outer, inner) = (b + e, c + d);
            let (near, far) = (a + outer * c1 + inner * c2, a + outer * c2 + inner * c1);
            let near_odd = turned(b - e, s1) + turned(c - d, s2);
            let far_odd = turned(b - e, s2) - turned(c - d, s1);
            [a + outer + inner, near + near_odd, far + far_odd, far - far_odd, near - near_odd]
        }
    }

    /// Multiplies `R` points by their twiddles and transforms them in place. They are `step` floats
    /// apart.
    ///
    /// # Safety
    /// They must be in bounds.
    #[expect(clippy::needless_range_loop, reason = "the index is also a place in memory")]
    pub unsafe fn butterfly<const R: usize>(
        data: &mut [f32],
        (at, step): (usize, usize),
        w: [Vec2<f32>; 5],
        flip: f32,
    ) {
        let mut v = [vec2(0.0, 0.0); 5];
        for j in 0..R {
            // SAFETY: the caller's promise.
            v[j] = unsafe { point(data, at + j * step) };
        }
        for j in 1..R {
            v[j] = times(v[j], w[j]);
        }
        v = small::<R>(v, flip);
        for j in 0..R {
            // SAFETY: the caller's promise.
            unsafe { set_point(data, at + j * step, v[j]) };
        }
    }

    /// Moves a strand of the first stage, whose points are `step` apart in `x` from `first`, to its
    /// places in `data` from `start`. Makes the first pass on the way if that joins four.
    ///
    /// # Safety
    /// Both ends must be in bounds, `table` a plan's, and `step * stage.len` the points.
    #[expect(clippy::needless_range_loop, reason = "the index is also a place in memory")]
    pub unsafe fn take(
        x: &[f32],
        (first, step): (usize, usize),
        table: &[u32],
        stage: Stage,
        data: &mut [f32],
        start: usize,
    ) -> Progress {
        let (places, quarter) = (2 * stage.points, stage.points / 4);
        // SAFETY: `nth * step` is less than the points, and the places are clamped.
        unsafe {
            if stage.len & 3 != 0 {
                for nth in 0..stage.len {
                    let place =
                        (*table.get_unchecked(places + nth * step) as usize).min(stage.len - 1);
                    let value = point(x, 2 * (first + nth * step)) * stage.scale;
                    set_point(data, 2 * (start + place), value);
                }
                return Progress { done: 1, rest: stage.len };
            }
            for nth in 0..stage.len / 4 {
                let place = (*table.get_unchecked(places + nth * step) as usize).min(stage.len - 4);
                let mut v = [vec2(0.0, 0.0); 5];
                for j in 0..4 {
                    v[j] = point(x, 2 * (first + nth * step) + j * 2 * quarter) * stage.scale;
                }
                v = small::<4>(v, stage.flip);
                for j in 0..4 {
                    set_point(data, 2 * (start + place) + 2 * j, v[j]);
                }
            }
        }
        Progress { done: 4, rest: stage.len / 4 }
    }

    /// How far a strand has come: it is `rest` transforms, each with `done` of its points.
    pub struct Progress {
        pub done: usize,
        pub rest: usize,
    }

    /// Makes the passes that remain over the strand that starts at point `first` of `data`, which is
    /// point `k` of its transform.
    ///
    /// # Safety
    /// The strand must be in bounds, `k` less than the span, and the stage one of the plan's.
    pub unsafe fn join(
        data: &mut [f32],
        strand: (usize, usize),
        table: &[u32],
        stage: Stage,
        mut now: Progress,
    ) {
        while now.rest > 1 {
            // SAFETY: passed on.
            unsafe {
                match radix(now.rest) {
                    4 => pass::<4>(data, strand, table, stage, &mut now),
                    2 => pass::<2>(data, strand, table, stage, &mut now),
                    3 => pass::<3>(data, strand, table, stage, &mut now),
                    _ => pass::<5>(data, strand, table, stage, &mut now),
                }
            }
        }
    }

    unsafe fn pass<const R: usize>(
        data: &mut [f32],
        (first, k): (usize, usize),
        table: &[u32],
        stage: Stage,
        now: &mut Progress,
    ) {
        let span = now.done * stage.span;
        now.rest /= R;
        for nth in 0..now.done {
            let along = nth * stage.span;
            // SAFETY: `R * span * rest` is the stage's span times its length, so these are within the
            // table and the strand.
            unsafe {
                let w = twiddles::<R>(table, stage, span, k + along);
                for block in 0..now.rest {
                    let at = 2 * (first + along) + block * (2 * R * span);
                    butterfly::<R>(data, (at, 2 * span), w, stage.flip);
                }
            }
        }
        now.done *= R;
    }
}
