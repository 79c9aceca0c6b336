//! What Rust has in scope everywhere.

pub fn size_of<T>() -> usize {
    builtin!(size)
}
pub fn drop<T>(_: T) {}

pub mod Default {
    pub fn default<T>() -> T {
        builtin!(default)
    }
}

impl<T> T {
    pub fn clone(&self) -> T {
        builtin!(clone)
    }
    pub fn default() -> T {
        builtin!(default)
    }
    pub fn from<U>(value: U) -> T {
        builtin!(convert)
    }
    pub fn into<U>(self) -> U {
        builtin!(convert)
    }
}
