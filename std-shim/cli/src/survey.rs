//! The figures of one device, as text and as JSON.

use crate::label::Label;
use crate::{devices, text};
use kernlet::Properties;
use kernlet::probe::Probe;
use serde_json::{Value, json};

type OfWorkingSet = fn(u32) -> Probe;

/// The probes of each working set.
pub const MOVES: [(&str, OfWorkingSet); 3] =
    [("read", Probe::Read), ("write", Probe::Write), ("copy", Probe::Copy)];

pub struct Survey {
    pub device: Properties,
    pub figures: Vec<Found>,
    /// Each with the feature that the device lacks.
    pub unsupported: Vec<(Probe, &'static str)>,
}

pub struct Found {
    pub probe: Probe,
    pub per_second: f32,
    pub is_cached: bool,
}

impl Survey {
    pub fn rate(&self, probe: Probe) -> Option<f32> {
        self.figures.iter().find(|found| found.probe == probe).map(|found| found.per_second)
    }

    /// Smallest first.
    pub fn working_sets(&self) -> Vec<u32> {
        let mut sets: Vec<_> =
            self.figures.iter().filter_map(|found| Label::of(found.probe).working_set).collect();
        sets.sort_unstable();
        sets.dedup();
        sets
    }

    pub fn title(&self) -> String {
        text::printable(&format!("{}, {}", self.device.name, self.device.backend))
    }

    pub fn text(&self) -> String {
        let cell = |probe| self.rate(probe).map_or("-".into(), |it| Label::of(probe).value(it));
        let moving = self.working_sets().into_iter().map(|bytes| {
            let cells = MOVES.map(|(_, probe)| cell(probe(bytes)));
            [text::size(bytes.into())].into_iter().chain(cells).collect()
        });
        let moving = text::table(&[">working set", ">read", ">write", ">copy"], moving);

        let measured = self.figures.iter().map(|found| (found.probe, cell(found.probe)));
        let lacking = self.unsupported.iter().map(|&(probe, _)| (probe, "unsupported".into()));
        let others = measured.chain(lacking).map(|(probe, value)| (Label::of(probe), value));
        let others = others.filter(|(label, _)| label.working_set.is_none());
        let others = others.map(|(label, value)| vec![label.to_string(), value]);
        let others = text::table(&["probe", ">figure"], others);

        let cached = self.figures.iter().filter(|found| found.is_cached).count();
        let (title, new) = (self.title(), self.figures.len() - cached);
        format!("{title}\n\n{moving}\n{others}\n{new} measured now, {cached} from the cache\n")
    }

    pub fn json(&self) -> Value {
        let figures = self.figures.iter().map(|found| {
            let mut figure = Label::of(found.probe).describe(Some(found.per_second));
            figure["cached"] = found.is_cached.into();
            figure
        });
        let unsupported = self.unsupported.iter().map(|&(probe, feature)| {
            let mut refused = Label::of(probe).describe(None);
            refused["needs"] = json!(feature);
            refused
        });
        let mut described = devices::describe(&self.device);
        described["figures"] = figures.collect();
        described["unsupported"] = unsupported.collect();
        described
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use kernlet::{DeviceKind, Element};

    #[test]
    fn a_device_name_is_escaped_in_every_form() {
        let name = "A&B \"<g>\" ]]>\u{1b}[2J\n\u{0}\u{202e}é";
        let shown = r#"A&B "<g>" ]]>\u{1b}[2J\n\0\u{202e}é, test"#;
        let probes = [Probe::Read(2048), Probe::Arithmetic(Element::F32)];
        let survey = Survey {
            device: Properties::new(name, DeviceKind::Other, "test", 0),
            figures: probes.map(|probe| Found { probe, per_second: 1e9, is_cached: true }).into(),
            unsupported: Vec::new(),
        };
        assert_eq!(survey.text().lines().next(), Some(shown));
        let parsed: Value = serde_json::from_str(&survey.json().to_string()).unwrap();
        assert_eq!(parsed["name"], name);
        let picture = crate::svg::draw(&[survey]);
        let document = roxmltree::Document::parse(&picture).unwrap();
        assert!(document.descendants().any(|node| node.text() == Some(shown)));
        assert!(!picture.contains("NaN") && !picture.contains("inf"), "{picture}");
    }
}
