//! Long sums that stay accurate, and the types that they are kept in.

#[kernlet_kernel::kernels]
pub(super) mod totals {
    use crate::reduce::team::teams::*;
    use kernlet_kernel::lang::*;

    pub trait Total: Shuffled {
        /// The sum, and what of `term` is lost to its rounding.
        fn plus(self, term: Self) -> (Self, Self);
        /// A float divided by `count`.
        fn over(self, count: usize) -> Self;
    }

    impl Total for u32 {
        fn plus(self, term: Self) -> (Self, Self) {
            (self + term, 0)
        }
        fn over(self, _count: usize) -> Self {
            self
        }
    }

    impl Total for f32 {
        fn plus(self, term: Self) -> (Self, Self) {
            compensated(self, term)
        }
        fn over(self, count: usize) -> Self {
            if count > 1 { self / count as f32 } else { self }
        }
    }

    impl Total for f64 {
        fn plus(self, term: Self) -> (Self, Self) {
            compensated(self, term)
        }
        fn over(self, count: usize) -> Self {
            if count > 1 { self / count as f64 } else { self }
        }
    }

    fn compensated<S: Float>(total: S, term: S) -> (S, S) {
        let sum = (total + term).as_rounded();
        let lost = (term - (sum - total).as_rounded()).as_rounded();
        (sum, if lost.is_finite() { lost } else { S::ZERO })
    }

    pub trait Real: Total + Float {
        /// A power of two, at most 1, that takes this magnitude to where squares can be summed.
        fn headroom(self) -> Self;
    }

    impl Real for f32 {
        fn headroom(self) -> Self {
            f32::from_bits((254 + 40 - (self.to_bits() >> 23 & 0xff).max(127 + 40)) << 23)
        }
    }

    impl Real for f64 {
        fn headroom(self) -> Self {
            f64::from_bits((2046 + 400 - (self.to_bits() >> 52 & 0x7ff).max(1023 + 400)) << 52)
        }
    }

    /// Terms go into `recent`, and from there, a few at a time, into a compensated total.
    #[derive(Clone, Copy)]
    pub struct Running<S> {
        pub recent: S,
        total: S,
    }

    impl<S: Total> Running<S> {
        pub fn zero() -> Self {
            Self { recent: S::ZERO, total: S::ZERO }
        }

        /// Leaves in `recent` only what rounding keeps out of the total.
        pub fn carry(&mut self) {
            (self.total, self.recent) = self.total.plus(self.recent);
        }

        /// Carries in one of every so many of a loop's rounds.
        pub fn carry_in(&mut self, round: usize, period: usize) {
            if round % period == period - 1 {
                self.carry();
            }
        }

        pub fn value(self) -> S {
            self.total + self.recent
        }
    }
}
