// Workgroup memory, with barriers in functions, after a return, and in loops that it controls.

override SIZE: u32 = 8;

struct Best {
    value: u32,
    at: vec2u,
}

@group(0) @binding(0) var<storage, read_write> data: array<u32>;

var<workgroup> cells: array<u32, SIZE>;
var<workgroup> best: Best;
var<workgroup> changed: bool;

fn group_sum(t: u32, value: u32) -> u32 {
    cells[t] = value;
    workgroupBarrier();
    for (var half = SIZE / 2u; half > 0u; half /= 2u) {
        if t < half {
            cells[t] += cells[t + half];
        }
        workgroupBarrier();
    }
    return workgroupUniformLoad(&cells[0]);
}

// Halves a group's values until they add up to under 100, and then passes them on by one place.
@compute @workgroup_size(SIZE)
fn in_functions(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) t: u32) {
    var value = data[id.x];
    while group_sum(t, value) >= 100u {
        value /= 2u;
    }
    if t == 3u {
        // The rest of it is zero.
        best.value += value;
        best.at.y = t;
    }
    let third = workgroupUniformLoad(&best);
    data[id.x - t + (t + 1u) % SIZE] = value;
    storageBarrier();
    data[id.x] += 1000u * third.value + 100u * (third.at.x + third.at.y);
}

// Sorts each group's values by swapping neighbours, until a flag says that none moved. The last
// group may be short of values, and its spare invocations leave at once.
@compute @workgroup_size(SIZE)
fn until_settled(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) t: u32) {
    let count = arrayLength(&data);
    if id.x >= count {
        return;
    }
    cells[t] = data[id.x];
    loop {
        workgroupBarrier();
        if t == 0u {
            changed = false;
        }
        for (var parity = 0u; parity < 2u; parity++) {
            workgroupBarrier();
            if t % 2u == parity && t + 1u < SIZE && id.x + 1u < count && cells[t] > cells[t + 1u] {
                let larger = cells[t];
                cells[t] = cells[t + 1u];
                cells[t + 1u] = larger;
                changed = true;
            }
        }
        workgroupBarrier();
        if !changed {
            break;
        }
    }
    data[id.x] = cells[t];
}
