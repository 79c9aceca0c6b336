//! How the time and memory of `#[kernels]` grow, when a module is ten times its usual size in one
//! respect. Cargo builds a macro without optimisation, so run this without `--release`.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

static LIVE: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(LIVE.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        // SAFETY: the caller's obligations are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        LIVE.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's obligations are the same.
        unsafe { System.dealloc(memory, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// What grows, how many of them are usual, and a module's items with so many.
type Case = (&'static str, usize, fn(usize) -> String);

const CASES: [Case; 9] = [
    ("kernels", 5, |count| repeat(count, |n| kernel(n, &format!("sum *= x[i + {n}];")))),
    ("statements", 100, |count| steps(count, |n| format!("sum = sum * sum + {n};"))),
    ("loads", 20, |count| steps(count, |n| format!("sum = sum * 3 + x[i + {n}];"))),
    ("stores", 10, |count| steps(count, |n| format!("y[i + {n} * x.len()] = sum + {n};"))),
    ("branches", 10, |count| steps(count, |n| format!("if sum > {n} {{ sum ^= x[i + {n}]; }}"))),
    ("returns", 5, |count| steps(count, |n| format!("if x[i + {n}] > sum + 7 {{ return; }}"))),
    ("loops", 4, |count| steps(count, |n| format!("for k in {n}..x.len() {{ sum += x[i + k]; }}"))),
    ("barriers", 4, |count| {
        let swap = "tile[local_index()] = sum; barrier(); sum += tile[63 - local_index()];";
        let swaps = format!("{swap} barrier();").repeat(count);
        kernel(0, &format!("let mut tile = shared::<[u32; 64]>(); {swaps}"))
    }),
    ("helpers", 20, |count| {
        let helpers = repeat(count, |n| format!("fn f{n}(x: u32) -> u32 {{ x * x + {n} }}"));
        helpers + &steps(count, |n| format!("sum = f{n}(sum);"))
    }),
];

fn repeat(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}

fn kernel(number: usize, body: &str) -> String {
    format!(
        "#[kernel] fn k{number}(x: &[u32], y: &mut [u32]) {{
            let i = global_id().x; let mut sum = x[i]; {body} y[i] = sum;
        }}"
    )
}

fn steps(count: usize, step: fn(usize) -> String) -> String {
    kernel(0, &repeat(count, step))
}

/// The milliseconds that expanding takes, the most megabytes in use, and the kilobytes of output.
fn expand(items: &str) -> [f64; 3] {
    let module = format!("mod m {{ use kernlet::lang::*; {items} }}").parse().unwrap();
    let (before, start) = (LIVE.load(Relaxed), Instant::now());
    PEAK.store(before, Relaxed);
    let expansion = kernlet_compiler::expand::kernels(Default::default(), module);
    let (time, bytes) = (start.elapsed(), PEAK.load(Relaxed) - before);
    let text = expansion.to_string();
    assert!(text.contains("DESCRIPTOR"), "it was refused: {text}");
    [time.as_secs_f64() * 1e3, bytes as f64 / 1e6, text.len() as f64 / 1e3]
}

fn main() {
    println!("{:10} {:>9} {:>22} {:>22} {:>22}", "case", "count", "ms", "MB", "kB of output");
    for (name, usual, items) in CASES {
        let [small, large] = [usual, 10 * usual].map(|count| {
            let runs = [(); 2].map(|()| expand(&items(count)));
            [0, 1, 2].map(|nth| runs[0][nth].min(runs[1][nth]))
        });
        print!("{name:10} {usual:4} {:4}", 10 * usual);
        for (small, large) in small.into_iter().zip(large) {
            print!(" {small:7.1} {large:7.1} {:5.1}x", large / small);
        }
        println!();
    }
}
