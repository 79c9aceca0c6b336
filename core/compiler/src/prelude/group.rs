//! Operations across a subgroup or a group.
//!
//! Those across a group go through group memory in a fixed order, so they give the same result on
//! every device. Each ends with a barrier, so the next can use the same memory.

pub fn group_id() -> Vec3<usize> {
    builtin!(unit)
}
pub fn group_count() -> Vec3<usize> {
    builtin!(unit)
}
pub fn group_size() -> Vec3<usize> {
    builtin!(unit)
}
pub fn subgroup_size() -> usize {
    builtin!(unit)
}
pub fn subgroup_lane() -> usize {
    builtin!(unit)
}
pub fn subgroup_id() -> usize {
    builtin!(unit)
}
pub fn subgroup_count() -> usize {
    builtin!(unit)
}
pub fn subgroup_sum<T>(value: T) -> T {
    builtin!(subgroup)
}
pub fn subgroup_min<T>(value: T) -> T {
    builtin!(subgroup)
}
pub fn subgroup_max<T>(value: T) -> T {
    builtin!(subgroup)
}
pub fn subgroup_inclusive_sum<T>(value: T) -> T {
    builtin!(subgroup)
}
pub fn subgroup_exclusive_sum<T>(value: T) -> T {
    builtin!(subgroup)
}
pub fn subgroup_first<T>(value: T) -> T {
    builtin!(subgroup)
}
pub fn subgroup_shuffle<T>(value: T, lane: usize) -> T {
    builtin!(subgroup)
}
pub fn subgroup_any(test: bool) -> bool {
    builtin!(subgroup)
}
pub fn subgroup_all(test: bool) -> bool {
    !subgroup_any(!test)
}
pub fn subgroup_ballot(test: bool) -> Vec4<u32> {
    builtin!(subgroup)
}

pub fn subgroup_shuffle_xor<T>(value: T, mask: usize) -> T {
    let lane = subgroup_lane();
    subgroup_shuffle(value, if mask < subgroup_size() { lane ^ mask } else { lane })
}

pub fn subgroup_shuffle_up<T>(value: T, distance: usize) -> T {
    let lane = subgroup_lane();
    subgroup_shuffle(value, if distance <= lane { lane - distance } else { lane })
}

pub fn subgroup_shuffle_down<T>(value: T, distance: usize) -> T {
    let lane = subgroup_lane();
    subgroup_shuffle(value, if distance < subgroup_size() - lane { lane + distance } else { lane })
}

/// Group memory with one element for each unit.
fn exchange<T>() -> &mut [T] {
    builtin!(exchange)
}

/// Its first element, which is known to be the same for every unit.
fn exchanged<T>() -> T {
    builtin!(exchange)
}

const SUM: u32 = 0;
const MIN: u32 = 1;
const MAX: u32 = 2;

/// How many times a group's size has to be halved, rounding up, to reach one.
fn levels(units: usize) -> u32 {
    32 - (units - 1).leading_zeros()
}

fn reduce<T>(value: T, operation: u32) -> T {
    let (cells, unit) = (exchange::<T>(), local_index());
    *cells.get_unchecked_mut(unit) = value;
    barrier();
    for level in (0..levels(cells.len())).rev() {
        let step: usize = 1 << level;
        if unit < step.min(cells.len() - step) {
            let (own, other) = (*cells.get_unchecked(unit), *cells.get_unchecked(unit + step));
            *cells.get_unchecked_mut(unit) = match operation {
                SUM => own + other,
                MIN => own.min(other),
                _ => own.max(other),
            };
        }
        barrier();
    }
    let result = exchanged::<T>();
    barrier();
    result
}

pub fn group_sum<T>(value: T) -> T {
    reduce(value, SUM)
}
pub fn group_min<T>(value: T) -> T {
    reduce(value, MIN)
}
pub fn group_max<T>(value: T) -> T {
    reduce(value, MAX)
}
pub fn group_any(test: bool) -> bool {
    group_max(test as u32) == 1
}
pub fn group_all(test: bool) -> bool {
    group_min(test as u32) == 1
}

/// What the unit `distance` before this one passes, or `none` if there is no such unit.
fn earlier<T>(value: T, distance: usize, none: T) -> T {
    let (cells, unit) = (exchange::<T>(), local_index());
    *cells.get_unchecked_mut(unit) = value;
    barrier();
    let result = if unit >= distance { *cells.get_unchecked(unit - distance) } else { none };
    barrier();
    result
}

pub fn group_inclusive_sum<T>(mut value: T) -> T {
    for level in 0..levels(exchange::<T>().len()) {
        value = earlier(value, 1 << level, -T::ZERO) + value;
    }
    value
}

pub fn group_exclusive_sum<T>(value: T) -> T {
    earlier(group_inclusive_sum(value), 1, T::ZERO)
}

pub fn group_broadcast<T>(value: T, unit: usize) -> T {
    let cells = exchange::<T>();
    assert!(unit < cells.len(), "`group_broadcast` was given a unit outside the group");
    if local_index() == unit {
        cells[0] = value;
    }
    barrier();
    let result = exchanged::<T>();
    barrier();
    result
}
