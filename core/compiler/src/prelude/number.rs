//! What integers and floats both have.

impl<T: Number> T {
    pub const ZERO: T = 0 as T;
    pub const ONE: T = 1 as T;

    pub fn cast<U>(self) -> U {
        builtin!(cast)
    }
    pub fn min(self, other: T) -> T {
        builtin!(primitive)
    }
    pub fn max(self, other: T) -> T {
        builtin!(primitive)
    }
}
