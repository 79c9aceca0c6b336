//! Files that the macro must take or refuse. The compiler is called directly, which is quicker
//! than having rustc build each.

const HEAD: &str = "@group(0) @binding(0) var<storage, read_write> out: array<f32>;\n";

/// What `include_wgsl!("file" options)` expands to, if the file holds `bytes`.
fn expand(file: &str, bytes: impl AsRef<[u8]>, options: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(file);
    std::fs::write(&path, bytes).unwrap();
    let request = format!("kernlet; {:?} {options}", path.to_str().unwrap());
    kernlet_compiler::expand::shader::import(request.parse().unwrap()).to_string()
}

/// `rest` follows [`HEAD`], so it starts on line 2.
#[track_caller]
fn refuses(rest: &str, options: &str, parts: &[&str]) {
    let expansion = expand("a.wgsl", format!("{HEAD}{rest}"), options);
    assert_eq!(expansion.matches("compile_error").count(), 1, "{expansion}");
    for part in parts {
        assert!(expansion.contains(part), "no {part:?} in {expansion}");
    }
}

fn entry(body: &str) -> String {
    format!("@compute @workgroup_size(1) fn main() {{\n{body}\n}}\n")
}

#[test]
fn what_kernels_lack_is_named_with_its_line() {
    let cases = [
        ("var t: texture_2d<f32>;", "out[0] = textureLoad(t, vec2(0), 0).x;", "`textureLoad`"),
        ("var t: texture_2d<f32>;", "_ = textureDimensions(t);", "`textureDimensions`"),
        (
            "var t: texture_storage_2d<r32float, write>;",
            "textureStore(t, vec2(0), vec4(1.0));",
            "`textureStore`",
        ),
    ];
    for (declaration, body, name) in cases {
        let text = format!("@group(1) @binding(0) {declaration}\n{}", entry(body));
        refuses(&text, "", &["a.wgsl:4: ", name, "no textures"]);
    }
    let wide = "@group(1) @binding(0) var<storage, read_write> n: atomic<u64>;\n";
    refuses(&(wide.to_owned() + &entry("atomicAdd(&n, 1lu);")), "", &["a.wgsl:2: ", "64-bit"]);
    let flag = "@group(1) @binding(0) var<uniform> on: bool;\n";
    refuses(&(flag.to_owned() + &entry("out[0] = f32(on);")), "", &["a.wgsl:2: ", "'on'"]);
    let big = "fn bigger() {}\n@compute @workgroup_size(64, 32) fn big() {}";
    refuses(big, "", &["a.wgsl:3: ", "`big`", "1 to 1024 units"]);
}

#[test]
fn a_texture_is_an_obstacle_only_where_it_is_used() {
    let text = "@group(1) @binding(0) var t: texture_2d<f32>;
        fn fetch(from_here: texture_2d<f32>) -> f32 { return textureLoad(from_here, vec2(0), 0).x; }
        @compute @workgroup_size(1) fn paints() { out[0] = fetch(t); }
        @compute @workgroup_size(1) fn clears() { out[0] = 0.0; }";
    refuses(text, "", &["a.wgsl:3: `textureLoad`", "`paints`, which `only(..)` can leave out"]);
    let expansion = expand("a.wgsl", format!("{HEAD}{text}"), ", only(clears)");
    assert!(expansion.contains("pub fn clears") && !expansion.contains("compile_error"));
    refuses(text, ", only(clear)", &["no such compute entry point, but has `paints`, `clears`"]);
}

#[test]
fn a_mistake_in_the_shader_is_reported_at_its_line() {
    refuses(&entry("out[0] = 1.0"), "", &["a.wgsl:4: ", "expected `;`"]);
    refuses(&entry("out[0] = missing;"), "", &["a.wgsl:3: ", "`missing`", "3 | out[0] = missing;"]);
    refuses(&entry("let x = 1u;\nout[0] = out[1] + x;"), "", &["a.wgsl:4: "]);
    let skips =
        "loop { if out[0] > 0.0 { continue; } let x = out[1];\n continuing { break if x > 0.0; } }";
    refuses(&entry(skips), "", &["a.wgsl:4: ", "`continue` skips a declaration"]);
    refuses("fn helper() {}", "", &["has no `@compute` entry point"]);
}

#[test]
fn what_naga_would_refuse_hides_no_mistake() {
    let helper = "fn get_at(p: ptr<storage, array<f32>, read_write>) -> f32 { return p[0]; }\n";
    let text = helper.to_owned() + &entry("let x = 1u;\nout[0] = get_at(&out) + x;");
    refuses(&text, "", &["a.wgsl:5: "]);
    refuses(&(helper.to_owned() + &entry("if 1u { out[0] = get_at(&out); }")), "", &["a.wgsl:4: "]);
    let writes = "fn clear(p: ptr<storage, array<f32>>) {\np[0] = 0.0; }\n";
    refuses(&(writes.to_owned() + &entry("")), "", &["a.wgsl:3: ", "'clear'"]);
    refuses(&entry("out[0] = subgroupShuffle(out[1], 0.5);"), "", &["a.wgsl:3: ", "one integer"]);
    for way_out in ["break;", "if out[0] > 0.0 { { break; } }", "continuing { break if true; }"] {
        let text = format!("fn last() -> f32 {{ loop {{ {way_out} }} }}\n{}", entry(""));
        refuses(&text, "", &["a.wgsl:2: ", "`return`"]);
    }
}

#[test]
fn the_features_of_wgpu_need_no_directive() {
    let textures = "@group(1) @binding(0) var all: binding_array<texture_2d<f32>, 4>;\n";
    let text = textures.to_owned() + &entry("out[0] = f32(f64(out[1]) / 3.0lf);");
    assert!(!expand("a.wgsl", format!("{HEAD}{text}"), "").contains("compile_error"));
    refuses(&text.replace("3.0lf", "missing"), "", &["a.wgsl:4: ", "`missing`"]);
    refuses(&entry("out[0] = f32(1.0h);"), "", &["a.wgsl:3: ", "`enable f16;`"]);
}

#[test]
fn overrides_are_checked() {
    let text = "@id(3) override size: u32;
        @compute @workgroup_size(size) fn main() { out[0] = 1.0; }";
    refuses(text, "", &["a.wgsl:2: ", "add `size = value`"]);
    refuses(text, ", sise = 1", &["no such override, but has `size`"]);
    refuses(text, ", 4 = 1", &["no such override"]);
    refuses(text, ", size = 1, 3 = 2", &["`size` is set twice"]);
    refuses(text, ", size = 0", &["make this size 0"]);
    refuses(text, ", size = SIZE", &["written out"]);
    refuses(text, ", size", &["`NAME = value`"]);
    for value in ["-1", "1.5", "true", "4294967296"] {
        refuses(text, &format!(", size = {value}"), &["has the type `u32`"]);
    }
}

#[test]
fn a_file_that_is_not_a_shader_is_refused() {
    let missing = kernlet_compiler::expand::shader::import("kernlet; \"no.wgsl\"".parse().unwrap());
    assert!(missing.to_string().contains("cannot read no.wgsl"));
    let utf16: Vec<u8> = entry("").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [&utf16[..], b"// caf\xe9\n"] {
        assert!(expand("a.wgsl", bytes, "").contains("is not UTF-8 text"));
    }
    assert!(expand("a.wgsl", "", "").contains("has no `@compute` entry point"));
}

#[test]
fn marks_line_ends_and_names_of_every_sort_are_taken() {
    let text = format!("{HEAD}// 说明\n{}", entry("let größe = 1.0;\nout[0] = größe;"));
    let kernel =
        |expansion: &str| expansion[expansion.find("mod __compiled").unwrap()..].to_owned();
    let plain = kernel(&expand("a.wgsl", &text, ""));
    for end in ["\r\n", "\r"] {
        let marked = format!("\u{feff}{}", text.replace('\n', end));
        let hash = |kernel: &str| kernel.split("hash").nth(1).unwrap()[..24].to_owned();
        assert_eq!(hash(&kernel(&expand("a.wgsl", &marked, ""))), hash(&plain));
        assert!(expand("a.wgsl", marked.replace("= größe", "= ?"), "").contains("a.wgsl:5: "));
    }
    let names = [
        ("game-of life.comp.wgsl", "game_of_life_comp"),
        ("3d.wgsl", "_3d"),
        ("loop.wgsl", "r#loop"),
        ("self.wgsl", "self_"),
        ("größe→.wgsl", "größe_"),
    ];
    for (file, name) in names {
        let expansion = expand(file, &text, "");
        assert!(expansion.contains(&format!("pub mod {name} {{")), "{file}");
        // This is what makes cargo build again when the file changes.
        assert!(expansion.split("include_bytes").nth(1).unwrap().contains(file));
    }
}
