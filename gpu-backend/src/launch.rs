//! Turns a launch into steps.
//!
//! A slice argument is bound where it lies, if wgpu allows that. If not, the kernel works on a copy
//! in scratch memory. Spans that are bound start at multiples of [`Shader::PADDING`], so the last
//! vector of one never reaches into another.

use crate::batch::{Arguments, Recorder, Run, Size};
use crate::memory::Span;
use crate::pipeline::{Form, Pipeline, at_most, declared, grain, supported};
use crate::resources::{FAULT_BYTES, Resources, Tool};
use crate::timer::Timing;
use kernlet_kernel::descriptor::{Access, Descriptor};
use kernlet_kernel::shader::Shader;
use kernlet_kernel::{Error, Grid, Limit};
use kernlet_runtime::driver::{Dispatch, Groups, Pending};
use kernlet_runtime::observe::Settlement;
use std::sync::Arc;
use std::{array, iter};
use wgpu::Features;

/// Where `workgroups` is in the job of `grid.wgsl`, and where `rest` is, in words.
const WORKGROUPS_WORD: u32 = 11;
const REST_WORD: usize = 14;

/// A launch that is checked and compiled.
pub struct Prepared<'a> {
    dispatch: Dispatch<'a>,
    shader: &'static Shader,
    pipeline: Arc<Pipeline>,
    /// Whether the pipeline had to be compiled for it.
    pub origin: Settlement,
    slices: Vec<Slice<'a>>,
}

/// A slice argument that the shader declares.
struct Slice<'a> {
    span: Span<'a>,
    /// How many bytes its binding has.
    padded: u64,
    is_written: bool,
    is_in_place: bool,
}

impl<'a> Prepared<'a> {
    pub fn new(resources: &'a Resources, dispatch: Dispatch<'a>) -> Result<Self, Error> {
        let (context, kernel) = (&resources.context, dispatch.kernel);
        let shader = supported(context, kernel)?;
        let mut slices = Vec::with_capacity(kernel.buffers.len());
        for number in declared(shader) {
            let (parameter, mut span) =
                (&kernel.buffers[number], Span::of(dispatch.buffers[number])?);
            let is_written = parameter.access != Access::Read;
            if span.len == 0 {
                span = resources.empty[usize::from(is_written)].first(Shader::PADDING);
            }
            let padded = span.len.next_multiple_of(grain(shader, parameter));
            let most = context.limits.max_storage_buffer_binding_size;
            at_most(Limit::BindingBytes(parameter.name), padded, most)?;
            let is_in_place = span.offset.is_multiple_of(resources.binding_alignment())
                && span.offset + padded <= span.buffer().size();
            slices.push(Slice { span, padded, is_written, is_in_place });
        }
        let in_place = |is_written| {
            let those =
                slices.iter().filter(move |it| it.is_in_place && it.is_written == is_written);
            those.map(|it| it.span.buffer())
        };
        let form = Form {
            is_aliased: in_place(true).any(|written| in_place(false).any(|read| read == written)),
            is_indirect: matches!(dispatch.groups, Groups::Indirect(_)),
        };
        let (pipeline, origin) = resources.pipeline(kernel, form)?;
        Ok(Self { dispatch, shader, pipeline, origin, slices })
    }

    fn words(
        &self,
        first: [u32; 3],
        groups: [u32; 3],
        slot: usize,
    ) -> impl Iterator<Item = u32> + Clone {
        let header = first.into_iter().chain(groups).chain([slot as u32, 0]);
        header.chain(self.dispatch.lengths()).chain(self.dispatch.words.iter().copied())
    }
}

/// How many workgroups run these groups, along each axis.
fn tiles(kernel: &Descriptor, shader: &Shader, groups: [u32; 3]) -> [u32; 3] {
    array::from_fn(|axis| (groups[axis] * kernel.group[axis]).div_ceil(shader.tile[axis]))
}

impl Recorder<'_> {
    /// A device without timestamps ignores `is_timed`.
    pub fn launch(&mut self, launch: &Prepared<'_>, is_timed: bool) -> Result<Launched, Error> {
        let Prepared { dispatch, shader, pipeline, slices, .. } = launch;
        let resources = self.resources;
        let mut copies = Vec::new();
        for slice in slices.iter().filter(|slice| !slice.is_in_place) {
            let copy = resources.scratch(copies.len(), slice.padded)?;
            self.copy(slice.span, copy.first(slice.span.len))?;
            copies.push((slice, copy));
        }
        let mut unbound = copies.iter();
        let bound = slices.iter().map(move |slice| {
            match (!slice.is_in_place).then(|| unbound.next()).flatten() {
                Some((_, copy)) => copy.first(slice.padded),
                None => Span { len: slice.padded, ..slice.span },
            }
        });
        let bind_group = resources.bind(&pipeline.program, bound)?;

        let is_indirect = matches!(dispatch.groups, Groups::Indirect(_));
        let slots = if is_indirect { 4 } else { usize::from(shader.faults) };
        let slot = self.slots(slots);
        let is_timed = is_timed && resources.context.features.contains(Features::TIMESTAMP_QUERY);
        let timing = is_timed.then(|| self.start()).transpose()?;
        match dispatch.groups {
            Groups::Direct(groups) => self.direct(launch, &bind_group, groups, slot),
            Groups::Indirect(grid) => self.indirect(launch, bind_group, Span::of(grid)?, slot)?,
        }
        timing.into_iter().for_each(|timing| self.stop(timing));
        for (slice, copy) in copies.iter().filter(|(slice, _)| slice.is_written) {
            self.copy(copy.first(slice.span.len), slice.span)?;
        }
        let row = is_indirect.then(|| resources.row());
        let watch = (slots > 0).then_some(Watch { kernel: dispatch.kernel, shader, slot, row });
        Ok(Launched { watch, timing })
    }

    /// Runs the grid in as many dispatches as it takes.
    fn direct(
        &mut self,
        launch: &Prepared<'_>,
        bind_group: &wgpu::BindGroup,
        groups: [u32; 3],
        slot: usize,
    ) {
        let Prepared { dispatch, shader, pipeline, .. } = launch;
        let total = tiles(dispatch.kernel, shader, groups);
        let most = self.resources.context.limits.max_compute_workgroups_per_dimension;
        let starts = |axis: usize| (0..total[axis]).step_by(most as usize);
        for z in starts(2) {
            for y in starts(1) {
                for x in starts(0) {
                    let first = [x, y, z];
                    let workgroups = array::from_fn(|axis| (total[axis] - first[axis]).min(most));
                    let words = launch.words(first, groups, slot);
                    let arguments = match pipeline.is_immediate {
                        true => self.immediates(words),
                        false => Arguments::Paged(self.paged(words)),
                    };
                    let units = workgroups.into_iter().chain(shader.tile).map(u64::from).product();
                    let (program, bind_group) = (pipeline.program.clone(), bind_group.clone());
                    let size = Size::Workgroups(workgroups);
                    self.run(Run { program, bind_group, arguments, size }, units);
                }
            }
        }
    }

    /// Runs `grid.wgsl`, which completes the arguments that follow its job, and then the kernel.
    fn indirect(
        &mut self,
        launch: &Prepared<'_>,
        bind_group: wgpu::BindGroup,
        grid: Span<'_>,
        slot: usize,
    ) -> Result<(), Error> {
        let resources = self.resources;
        let (window, skip) = grid.window(resources.binding_alignment());
        let tool = resources.tool(Tool::Grid)?.clone();
        let spans = [window, resources.faults.first(FAULT_BYTES)];
        let tool_group = resources.bind(&tool, spans.into_iter())?;

        let job_words = resources.argument_alignment / 4;
        let job = [skip as u32 / 4, grid.len as u32 / 4, slot as u32 + 1, resources.row()];
        let job = job.into_iter().chain(launch.dispatch.kernel.group).chain(launch.shader.tile);
        let job = job.chain([(job_words - REST_WORD) as u32]).chain(iter::repeat(0));
        let at = self.paged(job.take(job_words).chain(launch.words([0; 3], [0; 3], slot)));

        let (arguments, size) = (Arguments::Paged(at), Size::Workgroups([1; 3]));
        self.run(Run { program: tool, bind_group: tool_group, arguments, size }, 1);
        let arguments = Arguments::Paged(at + resources.argument_alignment as u32);
        let (program, size) =
            (launch.pipeline.program.clone(), Size::Paged(at + 4 * WORKGROUPS_WORD));
        self.run(Run { program, bind_group, arguments, size }, 0);
        Ok(())
    }
}

/// What to look for in the report. The default is nothing, as for a command that is not a launch.
#[derive(Default)]
pub struct Launched {
    watch: Option<Watch>,
    timing: Option<Timing>,
}

impl Launched {
    /// Charges the launch its time, and gives its outcome.
    pub fn conclude(&self, report: &[u8], pending: &Pending) -> Result<(), Error> {
        self.timing.into_iter().for_each(|timing| timing.charge(report, pending));
        self.watch.as_ref().map_or(Ok(()), |watch| watch.outcome(report))
    }
}

/// A launch's words of the fault buffer. The first is zero, or one more than a fault's site. An
/// indirect launch has three more: zeros, or its units if they are over a limit.
struct Watch {
    kernel: &'static Descriptor,
    shader: &'static Shader,
    slot: usize,
    /// For an indirect launch, [`Resources::row`].
    row: Option<u32>,
}

impl Watch {
    /// How the launch ended, by the bytes of its batch's report.
    fn outcome(&self, report: &[u8]) -> Result<(), Error> {
        let word = |nth: usize| u32::from_le_bytes(report.as_chunks().0[self.slot + nth]);
        if let Some(row) = self.row.filter(|_| word(1) != 0).map(u64::from) {
            let groups =
                Grid::from([1, 2, 3].map(|nth| word(nth) as usize)).groups(self.kernel.group)?;
            let tiles = tiles(self.kernel, self.shader, groups).map(u64::from);
            return Err(Error::limit(Limit::Groups, tiles.iter().product(), row * row));
        }
        match word(0).checked_sub(1) {
            None => Ok(()),
            Some(site) if (site as usize) < self.kernel.sites.len() => Err(self.kernel.fault(site)),
            Some(_) => Err(Error::driver("the fault buffer was overwritten")),
        }
    }
}
