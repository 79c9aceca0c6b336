//! Grids and atomics in plain Rust, for working out what a kernel should give.

use core::cell::Cell;

/// A size along one, two or three axes.
pub trait Extent: Copy {
    /// The size along x, y and z.
    fn axes(self) -> [usize; 3];
}

impl Extent for usize {
    fn axes(self) -> [usize; 3] {
        [self, 1, 1]
    }
}

impl<const N: usize> Extent for [usize; N] {
    fn axes(self) -> [usize; 3] {
        core::array::from_fn(|axis| self.get(axis).copied().unwrap_or(1))
    }
}

/// A place or a size in three dimensions.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Id {
    pub x: usize,
    pub y: usize,
    pub z: usize,
}

impl Id {
    fn new([x, y, z]: [usize; 3]) -> Self {
        Self { x, y, z }
    }

    /// Every place within this size, with x running fastest.
    fn places(self) -> impl Iterator<Item = Self> {
        let Self { x, y, z } = self;
        (0..x * y * z).map(move |n| Self { x: n % x, y: n / x % y, z: n / (x * y) })
    }
}

/// Where a unit is. Each field is what the kernel language's function of that name gives.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Unit {
    pub global: Id,
    pub local: Id,
    pub local_index: usize,
    pub group: Id,
    pub group_count: Id,
    pub group_size: Id,
}

/// Visits every unit of a grid that is rounded up to whole groups, one group after another.
#[inline(never)]
pub fn each_unit(grid: [usize; 3], size: [usize; 3], visit: &mut dyn FnMut(Unit)) {
    let group_count = Id::new(core::array::from_fn(|axis| grid[axis].div_ceil(size[axis])));
    let group_size = Id::new(size);
    for group in group_count.places() {
        for (local_index, local) in group_size.places().enumerate() {
            let global = Id {
                x: group.x * group_size.x + local.x,
                y: group.y * group_size.y + local.y,
                z: group.z * group_size.z + local.z,
            };
            visit(Unit { global, local, local_index, group, group_count, group_size });
        }
    }
}

/// The kernel language's `Atomic`, for units that run one after another.
#[repr(transparent)]
pub struct Atomic<T>(Cell<T>);

/// Names the type inside an [`Atomic`].
pub trait Holds {
    /// That type.
    type Value;
}

impl<T> Holds for Atomic<T> {
    type Value = T;
}

macro_rules! updates {
    ($($method:ident where $bound:path => $update:expr;)*) => {$(
        pub fn $method(&self, value: T) -> T where T: $bound {
            self.swap($update(self.load(), value))
        }
    )*};
}

#[allow(missing_docs)]
impl<T: Copy + PartialOrd> Atomic<T> {
    pub fn slice(values: &mut [T]) -> &mut [Self] {
        // SAFETY: `Atomic<T>` and `Cell<T>` have the layout of `T`, and the borrow is exclusive.
        unsafe { &mut *(core::ptr::from_mut(values) as *mut [Self]) }
    }

    pub fn load(&self) -> T {
        self.0.get()
    }

    pub fn store(&self, value: T) {
        self.0.set(value);
    }

    pub fn swap(&self, value: T) -> T {
        self.0.replace(value)
    }

    updates! {
        fetch_add where core::ops::Add<Output = T> => T::add;
        fetch_sub where core::ops::Sub<Output = T> => T::sub;
        fetch_and where core::ops::BitAnd<Output = T> => T::bitand;
        fetch_or where core::ops::BitOr<Output = T> => T::bitor;
        fetch_xor where core::ops::BitXor<Output = T> => T::bitxor;
        fetch_min where Ord => T::min;
        fetch_max where Ord => T::max;
    }
}
