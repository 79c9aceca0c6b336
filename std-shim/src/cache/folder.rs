//! Finding the user's cache folder.

use std::env;
use std::path::PathBuf;

/// Where the cache's files go: `KERNLET_CACHE_DIR`, or else `kernlet` in the system's cache folder
/// for this user. `None` if there is no home.
pub fn folder() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    if let Some(chosen) = variable("KERNLET_CACHE_DIR") {
        return Some(chosen);
    }
    let absolute = |name| variable(name).filter(|path| path.is_absolute());
    let caches = if cfg!(windows) {
        absolute("LOCALAPPDATA")?
    } else if cfg!(target_vendor = "apple") {
        absolute("HOME")?.join("Library/Caches")
    } else {
        absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")))?
    };
    Some(caches.join("kernlet"))
}
