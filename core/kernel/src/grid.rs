//! The size of a launch.

use crate::{Error, Limit};

/// How many units to run along x, y and z. It is made from `n`, `[w, h]` or `[w, h, d]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Grid([usize; 3]);

impl Grid {
    /// The grid with these sizes along its first axes, and one unit along the others.
    ///
    /// # Errors
    /// There are more than three.
    pub fn of_axes(units: &[u32]) -> Result<Self, Error> {
        Self::check_axes(units.len())?;
        Ok(Self(core::array::from_fn(|axis| units.get(axis).map_or(1, |&units| units as usize))))
    }

    pub(crate) fn check_axes(count: usize) -> Result<(), Error> {
        if count > 3 { Err(Error::limit(Limit::Axes, count as u64, 3)) } else { Ok(()) }
    }

    /// How many groups of this size cover the grid, along each axis.
    ///
    /// # Errors
    /// A unit's id, or the number of groups, would not fit in 32 bits.
    ///
    /// # Panics
    /// If one of the group's sizes is 0.
    #[inline(always)]
    pub fn groups(self, group: [u32; 3]) -> Result<[u32; 3], Error> {
        // There is no loop here, because at opt-level s it would stay one, with its divisions.
        let [width, height, depth] = self.0;
        if width == 0 || height == 0 || depth == 0 {
            return Ok([0; 3]);
        }
        let (x, total) = along(width, group[0], 1)?;
        let (y, total) = along(height, group[1], total)?;
        Ok([x, y, along(depth, group[2], total)?.0])
    }
}

/// How many groups cover one axis, and that times the `total` of the axes before it.
#[inline(always)]
fn along(units: usize, group: u32, total: u32) -> Result<(u32, u32), Error> {
    let most = u32::MAX / group * group;
    if units as u64 > most.into() {
        return Err(Error::limit(Limit::Units, units as u64, most.into()));
    }
    let groups = (units as u32).div_ceil(group);
    let product = u64::from(total) * u64::from(groups);
    match u32::try_from(product) {
        Ok(total) => Ok((groups, total)),
        Err(_) => Err(Error::limit(Limit::Groups, product, u32::MAX.into())),
    }
}

impl From<usize> for Grid {
    #[inline]
    fn from(units: usize) -> Self {
        Self([units, 1, 1])
    }
}

impl From<[usize; 2]> for Grid {
    #[inline]
    fn from([width, height]: [usize; 2]) -> Self {
        Self([width, height, 1])
    }
}

impl From<[usize; 3]> for Grid {
    #[inline]
    fn from(units: [usize; 3]) -> Self {
        Self(units)
    }
}
