//! Products of `f32` matrices, beside OpenBLAS and the `gemm` crate.

use crate::{Bench, Case};
use kernlet::ops::{Here, Shaped, Target, Tensor, matmul, matvec};
use kernlet_bench::Outcome;
use kernlet_bench::contest::Time;
use kernlet_bench::data::{Aligned, floats};
use libloading::Library;
use std::cell::Cell;
use std::error::Error;
use std::ffi::{CStr, c_char, c_int};
use std::time::{Duration, Instant};

pub const CASES: &[Case] = &[
    ("matmul_64", |name, bench| measure(name, bench, 64, 64)),
    ("matmul_256", |name, bench| measure(name, bench, 256, 256)),
    ("matmul_1024", |name, bench| measure(name, bench, 1024, 1024)),
    ("matmul_2048", |name, bench| measure(name, bench, 2048, 2048)),
    ("matvec_4096", |name, bench| measure(name, bench, 4096, 1)),
];

/// The faster of OpenBLAS and `gemm`, beside the device.
pub const PEER: &str = "blas";

const ROUNDS: usize = 5;
/// How long a contender keeps the processor at a time. It has at least two runs.
const TURN: Duration = Duration::from_millis(25);
/// How long idle threads are given to stop spinning. OpenBLAS's go on for 2^28 cycles.
const PAUSE: Duration = Duration::from_millis(5);
const OPENBLAS_PAUSE: Duration = Duration::from_millis(150);

type Work<'a> = &'a dyn Fn(&mut [f32]) -> Outcome;

/// Multiplies a square matrix of this size by one of `n` columns. All are row-major.
fn measure(name: &str, bench: &mut Bench, size: usize, n: usize) -> Outcome {
    let (a, b, threads) = (floats(size * size, 1), floats(size * n, 2), bench.threads);
    let (a, b, device, blas) = (&a[..], &b[..], &bench.device, OpenBlas::load()?);
    let (left, right) =
        (a.shaped([size, size])?, if n == 1 { b.into() } else { b.shaped([size, n])? });
    let on_device = |c: &mut [f32]| ours(device, left, right, c);
    let here = |c: &mut [f32]| ours(&Here::new(), left, right, c);
    let by_gemm = |threads| move |c: &mut [f32]| gemm(threads, size, n, a, b, c);
    let (gemm_on_all, gemm_on_one) = (by_gemm(threads), by_gemm(1));
    let by_blas = |it: &'static OpenBlas, threads| {
        move |c: &mut [f32]| it.multiply(threads, size, n, a, b, c)
    };
    let blas_works = blas.map(|it| (&it.core, by_blas(it, threads), by_blas(it, 1)));

    let mut contenders: Vec<(&str, String, Work<'_>)> = vec![
        ("kernlet", "the device".into(), &on_device),
        ("gemm", "all threads".into(), &gemm_on_all),
    ];
    // Small work may be quicker on one thread than a library thinks.
    let is_small = size <= 256;
    if is_small {
        contenders.push(("kernlet", "`Here`, one thread".into(), &here));
        contenders.push(("gemm", "one thread".into(), &gemm_on_one));
    }
    match &blas_works {
        Some((core, on_all, on_one)) => {
            if is_small {
                contenders.push(("openblas", format!("{core}, one thread"), on_one));
            }
            contenders.push(("openblas", format!("{core}, all threads"), on_all));
        }
        None => bench.report.note("OpenBLAS: not measured, since KERNLET_OPENBLAS is not set")?,
    }

    let time = |(contender, variant, _): &(&'static str, String, _)| Time {
        contender,
        variant: variant.clone(),
        seconds: f64::INFINITY,
    };
    let mut times: Vec<_> = contenders.iter().map(time).collect();
    let mut c = Aligned::from_fn(size * n, |_| 0.0);
    std::thread::sleep(OPENBLAS_PAUSE);
    for _ in 0..ROUNDS {
        for (time, (.., work)) in times.iter_mut().zip(&contenders) {
            c.fill(f32::NAN);
            time.seconds = time.seconds.min(turn(work, &mut c)?);
            if !is_product(size, n, a, b, &c) {
                return Err(format!("{} gave a wrong result", time.contender).into());
            }
            std::thread::sleep(PAUSE);
        }
        std::thread::sleep(OPENBLAS_PAUSE);
    }
    // The device meets the peers on any threads, and `Here` meets them on one.
    let ours = times.iter().filter(|time| time.contender == "kernlet");
    for (ours, (suffix, peer, threads)) in ours.zip([("", PEER, ""), ("_here", "blas_1", "one")]) {
        let is_rival = |time: &&Time| time.contender != "kernlet" && time.variant.contains(threads);
        let theirs = times.iter().filter(is_rival).min_by(|a, b| a.seconds.total_cmp(&b.seconds));
        let theirs = theirs.ok_or("there is no peer")?;
        let variant = format!("{}, {}", theirs.contender, theirs.variant);
        bench.report.compare(
            &format!("{name}{suffix}"),
            peer,
            ours,
            &Time { variant, ..*theirs },
        )?;
    }
    Ok(bench.report.variants(if bench.variants { &times } else { &[] })?)
}

/// The best seconds of one turn. Quick work is timed several runs at once.
fn turn(work: Work<'_>, c: &mut [f32]) -> Result<f64, Box<dyn Error>> {
    work(c)?;
    let (start, mut least) = (Instant::now(), f64::INFINITY);
    while least.is_infinite() || start.elapsed() < TURN {
        let (repeats, sample) = ((100e-6 / least).ceil().max(1.0), Instant::now());
        (0..repeats as usize).try_for_each(|_| work(c))?;
        least = least.min(sample.elapsed().as_secs_f64() / repeats);
    }
    Ok(least)
}

/// Whether `c * x` is `a * (b * x)`, for a random `x` with no small elements.
fn is_product(size: usize, n: usize, a: &[f32], b: &[f32], c: &[f32]) -> bool {
    let apply = |matrix: &[f32], x: &[f64]| -> Vec<f64> {
        let dot = |row: &[f32]| row.iter().zip(x).map(|(&a, x)| f64::from(a) * x).sum();
        matrix.chunks(x.len()).map(dot).collect()
    };
    let x: Vec<_> = floats(n, 3).iter().map(|&it| f64::from(it + it.signum())).collect();
    let is_close = |(got, wanted): (f64, f64)| (got - wanted).abs() < 2e-6 * size as f64;
    apply(c, &x).into_iter().zip(apply(a, &apply(b, &x))).all(is_close)
}

fn ours(on: &impl Target, a: Tensor<'_, f32>, b: Tensor<'_, f32>, c: &mut [f32]) -> Outcome {
    Ok(if b.rank() == 1 { matvec(on, a, b, c) } else { matmul(on, a, b, c) }?)
}

fn gemm(threads: usize, size: usize, n: usize, a: &[f32], b: &[f32], c: &mut [f32]) -> Outcome {
    assert_eq!([a.len(), b.len(), c.len()], [size * size, size * n, size * n]);
    let threads =
        if threads > 1 { gemm::Parallelism::Rayon(threads) } else { gemm::Parallelism::None };
    let (a, b, c, long, wide) = (a.as_ptr(), b.as_ptr(), c.as_mut_ptr(), size as isize, n as isize);
    let no = false;
    // SAFETY: the slices have these shapes and strides.
    unsafe {
        gemm::gemm(
            size, n, size, c, 1, wide, no, a, 1, long, b, 1, wide, 0.0, 1.0, no, no, no, threads,
        )
    };
    Ok(())
}

type In = *const f32;
type Int = c_int;
type Sgemm =
    unsafe extern "C" fn(Int, Int, Int, Int, Int, Int, f32, In, Int, In, Int, f32, *mut f32, Int);
type Sgemv = unsafe extern "C" fn(Int, Int, Int, Int, f32, In, Int, In, Int, f32, *mut f32, Int);

struct OpenBlas {
    sgemm: Sgemm,
    sgemv: Sgemv,
    set_threads: unsafe extern "C" fn(Int),
    /// What it was last told, so that telling it is not timed with each product.
    threads: Cell<usize>,
    /// The processor whose kernels it chose.
    core: String,
}

impl OpenBlas {
    const ROW_MAJOR: Int = 101;
    const AS_IT_IS: Int = 111;

    /// It is never unloaded, because its threads outlive every call.
    fn load() -> Result<Option<&'static Self>, libloading::Error> {
        let Some(path) = std::env::var_os("KERNLET_OPENBLAS") else { return Ok(None) };
        // Inherited, these would hold it to the kernels and blocks of some other processor.
        for name in ["OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"] {
            // SAFETY: the other threads are pools of workers, which do not read the environment.
            unsafe { std::env::remove_var(name) };
        }
        // SAFETY: the variable names OpenBLAS, whose functions have these types.
        let blas = unsafe {
            let library = Box::leak(Box::new(Library::new(path)?));
            let core = library.get::<extern "C" fn() -> *const c_char>(b"openblas_get_corename")?;
            Self {
                sgemm: *library.get(b"cblas_sgemm")?,
                sgemv: *library.get(b"cblas_sgemv")?,
                set_threads: *library.get(b"openblas_set_num_threads")?,
                threads: Cell::new(0),
                core: CStr::from_ptr(core()).to_string_lossy().into(),
            }
        };
        Ok(Some(Box::leak(Box::new(blas))))
    }

    fn multiply(
        &self,
        threads: usize,
        size: usize,
        n: usize,
        a: &[f32],
        b: &[f32],
        c: &mut [f32],
    ) -> Outcome {
        assert_eq!([a.len(), b.len(), c.len()], [size * size, size * n, size * n]);
        let (a, b, c, size, n) = (a.as_ptr(), b.as_ptr(), c.as_mut_ptr(), size as Int, n as Int);
        let (order, plain) = (Self::ROW_MAJOR, Self::AS_IT_IS);
        // SAFETY: the slices have these shapes and strides.
        unsafe {
            if self.threads.replace(threads) != threads {
                (self.set_threads)(threads as Int);
            }
            match n {
                1 => (self.sgemv)(order, plain, size, size, 1.0, a, size, b, 1, 0.0, c, 1),
                _ => {
                    (self.sgemm)(order, plain, plain, size, n, size, 1.0, a, size, b, n, 0.0, c, n)
                }
            }
        }
        Ok(())
    }
}
