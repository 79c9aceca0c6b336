//! `kernlet probe`.

use crate::label::Label;
use crate::survey::{Found, Survey};
use crate::{Answer, Outcome, devices, svg, text};
use clap::Args;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use kernlet::probe::{self, Figure};
use kernlet::{Device, Error};
use serde_json::{Value, json};
use std::path::PathBuf;

#[derive(Args)]
pub struct Options {
    /// Probe the devices that have this in their name or kind, such as `gpu`, and not just the one
    /// that programs use
    #[arg(long, value_name = "TEXT")]
    device: Option<String>,
    /// Probe every device
    #[arg(long, conflicts_with = "device")]
    all: bool,
    /// Measure again, and replace the cached figures
    #[arg(long)]
    fresh: bool,
    /// Leave out the working sets that are larger than this
    #[arg(long, value_name = "SIZE", default_value = "256M", value_parser = text::parse_size)]
    up_to: u64,
    /// Also draw the roofline and the bandwidth curve
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
}

pub fn run(options: &Options) -> Outcome<Answer> {
    let devices = match &options.device {
        Some(part) => matching(part)?,
        None if options.all => kernlet::devices(),
        None => vec![kernlet::best()?],
    };
    if cfg!(debug_assertions) {
        crate::remark("note", "this is a debug build, whose figures are far too low");
    }
    let surveys = devices.iter().map(|device| survey(device, options));
    let surveys = surveys.collect::<Outcome<Vec<_>>>()?;
    if let Some(file) = &options.svg {
        crate::save(file, svg::draw(&surveys).as_bytes())?;
    }
    Ok(Answer {
        text: surveys.iter().map(Survey::text).collect::<Vec<_>>().join("\n"),
        json: json!({ "devices": surveys.iter().map(Survey::json).collect::<Value>() }),
    })
}

fn matching(part: &str) -> Outcome<Vec<Device>> {
    let (mut found, wanted) = (kernlet::devices(), part.to_lowercase());
    found.retain(|it| {
        it.name().to_lowercase().contains(&wanted)
            || devices::kind(it.properties().kind).contains(&wanted)
    });
    if found.is_empty() {
        return Err(format!("no device matches `{part}`: `kernlet devices` lists them").into());
    }
    Ok(found)
}

fn survey(device: &Device, options: &Options) -> Outcome<Survey> {
    let sweep = probe::sweep(device).up_to(options.up_to);
    let mut sweep = if options.fresh { sweep.afresh() } else { sweep };
    // It goes to the standard error, and only if that is a terminal.
    let bar = ProgressBar::new(sweep.remaining() as u64)
        .with_style(ProgressStyle::with_template("{prefix} {bar:24} {pos}/{len} {wide_msg}")?)
        .with_prefix(text::printable(device.name()))
        .with_finish(ProgressFinish::AndClear);
    let (total, mut figures, mut unsupported) = (sweep.remaining(), Vec::new(), Vec::new());
    while let Some((probe, outcome)) = sweep.next() {
        match outcome {
            Ok(Figure { per_second, is_cached, .. }) => {
                figures.push(Found { probe, per_second, is_cached });
            }
            Err(Error::Unsupported { feature, .. }) => unsupported.push((probe, feature)),
            Err(error) => return Err(format!("{device}: {}: {error}", Label::of(probe)).into()),
        }
        bar.set_position((total - sweep.remaining()) as u64);
        bar.set_message(Label::of(probe).to_string());
    }
    Ok(Survey { device: device.properties().clone(), figures, unsupported })
}
