//! The checking device, and asking for it with `KERNLET_DEVICE`.

#[cfg(feature = "checker")]
use crate::check::Checks;
use crate::{Device, Error, Message};

/// A device that runs any kernel slowly, watches every access, and gives [`Error::Check`] for the
/// first bug in a launch. Every call gives the same device. `docs/debugging.md` is the guide.
#[cfg(feature = "checker")]
pub fn checker() -> Device {
    checker_with(Checks::new())
}

/// Like [`checker`], with other checks. Every call with equal checks gives the same device.
#[cfg(feature = "checker")]
pub fn checker_with(checks: Checks) -> Device {
    crate::system::install();
    kernlet_runtime::cpu::checker(checks, || {
        cfg_select! {
            feature = "std" => crate::desktop::Desktop::new(Some(1)),
            _ => crate::driver::BareMetal,
        }
    })
}

fn refusal(setting: &str, reason: &str) -> Error {
    Error::Setting(Message::new(format_args!("KERNLET_DEVICE is {setting:?}, but {reason}")))
}

/// The words after `checker` in a value of `KERNLET_DEVICE`, if it starts so.
fn options(setting: &str) -> Option<impl Iterator<Item = &str>> {
    let mut words = setting.split(',').map(str::trim);
    words.next()?.eq_ignore_ascii_case("checker").then_some(words)
}

#[cfg(feature = "checker")]
fn parse(setting: &str) -> Option<Result<Checks, Error>> {
    let add = |checks: Checks, word: &str| match word.to_ascii_lowercase().as_str() {
        "nan" => Some(checks.nan()),
        "equal-stores" => Some(checks.equal_stores()),
        "allow-shader-bounds" => Some(checks.allow_shader_bounds()),
        word => {
            let lanes = word.strip_prefix("subgroup-size=")?.parse::<u8>().ok()?;
            lanes.is_power_of_two().then(|| checks.subgroup_size(lanes.into()))
        }
    };
    let reason = "the checker's options are `nan`, `equal-stores`, `allow-shader-bounds`, and \
        `subgroup-size=` with a power of two up to 128";
    Some(options(setting)?.try_fold(Checks::new(), add).ok_or_else(|| refusal(setting, reason)))
}

/// The checking device that a value of `KERNLET_DEVICE` names, if it names one.
pub(crate) fn named(setting: &str) -> Option<Result<Device, Error>> {
    #[cfg(feature = "checker")]
    return parse(setting).map(|checks| checks.map(checker_with));
    #[cfg(not(feature = "checker"))]
    options(setting).map(|_| {
        Err(refusal(setting, "this program was built without Kernlet's `checker` feature"))
    })
}

/// `KERNLET_DEVICE`, as it was when first wanted.
#[cfg(feature = "std")]
fn setting() -> &'static str {
    use std::{env, string::String, sync::LazyLock};
    static SETTING: LazyLock<String> =
        LazyLock::new(|| env::var("KERNLET_DEVICE").unwrap_or_default());
    &SETTING
}

/// How runs on slices are to be checked, if at all.
#[cfg(all(feature = "checker", feature = "std"))]
pub const ASKED: fn() -> Result<Option<Checks>, Error> = || {
    static CHECKS: std::sync::LazyLock<Result<Option<Checks>, Error>> =
        std::sync::LazyLock::new(|| parse(setting()).transpose());
    CHECKS.clone()
};

/// What stands in for every other device, if the environment asks for the checker.
pub(crate) fn instead() -> Option<Result<Device, Error>> {
    cfg_select! {
        feature = "std" => named(setting()),
        _ => None,
    }
}

/// The same for a caller that cannot fail. So that nobody takes an unchecked run for a clean one,
/// the error goes to the standard error, once.
#[inline]
pub(crate) fn instead_of_cpu() -> Option<Device> {
    let outcome = instead()?;
    #[cfg(feature = "std")]
    if let Err(error) = &outcome {
        static SAID: std::sync::Once = std::sync::Once::new();
        SAID.call_once(|| std::eprintln!("error: {error}, so nothing is checked"));
    }
    outcome.ok()
}
