//! Which device to use.

use crate::gpus::{self, Gpu};
use crate::{Device, DeviceKind, Error, Limit, Message, Needs, Properties, checking, cpu};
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
/// The environment variable `KERNLET_DEVICE` overrides this. It is `cpu`, `gpu`, part of the name
/// of a GPU, or with the feature of that name, `checker`.
///
/// # Errors
/// `KERNLET_DEVICE` names no device, or one that does not open.
pub fn best() -> Result<Device, Error> {
    Ok(choose()?.device)
}

/// Like [`best`], among the devices that meet `needs`. A software adapter is only chosen if the CPU
/// does not meet them.
///
/// # Errors
/// As for [`best`]; [`Error::Setting`] if `KERNLET_DEVICE` names a device that does not meet them;
/// or [`Error::Limit`] if no device has buffers so large.
pub fn best_with(needs: Needs) -> Result<Device, Error> {
    Ok(choose_with(needs)?.device)
}

/// [`best`], with its reason.
///
/// # Errors
/// As for [`best`].
pub fn choose() -> Result<Choice, Error> {
    choose_with(Needs::new())
}

/// [`best_with`], with its reason.
///
/// # Errors
/// As for [`best_with`].
pub fn choose_with(needs: Needs) -> Result<Choice, Error> {
    #[cfg(feature = "std")]
    if let Some(setting) = std::env::var_os("KERNLET_DEVICE") {
        return choose_among(gpus::all, &setting.to_string_lossy(), needs);
    }
    choose_among(gpus::all, "", needs)
}

/// Every device that opens: the CPU, and then each adapter, likely fastest first. They are the same
/// devices that [`cpu`], [`gpu`](crate::gpu) and [`best`] give. The checking device is listed only
/// if `KERNLET_DEVICE` asks for it, and then alone.
pub fn devices() -> Vec<Device> {
    if let Some(checker) = checking::instead_of_cpu() {
        return vec![checker];
    }
    let mut devices = vec![cpu()];
    devices.extend(gpus::all().iter().filter_map(|gpu| gpu.open().ok()));
    devices
}

/// `gpus` is a function because looking for GPUs takes time, and `cpu` must not need it.
fn choose_among<'a>(
    gpus: impl Fn() -> &'a [Gpu],
    setting: &str,
    needs: Needs,
) -> Result<Choice, Error> {
    let reason = format!("KERNLET_DEVICE is {setting:?}");
    let check = |properties: &Properties| {
        let Some(lack) = needs.lack(properties) else { return Ok(()) };
        let name = &properties.name;
        Err(Error::Setting(Message::new(format_args!("{reason}, but {name} lacks {lack}"))))
    };
    if let Some(device) = checking::named(setting).transpose()? {
        return check(device.properties()).map(|()| Choice { device, reason });
    }
    let device = match setting.trim().to_lowercase().as_str() {
        "" => return fastest(gpus(), needs),
        "cpu" => check(cpu().properties()).map(|()| cpu())?,
        "gpu" => {
            let fit = gpus().iter().filter(|gpu| needs.are_met_by(&gpu.properties));
            if fit.clone().next().is_none() {
                gpus().iter().try_for_each(|gpu| check(&gpu.properties))?;
            }
            gpus::open_first(fit)?
        }
        part => {
            let named = gpus().iter().find(|gpu| gpu.properties.name.to_lowercase().contains(part));
            let named = named.ok_or_else(|| unknown(setting, gpus()))?;
            check(&named.properties).and_then(|()| named.open())?
        }
    };
    Ok(Choice { device, reason })
}

fn fastest(gpus: &[Gpu], needs: Needs) -> Result<Choice, Error> {
    let is_hardware = |gpu: &&Gpu| gpu.properties.kind < DeviceKind::Cpu;
    let fit = gpus.iter().filter(|gpu| needs.are_met_by(&gpu.properties));
    let error = match gpus::open_first(fit.clone().filter(is_hardware)) {
        Ok(device) => {
            return Ok(Choice {
                device,
                reason: "it is the GPU that is likely to be fastest".into(),
            });
        }
        Err(error) => error,
    };
    let device = cpu();
    // The size of a buffer is all that a CPU can lack.
    if let Some(lack) = needs.lack(device.properties()) {
        let largest = device.properties().max_binding_bytes;
        let error = Error::limit(Limit::BufferBytes, needs.buffer_bytes, largest);
        let device = gpus::open_first(fit).map_err(|_| error)?;
        return Ok(Choice { device, reason: format!("the CPU lacks {lack}") });
    }
    let Some(first) = fit.clone().find(is_hardware).or(gpus.first()) else {
        return Ok(Choice { device, reason: error.to_string() });
    };
    let name = &first.properties.name;
    let reason = match needs.lack(&first.properties) {
        _ if !is_hardware(&first) => format!("no hardware GPU: {name} is a software adapter"),
        Some(lack) => format!("{name} lacks {lack}"),
        None => format!("{name} did not open: {error}"),
    };
    Ok(Choice { device, reason })
}

fn unknown(setting: &str, gpus: &[Gpu]) -> Error {
    let names: Vec<_> = gpus.iter().map(|gpu| gpu.properties.name.as_str()).collect();
    let found = if names.is_empty() { "none".into() } else { names.join("; ") };
    Error::Setting(Message::new(format_args!(
        "KERNLET_DEVICE is {setting:?}, but must be `cpu`, `gpu`, `checker` or part of a GPU's \
         name (found: {found})"
    )))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Simd, cpu_with};
    use DeviceKind::{DiscreteGpu, IntegratedGpu, SoftwareGpu};

    /// An adapter that opens, if it works, as a device that stands in for a GPU.
    fn adapter(name: &str, kind: DeviceKind, works: bool) -> Gpu {
        let device = works.then(|| cpu_with(Simd::Scalar, 1)).ok_or(Error::DeviceLost);
        Gpu::new(Properties::new(name, kind, "test", 0), move || device.clone())
    }

    fn choose_any<'a>(gpus: impl Fn() -> &'a [Gpu], setting: &str) -> Result<Choice, Error> {
        choose_among(gpus, setting, Needs::new())
    }

    #[test]
    fn needs_pass_over_what_does_not_meet_them() {
        let kinds = [("Big", DiscreteGpu), ("Small", IntegratedGpu), ("Soft", SoftwareGpu)];
        let mut gpus = kinds.map(|(name, kind)| adapter(name, kind, true));
        gpus[0].properties.max_binding_bytes = 100;
        gpus[1].properties.has_f64 = true;
        gpus[2].properties.has_i64 = true;
        gpus[2].properties.max_binding_bytes = u64::MAX - 1;
        let choose = |setting, needs| choose_among(|| &gpus, setting, needs);
        let ([big, small, soft], any) =
            (gpus.each_ref().map(|it| it.open().unwrap()), Needs::new());
        for (setting, needs, device) in [
            ("", any.buffer_bytes(100), big),
            ("", any.buffer_bytes(101), cpu()),
            ("", any.f64(), small),
            ("", any.i64(), cpu()),
            ("", any.buffer_bytes(u64::MAX - 1), soft.clone()),
            ("gpu", any.i64(), soft),
        ] {
            assert_eq!(choose(setting, needs).unwrap().device, device, "{needs:?}");
        }
        assert_eq!(choose("", any.subgroups()).unwrap().reason, "Big lacks subgroup operations");
        let error = choose("", any.buffer_bytes(u64::MAX)).unwrap_err();
        assert!(matches!(error, Error::Limit { requested: u64::MAX, .. }), "{error}");
        for setting in ["gpu", "big"] {
            assert_eq!(
                choose(setting, any.f64().i64()).unwrap_err().to_string(),
                format!("KERNLET_DEVICE is {setting:?}, but Big lacks `f64`")
            );
        }
    }

    #[test]
    fn with_no_adapter_it_is_the_cpu() {
        let choice = choose_any(|| &[], "").unwrap();
        assert_eq!(choice.device, cpu());
        assert!(choice.reason.starts_with("no GPU: "), "{}", choice.reason);
        assert!(matches!(choose_any(|| &[], "gpu"), Err(Error::NoAdapter { .. })));
    }

    #[test]
    fn a_software_adapter_must_be_asked_for() {
        let gpus = [adapter("llvmpipe (LLVM)", SoftwareGpu, true)];
        let choice = choose_any(|| &gpus, "").unwrap();
        assert_eq!(choice.device, cpu());
        assert_eq!(choice.reason, "no hardware GPU: llvmpipe (LLVM) is a software adapter");
        for setting in ["gpu", " GPU ", "LLVMpipe"] {
            assert_eq!(choose_any(|| &gpus, setting).unwrap().device, gpus[0].open().unwrap());
        }
    }

    #[test]
    fn a_gpu_that_does_not_open_is_passed_over() {
        let gpus = [adapter("Big", DiscreteGpu, false), adapter("Small", IntegratedGpu, true)];
        assert_eq!(choose_any(|| &gpus, "").unwrap().device, gpus[1].open().unwrap());
        assert_eq!(choose_any(|| &gpus, "big").unwrap_err(), Error::DeviceLost);
        let choice = choose_any(|| &gpus[..1], "").unwrap();
        assert_eq!(
            (choice.device, &*choice.reason),
            (cpu(), "Big did not open: the device was lost")
        );
    }

    #[test]
    fn asking_for_the_cpu_looks_for_no_gpu() {
        assert_eq!(choose_any(|| unreachable!(), "cpu").unwrap().device, cpu());
    }

    #[test]
    fn the_checker_is_given_only_with_its_feature() {
        let choice = choose_any(|| unreachable!(), " Checker");
        #[cfg(feature = "checker")]
        assert_eq!(choice.unwrap().device, crate::checker());
        #[cfg(not(feature = "checker"))]
        assert_eq!(
            choice.unwrap_err().to_string(),
            "KERNLET_DEVICE is \" Checker\", but this program was built without Kernlet's \
             `checker` feature"
        );
    }

    #[test]
    fn a_bad_setting_says_what_is_allowed() {
        let gpus = [adapter("Big", DiscreteGpu, true)];
        assert_eq!(
            choose_any(|| &gpus, "tpu\n").unwrap_err().to_string(),
            "KERNLET_DEVICE is \"tpu\\n\", but must be `cpu`, `gpu`, `checker` or part of a \
             GPU's name (found: Big)"
        );
    }
}
