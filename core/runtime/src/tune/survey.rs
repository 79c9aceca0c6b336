//! Hearing what each variant would launch, and running none of it.

use super::digest::Digest;
use super::{Call, Set};
use crate::Device;
use crate::device::Stage;
use crate::driver::{Op, Region};
use crate::sync::Lock;
use alloc::boxed::Box;
use kernlet_kernel::{Cost, Error};

pub(super) struct Survey {
    /// The kernels so far, and the cost of the variant in hand.
    heard: Lock<(Digest, Cost)>,
    /// A handle in a dry mode, if the kernels are to be built.
    builder: Option<Device>,
}

impl Stage for Survey {
    fn take(&self, op: Op<'_>, _: &[Region<'_>]) -> Result<(), Error> {
        let Op::Launch { kernel, cost, .. } = op else { return Ok(()) };
        self.add(kernel.hash);
        self.heard.with(|(_, total)| *total = sum(*total, cost));
        self.builder.as_ref().map_or(Ok(()), |builder| builder.submit(op, &[], None))
    }
}

impl Survey {
    fn add(&self, word: u64) {
        self.heard.with(|(digest, _)| digest.add(word));
    }

    fn replace_cost(&self, cost: Cost) -> Cost {
        self.heard.with(|(_, kept)| core::mem::replace(kept, cost))
    }
}

fn sum(first: Cost, second: Cost) -> Cost {
    let element = if second.operations > first.operations { second.element } else { first.element };
    let operations = first.operations.saturating_add(second.operations);
    Cost::new(operations, element, first.bytes.saturating_add(second.bytes))
}

/// What the variants make of one input.
#[derive(Clone, Copy, Default)]
pub(super) struct Field {
    pub(super) unfit: Set,
    /// Those that fit and gave no error. There are none unless the reference is among them.
    pub(super) eligible: Set,
    /// The least work that any of them declares.
    pub(super) cost: Option<Cost>,
}

impl Field {
    pub(super) fn reference(&self) -> usize {
        self.unfit.trailing_ones() as usize
    }
}

impl Call<'_> {
    /// Gives the field, and a number for this tune that is the same in every process.
    pub(super) fn survey(&mut self, device: &Device, builds: bool) -> (Field, u64) {
        let heard = Lock::new((self.bucket(), Cost::default()));
        let survey = Survey { heard, builder: builds.then(|| device.unrecorded()) };
        let surveying = device.rehearsing(Some(Box::new(survey)));
        let (field, _) = self.survey_on(&surveying);
        (field, surveying.stage::<Survey>().map_or(0, |it| it.heard.with(|(digest, _)| digest.0)))
    }

    /// Adds these variants to the handle's survey. It also gives what the default would give.
    pub(super) fn survey_on(&mut self, surveying: &Device) -> (Field, Result<usize, Error>) {
        let (mut field, mut default) = (Field::default(), Err(Error::Unfit));
        let Some(survey) = surveying.stage::<Survey>() else { return (field, default) };
        let mut names = Digest::new();
        let lists: [&[&str]; 3] =
            [&[self.tuner.name], self.tuner.variants, self.tuner.tolerance.except];
        lists.into_iter().flatten().for_each(|name| names.add_text(name));
        survey.add(names.0);

        let earlier = survey.replace_cost(Cost::default());
        for variant in 0..self.tuner.variants.len() {
            let outcome = (self.launch)(variant, surveying);
            let cost = survey.replace_cost(Cost::default());
            match &outcome {
                Ok(()) => field.eligible |= 1 << variant,
                Err(Error::Unfit) => field.unfit |= 1 << variant,
                Err(error) => self.reject(variant, error),
            }
            survey.add(u64::from(field.eligible) << 32 | u64::from(field.unfit));
            if outcome.is_ok() && cost != Cost::default() {
                let least = field.cost.unwrap_or(cost);
                let operations = least.operations.min(cost.operations);
                field.cost =
                    Some(Cost::new(operations, least.element, least.bytes.min(cost.bytes)));
            }
            if variant == field.reference() {
                default = outcome.map(|()| variant);
            }
        }
        survey.replace_cost(sum(earlier, field.cost.unwrap_or_default()));
        if default.is_err() {
            field.eligible = 0;
        }
        (field, default)
    }
}
