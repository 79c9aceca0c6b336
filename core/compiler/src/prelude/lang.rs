//! Where a unit is, group memory, atomics, and the constructors of vectors.

pub fn global_id() -> Vec3<usize> {
    builtin!(unit)
}
pub fn local_id() -> Vec3<usize> {
    builtin!(unit)
}
pub fn local_index() -> usize {
    builtin!(unit)
}
pub fn barrier() {
    builtin!(barrier)
}
pub fn shared<T>() -> T {
    builtin!(shared)
}

pub fn vec2<T>(x: T, y: T) -> Vec2<T> {
    Vec2 { x, y }
}
pub fn vec3<T>(x: T, y: T, z: T) -> Vec3<T> {
    Vec3 { x, y, z }
}
pub fn vec4<T>(x: T, y: T, z: T, w: T) -> Vec4<T> {
    Vec4 { x, y, z, w }
}

/// The same float, but nothing may fuse or reassociate across it.
fn fence<T>(x: T) -> T {
    builtin!(primitive)
}

impl<T> Atomic<T> {
    pub fn load(&self) -> T {
        builtin!(atomic)
    }
    pub fn store(&self, value: T) {
        builtin!(atomic)
    }
    pub fn swap(&self, value: T) -> T {
        builtin!(atomic)
    }
    pub fn fetch_add(&self, value: T) -> T {
        builtin!(atomic)
    }
    pub fn fetch_sub(&self, value: T) -> T {
        self.fetch_add(-value)
    }
}

impl<T: Integer> Atomic<T> {
    pub fn fetch_min(&self, value: T) -> T {
        builtin!(atomic)
    }
    pub fn fetch_max(&self, value: T) -> T {
        builtin!(atomic)
    }
    pub fn fetch_and(&self, value: T) -> T {
        builtin!(atomic)
    }
    pub fn fetch_or(&self, value: T) -> T {
        builtin!(atomic)
    }
    pub fn fetch_xor(&self, value: T) -> T {
        builtin!(atomic)
    }
    pub fn compare_exchange(&self, current: T, new: T) -> T {
        builtin!(atomic)
    }
}
