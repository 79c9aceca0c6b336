//! Holding threads still at chosen points, so that races come out one way.

use std::sync::{Arc, Condvar, Mutex, mpsc};
use std::thread::{self, Scope, ScopedJoinHandle};

/// A place where threads stop until the test opens it, by dropping it if the test fails.
#[derive(Default)]
pub struct Stop(Arc<(Mutex<State>, Condvar)>);

#[derive(Default)]
struct State {
    is_reached: bool,
    is_open: bool,
}

impl Stop {
    /// What a thread calls to stop here.
    pub fn point(&self) -> impl Fn() + Send + Sync + use<> {
        let shared = Arc::clone(&self.0);
        move || {
            let mut state = shared.0.lock().unwrap();
            state.is_reached = true;
            shared.1.notify_all();
            drop(shared.1.wait_while(state, |state| !state.is_open));
        }
    }

    pub fn wait_until_reached(&self) {
        drop(self.0.1.wait_while(self.0.0.lock().unwrap(), |state| !state.is_reached));
    }

    pub fn open(self) {}
}

impl Drop for Stop {
    fn drop(&mut self) {
        self.0.0.lock().unwrap().is_open = true;
        self.0.1.notify_all();
    }
}

/// Runs `work` on a new thread, and returns once that has got to the point that it is given.
pub fn stopped<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce(Box<dyn Fn() + Send + Sync>) -> T + Send + 'scope,
) -> (Stop, ScopedJoinHandle<'scope, T>) {
    let stop = Stop::default();
    let point = Box::new(stop.point());
    let thread = scope.spawn(|| work(point));
    stop.wait_until_reached();
    (stop, thread)
}

/// Runs `work` on a new thread, and checks that it goes to sleep unfinished. A system with no
/// `/proc` cannot tell, and the test then has only the outcome to go by.
#[track_caller]
pub fn blocked<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> ScopedJoinHandle<'scope, T> {
    let (send, receive) = mpsc::channel();
    let thread = scope.spawn(move || {
        send.send(std::fs::canonicalize("/proc/thread-self/stat")).unwrap();
        work()
    });
    if let Ok(path) = receive.recv().unwrap() {
        while std::fs::read_to_string(&path).is_ok_and(|stat| !stat.contains(") S ")) {
            thread::yield_now();
        }
    }
    assert!(!thread.is_finished(), "it did not wait");
    thread
}

/// Runs `work` to its end on another thread.
pub fn elsewhere<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| scope.spawn(work).join().unwrap())
}
