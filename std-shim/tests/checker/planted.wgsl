enable subgroups;

@group(0) @binding(0) var<storage, read_write> data: array<u32>;
@group(0) @binding(1) var<uniform> limit: u32;
@group(0) @binding(2) var<storage, read_write> bodies: array<Body>;

struct Body {
    place: u32,
    pull: u32,
}

var<workgroup> tile: array<u32, 8>;
var<workgroup> changed: u32;

@compute @workgroup_size(4)
fn halve(@builtin(global_invocation_id) id: vec3u) {
    data[id.x / limit] = id.x; // <halve>
}

@compute @workgroup_size(4)
fn shift(@builtin(local_invocation_index) i: u32) {
    let next = data[i + 1]; // <shift>
    workgroupBarrier();
    data[i] = next;
}

// Units past the end return early, and the rest spread the greatest value until nothing changes.
@compute @workgroup_size(8)
fn spread(@builtin(local_invocation_index) i: u32) {
    if i >= arrayLength(&data) {
        return;
    }
    tile[i] = data[i];
    loop {
        workgroupBarrier();
        changed = 0u;
        let before = tile[max(i, 1u) - 1u];
        workgroupBarrier();
        if before > tile[i] {
            tile[i] = before;
            changed = 1u;
        }
        workgroupBarrier();
        if changed == 0u {
            break;
        }
    }
    data[i] = tile[i];
}

@compute @workgroup_size(8)
fn some_wait(@builtin(local_invocation_index) i: u32) {
    if i < limit {
        workgroupBarrier(); // <some>
    }
    workgroupBarrier();
}

// Units from `limit` on wait at no barrier at all.
@compute @workgroup_size(8)
fn some_never_wait(@builtin(local_invocation_index) i: u32) {
    if i < limit {
        tile[i] = data[i]; // <share>
        workgroupBarrier();
    }
    data[i] = tile[data[i]]; // <fetch>
}

// Each unit loads whole bodies, but uses only the field that nothing writes.
@compute @workgroup_size(2)
fn attract(@builtin(global_invocation_id) id: vec3u) {
    var pull = 0u;
    for (var j = 0u; j < arrayLength(&bodies); j++) {
        let other = bodies[j];
        pull += other.place;
    }
    bodies[id.x].pull = pull;
}

// WGSL promises four lanes, and no more.
@compute @workgroup_size(8)
fn swap(@builtin(local_invocation_index) i: u32) {
    data[i] = subgroupShuffleXor(i, limit);
}
