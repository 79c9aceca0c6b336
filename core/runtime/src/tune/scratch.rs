//! Running a variant for real, with copies in place of whatever it writes of its caller's.

use super::tolerance::Tolerance;
use crate::Device;
use crate::device::Stage;
use crate::driver::{MAX_REGIONS, Op, Region, Role};
use crate::memory::{Block, Owner};
use crate::sync::Ordering::Relaxed;
use crate::sync::{Arc, AtomicBool, Chain, Link};
use core::ops::Range;
use kernlet_kernel::Error;
use kernlet_kernel::descriptor::THREADED;

/// About how many bytes are read back at a time, to be compared.
const PIECE: usize = if THREADED { 4 << 20 } else { 64 };

const DISAGREES: Error = Error::Variant { reason: "its output differs from the reference's" };
const NO_OUTPUT: Error = Error::Variant { reason: "it writes nothing of its caller's to compare" };
const MISALIGNED: Error =
    Error::Variant { reason: "it uses a slice as wider numbers than it was first written as" };
const OVERLAPS: Error = Error::Variant { reason: "it uses more of a slice than was first written" };

pub(super) struct Scratch {
    /// Where the commands go on to.
    pub(super) device: Device,
    tolerance: Tolerance,
    /// The byte that stands in for the contents of a spoiled buffer, in a dry run.
    stand_in: Option<u8>,
    /// The addresses of the blocks that variants have made, which are theirs to write.
    temporaries: Chain<usize>,
    shadows: Chain<Shadow>,
}

/// Takes the place of a whole buffer, or of a slice.
struct Shadow {
    /// Where the slice is, if it is for one.
    slice: Option<Range<usize>>,
    /// The buffer, or a copy of the slice. It is only read.
    original: Owner,
    working: Owner,
    /// What the reference left, which is the original if it wrote none of it.
    expected: Owner,
    is_exact: AtomicBool,
}

fn whole(owner: &Owner, role: Role) -> Region<'_> {
    Region::new(&owner.block, 0, owner.block.bytes(), role)
}

fn addresses(region: &Region<'_>) -> Option<Range<usize>> {
    region.slice().map(|slice| slice.addr().get()..slice.addr().get() + slice.len())
}

impl Shadow {
    /// Whether it takes the place of any of the region.
    fn meets(&self, region: &Region<'_>) -> bool {
        match (&self.slice, addresses(region)) {
            (Some(own), Some(other)) => {
                *own == other || own.start < other.end && other.start < own.end
            }
            _ => region.block().is_some_and(|block| Arc::ptr_eq(block, &self.original.block)),
        }
    }

    fn redirect(&self, region: &Region<'_>) -> Result<Region<'_>, Error> {
        let offset = match (&self.slice, addresses(region)) {
            (Some(own), Some(other)) if other.start < own.start || other.end > own.end => {
                return Err(OVERLAPS);
            }
            (Some(own), Some(other)) => other.start - own.start,
            _ => region.offset(),
        };
        let (block, bytes) = (&self.working.block, region.bytes());
        let is_partial = region.is_written() && bytes < block.bytes();
        Ok(Region::new(block, offset, bytes, if is_partial { Role::Update } else { region.role }))
    }
}

impl Stage for Scratch {
    fn take(&self, op: Op<'_>, regions: &[Region<'_>]) -> Result<(), Error> {
        let mut shadows = heapless::Vec::<_, MAX_REGIONS>::new();
        for region in regions {
            _ = shadows.push(self.shadow(region)?);
        }
        let mut redirected = heapless::Vec::<_, MAX_REGIONS>::new();
        for (region, shadow) in regions.iter().zip(&shadows) {
            _ = redirected.push(shadow.as_ref().map_or(Ok(*region), |it| it.redirect(region))?);
        }
        let Op::Launch { kernel, .. } = op else {
            return self.device.submit(op, &redirected, None);
        };
        for ((parameter, own), copy) in kernel.buffers.iter().zip(regions).zip(&redirected) {
            // A copy starts on a word, wherever its slice does. Kernels need no more alignment.
            let Some(Range { start, .. }) = addresses(own) else { continue };
            let alignment = 1 << (start | parameter.element_size as usize | 4).trailing_zeros();
            if !copy.offset().is_multiple_of(alignment) {
                return Err(MISALIGNED);
            }
        }
        for (parameter, shadow) in kernel.buffers.iter().zip(&shadows) {
            let is_exact = self.tolerance.except.contains(&parameter.name)
                || !(parameter.element_size as usize).is_multiple_of(self.tolerance.size);
            shadow.iter().filter(|_| is_exact).for_each(|it| it.is_exact.store(true, Relaxed));
        }
        self.device.dispatch(op, &redirected)
    }

    fn note_temporary(&self, block: &Arc<Block>) {
        let address = Arc::as_ptr(block).addr();
        self.temporaries.find_or_add(|&it| it == address, || address);
    }
}

impl Scratch {
    pub(super) fn new(device: &Device, tolerance: Tolerance, stand_in: Option<u8>) -> Self {
        let (temporaries, shadows) = (Chain::new(), Chain::new());
        Self { device: device.clone(), tolerance, stand_in, temporaries, shadows }
    }

    /// Puts back what the caller had, for another run.
    pub(super) fn reset(&self) -> Result<(), Error> {
        self.shadows.links().try_for_each(|it| self.initialise(&it.original, &it.working))?;
        self.device.sync()
    }

    /// Takes the last run as the reference.
    pub(super) fn keep(&self) -> Result<(), Error> {
        self.shadows.find(|_| true).ok_or(NO_OUTPUT)?;
        self.shadows.links().try_for_each(|it| self.copy(&it.working, &it.expected))
    }

    /// Fails unless the last run agrees with the reference.
    pub(super) fn compare(&self) -> Result<(), Error> {
        let piece = PIECE.next_multiple_of(self.tolerance.size);
        for shadow in self.shadows.links() {
            let total = shadow.working.block.bytes();
            let mut room = self.device.room_for::<u8>(2 * piece.min(total))?;
            for start in (0..total).step_by(piece) {
                let bytes = piece.min(total - start);
                let (found, expected) = room[..2 * bytes].split_at_mut(bytes);
                for (from, to) in [(&shadow.working, &mut *found), (&shadow.expected, expected)] {
                    self.device
                        .read_bytes(Region::new(&from.block, start, bytes, Role::Read), to)?;
                }
                let (found, expected) = room[..2 * bytes].split_at(bytes);
                let is_close = || self.tolerance.allows(found, expected);
                if found != expected && (shadow.is_exact.load(Relaxed) || !is_close()) {
                    return Err(DISAGREES);
                }
            }
        }
        Ok(())
    }

    /// The region's shadow, which is made when it is first needed.
    fn shadow(&self, region: &Region<'_>) -> Result<Option<Link<Shadow>>, Error> {
        let is_temporary =
            |block: &Arc<Block>| self.temporaries.find(|&it| it == Arc::as_ptr(block).addr());
        if region.block().and_then(is_temporary).is_some() {
            return Ok(None);
        }
        let found = self.shadows.find(|it| it.meets(region));
        let is_needed = region.is_written() || region.block().is_some_and(|it| self.lacks(it));
        if found.is_some() || !is_needed {
            return Ok(found);
        }
        let own = || region.block().map(|block| Owner::new(block.clone(), &self.device));
        let original = self.device.upload_slice(region)?.or_else(own).ok_or(NO_OUTPUT)?;
        let (working, expected) = (self.duplicate(&original)?, self.duplicate(&original)?);
        let share = |owner: &Owner| Owner::new(owner.block.clone(), &self.device);
        let make = || Shadow {
            slice: addresses(region),
            original: share(&original),
            working: share(&working),
            expected: share(&expected),
            is_exact: AtomicBool::new(false),
        };
        Ok(Some(self.shadows.find_or_add(|it| it.meets(region), make).0))
    }

    /// Whether the block needs a stand-in. The device is held, so its mark is up to date.
    fn lacks(&self, block: &Block) -> bool {
        self.stand_in.is_some() && block.mark.check().is_err()
    }

    fn duplicate(&self, original: &Owner) -> Result<Owner, Error> {
        let copy = self.device.allocate(original.block.layout().ok_or(NO_OUTPUT)?, None)?;
        self.initialise(original, &copy).map(|()| copy)
    }

    fn initialise(&self, original: &Owner, copy: &Owner) -> Result<(), Error> {
        match self.stand_in.filter(|_| self.lacks(&original.block)) {
            Some(byte) => {
                self.device.submit(Op::Fill(&[byte]), &[whole(copy, Role::Overwrite)], None)
            }
            None => self.copy(original, copy),
        }
    }

    /// Copying a spoiled buffer spoils the copy, which a variant may yet replace. It is no failure.
    fn copy(&self, from: &Owner, to: &Owner) -> Result<(), Error> {
        let (device, regions) =
            (self.device.stream(), [whole(from, Role::Read), whole(to, Role::Overwrite)]);
        device.submit(Op::Copy, &regions, None)?;
        device.flush()
    }
}
