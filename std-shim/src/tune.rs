//! Choosing the fastest of several ways to do the same work. Start at [`Tuner`].

pub use kernlet_runtime::tune::{Compared, MAX_VARIANTS, Policy, Tuner, set_policy};

/// The policy that `KERNLET_TUNE` asks for.
#[cfg(feature = "std")]
pub(crate) fn from_environment() -> Result<Policy, crate::Error> {
    let setting = std::env::var_os("KERNLET_TUNE").unwrap_or_default();
    match setting.to_string_lossy().trim().to_ascii_lowercase().as_str() {
        "" | "on" => Ok(Policy::Full),
        "off" => Ok(Policy::Off),
        text => {
            let milliseconds = text.strip_suffix("ms").and_then(|number| number.parse().ok());
            milliseconds.map(core::time::Duration::from_millis).map(Policy::Within).ok_or_else(|| {
                crate::Error::Setting(crate::Message::new(format_args!(
                    "KERNLET_TUNE is {setting:?}, but must be `on`, `off` or a budget such as `50ms`"
                )))
            })
        }
    }
}
