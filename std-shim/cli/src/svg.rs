//! The picture of each device's roofline and bandwidth curve.

use crate::chart::{self, Chart, HEIGHT, Line, WIDTH};
use crate::survey::{MOVES, Survey};
use crate::{label, text};
use kernlet::probe::Probe;

/// Okabe and Ito's, which people with colour blindness can tell apart.
const COLOURS: [&str; 7] =
    ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000"];
const HEADING: f64 = 40.0;

pub fn draw(surveys: &[Survey]) -> String {
    let (width, height) = (2.0 * WIDTH - 80.0, surveys.len() as f64 * (HEADING + HEIGHT));
    let mut out = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}' \
         viewBox='0 0 {width} {height}' font-family='sans-serif' font-size='12'>\n\
         <rect width='{width}' height='{height}' fill='#fff'/>\n"
    );
    for (number, survey) in surveys.iter().enumerate() {
        let top = number as f64 * (HEADING + HEIGHT) + HEADING;
        out += &chart::text(20.0, top - 10.0, "font-size='18'", &survey.title());
        out.extend(roofline(survey).map(|chart| chart.draw(0.0, top)));
        out.extend(bandwidth(survey).map(|chart| chart.draw(WIDTH, top)));
    }
    out + "</svg>\n"
}

/// A flat roof for each element type. They meet the slopes of the largest working set, and of the
/// fastest.
fn roofline(survey: &Survey) -> Option<Chart> {
    let best = |&bytes: &u32| {
        let rates = [Probe::Read(bytes), Probe::Copy(bytes)].map(|probe| survey.rate(probe));
        Some((bytes, f64::from(rates.into_iter().flatten().reduce(f32::max)?)))
    };
    let sets: Vec<_> = survey.working_sets().iter().filter_map(best).collect();
    let (largest, fastest) = (*sets.last()?, *sets.iter().max_by(|a, b| a.1.total_cmp(&b.1))?);
    let peaks = survey.figures.iter().filter_map(|found| match found.probe {
        Probe::Arithmetic(element) => Some((element, f64::from(found.per_second))),
        _ => None,
    });
    let mut peaks: Vec<_> = peaks.collect();
    peaks.sort_by(|a, b| b.1.total_cmp(&a.1));
    let (highest, lowest) = (peaks.first()?.1, peaks.last()?.1);

    let power = |value: f64| value.log(4.0);
    let powers =
        power(lowest / fastest.1).floor() as i32 - 1..=power(highest / largest.1).ceil() as i32 + 1;
    let mark = |n: i32| match 4f64.powi(n) {
        value if n < 0 => (value, format!("1/{}", value.recip())),
        value => (value, value.to_string()),
    };
    let x: Vec<_> = powers.map(mark).collect();
    let (first, last) = (x.first()?.0, x.last()?.0);

    let roofs = peaks.iter().map(|&(element, peak)| Line {
        label: format!("{}: {}", label::element(element), text::scaled(peak, "op/s")),
        colour: COLOURS[element as usize % COLOURS.len()],
        is_dashed: false,
        is_dotted: false,
        points: vec![(peak / fastest.1, peak), (last, peak)],
    });
    let slopes =
        [(fastest, true), (largest, false)].into_iter().skip(usize::from(fastest == largest));
    let slopes = slopes.map(|((bytes, rate), is_dashed)| Line {
        label: format!("{}: {}", text::size(bytes.into()), text::scaled(rate, "B/s")),
        colour: "#777",
        is_dashed,
        is_dotted: false,
        points: vec![(first, first * rate), (highest / rate, highest)],
    });
    let lines: Vec<_> = roofs.chain(slopes).collect();
    let y = rates(&lines, "op/s");
    Some(Chart { title: "Roofline", x_title: "operations per byte", x, y, lines })
}

fn bandwidth(survey: &Survey) -> Option<Chart> {
    let sets = survey.working_sets();
    let lines = MOVES.iter().zip(COLOURS).map(|((name, probe), colour)| {
        let point = |&bytes: &u32| Some((bytes.into(), survey.rate(probe(bytes))?.into()));
        let points = sets.iter().filter_map(point).collect();
        Line { label: (*name).into(), colour, is_dashed: false, is_dotted: true, points }
    });
    let lines: Vec<_> = lines.collect();
    let (low, high) = (sets.first()?.ilog2(), sets.last()?.ilog2());
    let step = (high - low).div_ceil(6).max(1);
    let powers = (0..=(high - low).div_ceil(step)).rev().map(|n| 1u64 << (high - n * step));
    let x = powers.map(|bytes| (bytes as f64, text::size(bytes))).collect();
    Some(Chart { title: "Bandwidth", x_title: "working set", x, y: rates(&lines, "B/s"), lines })
}

/// Round rates, from just below the lines to just above them.
fn rates(lines: &[Line], unit: &str) -> Vec<(f64, String)> {
    let values = lines.iter().flat_map(|line| &line.points).map(|point| point.1);
    let (low, high) = (values.clone().fold(f64::MAX, f64::min), values.fold(0.0, f64::max));
    let steps: &[f64] = if high / low < 300.0 { &[1.0, 2.0, 5.0] } else { &[1.0] };
    let powers = low.log10().floor() as i32..=high.log10().floor() as i32 + 1;
    let marks: Vec<_> =
        powers.flat_map(|n| steps.iter().map(move |it| it * 10f64.powi(n))).collect();
    let start = marks.iter().rposition(|&mark| mark <= low).unwrap_or(0);
    let end = marks.iter().position(|&mark| mark > high).map_or(marks.len(), |last| last + 1);
    let label = |mark| text::scaled(mark, unit).replace(".00 ", " ").replace(".0 ", " ");
    marks[start..end].iter().map(|&mark| (mark, label(mark))).collect()
}
