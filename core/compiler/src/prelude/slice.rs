//! The methods of arrays, slices, ranges and iterators.

impl<T> [T] {
    pub fn len(&self) -> usize {
        builtin!(len)
    }
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
    pub fn as_slice(&self) -> &[T] {
        self
    }
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        self
    }
    pub fn iter(&self) -> Iter<&T> {
        builtin!(iterate)
    }
    pub fn iter_mut(&mut self) -> Iter<&mut T> {
        builtin!(iterate)
    }
    pub fn into_iter(&self) -> Iter<&T> {
        builtin!(iterate)
    }
    pub fn windows(&self, size: usize) -> Iter<&[T]> {
        builtin!(iterate)
    }
    pub fn chunks(&self, size: usize) -> Iter<&[T]> {
        builtin!(iterate)
    }
    pub fn chunks_exact(&self, size: usize) -> Iter<&[T]> {
        builtin!(iterate)
    }
    pub fn chunks_mut(&mut self, size: usize) -> Iter<&mut [T]> {
        builtin!(iterate)
    }
    pub fn chunks_exact_mut(&mut self, size: usize) -> Iter<&mut [T]> {
        builtin!(iterate)
    }

    pub fn split_at(&self, middle: usize) -> (&[T], &[T]) {
        (&self[..middle], &self[middle..])
    }
    pub fn split_at_mut(&mut self, middle: usize) -> (&mut [T], &mut [T]) {
        self.split_at(middle)
    }
    pub fn swap(&mut self, a: usize, b: usize) {
        (self[a], self[b]) = (self[b], self[a]);
    }
    pub fn fill(&mut self, value: T) {
        for element in self {
            *element = value;
        }
    }

    pub fn reverse(&mut self) {
        for i in 0..self.len() / 2 {
            self.swap(i, self.len() - 1 - i);
        }
    }

    pub fn copy_from_slice(&mut self, source: &[T]) {
        assert!(
            self.len() == source.len(),
            "`copy_from_slice` was given a slice of another length"
        );
        for i in 0..self.len() {
            *self.get_unchecked_mut(i) = *source.get_unchecked(i);
        }
    }

    pub fn contains(&self, value: &T) -> bool {
        let mut found = false;
        for element in self {
            found |= element == value;
        }
        found
    }
}

impl<T, const N: usize> [T; N] {
    pub fn into_iter(self) -> Iter<T> {
        builtin!(iterate)
    }
}

impl<T> Exclusive<T> {
    pub fn into_iter(self) -> Iter<T> {
        builtin!(iterate)
    }
    pub fn contains(&self, value: &T) -> bool {
        (self.start <= value) & (value < self.end)
    }
    pub fn is_empty(&self) -> bool {
        !(self.start < self.end)
    }
    pub fn len(&self) -> usize {
        self.end.max(self.start).abs_diff(self.start) as usize
    }
}

impl<T> Inclusive<T> {
    pub fn into_iter(self) -> Iter<T> {
        builtin!(iterate)
    }
    pub fn contains(&self, value: &T) -> bool {
        (self.start <= value) & (value <= self.end)
    }
    pub fn is_empty(&self) -> bool {
        !(self.start <= self.end)
    }
}

impl<T> Endless<T> {
    pub fn into_iter(self) -> Iter<T> {
        builtin!(iterate)
    }
    pub fn contains(&self, value: &T) -> bool {
        self.start <= value
    }
}

impl<T> Iter<&T> {
    pub fn copied(self) -> Iter<T> {
        builtin!(adapt)
    }
    pub fn cloned(self) -> Iter<T> {
        builtin!(adapt)
    }
    pub fn sum<S>(self) -> S {
        self.copied().sum()
    }
    pub fn product<S>(self) -> S {
        self.copied().product()
    }
}

impl<T> Iter<T> {
    pub fn into_iter(self) -> Self {
        self
    }
    pub fn rev(self) -> Self {
        builtin!(adapt)
    }
    pub fn step_by(self, count: usize) -> Self {
        builtin!(adapt)
    }
    pub fn take(self, count: usize) -> Self {
        builtin!(adapt)
    }
    pub fn skip(self, count: usize) -> Self {
        builtin!(adapt)
    }
    pub fn enumerate(self) -> Iter<(usize, T)> {
        builtin!(adapt)
    }
    pub fn zip<U>(self, other: Iter<U>) -> Iter<(T, U)> {
        builtin!(adapt)
    }

    pub fn sum<S>(self) -> S {
        let mut sum = -T::ZERO;
        for item in self {
            sum += item;
        }
        sum
    }

    pub fn product<S>(self) -> S {
        let mut product = T::ONE;
        for item in self {
            product *= item;
        }
        product
    }
}
