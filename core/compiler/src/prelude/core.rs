//! What kernels have of `core`.

pub mod mem {
    pub fn size_of<T>() -> usize {
        builtin!(size)
    }

    pub fn swap<T>(a: &mut T, b: &mut T) {
        *b = replace(a, *b);
    }

    pub fn replace<T>(place: &mut T, value: T) -> T {
        let old = *place;
        *place = value;
        old
    }

    pub fn take<T>(place: &mut T) -> T {
        replace(place, Default::default())
    }
}

pub mod cmp {
    pub fn min<T>(a: T, b: T) -> T {
        a.min(b)
    }
    pub fn max<T>(a: T, b: T) -> T {
        a.max(b)
    }
}

pub mod iter {
    pub fn zip<A, B>(a: Iter<A>, b: Iter<B>) -> Iter<(A, B)> {
        a.zip(b)
    }
}

pub mod ops {
    pub type Range<T> = Exclusive<T>;
    pub type RangeInclusive<T> = Inclusive<T>;
}
