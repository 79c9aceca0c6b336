//! The cache. Its settings belong to the process, so the tests take turns.

mod bundles;
#[cfg(all(feature = "std", unix))]
mod damage;
mod fixtures;
mod flash;
mod formats;
mod hostile;
mod nor;
mod parts;
#[cfg(feature = "std")]
mod pipelines;
#[cfg(all(feature = "std", unix))]
mod processes;
mod stores;
mod support;
mod tables;
