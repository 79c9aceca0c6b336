//! What probes are called, and the units of their figures.

use crate::text;
use kernlet::Element;
use kernlet::probe::Probe;
use serde_json::{Value, json};
use std::fmt;

pub struct Label {
    name: &'static str,
    pub working_set: Option<u32>,
    element: Option<String>,
    /// What a figure counts in a second.
    unit: &'static str,
}

impl Label {
    pub fn of(probe: Probe) -> Self {
        let named = |name, unit| Self { name, working_set: None, element: None, unit };
        let moving = |name, bytes| Self { working_set: Some(bytes), ..named(name, "bytes") };
        match probe {
            Probe::Read(bytes) => moving("read", bytes),
            Probe::Write(bytes) => moving("write", bytes),
            Probe::Copy(bytes) => moving("copy", bytes),
            Probe::Arithmetic(it) => {
                Self { element: Some(element(it)), ..named("arithmetic", "operations") }
            }
            Probe::Matrix => named("matrix", "operations"),
            Probe::Launch => named("launch", "launches"),
            _ => named("other", "operations"),
        }
    }

    /// A figure, for people.
    pub fn value(&self, per_second: f32) -> String {
        match self.unit {
            "launches" => format!("{:.2} us", 1e6 / per_second),
            "bytes" => text::scaled(per_second.into(), "B/s"),
            _ => text::scaled(per_second.into(), "op/s"),
        }
    }

    pub fn describe(&self, per_second: Option<f32>) -> Value {
        let mut described = json!({ "probe": self.name });
        if let Some(bytes) = self.working_set {
            described["working_set"] = bytes.into();
        }
        if let Some(element) = &self.element {
            described["element"] = element.as_str().into();
        }
        if let Some(per_second) = per_second {
            described["per_second"] = f64::from(per_second).into();
            described["unit"] = self.unit.into();
        }
        described
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)?;
        let detail =
            self.working_set.map(|bytes| text::size(bytes.into())).or(self.element.clone());
        detail.map_or(Ok(()), |detail| write!(f, " {detail}"))
    }
}

pub fn element(element: Element) -> String {
    format!("{element:?}").to_lowercase()
}
