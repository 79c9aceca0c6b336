//! Finds sums of products of 8-bit or 16-bit elements, which Arm's DSP extension takes two at a time.
//!
//! Integer sums wrap, so they may be taken in any order. A byte may have a small offset, such as a
//! zero point, which is added by the instruction that unpacks it.

use super::poly::Poly;
use super::unit::Serial;
use crate::HashSet;
use crate::back::rust::value::kind;
use crate::back::rust::writer::put;
use crate::ir::{Binary, Expr, MemoryId, Stmt, Type, Value, definitions, walk};
use crate::passes::liveness::At;
use crate::passes::range;
use std::ops::Range;

/// The most terms of one sum that are looked at.
const MOST_TERMS: usize = 256;
/// The greatest offset with which any byte still fits in a signed half.
const MOST_OFFSET: i128 = 32_767 - 255;

/// An element, plus an offset that is the same for a whole run.
#[derive(Clone, PartialEq)]
struct Factor {
    memory: MemoryId,
    index: Poly,
    offset: Poly,
}

impl Factor {
    fn moved(&self, by: u32) -> Self {
        Self { index: self.index.plus(&Poly::number(by)), ..self.clone() }
    }
}

/// Two factors whose elements have the same size.
type Product = [Factor; 2];

/// The values that something other than an addition uses.
pub fn totals(body: &[Stmt]) -> HashSet<Value> {
    let mut found = HashSet::default();
    walk(body, &mut |stmt| {
        if !matches!(stmt, Stmt::Let(_, Expr::Binary(Binary::Add, ..))) {
            found.extend(stmt.operands());
        }
    });
    found
}

impl Serial<'_> {
    /// The values that `sum` adds up, or the partial sums, if there are very many.
    fn terms(&self, sum: Value) -> Vec<Value> {
        let (mut terms, mut open) = (Vec::new(), vec![sum]);
        while let Some(term) = open.pop() {
            match self.run.definitions.get(&term) {
                Some(&Expr::Binary(Binary::Add, a, b))
                    if !self.run.is_known(term) && terms.len() + open.len() < MOST_TERMS =>
                {
                    open.extend([a, b]);
                }
                _ => terms.push(term),
            }
        }
        terms
    }

    /// What computes `value`, apart from the casts that cannot change a sum of type `ty`.
    fn source(&self, value: Value, ty: Type) -> Option<Expr> {
        match *self.run.definitions.get(&value)? {
            Expr::Cast(a) if a.ty().is_int() && (a.ty() != Type::U32 || ty.size() == 4) => {
                self.source(a, ty)
            }
            expr => Some(expr),
        }
    }

    fn product(&self, term: Value) -> Option<Product> {
        let Expr::Binary(Binary::Mul, a, b) = self.source(term, term.ty())? else { return None };
        let (a, b) = (self.factor(a, term.ty())?, self.factor(b, term.ty())?);
        (self.size(a.memory) == self.size(b.memory)).then_some([a, b])
    }

    fn factor(&self, value: Value, ty: Type) -> Option<Factor> {
        let (element, offset) = match self.source(value, ty)? {
            Expr::Binary(Binary::Add, a, b) if self.is_offset(a) => (b, Poly::of(a)),
            Expr::Binary(Binary::Add, a, b) if self.is_offset(b) => (a, Poly::of(b)),
            Expr::Binary(Binary::Sub, a, b) if self.is_offset(b) => {
                (a, Poly::default().minus(&Poly::of(b)))
            }
            _ => (value, Poly::default()),
        };
        let Expr::Load(memory, index) = self.source(element, ty)? else { return None };
        let narrow = match self.kernel.memory(memory).ty {
            Type::I16 => element == value,
            stored => matches!(stored, Type::I8 | Type::U8),
        };
        let factor = Factor { memory, index: self.here(index)?, offset };
        (narrow && self.kernel.is_read_only(memory)).then_some(factor)
    }

    fn is_offset(&self, value: Value) -> bool {
        let (least, greatest) = range::of_value(self.kernel, &self.run.definitions, value, 4);
        value.ty().size() == 4 && self.run.is_fixed(value) && greatest.max(-least) <= MOST_OFFSET
    }

    /// The word that starts at a factor's element, as one or two pairs of halves.
    fn word(&self, factor: &Factor) -> String {
        let (view, index) = self.element(factor.memory, &factor.index);
        let word = format!("{view}.word({index})");
        match self.kernel.memory(factor.memory).ty {
            Type::I16 => word,
            ty if factor.offset.known() == Some(0) => {
                format!("__k::spread::<{}>({word})", ty.is_signed())
            }
            ty => {
                let offset = self.sum(&factor.offset);
                format!("{view}.spread_plus::<{}>({index}, {offset})", ty.is_signed())
            }
        }
    }

    fn size(&self, memory: MemoryId) -> u32 {
        self.kernel.memory(memory).ty.size()
    }

    /// Adds `products` to `start`, unless no two of them can be taken together.
    fn pack(&self, ty: Type, start: String, mut products: Vec<Product>) -> Option<String> {
        products.sort_by_key(|[a, _]| a.index.offset());
        let (mut sum, mut gained, kind) = (start, false, kind(ty));
        while let Some([a, b]) = products.first().cloned() {
            let count = 4 / self.size(a.memory);
            let word = |way: u32| -> Option<Vec<Product>> {
                let nth = |n: u32| [a.moved(n), b.moved(n.wrapping_mul(way))];
                (0..count).map(nth).map(|it| products.contains(&it).then_some(it)).collect()
            };
            let crossed = || word(u32::MAX).filter(|_| count == 2);
            let taken = word(1).or_else(crossed).unwrap_or_else(|| products[..1].to_vec());
            sum = match &taken[..] {
                [_] => {
                    let [x, y] = [&a, &b].map(|it| {
                        let element = self.load(it.memory, self.element(it.memory, &it.index));
                        format!("One.add_u32({element}, {})", self.sum(&it.offset))
                    });
                    format!("One.add_{kind}({sum}, One.mul_u32({x}, {y}) as i32 as {kind})")
                }
                [_, [_, next]] => {
                    let crossed = *next != b.moved(1);
                    let (x, y) = (self.word(&a), self.word(if crossed { next } else { &b }));
                    format!("__k::Sum::halves::<{crossed}>({sum}, {x}, {y})")
                }
                _ => format!("__k::Sum::bytes({sum}, {}, {})", self.word(&a), self.word(&b)),
            };
            gained |= taken.len() > 1;
            for product in taken {
                let place = products.iter().position(|it| *it == product);
                products.remove(place.expect("it was found there"));
            }
        }
        gained.then_some(sum)
    }

    /// Another way to compute a sum that is written out, as an unrolled loop's is.
    pub fn packed_sum(&self, sum: Value) -> Option<String> {
        if !sum.ty().is_int() || !self.totals.contains(&sum) {
            return None;
        }
        let (mut start, mut products) = (self.first(Value::zero(sum.ty())), Vec::new());
        for term in self.terms(sum) {
            match self.product(term) {
                Some(product) => products.push(product),
                None => start = format!("One.add_{}({start}, {})", kind(sum.ty()), self.name(term)),
            }
        }
        self.pack(sum.ty(), start, products)
    }

    /// If a loop does nothing but add products to variables, writes so many `rounds` of it for the
    /// DSP extension, and opens the `else` for other processors.
    pub fn packed_rounds(
        &mut self,
        index: Value,
        rounds: u32,
        body: &[Stmt],
        lanes: Range<u32>,
    ) -> bool {
        let lines = self.accumulations(index, rounds, body, lanes);
        self.round = None;
        let Some(lines) = lines else { return false };
        put!(self, "if const {{ __k::DSP }} {{");
        lines.iter().for_each(|line| self.push(line));
        put!(self, "}} else {{");
        true
    }

    fn accumulations(
        &mut self,
        index: Value,
        rounds: u32,
        body: &[Stmt],
        lanes: Range<u32>,
    ) -> Option<Vec<String>> {
        let (inside, mut set, mut sums) = (definitions(body), HashSet::default(), Vec::new());
        for stmt in body {
            match *stmt {
                Stmt::Let(_, expr) if !matches!(expr, Expr::Atomic(..)) => {}
                Stmt::Check(..) if self.settled.contains(&(stmt as At)) => {}
                Stmt::Set(var, sum) if var.ty.is_int() && set.insert(var) => {
                    let mut terms = self.terms(sum);
                    let old =
                        terms.iter().position(|it| inside.get(it) == Some(&Expr::Get(var)))?;
                    terms.remove(old);
                    sums.push((var, terms));
                }
                _ => return None,
            }
        }
        // A word's worth of rounds at a time, so that few words are held at once.
        let first = self.product(*sums.first()?.1.first()?)?;
        let (together, mut lines) = ((4 / self.size(first[0].memory)).min(rounds), Vec::new());
        for from in (0..rounds).step_by(together as usize) {
            for (lane, (var, terms)) in
                lanes.clone().flat_map(|n| sums.iter().map(move |it| (n, it)))
            {
                let mut products = Vec::new();
                for round in from..from + together {
                    (self.lane, self.round) = (lane, Some((index, round)));
                    for &term in terms {
                        products.push(self.product(term)?);
                    }
                }
                let name = self.var(*var);
                lines.push(format!("{name} = {};", self.pack(var.ty, name.clone(), products)?));
            }
        }
        Some(lines)
    }
}
