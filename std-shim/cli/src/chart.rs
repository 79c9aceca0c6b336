//! Lines on logarithmic axes, in SVG.

/// The room that a chart takes, with its legend.
pub const WIDTH: f64 = 690.0;
pub const HEIGHT: f64 = 380.0;
/// The edges of the plot within that.
const LEFT: f64 = 90.0;
const RIGHT: f64 = 500.0;
const TOP: f64 = 35.0;
const BOTTOM: f64 = 325.0;

pub struct Chart {
    pub title: &'static str,
    pub x_title: &'static str,
    /// The marks on each axis, in order. The first and the last are its ends.
    pub x: Vec<(f64, String)>,
    pub y: Vec<(f64, String)>,
    pub lines: Vec<Line>,
}

pub struct Line {
    pub label: String,
    pub colour: &'static str,
    pub is_dashed: bool,
    /// Whether its points were each measured, and get a dot.
    pub is_dotted: bool,
    pub points: Vec<(f64, f64)>,
}

/// A text element. `style` holds its other attributes.
pub fn text(x: f64, y: f64, style: &str, text: &str) -> String {
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    format!("<text x='{x:.1}' y='{y:.1}' {style}>{text}</text>\n")
}

fn path(points: &[(f64, f64)], style: &str) -> String {
    let points: Vec<_> = points.iter().map(|(x, y)| format!("{x:.1},{y:.1}")).collect();
    format!("<polyline points='{}' fill='none' {style}/>\n", points.join(" "))
}

/// How far along its axis a value is, from 0 to 1.
fn along(axis: &[(f64, String)], value: f64) -> f64 {
    match axis {
        [(first, _), .., (last, _)] => (value / first).ln() / (last / first).ln(),
        _ => 0.5,
    }
}

impl Chart {
    /// The chart, with its top left corner at `left` and `top`.
    pub fn draw(&self, left: f64, top: f64) -> String {
        let x_of = |value| LEFT + (RIGHT - LEFT) * along(&self.x, value);
        let y_of = |value| BOTTOM - (BOTTOM - TOP) * along(&self.y, value);
        let (centred, grid) = ("text-anchor='middle'", "stroke='#ddd'");
        let mut out = format!("<g transform='translate({left} {top})'>\n");
        out += &text(LEFT, TOP - 14.0, "font-size='14' font-weight='bold'", self.title);
        out += &text(LEFT.midpoint(RIGHT), BOTTOM + 40.0, centred, self.x_title);
        for (value, label) in &self.x {
            out += &path(&[(x_of(*value), TOP), (x_of(*value), BOTTOM)], grid);
            out += &text(x_of(*value), BOTTOM + 18.0, centred, label);
        }
        for (value, label) in &self.y {
            out += &path(&[(LEFT, y_of(*value)), (RIGHT, y_of(*value))], grid);
            out += &text(LEFT - 8.0, y_of(*value) + 4.0, "text-anchor='end'", label);
        }
        for (number, line) in self.lines.iter().enumerate() {
            let (colour, row) = (line.colour, TOP + 8.0 + 20.0 * number as f64);
            let dashes = if line.is_dashed { " stroke-dasharray='6 4'" } else { "" };
            let style = format!("stroke='{colour}' stroke-width='2'{dashes}");
            let points: Vec<_> = line.points.iter().map(|&(x, y)| (x_of(x), y_of(y))).collect();
            out += &path(&points, &style);
            for (x, y) in points.iter().filter(|_| line.is_dotted) {
                out += &format!("<circle cx='{x:.1}' cy='{y:.1}' r='3' fill='{colour}'/>\n");
            }
            out += &path(&[(RIGHT + 14.0, row), (RIGHT + 40.0, row)], &style);
            out += &text(RIGHT + 46.0, row + 4.0, "", &line.label);
        }
        out + "</g>\n"
    }
}
