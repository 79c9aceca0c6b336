//! `kernlet devices`.

use crate::{Answer, Outcome, text};
use kernlet::{DeviceKind, Properties};
use serde_json::{Value, json};

pub fn run() -> Outcome<Answer> {
    let (choice, devices) = (kernlet::choose()?, kernlet::devices());
    let rows = devices.iter().map(|device| {
        let it = device.properties();
        let optional = [(it.has_f64, "f64"), (it.has_i64, "i64")];
        let types: Vec<_> = optional.iter().filter(|it| it.0).map(|it| it.1).collect();
        let mark = if *device == choice.device { "*" } else { "" };
        let (largest, types) = (text::size(it.max_buffer_bytes), types.join(" "));
        [mark, &it.name, kind(it.kind), it.backend, &largest, &types].map(String::from).into()
    });
    let table = text::table(&["", "name", "kind", "backend", ">largest buffer", "64-bit"], rows);
    let described = devices.iter().map(|device| {
        let mut described = describe(device.properties());
        described["best"] = (*device == choice.device).into();
        described
    });
    Ok(Answer {
        text: format!("{table}\n* Programs use this one: {}", text::printable(&choice.reason)),
        json: json!({ "devices": described.collect::<Value>(), "reason": choice.reason }),
    })
}

pub fn describe(properties: &Properties) -> Value {
    json!({
        "name": properties.name,
        "kind": kind(properties.kind),
        "backend": properties.backend,
        "fingerprint": properties.fingerprint,
        "capacity": properties.capacity,
        "max_buffer_bytes": properties.max_buffer_bytes,
        "f64": properties.has_f64,
        "i64": properties.has_i64,
        "simd": properties.simd.map(|simd| simd.name()),
        "threads": properties.threads,
    })
}

pub fn kind(kind: DeviceKind) -> &'static str {
    match kind {
        DeviceKind::DiscreteGpu => "discrete gpu",
        DeviceKind::IntegratedGpu => "integrated gpu",
        DeviceKind::SoftwareGpu => "software gpu",
        DeviceKind::Cpu => "cpu",
        _ => "other",
    }
}
