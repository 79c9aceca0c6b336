//! Operations across a subgroup or a group.

use super::number::Exchanged;
use super::{Number, Vec4, in_kernels};

in_kernels! {
    /// How many units a full subgroup has: a power of two up to 128, which the device chooses.
    fn subgroup_size() -> usize;
    /// This unit's place in its subgroup.
    fn subgroup_lane() -> usize;
    /// This subgroup's place in its group.
    fn subgroup_id() -> usize;
    /// How many subgroups the group has.
    fn subgroup_count() -> usize;
    /// The sum over the lanes that reach this call together.
    fn subgroup_sum<T: Number>(value: T) -> T;
    /// The least over the lanes that reach this call together, ignoring NaN.
    fn subgroup_min<T: Number>(value: T) -> T;
    /// The greatest over the lanes that reach this call together, ignoring NaN.
    fn subgroup_max<T: Number>(value: T) -> T;
    /// The sum over this lane and those before it.
    fn subgroup_inclusive_sum<T: Number>(value: T) -> T;
    /// The sum over the lanes before this one.
    fn subgroup_exclusive_sum<T: Number>(value: T) -> T;
    /// The value in the first lane that reaches this call.
    fn subgroup_first<T: Exchanged>(value: T) -> T;
    /// The value in `lane`, or any value if that lane does not reach this call.
    fn subgroup_shuffle<T: Exchanged>(value: T, lane: usize) -> T;
    /// The value in the lane whose number is this one's xor `mask`.
    fn subgroup_shuffle_xor<T: Exchanged>(value: T, mask: usize) -> T;
    /// The value `distance` lanes before this one, or this lane's own if there is no such lane.
    fn subgroup_shuffle_up<T: Exchanged>(value: T, distance: usize) -> T;
    /// The value `distance` lanes after this one, or this lane's own past [`subgroup_size`].
    fn subgroup_shuffle_down<T: Exchanged>(value: T, distance: usize) -> T;
    /// Whether `test` holds in any lane that reaches this call.
    fn subgroup_any(test: bool) -> bool;
    /// Whether `test` holds in every lane that reaches this call.
    fn subgroup_all(test: bool) -> bool;
    /// One bit for each lane, set where `test` holds. Lane 0 is the lowest bit of `x`.
    fn subgroup_ballot(test: bool) -> Vec4<u32>;

    /// The sum over the group. Like each `group_*` operation, it is a barrier too.
    fn group_sum<T: Number>(value: T) -> T;
    /// The least over the group, ignoring NaN.
    fn group_min<T: Number>(value: T) -> T;
    /// The greatest over the group, ignoring NaN.
    fn group_max<T: Number>(value: T) -> T;
    /// The sum over this unit and those with a lower [`local_index`](super::local_index).
    fn group_inclusive_sum<T: Number>(value: T) -> T;
    /// The sum over the units with a lower [`local_index`](super::local_index).
    fn group_exclusive_sum<T: Number>(value: T) -> T;
    /// Whether `test` holds in any unit of the group.
    fn group_any(test: bool) -> bool;
    /// Whether `test` holds in every unit of the group.
    fn group_all(test: bool) -> bool;
    /// The value in the unit with this [`local_index`](super::local_index), which every unit must
    /// agree on.
    fn group_broadcast<T: Exchanged>(value: T, unit: usize) -> T;
}
