//! Where a unit is, and what the units of a group share.

use super::{Vec3, in_kernels};

in_kernels! {
    /// This unit's place in the grid. The grid is rounded up to whole groups, so it may be past
    /// the size that was asked for.
    fn global_id() -> Vec3<usize>;
    /// This unit's place in its group.
    fn local_id() -> Vec3<usize>;
    /// This unit's place in its group as one number, with x running fastest and z slowest.
    fn local_index() -> usize;
    /// This group's place in the grid.
    fn group_id() -> Vec3<usize>;
    /// How many groups the grid has along each axis.
    fn group_count() -> Vec3<usize>;
    /// How many units a group has along each axis.
    fn group_size() -> Vec3<usize>;
    /// Waits until every unit of the group is here, and makes their writes visible to each other.
    /// A barrier that only some of them might reach is a compile error.
    fn barrier();
    /// Memory that the units of a group share, zero when the group starts. Write
    /// `let mut name = shared::<T>();`, and the variable is that memory.
    fn shared<T: Sized>() -> T;
}
