//! Turning a launch into a command.

use super::Device;
use super::submit::hand_over;
use crate::driver::{Command, MAX_REGIONS, Op, Region, Role, Sequence, Waiter};
use crate::memory::Owner;
use crate::sync::Arc;
use alloc::vec::Vec;
use core::alloc::Layout;
use kernlet_kernel::Error;
use kernlet_kernel::descriptor::Access;
use kernlet_kernel::launch::{Extent, Launch, Launcher};

type Regions<'a> = heapless::Vec<Region<'a>, MAX_REGIONS>;

pub(super) type Copier = fn(&Device, Op<'_>, &[Region<'_>], Option<&Waiter>) -> Result<(), Error>;

impl Launcher for Device {
    fn launch(&self, launch: Launch<'_>) -> Result<(), Error> {
        let mut regions = Regions::new();
        let Some(op) = self.bind(&launch, &mut regions)? else { return Ok(()) };
        self.dispatch(op, &regions)
    }
}

/// Gives the command for a launch to `take`, in place of the driver's `submit`. It is for a
/// driver that offers another way to launch, such as into its caller's own command list. The
/// command is in no stream's order, but its failure is reported like any other launch's.
///
/// # Errors
/// An argument is not one of the device's buffers, or `take` refuses the command.
pub fn launch_with(
    device: &Device,
    launch: Launch<'_>,
    take: impl FnOnce(Command<'_>) -> Result<(), Error>,
) -> Result<(), Error> {
    device.check_not_recording()?;
    let (mut regions, mut take) = (Regions::new(), Some(take));
    let Some(op) = device.bind(&launch, &mut regions)? else { return Ok(()) };
    let mut pairs = regions.iter().zip(launch.kernel().buffers);
    if let Some((_, parameter)) = pairs.find(|(region, _)| region.slice().is_some()) {
        return Err(Error::WrongDevice { argument: parameter.name });
    }
    let mut once = |command: Command<'_>| take.take().map_or(Ok(()), |take| take(command));
    device.enter(|stream| {
        let Some(note) = device.note(op, &regions, stream)? else { return Ok(()) };
        hand_over(op, &regions, &Arc::new(Sequence::beside(stream)), None, &note, &mut once)
    })
}

impl Device {
    /// Submits a launch, some of whose regions may be slices.
    #[cfg_attr(target_has_atomic = "64", inline)]
    pub(crate) fn dispatch(&self, op: Op<'_>, regions: &[Region<'_>]) -> Result<(), Error> {
        let (mut has_slices, mut writes_slices, mut writes) = (false, false, false);
        for region in regions {
            has_slices |= region.slice().is_some();
            writes_slices |= region.slice().is_some() && region.is_written();
            writes |= region.is_written();
        }
        // No later read would give the failure of such a launch, so it is given here.
        let waiter = (writes_slices || !writes).then(Waiter::default);
        match self.core().copier.filter(|_| has_slices && !self.is_diverted()) {
            Some(launch_on_copies) => launch_on_copies(self, op, regions, waiter.as_ref()),
            None => self.submit(op, regions, waiter.as_ref()),
        }
    }

    /// Lists the regions of a launch, and gives the rest of it, unless its grid is empty.
    #[inline]
    fn bind<'a>(
        &self,
        launch: &'a Launch<'_>,
        regions: &mut Regions<'a>,
    ) -> Result<Option<Op<'a>>, Error> {
        let kernel = launch.kernel();
        for (binding, parameter) in launch.bindings().iter().zip(kernel.buffers) {
            let role = if parameter.access == Access::Read { Role::Read } else { Role::Update };
            let size = parameter.element_size as usize;
            // SAFETY: a launch's bindings are live, and match its kernel's parameters.
            regions.extend([unsafe { self.region(binding, size, role, parameter.name) }?]);
        }
        let groups = match launch.extent() {
            Extent::Groups(groups) if groups.contains(&0) => return Ok(None),
            Extent::Groups(groups) => Some(*groups),
            Extent::Indirect(grid) => {
                // SAFETY: the launch borrows the grid too, which holds `u32`s.
                regions.extend([unsafe { self.region(grid, 4, Role::Read, "grid") }?]);
                None
            }
        };
        let (words, scalars, cost) = (launch.words(), launch.scalars(), launch.cost());
        Ok(Some(Op::Launch { kernel, words, scalars, cost, groups }))
    }

    /// A copy of the region on this device, if it is a slice.
    pub(crate) fn upload_slice(&self, region: &Region<'_>) -> Result<Option<Owner>, Error> {
        let Some(slice) = region.slice() else { return Ok(None) };
        // The element's alignment is not known here, but the slice's address is a multiple of it.
        let align = 1 << (slice.addr().get() | slice.len() | 4096).trailing_zeros();
        let Ok(layout) = Layout::from_size_align(slice.len(), align) else { unreachable!() };
        // SAFETY: the region borrows the slice, whose elements are `Pod`.
        self.allocate(layout, Some(unsafe { slice.as_ref() })).map(Some)
    }

    /// Copies the slices among `regions` to the device, launches, and copies back those written.
    pub(super) fn launch_on_copies(
        &self,
        op: Op<'_>,
        regions: &[Region<'_>],
        waiter: Option<&Waiter>,
    ) -> Result<(), Error> {
        let copies = regions.iter().map(|region| self.upload_slice(region));
        let copies = copies.collect::<Result<Vec<_>, _>>()?;
        let on_device = regions.iter().zip(&copies).map(|(region, copy)| match copy {
            Some(copy) => Region::new(&copy.block, 0, region.bytes(), region.role),
            None => *region,
        });
        let on_device: Vec<_> = on_device.collect();
        self.submit(op, &on_device, waiter)?;
        for (region, mut copy) in regions.iter().zip(on_device) {
            if let Some(mut home) = region.slice().filter(|_| region.is_written()) {
                copy.role = Role::Read;
                // SAFETY: the launch borrows a written slice exclusively, and any bytes are `Pod`.
                self.read_bytes(copy, unsafe { home.as_mut() })?;
            }
        }
        Ok(())
    }
}
