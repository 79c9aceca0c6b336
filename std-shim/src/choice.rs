//! Which device to use.

use crate::gpus::{self, Gpu};
use crate::{Device, DeviceKind, Error, Message, cpu};
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use alloc::{format, vec};

/// The device that [`best`] gives, and why.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Choice {
    /// The device.
    pub device: Device,
    /// Why it was chosen, for people: such as that the only GPU is a software adapter.
    pub reason: String,
}

/// The device that is likely to be fastest: a hardware GPU if one opens, and otherwise the CPU.
/// Every call gives the same device. [`choose`] also says why.
///
/// The environment variable `KERNLET_DEVICE` overrides this. It is `cpu`, `gpu`, or part of the
/// name of a GPU.
///
/// # Errors
/// `KERNLET_DEVICE` names no device, or one that does not open.
pub fn best() -> Result<Device, Error> {
    Ok(choose()?.device)
}

/// [`best`], with its reason.
///
/// # Errors
/// As for [`best`].
pub fn choose() -> Result<Choice, Error> {
    #[cfg(feature = "std")]
    if let Some(setting) = std::env::var_os("KERNLET_DEVICE") {
        return choose_among(gpus::all, &setting.to_string_lossy());
    }
    choose_among(gpus::all, "")
}

/// Every device that opens: the CPU, and then the GPUs, likely fastest first. They are the same
/// devices that [`cpu`], [`gpu`](crate::gpu) and [`best`] give.
pub fn devices() -> Vec<Device> {
    let mut devices = vec![cpu()];
    devices.extend(gpus::all().iter().filter_map(|gpu| gpu.open().ok()));
    devices
}

/// `gpus` is a function because looking for GPUs takes time, and `cpu` must not need it.
fn choose_among<'a>(gpus: impl Fn() -> &'a [Gpu], setting: &str) -> Result<Choice, Error> {
    let device = match setting.trim().to_lowercase().as_str() {
        "" => return Ok(fastest(gpus())),
        "cpu" => cpu(),
        "gpu" => gpus::open_first(gpus().iter())?,
        part => {
            let named = gpus().iter().find(|gpu| gpu.properties.name.to_lowercase().contains(part));
            named.ok_or_else(|| unknown(setting, gpus()))?.open()?
        }
    };
    Ok(Choice { device, reason: format!("KERNLET_DEVICE is {setting:?}") })
}

fn fastest(gpus: &[Gpu]) -> Choice {
    let hardware = gpus.iter().filter(|gpu| gpu.properties.kind < DeviceKind::Cpu);
    let reason = match (gpus::open_first(hardware.clone()), hardware.count(), gpus.first()) {
        (Ok(device), ..) => {
            return Choice { device, reason: "it is the GPU that is likely to be fastest".into() };
        }
        (Err(error), _, None) => error.to_string(),
        (Err(_), 0, Some(gpu)) => {
            format!("no hardware GPU: {} is a software adapter", gpu.properties.name)
        }
        (Err(error), _, Some(gpu)) => format!("{} did not open: {error}", gpu.properties.name),
    };
    Choice { device: cpu(), reason }
}

fn unknown(setting: &str, gpus: &[Gpu]) -> Error {
    let names: Vec<_> = gpus.iter().map(|gpu| gpu.properties.name.as_str()).collect();
    let found = if names.is_empty() { "none".into() } else { names.join("; ") };
    Error::Setting(Message::new(format_args!(
        "KERNLET_DEVICE is {setting:?}, but must be `cpu`, `gpu` or part of a GPU's name \
         (found: {found})"
    )))
}
