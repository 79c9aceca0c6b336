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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Properties, Simd, cpu_with};
    use DeviceKind::{DiscreteGpu, IntegratedGpu, SoftwareGpu};

    /// An adapter that opens, if it works, as a device that stands in for a GPU.
    fn adapter(name: &str, kind: DeviceKind, works: bool) -> Gpu {
        let device = works.then(|| cpu_with(Simd::Scalar, 1)).ok_or(Error::DeviceLost);
        Gpu::new(Properties::new(name, kind, "test", 0), move || device.clone())
    }

    #[test]
    fn with_no_adapter_it_is_the_cpu() {
        let choice = choose_among(|| &[], "").unwrap();
        assert_eq!(choice.device, cpu());
        assert!(choice.reason.starts_with("no GPU: "), "{}", choice.reason);
        assert!(matches!(choose_among(|| &[], "gpu"), Err(Error::NoAdapter { .. })));
    }

    #[test]
    fn a_software_adapter_must_be_asked_for() {
        let gpus = [adapter("llvmpipe (LLVM)", SoftwareGpu, true)];
        let choice = choose_among(|| &gpus, "").unwrap();
        assert_eq!(choice.device, cpu());
        assert_eq!(choice.reason, "no hardware GPU: llvmpipe (LLVM) is a software adapter");
        for setting in ["gpu", " GPU ", "LLVMpipe"] {
            assert_eq!(choose_among(|| &gpus, setting).unwrap().device, gpus[0].open().unwrap());
        }
    }

    #[test]
    fn a_gpu_that_does_not_open_is_passed_over() {
        let gpus = [adapter("Big", DiscreteGpu, false), adapter("Small", IntegratedGpu, true)];
        assert_eq!(choose_among(|| &gpus, "").unwrap().device, gpus[1].open().unwrap());
        assert_eq!(choose_among(|| &gpus, "big").unwrap_err(), Error::DeviceLost);
        let choice = choose_among(|| &gpus[..1], "").unwrap();
        assert_eq!(
            (choice.device, &*choice.reason),
            (cpu(), "Big did not open: the device was lost")
        );
    }

    #[test]
    fn asking_for_the_cpu_looks_for_no_gpu() {
        assert_eq!(choose_among(|| unreachable!(), "cpu").unwrap().device, cpu());
    }

    #[test]
    fn a_bad_setting_says_what_is_allowed() {
        let gpus = [adapter("Big", DiscreteGpu, true)];
        assert_eq!(
            choose_among(|| &gpus, "tpu\n").unwrap_err().to_string(),
            "KERNLET_DEVICE is \"tpu\\n\", but must be `cpu`, `gpu` or part of a GPU's name \
             (found: Big)"
        );
    }
}
