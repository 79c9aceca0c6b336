//! Operations on each element, and moving elements.

mod functions;
mod moving;

use crate::support::{Rng, size};
use kernlet::Error;
use kernlet::lang::Number;
use kernlet::ops::{Tensor, TensorMut};

/// Elements with a shape and strides, and perhaps gaps between them.
#[derive(Clone)]
struct Array<T> {
    shape: [usize; 4],
    strides: [usize; 4],
    data: Vec<T>,
}

impl<T: Number> Array<T> {
    /// Half of them are dense. The rest have their axes in any order, and often gaps.
    fn new(rng: &mut Rng, shape: [usize; 4], make: fn(&mut Rng, usize) -> Vec<T>) -> Self {
        let (mut order, is_dense) = ([3, 2, 1, 0], rng.bool());
        if !is_dense && rng.bool() {
            rng.shuffle(&mut order);
        }
        let (mut strides, mut len) = ([0; 4], 1);
        for axis in order {
            strides[axis] = len + usize::from(!is_dense && rng.u8(..3) == 0);
            len = strides[axis] * shape[axis].max(1);
        }
        Self { shape, strides, data: make(rng, len) }
    }

    fn tensor(&self) -> Result<Tensor<'_, T>, Error> {
        Tensor::from(&self.data).strided(self.shape, self.strides)
    }

    fn tensor_mut(&mut self) -> Result<TensorMut<'_, T>, Error> {
        TensorMut::from(&mut self.data).strided(self.shape, self.strides)
    }

    /// An axis of size 1 is broadcast.
    fn at(&self, place: [usize; 4]) -> T {
        self.data[self.offset(place)]
    }

    fn offset(&self, place: [usize; 4]) -> usize {
        (0..4).map(|axis| place[axis] % self.shape[axis] * self.strides[axis]).sum()
    }

    /// The bytes that it would hold with these elements, and its gaps left alone.
    fn with(&self, element: impl Fn([usize; 4]) -> T) -> Vec<u8> {
        let ([_, b, c, d], mut data) = (self.shape, self.data.clone());
        for i in 0..self.shape.iter().product() {
            let place = [i / d / c / b, i / d / c % b, i / d % c, i % d];
            data[self.offset(place)] = element(place);
        }
        bytemuck::cast_slice(&data).to_vec()
    }

    #[track_caller]
    fn assert_is(&self, wanted: &[u8]) {
        let pairs = self.data.iter().zip(wanted.chunks(size_of::<T>()));
        for (index, (got, wanted)) in pairs.enumerate() {
            let value: T = bytemuck::pod_read_unaligned(wanted);
            assert!(bytemuck::bytes_of(got) == wanted, "[{index}] is {got:?}, not {value:?}");
        }
    }
}

/// A shape with one axis that may be long.
fn shape(rng: &mut Rng) -> [usize; 4] {
    let mut shape = [(); 4].map(|()| rng.usize(1..=3));
    shape[rng.usize(..6).min(3)] =
        if rng.u8(..6) == 0 { rng.usize(256..600) } else { size(rng, 100) };
    shape
}

/// A shape that broadcasts to `shape`.
fn lesser(rng: &mut Rng, shape: [usize; 4]) -> [usize; 4] {
    let is_whole = rng.bool();
    shape.map(|size| if is_whole || rng.bool() { size } else { 1 })
}

fn poisoned<T: Number>(_: &mut Rng, len: usize) -> Vec<T> {
    crate::support::poison(len)
}
