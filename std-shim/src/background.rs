//! Waiting for a blocking call without blocking.

use crate::Error;
use std::future::poll_fn;
use std::panic::{catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::task::{Poll, Waker};

/// Calls `work` on a new thread. This needs no particular executor.
pub(crate) async fn run<T: Send + 'static>(work: fn() -> Result<T, Error>) -> Result<T, Error> {
    let waker = Arc::new(Mutex::new(Waker::noop().clone()));
    let ((sender, outcome), to_wake) = (mpsc::channel(), waker.clone());
    let finish = move || {
        // Nobody is listening if the future has been dropped.
        if sender.send(catch_unwind(work)).is_ok() {
            let waker = to_wake.lock().unwrap_or_else(PoisonError::into_inner).clone();
            waker.wake();
        }
    };
    std::thread::Builder::new().name("kernlet-open".into()).spawn(finish).map_err(Error::driver)?;
    let outcome = poll_fn(move |context| {
        waker.lock().unwrap_or_else(PoisonError::into_inner).clone_from(context.waker());
        outcome.try_recv().map_or(Poll::Pending, Poll::Ready)
    });
    outcome.await.unwrap_or_else(|panic| resume_unwind(panic))
}
