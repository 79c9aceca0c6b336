//! A list that only grows.

use super::{Arc, Lock};
use core::ops::Deref;

/// A shared list that is searched with no lock held. Its lock guards only the pointer to the newest
/// link, so the time that interrupts are masked does not grow with the list.
pub(crate) struct Chain<T>(Lock<Option<Link<T>>>);

/// One value in a [`Chain`].
pub(crate) struct Link<T>(Arc<Node<T>>);

struct Node<T> {
    value: T,
    older: Option<Link<T>>,
}

impl<T> Chain<T> {
    pub(crate) const fn new() -> Self {
        Self(Lock::new(None))
    }

    /// Its values as they are now, newest first.
    pub(crate) fn links(&self) -> impl Iterator<Item = Link<T>> + use<T> {
        core::iter::successors(self.newest(), |link| link.0.older.clone())
    }

    pub(crate) fn find(&self, is_wanted: impl Fn(&T) -> bool) -> Option<Link<T>> {
        search(self.newest().as_ref(), &is_wanted)
    }

    /// The value wanted, and whether it is new. Of callers that race, only one adds it, though
    /// each may call `make`.
    pub(crate) fn find_or_add(
        &self,
        is_wanted: impl Fn(&T) -> bool,
        make: impl Fn() -> T,
    ) -> (Link<T>, bool) {
        let address = |link: &Option<Link<T>>| link.as_ref().map(|link| Arc::as_ptr(&link.0));
        loop {
            let older = self.newest();
            if let Some(found) = search(older.as_ref(), &is_wanted) {
                return (found, false);
            }
            let new = Link(Arc::new(Node { value: make(), older }));
            let replaced = self.0.with(|newest| {
                (address(newest) == address(&new.0.older)).then(|| newest.replace(new.clone()))
            });
            if replaced.is_some() {
                return (new, true);
            }
        }
    }

    fn newest(&self) -> Option<Link<T>> {
        self.0.with(|newest| newest.clone())
    }
}

fn search<T>(newest: Option<&Link<T>>, is_wanted: &impl Fn(&T) -> bool) -> Option<Link<T>> {
    let mut links = core::iter::successors(newest, |link| link.0.older.as_ref());
    links.find(|link| is_wanted(link)).cloned()
}

impl<T> Clone for Link<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Deref for Link<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0.value
    }
}

impl<T> Drop for Node<T> {
    /// A loop, because dropping a long list by recursion would overflow a small stack.
    fn drop(&mut self) {
        let mut older = self.older.take();
        while let Some(mut link) = older {
            older = Arc::get_mut(&mut link.0).and_then(|node| node.older.take());
        }
    }
}
