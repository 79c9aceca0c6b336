//! A 32-bit integer as a sum of products, which shows how an index moves.

use crate::ir::Value;
use std::collections::BTreeMap;

/// Each term's factors, in order, with its coefficient. The arithmetic wraps.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Poly(BTreeMap<Vec<Value>, u32>);

impl Poly {
    pub fn of(value: Value) -> Self {
        match value.as_int() {
            Some(n) => Self::number(n as u32),
            None => Self::sum([(vec![value], 1)]),
        }
    }

    pub fn number(n: u32) -> Self {
        Self::sum([(Vec::new(), n)])
    }

    fn sum(terms: impl IntoIterator<Item = (Vec<Value>, u32)>) -> Self {
        let mut sum = BTreeMap::new();
        for (factors, times) in terms {
            let total: &mut u32 = sum.entry(factors).or_default();
            *total = total.wrapping_add(times);
        }
        sum.retain(|_, times| *times != 0);
        Self(sum)
    }

    pub fn terms(&self) -> impl Iterator<Item = (&Vec<Value>, u32)> {
        self.0.iter().map(|(factors, &times)| (factors, times))
    }

    pub fn plus(&self, other: &Self) -> Self {
        Self::sum(self.0.clone().into_iter().chain(other.0.clone()))
    }

    pub fn minus(&self, other: &Self) -> Self {
        self.plus(&other.times(&Self::number(u32::MAX)))
    }

    pub fn times(&self, other: &Self) -> Self {
        Self::sum(self.terms().flat_map(|(left, m)| {
            other.terms().map(move |(right, n)| {
                let mut factors = [&left[..], right].concat();
                factors.sort();
                (factors, m.wrapping_mul(n))
            })
        }))
    }

    /// How much it grows with each step of `counter`, which no term has twice.
    pub fn stride(&self, counter: Value) -> Self {
        let moving = self.terms().filter(|(factors, _)| factors.contains(&counter));
        Self::sum(moving.map(|(factors, times)| {
            (factors.iter().copied().filter(|&factor| factor != counter).collect(), times)
        }))
    }

    /// What it is when `counter` has taken so many more `steps`.
    pub fn after(&self, counter: Value, steps: u32) -> Self {
        self.plus(&self.stride(counter).times(&Self::number(steps)))
    }

    /// The term with no factors.
    pub fn offset(&self) -> i32 {
        self.0.get(&Vec::new()).map_or(0, |&n| n as i32)
    }

    /// Its value, if that is known now.
    pub fn known(&self) -> Option<i32> {
        self.0.keys().all(Vec::is_empty).then(|| self.offset())
    }
}
