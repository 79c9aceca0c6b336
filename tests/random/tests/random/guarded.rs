//! Memory between two pages that stop the process if they are touched.

/// The most bytes that one [`Guarded`] holds, which is a multiple of any page size.
const ROOM: usize = 1 << 18;

/// Which guard page a buffer lies against.
#[derive(Clone, Copy, Debug)]
pub enum Side {
    Start,
    End,
}

pub struct Guarded {
    /// Three times [`ROOM`], of which the middle third can be used.
    #[cfg(unix)]
    mapping: *mut u8,
    #[cfg(not(unix))]
    words: Vec<u64>,
}

impl Guarded {
    /// A copy of `bytes`, against one side.
    pub fn place(&mut self, bytes: &[u8], side: Side) -> &mut [u8] {
        let start = if matches!(side, Side::Start) { 0 } else { ROOM - bytes.len() };
        let placed = &mut self.room()[start..][..bytes.len()];
        placed.copy_from_slice(bytes);
        placed
    }
}

#[cfg(unix)]
impl Guarded {
    pub fn new() -> Self {
        use libc::{MAP_ANON, MAP_FAILED, MAP_PRIVATE, PROT_NONE, PROT_READ, PROT_WRITE};
        // SAFETY: the mapping is new, and only its own middle is changed.
        unsafe {
            let start = libc::mmap(
                std::ptr::null_mut(),
                3 * ROOM,
                PROT_NONE,
                MAP_PRIVATE | MAP_ANON,
                -1,
                0,
            );
            assert_ne!(start, MAP_FAILED);
            assert_eq!(libc::mprotect(start.add(ROOM), ROOM, PROT_READ | PROT_WRITE), 0);
            Self { mapping: start.cast() }
        }
    }

    fn room(&mut self) -> &mut [u8] {
        // SAFETY: `new` made these bytes usable, and only `self` has their address.
        unsafe { std::slice::from_raw_parts_mut(self.mapping.add(ROOM), ROOM) }
    }
}

#[cfg(unix)]
impl Drop for Guarded {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `new` made, and nothing borrows it any more.
        unsafe { libc::munmap(self.mapping.cast(), 3 * ROOM) };
    }
}

#[cfg(not(unix))]
impl Guarded {
    pub fn new() -> Self {
        static SAID: std::sync::Once = std::sync::Once::new();
        SAID.call_once(|| crate::skip::say("guard pages", "they need Unix"));
        Self { words: vec![0; ROOM / 8] }
    }

    fn room(&mut self) -> &mut [u8] {
        bytemuck::cast_slice_mut(&mut self.words)
    }
}

/// Touches the byte beyond each end, in a process of its own.
#[cfg(unix)]
#[test]
fn the_guard_pages_stop_a_stray_read() {
    use std::os::unix::process::ExitStatusExt;
    const VARIABLE: &str = "KERNLET_STRAY";
    if let Ok(which) = std::env::var(VARIABLE) {
        let (side, offset) = if which == "start" { (Side::Start, -1) } else { (Side::End, 3) };
        let mut guarded = Guarded::new();
        let stray = guarded.place(&[1, 2, 3], side).as_ptr().wrapping_offset(offset);
        // SAFETY: a volatile read may be of memory outside any allocation, and this one traps.
        unsafe { stray.read_volatile() };
        return;
    }
    for which in ["start", "end"] {
        let mut child = std::process::Command::new(std::env::current_exe().unwrap());
        let output = child.arg("the_guard_pages_stop").env(VARIABLE, which).output().unwrap();
        assert!(matches!(output.status.signal(), Some(libc::SIGSEGV | libc::SIGBUS)), "{output:?}");
    }
}
