//! Issuing a launch under the process's mode, and charging it to a collector.

use super::Device;
use super::submit::hand_over;
use crate::driver::{Op, Region, Role, Sequence, Work};
use crate::observe::{Capture, Mode, Note, Settlement, with_running};
use crate::sync::Arc;
use kernlet_kernel::descriptor::Descriptor;
use kernlet_kernel::{Cost, Error};

impl Device {
    /// The mode and collector that a launch issued now would have.
    #[cfg_attr(target_has_atomic = "64", inline)]
    pub(crate) fn capture(&self) -> Capture {
        self.pinned.clone().unwrap_or_else(Capture::now)
    }

    /// This handle, whose launches all have this mode and collector, whatever is open.
    pub(crate) fn pinned(&self, capture: Capture) -> Self {
        Self { handle: self.handle.clone(), route: self.route.clone(), pinned: Some(capture) }
    }

    /// A handle for the runtime's own measurements. Its launches run in every mode, on a stream of
    /// their own, and enter no recording and no profile.
    pub(crate) fn measuring(&self) -> Self {
        let capture = Capture { mode: Mode::Execute, is_measuring: true, ..self.capture() };
        self.unrecorded().stream().pinned(capture)
    }

    /// Builds a kernel for a measurement that a dry run leaves out.
    pub(crate) fn build(&self, kernel: &'static Descriptor) -> Result<(), Error> {
        let capture = Capture { mode: Mode::CompileOnly, is_measuring: true, ..self.capture() };
        self.enter(|stream| self.note_under(&capture, kernel, Cost::default(), None, &[], stream))?;
        Ok(())
    }

    /// What to hand a command over with, or `None` if it has been skipped instead.
    #[inline]
    pub(super) fn note(
        &self,
        op: Op<'_>,
        regions: &[Region<'_>],
        stream: &Arc<Sequence>,
    ) -> Result<Option<Note>, Error> {
        match (op, self.capture()) {
            (_, Capture { mode: Mode::Execute, collector: None, .. }) => Ok(Some(Note::None)),
            (Op::Launch { kernel, cost, .. }, capture) => {
                // A tune's survey leaves the regions out.
                let whole = (!regions.is_empty()).then_some(op);
                self.note_under(&capture, kernel, cost, whole, regions, stream)
            }
            (_, Capture { mode: Mode::Execute, .. }) => Ok(Some(Note::None)),
            _ => Ok(Some(Note::Dry)),
        }
    }

    #[inline(never)]
    fn note_under(
        &self,
        capture: &Capture,
        kernel: &'static Descriptor,
        cost: Cost,
        op: Option<Op<'_>>,
        regions: &[Region<'_>],
        stream: &Arc<Sequence>,
    ) -> Result<Option<Note>, Error> {
        let (collector, is_dry) = (capture.collector.as_ref(), capture.mode != Mode::Execute);
        let account = collector.map(|collector| collector.account(self, kernel));
        let is_new = account.as_ref().is_some_and(|&(_, is_new)| is_new);
        if is_new || is_dry {
            let registration = collector.filter(|_| is_new).map(|it| it.register_kernel());
            let prepare = || match op.map(|op| op.with(regions)) {
                Some(Work::Launch(launch)) => self.core().driver.prepare_for(launch),
                _ => self.core().driver.prepare(kernel),
            };
            let prepared = with_running(collector, prepare).flatten();
            let settlement = *prepared.as_ref().unwrap_or(&Settlement::Failed);
            registration.into_iter().for_each(|it| it.settle(settlement));
            prepared?;
        }
        let charged = collector.zip(account).filter(|_| !capture.is_measuring);
        if !is_dry {
            let note =
                charged.map(|(collector, (account, _))| Note::charged(collector, account, cost));
            return Ok(Some(note.unwrap_or_default()));
        }
        if let Some((collector, _)) = charged {
            collector.count(|statistics| statistics.skipped += 1);
        }
        self.spoil(kernel.name, regions, stream).map(|()| None)
    }

    /// Marks what a skipped launch should have written, in its place among the other commands.
    fn spoil(
        &self,
        kernel: &'static str,
        regions: &[Region<'_>],
        stream: &Arc<Sequence>,
    ) -> Result<(), Error> {
        let (note, driver) = (Note::Skipped(kernel), &self.core().driver);
        let mut outcome = Ok(());
        for region in regions.iter().filter(|region| region.is_written()) {
            let Some(block) = region.block() else {
                outcome = Err(Error::Skipped { kernel });
                continue;
            };
            let nothing = [Region::new(block, 0, 0, Role::Update)];
            hand_over(Op::Fill(&[0]), &nothing, stream, None, &note, &mut |it| driver.submit(it))?;
        }
        outcome
    }
}
